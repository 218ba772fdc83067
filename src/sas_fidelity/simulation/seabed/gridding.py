"""The 2-D Fourier series of millions of points: a type-1 non-uniform FFT with a kernel four cells wide.

The points fill less than a third of the two periods, and the corners of the spectrum hold almost no echo. Using both
makes this several times quicker than FINUFFT's general transform.
"""

import numpy as np
from scipy import fft

from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.echo_kernels import add_grid_points
from sas_fidelity.simulation.paths import phasor

_TICKS_PER_CELL = 1024
_OVERSAMPLING = (1.4, 1.8)
_BLOCK_ROWS, _BLOCK_COLUMNS = 32, 64
MARGIN_CELLS = 2  # before the first point, so that the kernel never wraps round
_DISTANCE = np.arange(-1, 3) - np.arange(_TICKS_PER_CELL)[:, None] / _TICKS_PER_CELL
_KERNEL = np.exp(8.8 * (np.sqrt(1 - (_DISTANCE / 2) ** 2) - 1))  # the "exponential of a semicircle"
WEIGHTS = np.repeat(_KERNEL, 2, axis=1).astype(np.float32)


def correction(harmonics: Array, n_cells: int) -> Array:
    """Undoes the kernel, and the margin. A kernel is written from its first cell, which puts it one cell late."""
    cycles_per_cell = harmonics / n_cells
    gain = 64 / _TICKS_PER_CELL * np.cos(2 * np.pi * np.outer(cycles_per_cell, _DISTANCE[::64])) @ _KERNEL[::64].ravel()
    return np.asarray(phasor(-cycles_per_cell * (MARGIN_CELLS + 1)) / gain, np.complex64)


class Gridder:
    """F[n, q] = Σⱼ Aⱼ exp(-2πi (n uⱼ + q vⱼ)), for u and v from 0 to `extents`, which are less than 1.

    n runs to ±`highest_row` in FFT order, and q over `columns`, a run of whole numbers.
    """

    def __init__(self, highest_row: int, columns: Array, extents: tuple[float, float]) -> None:
        self._shape = [
            fft.next_fast_len(int(max(factor * count, (2 * MARGIN_CELLS + 4) / (1 - extent))), real=True)
            for factor, count, extent in zip(_OVERSAMPLING, (2 * highest_row, len(columns)), extents, strict=True)
        ]
        self._filled = [int(e * cells) + 2 * MARGIN_CELLS + 3 for e, cells in zip(extents, self._shape, strict=True)]
        self._centre = int(columns[len(columns) // 2])
        self._columns = columns - self._centre
        self._by_row = correction(fft.fftfreq(self._shape[0], 1 / self._shape[0]), self._shape[0])[:, None]
        self._by_column = correction(self._columns, self._shape[1])

    def grid(self) -> Array:
        """The part of the grid that points can reach, empty."""
        return np.zeros(self._filled, np.complex64)

    def add(self, grid: Array, u: Array, v: Array, amplitudes: Array) -> None:
        """Spread points (points,) over the grid, in place."""
        rows, columns = (
            (at * (cells * _TICKS_PER_CELL) + (MARGIN_CELLS * _TICKS_PER_CELL + 0.5)).astype(np.int32)
            for at, cells in zip((u, v), self._shape, strict=True)
        )
        centred = np.multiply(amplitudes, phasor(v * self._centre), dtype=np.complex64)
        add_grid_points(grid.view(np.float32), WEIGHTS, rows, columns, centred)

    def series(self, grid: Array) -> Array:
        """F (rows, columns) of the points on the grid. The rows past ±`highest_row` are of no use."""
        series = np.zeros((self._shape[0], len(self._columns)), np.complex64)

        def transform_rows(first: int) -> None:
            rows = fft.fft(grid[first : first + _BLOCK_ROWS], self._shape[1])
            np.multiply(rows.take(self._columns, axis=1), self._by_column, out=series[first : first + len(rows)])

        def transform_columns(first: int) -> None:
            block = series[:, first : first + _BLOCK_COLUMNS]
            np.multiply(fft.fft(block, axis=0, overwrite_x=True), self._by_row, out=block)

        parallel_map(transform_rows, range(0, len(grid), _BLOCK_ROWS))
        parallel_map(transform_columns, range(0, len(self._columns), _BLOCK_COLUMNS))
        return series
