"""From impulses at any delay to sampled pings.

Each impulse is spread with a cubic B-spline over a complex grid at twice the sample rate. One FFT then divides the
spline out and multiplies the pulse in. The spline's aliases are 60 dB down at 0.3 of the sample rate.
"""

from functools import reduce

import numpy as np
from scipy import fft

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.echo_kernels import absorb

_CELLS_PER_SAMPLE = 2
_TICKS_PER_CELL = 512
_TICKS_PER_SAMPLE = _CELLS_PER_SAMPLE * _TICKS_PER_CELL
_GUARD_SAMPLES = 96  # zero-phase filters ring both ways, and none of that may wrap round
_FLOATS_PER_SAMPLE = 2 * _CELLS_PER_SAMPLE
_ABSORPTION_TOLERANCE = 1e-3
_TAP_COUNTS = (1, 3, 5, 7, 10, 16, 32, 64, 128, 256)


def _spline_weights() -> Array:
    """(ticks, 8): the cubic B-spline on four cells, each weight twice for the real and imaginary parts."""
    distance = np.abs(np.arange(-1, 3) - np.arange(_TICKS_PER_CELL)[:, None] / _TICKS_PER_CELL)
    weights = (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    return np.repeat(weights, 2, axis=1).astype(np.float32)


class Recorder:
    """The time grid of one sonar, and the steps that turn it into pings.

    It can be `absorbing` only for real pings that begin at the transmission.
    """

    splines = _spline_weights()

    def __init__(self, sonar: Sonar, *, absorbing: bool = True) -> None:
        self._sonar = sonar
        self._lead = len(sonar.pulse) + _GUARD_SAMPLES if sonar.start_s else 0  # echoes that begin before the gate
        heard = self._lead + sonar.n_samples + _GUARD_SAMPLES
        self._length = fft.next_fast_len(heard + len(sonar.pulse) + 2 * _GUARD_SAMPLES, real=True)
        self.ticks_per_s = sonar.sample_rate_hz * _TICKS_PER_SAMPLE
        self.first_tick = sonar.start_s * self.ticks_per_s - self._lead * _TICKS_PER_SAMPLE
        self.last_tick, self.ticks_per_m = heard * _TICKS_PER_SAMPLE, self.ticks_per_s / sonar.sound_speed_m_s
        self.frequencies_hz, self.pulse = sonar.spectrum(self._length)
        self._filter = self.filter_for(self.pulse)
        self._taps = self._absorption_taps() if absorbing else None

    def filter_for(self, pulses: Array) -> Array:
        """What turns a grid's spectrum into echoes of these pulses (..., frequencies)."""
        sonar = self._sonar
        cycles_per_cell = (self.frequencies_hz - sonar.carrier_hz) / (_CELLS_PER_SAMPLE * sonar.sample_rate_hz)
        # A spline is written from its first cell, which puts its centre one cell late.
        return np.asarray(pulses * np.exp(2j * np.pi * cycles_per_cell) / np.sinc(cycles_per_cell) ** 4, np.complex64)

    def blocks(self, terms: int = 1, most: int = 2**16) -> list[slice]:
        """Runs of at `most` so many pings, whose grids for all the terms stay in the cache."""
        size = min(most, max(1, max(4, 2**16 // self._length // 4 * 4) // terms))
        count = self._sonar.n_pings
        return [slice(first, min(first + size, count)) for first in range(0, count, size)]

    def grid(self, pings: slice, terms: tuple[int, ...] = ()) -> Array:
        """Silence, (*terms, pings, 2 cells), with real and imaginary parts interleaved."""
        return np.zeros((*terms, len(self.ticks_per_m[pings]), _FLOATS_PER_SAMPLE * self._length), np.float32)

    def timing(self, pings: slice) -> tuple[Array, int, Array]:
        """The kernels' splines, last_tick and ticks_per_m."""
        return self.splines, self.last_tick, self.ticks_per_m[pings]

    def samples(self, grid: Array, pings: slice, response: Array | float = 1.0) -> Array:
        """Pings (pings, time): the grid's spectrum times the pulse and a further `response`."""
        return self.mixed(grid[None], pings, (self._filter * response)[None])

    def mixed(self, grids: Array, pings: slice, filters: Array) -> Array:
        """The sum of grids (terms, pings, 2 cells), each through its own of the filters (terms, frequencies).

        The absorption exp(-a(f) c t) depends on the delay alone, so it is a slowly varying filter on the grid.
        """
        sonar, length = self._sonar, self._length
        if self._taps is not None:
            for grid in grids:
                absorb(grid, self._taps, sonar.sound_speed_m_s[pings] / sonar.sound_speed_m_s.max(), _FLOATS_PER_SAMPLE)
        spectra = fft.fft(grids.view(np.complex64), overwrite_x=True)
        if sonar.carrier_hz:
            spectra[..., (length + 1) // 2 : length] = spectra[..., -(length // 2) :]  # those below the carrier
        total = reduce(np.add, spectra[..., : filters.shape[1]] * filters[:, None])
        waveforms = fft.ifft(total) if sonar.carrier_hz else fft.irfft(total, length)
        return np.asarray(waveforms)[:, self._lead : self._lead + sonar.n_samples]

    def _absorption_taps(self) -> Array | None:
        """(taps, 2 cells): the shortest cosine series that fits the absorbed pulse at every delay."""
        sonar = self._sonar
        sample = np.linspace(0, self._length, 257)
        path_m = sample * sonar.sound_speed_m_s.max() / sonar.sample_rate_hz
        for count in _TAP_COUNTS:
            length = max(512, 8 * count)
            stride = 1 + len(sonar.pulse) // length  # a shorter FFT would cut the pulse off
            frequencies_hz, pulse = (part[::stride] for part in sonar.spectrum(stride * length))
            if not sonar.loss_np_m(frequencies_hz).any():
                return None
            wanted = np.abs(pulse)[:, None] * sonar.surviving(path_m, frequencies_hz).T
            size = np.linalg.norm(wanted, axis=0)
            allowed = _ABSORPTION_TOLERANCE * np.maximum(size, 1e-3 * size[0])
            cosines = 2 * np.cos(2 * np.pi * np.outer(frequencies_hz / sonar.sample_rate_hz, np.arange(count)))
            basis = np.abs(pulse)[:, None] * cosines
            taps = np.linalg.lstsq(basis, wanted, rcond=1e-5)[0]
            if (np.linalg.norm(basis @ taps - wanted, axis=0) <= allowed).all():
                at = np.arange(_FLOATS_PER_SAMPLE * self._length) / _FLOATS_PER_SAMPLE
                return np.stack([np.interp(at, sample, row).astype(np.float32) for row in taps])
        raise InputError("absorption_db_m must change smoothly over the pulse's band")
