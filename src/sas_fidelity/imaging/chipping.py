"""From one scene's recording to its chips, imaging no pixel twice and none that no chip needs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_array, positive_count, positive_number
from sas_fidelity.core.chips import Chips
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Recording
from sas_fidelity.imaging.beamforming import beamform_areas, check_pixel_count
from sas_fidelity.imaging.cleaning import clean
from sas_fidelity.imaging.compression import checked_replica, compress
from sas_fidelity.imaging.geometry import Area

_GRID_PARTS = 10**6  # chips share a grid if their pixels agree to one part in this many


def form_chips(
    recording: Recording,
    centres_m: ArrayLike,
    *,
    side_px: int,
    pixel_m: float,
    field_of_view_deg: float | None,
    low_hz: float,
) -> Chips:
    """Square complex64 chips of the plane z = 0, about centres_m (chips, 2), which holds x and y.

    Pixel i of a chip lies at centre + (i - (side_px - 1) / 2) pixel_m on each axis. The pings are cleaned and
    compressed first, unless the recording has no replica.
    """
    centres_m = finite_array("centres_m", centres_m, ("chips", 2)).astype(float)
    pixel_m = positive_number("pixel_m", pixel_m)
    side_px = positive_count("side_px", side_px)
    if len(centres_m) == 0:
        raise InputError("centres_m is empty")
    check_pixel_count("centres_m and side_px", len(centres_m) * side_px**2)

    pings, replica = recording.pings, recording.replica
    if replica is not None:
        replica = checked_replica(replica, pings.carrier_hz)
        single = pings.samples.astype(np.float32 if np.isrealobj(pings.samples) else np.complex64, copy=False)
        pings = clean(replace(pings, samples=single), pulse_s=replica.size / pings.sample_rate_hz, low_hz=low_hz)
    pings = compress(pings, replica)

    offsets_m = (np.arange(side_px) - (side_px - 1) / 2) * pixel_m
    x_m, y_m = centres_m.T[:, :, None] + offsets_m
    corners, grids = np.divmod(np.round((centres_m - centres_m[0]) / pixel_m * _GRID_PARTS).astype(int), _GRID_PARTS)
    areas, placements = [], []
    for chips, top, bottom in _bands(corners, grids, side_px):
        left, right, first = corners[chips[0], 0], corners[chips[-1], 0] + side_px, chips[0]
        rows = slice(top - corners[first, 1], bottom - corners[first, 1])
        areas.append(Area(x_m[first, 0] + np.arange(right - left) * pixel_m, y_m[first, rows]))
        placements.append([(chip, top - corners[chip, 1], corners[chip, 0] - left) for chip in chips])

    values = np.empty((len(centres_m), side_px, side_px), np.complex64)
    for image, places in zip(beamform_areas(pings, areas, 0.0, field_of_view_deg), placements, strict=True):
        for chip, row, column in places:
            values[chip, row : row + len(image)] = image[:, column : column + side_px]
    return Chips(values, recording.source, x_m, y_m)


def _bands(corners: Array, grids: Array, side_px: int) -> Iterator[tuple[Array, int, int]]:
    """Cut the union of the chips into rectangles: the chips that span each, left to right, and its range of rows.

    corners (chips, 2) are whole pixels in x and y, and chips with equal grids (chips, 2) can share pixels.
    """
    by_grid = defaultdict(list)
    for chip in np.argsort(corners[:, 0], kind="stable"):
        by_grid[tuple(grids[chip])].append(chip)
    for members in map(np.array, by_grid.values()):
        tops = corners[members, 1]
        for top, bottom in pairwise(np.union1d(tops, tops + side_px)):
            chips = members[(tops <= top) & (top < tops + side_px)]
            if chips.size:
                for touching in np.split(chips, np.flatnonzero(np.diff(corners[chips, 0]) > side_px) + 1):
                    yield touching, top, bottom
