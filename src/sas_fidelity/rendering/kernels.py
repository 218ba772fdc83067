"""The wavenumber route's compiled loops. They take arrays alone, and trust them."""

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.compiling import cached_njit

kernel = cached_njit(nogil=True, fastmath=True, error_model="numpy")


@kernel
def spread_looks(
    grid: Array, taps: Array, rows: Array, columns: Array, amplitudes: Array, gains: Array, turns: Array
) -> None:
    """Spread amplitudes[j] gains[j, look] turns[j mod len(turns), look] over four by four cells of each look's grid.

    grid (rows, columns × 2 × looks) holds each cell's real parts and then its imaginary ones, as turns (..., 2, looks)
    does. rows and columns count the ticks of `taps`, and a negative row leaves its point out.
    """
    looks, ticks = gains.shape[1], len(taps)
    echo, line = np.empty(2 * looks, np.float32), np.empty(8 * looks, np.float32)
    for j in range(len(amplitudes)):
        if rows[j] < 0:
            continue
        real, imaginary, gain, turn = amplitudes[j].real, amplitudes[j].imag, gains[j], turns[j % len(turns)]
        for look in range(looks):
            echo[look] = gain[look] * (real * turn[0, look] - imaginary * turn[1, look])
        later = echo[looks:]
        for look in range(looks):
            later[look] = gain[look] * (real * turn[1, look] + imaginary * turn[0, look])
        for k in range(4):
            tap, part = taps[columns[j] % ticks, 2 * k], line[2 * looks * k :]
            for n in range(2 * looks):
                part[n] = tap * echo[n]
        for k in range(4):
            tap, cells = taps[rows[j] % ticks, 2 * k], grid[rows[j] // ticks + k, 2 * looks * (columns[j] // ticks) :]
            for n in range(8 * looks):
                cells[n] += tap * line[n]


@kernel
def resampled(rows: Array, places: Array, taps: Array) -> Array:
    """out[r, c] = rows[r] interpolated by taps (ticks, taps), which start at places[r, c]. Beyond the row it is 0."""
    out, (ticks, count) = np.zeros(places.shape, np.complex64), taps.shape
    for r in range(len(rows)):
        for c in range(places.shape[1]):
            first, tick = divmod(int(places[r, c] * ticks + 0.5), ticks)
            if 0 <= first <= rows.shape[1] - count:
                values, weights, real, imaginary = rows[r, first:], taps[tick], np.float32(0), np.float32(0)
                for k in range(count):
                    real, imaginary = real + weights[k] * values[k].real, imaginary + weights[k] * values[k].imag
                out[r, c] = complex(real, imaginary)
    return out
