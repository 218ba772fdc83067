"""Delay-and-sum: check the request, choose the route, and share the rows among the cores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_array, finite_number, positive_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Pings
from sas_fidelity.imaging.compression import compress
from sas_fidelity.imaging.general_route import sum_any_geometry
from sas_fidelity.imaging.geometry import Area, view_of
from sas_fidelity.imaging.straight_route import find_lattice, sum_straight_track
from sas_fidelity.runtime.parallel import free_cores, parallel_map

MOST_PIXELS = 2**28  # an image of 2 GiB
_PIXELS_PER_WORKER = 2**15  # each worker upsamples for itself, which fewer pixels would not repay
_ROWS_DEALT = 16  # far rows cost more than near ones, so workers take turns at bands of this many


def beamform(
    pings: Pings, x_m: ArrayLike, y_m: ArrayLike, z_m: float = 0.0, field_of_view_deg: float | None = None
) -> Array:
    """Focus compressed pings by delay and sum.

    γ(r) = Σₚ gₚ((|r - txₚ| + |r - rxₚ|) / cₚ) at each r = (x, y, z_m): a complex64 image (y, x).

    gₚ(t) is ping p at time t after its transmission, with its carrier in, and zero outside its record. Real pings are
    made analytic first, and baseband gets its carrier back. A moving receiver is taken where the pixel's echo reaches
    it, and the echo where its Doppler effect puts it. The sum is unweighted. With a field of view, a ping counts only
    where the horizontal angle to the pixel is less than half of it from +y, seen from its transmitter, or from its
    phase centre if it is a channel of an array.
    """
    axes_m = [finite_array(name, axis, ("pixels",)).astype(float) for name, axis in (("x_m", x_m), ("y_m", y_m))]
    for name, axis in zip(("x_m", "y_m"), axes_m, strict=True):
        if axis.size == 0:
            raise InputError(f"{name} is empty")
    check_pixel_count("x_m and y_m", axes_m[0].size * axes_m[1].size)
    return beamform_areas(compress(pings, None), [Area(*axes_m)], finite_number("z_m", z_m), field_of_view_deg)[0]


def check_pixel_count(names: str, count: int) -> None:
    if count > MOST_PIXELS:
        raise InputError(f"{names} ask for {count:,} pixels, but the limit is {MOST_PIXELS:,}: image it in parts")


def beamform_areas(pings: Pings, areas: Sequence[Area], z_m: float, field_of_view_deg: float | None) -> list[Array]:
    """`beamform` of analytic pings on several rectangles of pixels, which share the upsampling."""
    if field_of_view_deg is not None and positive_number("field_of_view_deg", field_of_view_deg) > 360:
        raise InputError(f"field_of_view_deg must be at most 360, not {field_of_view_deg:g}")
    if pings.samples.dtype != np.complex64 and (peak := np.abs(pings.samples).max()) and not 1e-30 < peak < 1e30:
        raise InputError(f"samples peaks at {peak:.1e}, which a single-precision image cannot hold: rescale it")
    # Both are settled for the whole job, so a pixel's sum does not depend on which worker has its row.
    view = view_of(pings, areas, z_m, field_of_view_deg)
    lattice = find_lattice(pings, areas, view)

    images = [np.empty((area.y_m.size, area.x_m.size), np.complex64) for area in areas]
    useful = min(sum(image.size for image in images) // _PIXELS_PER_WORKER, max(map(len, images)) // _ROWS_DEALT)
    workers = max(1, min(free_cores(), useful))

    def fill(worker: int) -> None:
        rows = [np.arange(len(image)) // _ROWS_DEALT % workers == worker for image in images]
        mine = [n for n, chosen in enumerate(rows) if chosen.any()]
        parts = [Area(areas[n].x_m, areas[n].y_m[rows[n]]) for n in mine]
        sums = sum_straight_track(pings, parts, view, lattice) if lattice else sum_any_geometry(pings, parts, view)
        for n, part in zip(mine, sums, strict=True):
            images[n][rows[n]] = part

    parallel_map(fill, range(workers))
    return images
