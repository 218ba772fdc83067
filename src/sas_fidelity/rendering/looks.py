"""A tile's spectrum, gathered from looks.

A ping that has a scatterer at the squint t measures the wavenumbers along = t × across. So the spectrum is a fan, and a
look is one wedge of it. In each look every scatterer has its own visibility and aspect.
"""

import numpy as np
from scipy import fft

from sas_fidelity.core.checks import Array
from sas_fidelity.rendering.kernels import resampled, spread_looks
from sas_fidelity.rendering.tiles import Tile
from sas_fidelity.simulation.paths import phasor
from sas_fidelity.simulation.seabed.gridding import MARGIN_CELLS, WEIGHTS, correction
from sas_fidelity.simulation.targets.kirchhoff import range_profiles

_OVERSAMPLING = 1.45
_PROFILE_OVERSAMPLING = 3  # the spline's aliases are then 56 dB down at the band's edge
_VIEW_OVERSAMPLING = 1.6
_DISTANCE = np.arange(-5, 7) - np.arange(2048)[:, None] / 2048
_SINC_TAPS = (np.sinc(_DISTANCE) * np.i0(7 * np.sqrt(1 - (_DISTANCE / 6) ** 2)) / np.i0(7)).astype(np.float32)


class Looks:
    """`squints` (looks,) are the middles of equal wedges."""

    def __init__(self, tile: Tile, count: int) -> None:
        self._tile, self.width = tile, 2 * tile.aperture.most_squint
        self.squints = self.width * ((np.arange(count) + 0.5) / count - 0.5)
        self._of_bin = self._at(tile.squints)
        # Each look is shifted to its own middle harmonic along x, so a coarse grid holds it.
        self._middles = np.rint(self.squints * tile.middle_row * tile.period_m[0] / tile.period_m[1]).astype(int)
        self._offsets = (tile.columns - self._middles[self._of_bin]) * (np.abs(tile.squints) < self.width / 2)
        self._widest = int(np.abs(self._offsets).max())
        self._cells = [fft.next_fast_len(int(_OVERSAMPLING * n) + 8) for n in (len(tile.rows), 2 * self._widest + 1)]
        rows, columns = (cells + MARGIN_CELLS + 4 for cells in self._cells)
        self._grid = np.zeros((rows, columns * 2 * count), np.float32)
        self._smooth = np.zeros(tile.squints.shape, np.complex64)

    def _at(self, squints: Array) -> Array:
        count = len(self.squints)
        return np.asarray(np.clip((squints / self.width + 0.5) * count, 0, count - 1).astype(int))

    def turns(self, x_m: Array) -> Array:
        """What `add_points` needs of each x. The rows of a grid can share it."""
        turns = phasor(np.outer((x_m - self._tile.origin_m[0]) / self._tile.period_m[0], self._middles))
        return np.stack([turns.real, turns.imag], axis=1)

    def add_points(self, x_m: Array, slant_m: Array, amplitudes: Array, gains: Array, turns: Array) -> None:
        """Points (points,) with their real gains (points, looks). Those outside the tile are left out."""
        tile = self._tile
        down, along = (slant_m - tile.origin_m[1]) / tile.period_m[1], (x_m - tile.origin_m[0]) / tile.period_m[0]
        rows, columns = (
            (share * (cells * len(WEIGHTS)) + (MARGIN_CELLS * len(WEIGHTS) + 0.5)).astype(np.int64)
            for share, cells in zip((down, along), self._cells, strict=True)
        )
        rows[(np.minimum(down, along) < 0) | (np.maximum(down, along) >= 1)] = -1
        centred = np.multiply(amplitudes, phasor(down * tile.middle_row), dtype=np.complex64)
        spread_looks(self._grid, WEIGHTS, rows, columns, centred, gains, turns)

    def add_facets(
        self, x_m: Array, slant_m: Array, faces: Array, facing: Array, areas_m2: Array, strength: complex
    ) -> None:
        """Corners (corners,), with their triangles as `range_profiles` takes them, and lit areas (looks, triangles).

        A smooth surface's echo changes far faster with the squint than its shadows do. So it is summed in as many
        views as its length needs, and the spectrum is interpolated between them.
        """
        tile = self._tile
        middle_m, length_m = (x_m.min() + x_m.max()) / 2, np.ptp(x_m)
        step = min(2 * np.pi / (_VIEW_OVERSAMPLING * tile.across[-1] * (length_m + 1e-9)), self.width / 128)
        count = int(self.width / 2 / step) + _SINC_TAPS.shape[1]
        squints, cells = step * np.arange(-count, count + 1), fft.next_fast_len(_PROFILE_OVERSAMPLING * len(tile.rows))
        corners_m, wavenumber = (
            (x_m - middle_m, slant_m - tile.origin_m[1]),
            tile.middle_row * 2 * np.pi / tile.period_m[1],
        )
        views = squints, self._at(squints)
        profiles = range_profiles(corners_m, faces, facing, areas_m2, *views, wavenumber, tile.period_m[1], cells)
        harmonics = tile.rows - tile.middle_row
        by_view = np.ascontiguousarray(fft.fft(profiles, overwrite_x=True)[:, harmonics].T)
        spectrum = resampled(by_view, tile.squints / step + (count + _DISTANCE[0, 0]), _SINC_TAPS)
        by_row = (
            -1j * strength * phasor(-harmonics / cells) / np.sinc(harmonics / cells) ** 4 / (8 * np.pi * tile.across**2)
        )
        spectrum *= by_row.astype(np.complex64)[:, None] * tile.wavenumbers
        self._smooth += spectrum * phasor(tile.columns * (middle_m - tile.origin_m[0]) / tile.period_m[0])

    def spectrum(self) -> Array:
        """(rows, columns) of the tile. It uses the grid up."""
        tile, (n_rows, n_columns) = self._tile, self._cells
        parts = self._grid.reshape(len(self._grid), -1, 2, len(self.squints))
        parts[: len(parts) - n_rows] += parts[n_rows:]
        parts[:, : parts.shape[1] - n_columns] += parts[:, n_columns:]
        grid = np.empty((n_rows, n_columns, len(self.squints)), np.complex64)
        grid.real, grid.imag = parts[:n_rows, :n_columns, 0], parts[:n_rows, :n_columns, 1]
        harmonics = tile.rows - tile.middle_row
        series = fft.fft2(grid, axes=(0, 1), overwrite_x=True)[harmonics[:, None], self._offsets, self._of_bin]
        series *= correction(np.arange(-self._widest, self._widest + 1), n_columns)[self._offsets + self._widest]
        return np.asarray(series * correction(harmonics, n_rows)[:, None] + self._smooth)
