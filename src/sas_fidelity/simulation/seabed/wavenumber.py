"""A flat Lambert interface under a straight track, summed in the wavenumber domain.

Along the track the point sum is a convolution, so with ρ the mean slant range at broadside,

    S(u, f) = Σₙ exp(iκₙu) Σⱼ Aⱼ exp(-iκₙxⱼ) Ĥₙ(ρⱼ, f),

where Ĥₙ is the Fourier series in u of the response to one point. Ĥₙ is exp(-iρ sqrt(4k² - κₙ²)) times a smooth
function of ρ, so a few harmonics of ρ around that wavenumber fit it. The fit needs the exact response at a few dozen
ranges only, and serves every scene. A scene then costs one 2-D series of its points, and a short dot product for each
κₙ and f, however many points it has.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
from scipy import fft

from sas_fidelity.core.checks import Array
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.echo_kernels import add_even_echoes, contract
from sas_fidelity.simulation.paths import leg, phasor
from sas_fidelity.simulation.recorder import Recorder
from sas_fidelity.simulation.seabed.gridding import Gridder
from sas_fidelity.simulation.seabed.interface import Points, batched

_LOST_ENERGY = 1e-5  # of the pulse, above the highest frequency that is computed
_FAINT_ENERGY = 1e-3  # of the pulse, in the top frequencies that get eight taps fewer
_RANGE_PERIOD = 1.7  # of the harmonics, over the interface's extent in ρ
_NODES_PER_TAP = 1.5
_RIDGE = 1e-5  # keeps the fit from amplifying rounding errors
_TAPER = 0.075  # of the reach along the track, over which the response fades beyond it
_MARGIN_CYCLES_M = 10.0  # the response spreads a little past κ = 2k
_BATCH_STRIPS = 4  # each array operation takes the GIL, so they must not be too short
_BANDS = 64  # up to half the sample rate; absorption and directivity are linear within each


@dataclass(frozen=True)
class _Band:
    """A run of frequency bins, with its number of wavenumbers κ and of harmonics for each."""

    bins: range
    count: int
    taps: int


class WavenumberSum:
    """Sums points on z = 0 within x_m, in zones of y that lie between edges_m. Each zone has its own table.

    Near the track, the angle off a transducer's axis changes quickly with ρ. A narrow zone there resolves a rough beam
    pattern, where more taps hardly help.
    """

    def __init__(self, nominal: Sonar, x_m: tuple[float, float], edges_m: Sequence[float], taps: int) -> None:
        self._zones = [_Zone(nominal, x_m, y_m, taps) for y_m in pairwise(edges_m)]
        self._bounds_m = [-np.inf, *edges_m[1:-1], np.inf]
        self.table_bytes = sum(zone.table_bytes for zone in self._zones)

    def __call__(self, sonar: Sonar, strips: Iterable[Points]) -> Array:
        """Samples (pings, time) as `point_sum` gives them with `lambert`."""
        grids = [zone.gridder.grid() for zone in self._zones]
        for x_m, y_m, amplitudes in batched(strips, _BATCH_STRIPS):
            for zone, grid, (low_m, high_m) in zip(self._zones, grids, pairwise(self._bounds_m), strict=True):
                inside = (low_m <= y_m) & (y_m < high_m) if len(grids) > 1 else slice(None)
                zone.add(grid, x_m[inside], y_m[inside], amplitudes[inside])
        return reduce(np.add, (zone.samples(sonar, grid) for zone, grid in zip(self._zones, grids, strict=True)))


class _Zone:
    """Sums any points inside the rectangle x_m by y_m on z = 0, for passes close to the `nominal` one.

    The track runs along x at constant y and z, to one side of the rectangle. Passes may differ from it in each
    ping's place along the track and in sound speed. `taps` is a multiple of 8, from 16. The first sum makes the table.
    """

    def __init__(self, nominal: Sonar, x_m: tuple[float, float], y_m: tuple[float, float], taps: int) -> None:
        self._nominal, self._taps, self._origin_m, self._y_m = nominal, taps, x_m[0], y_m
        self._speed_m_s = float(nominal.sound_speed_m_s.mean())
        self._tx_m, self._rx_m = (places[0] - [nominal.tx_m[0, 0], 0, 0] for places in (nominal.tx_m, nominal.rx_m))
        self._reach_m = 1.01 * float(max(x_m[1] - nominal.tx_m[:, 0].min(), nominal.tx_m[:, 0].max() - x_m[0]))
        self._period_m = 2 * (1 + _TAPER) * self._reach_m
        self._near_m, far_m = self._range_m(np.array(y_m)).tolist()
        self._range_period_m = _RANGE_PERIOD * (far_m - self._near_m)

        longest_m = 2 * np.hypot(self._reach_m + abs(self._rx_m[0]), far_m)
        self._length = 2 * fft.next_fast_len(int(longest_m / self._speed_m_s * nominal.sample_rate_hz / 2) + 32)
        self._frequencies_hz, pulse = nominal.spectrum(self._length)
        self._cycles_m = 2 * self._frequencies_hz / self._speed_m_s  # 2k / 2π
        energy = np.cumsum(np.abs(pulse * nominal.surviving(np.array(2 * self._near_m), self._frequencies_hz)) ** 2)
        faint, lost = np.searchsorted(energy, energy[-1] * (1 - np.array([_FAINT_ENERGY, _LOST_ENERGY])))
        n_bins, width = min(lost + 1, self._length // 2), max(1, self._length // 2 // _BANDS)
        self._bands = []
        for low in range(0, n_bins, width):
            bins = range(low, min(low + width, n_bins))
            highest = int((self._cycles_m[bins[-1]] + _MARGIN_CYCLES_M) * self._period_m) + 1
            count = 2 * fft.next_fast_len(highest, real=True)
            self._bands.append(_Band(bins, count, taps if low <= faint else taps - 8))

        self._harmonics = np.arange(-taps, int(self._cycles_m[n_bins - 1] * self._range_period_m) + taps)
        extents = (x_m[1] - x_m[0]) / self._period_m, 1 / _RANGE_PERIOD
        self.gridder = Gridder(self._bands[-1].count // 2, self._harmonics, extents)

    @property
    def table_bytes(self) -> int:
        return sum(band.count * len(band.bins) * (8 * band.taps + 4) for band in self._bands)

    @cached_property
    def _table(self) -> list[tuple[Array, Array]]:
        return parallel_map(self._fit, self._bands[::-1])[::-1]  # the longest tasks first

    def _range_m(self, y_m: Array) -> Array:
        (_, tx_y, tx_z), (_, rx_y, rx_z) = self._tx_m.tolist(), self._rx_m.tolist()
        return np.asarray(np.sqrt((y_m - tx_y) ** 2 + tx_z**2) + np.sqrt((y_m - rx_y) ** 2 + rx_z**2)) / 2

    def _across(self, y_m: Array) -> tuple[Array, Array]:
        """ρ in range periods from the near edge, and the trend of Ĥ with it.

        The trend goes with the points and the rest is fitted, so that faint, far echoes are as exact as near ones.
        """
        range_m = self._range_m(y_m)
        return (range_m - self._near_m) / self._range_period_m, np.square(self._near_m / range_m, dtype=np.float32)

    def _response(self, along_m: Array, y_m: Array, frequencies_hz: Array) -> tuple[Array, Array]:
        """Gain (along, y, frequencies) and delay (along, y) of a point at (0, y_m), heard from along_m."""
        points_m = np.stack(np.broadcast_arrays(-along_m[:, None], y_m, 0.0), axis=-1)
        (out_m, leaving), (back_m, looking) = leg(self._tx_m, points_m), leg(self._rx_m, points_m)
        beyond = np.clip((np.abs(along_m[:, None]) / self._reach_m - 1) / _TAPER, 0, 1)
        strength = np.cos(np.pi / 2 * beyond) ** 2 * np.sqrt(leaving[..., 2] * looking[..., 2]) / (out_m * back_m)
        gain = self._nominal.surviving(out_m + back_m, frequencies_hz) * strength[..., None].astype(np.float32)
        gain *= self._nominal.transmitter.gain(leaving, frequencies_hz)
        gain *= self._nominal.receiver.gain(looking, frequencies_hz)
        return gain, (out_m + back_m) / self._speed_m_s

    def _fit(self, band: _Band) -> tuple[Array, Array]:
        """The index of the first harmonic (κ, bins), and the weights (κ, bins, taps) from it on."""
        # Chebyshev nodes in ρ, which crowd at the near edge, where the response changes fastest.
        across_m = np.linspace(*self._y_m, 4097)
        wanted = (1 - np.cos(np.linspace(0, np.pi, int(_NODES_PER_TAP * band.taps)))) / 2 / _RANGE_PERIOD
        nodes_m = np.interp(wanted, self._across(across_m)[0], across_m)
        turns, trend = self._across(nodes_m)
        basis = np.exp(-2j * np.pi * np.outer(turns, np.arange(band.taps)))
        left, strength, right = np.linalg.svd(basis, full_matrices=False)
        inverse = strength / (strength**2 + (_RIDGE * strength[0]) ** 2)
        solve = ((left.conj() * inverse / trend[:, None]) @ right.conj()).astype(np.complex64)
        unwind = phasor(-np.outer(self._harmonics, turns))

        along_cycles_m = fft.fftfreq(band.count, self._period_m / band.count)[:, None]
        across_cycles_m = np.sqrt(np.maximum(self._cycles_m[band.bins] ** 2 - along_cycles_m**2, 0))
        first = np.rint(across_cycles_m * self._range_period_m - (band.taps - 1) / 2).astype(np.int32) + self._taps

        ends_hz = self._frequencies_hz[[band.bins.start, band.bins.stop]]
        ends, delay_s = self._response(fft.fftfreq(band.count, 1 / self._period_m), nodes_m, ends_hz)
        gain, slope = ends[..., 0].copy(), (ends[..., 1] - ends[..., 0]) / len(band.bins)
        wave, step = phasor(delay_s * ends_hz[0]), phasor(delay_s * self._frequencies_hz[1])
        weights = np.empty((*first.shape, band.taps), np.complex64)
        series, unwound = np.empty_like(wave), np.empty_like(wave)
        for f in range(len(band.bins)):
            series = fft.fft(np.multiply(wave, gain, out=series), axis=0, norm="forward", overwrite_x=True)
            series *= unwind.take(first[:, f], axis=0, out=unwound, mode="clip")
            np.matmul(series, solve, out=weights[:, f])
            wave *= step
            gain += slope
        return first, weights

    def add(self, grid: Array, x_m: Array, y_m: Array, amplitudes: Array) -> None:
        """Spread points (points,) over a grid of `gridder`."""
        turns, trend = self._across(y_m)
        self.gridder.add(grid, (x_m - self._origin_m) / self._period_m, turns, amplitudes * trend)

    def samples(self, sonar: Sonar, grid: Array) -> Array:
        """The pings (pings, time) of the points on the grid."""
        spectra = self._spectra(sonar.tx_m[:, 0], self.gridder.series(grid))
        # The spectra are those of evenly spaced echoes, which each ping hears at its own sound speed.
        echoes = fft.ifft(spectra, overwrite_x=True)
        recorder = Recorder(sonar, absorbing=False)  # the table holds the absorption
        ticks_per_echo = recorder.ticks_per_m * 2 * self._speed_m_s / sonar.sample_rate_hz
        samples = np.empty((sonar.n_pings, sonar.n_samples), np.float32)
        for pings in recorder.blocks():
            grid = recorder.grid(pings)
            add_even_echoes(grid, recorder.splines, recorder.last_tick, ticks_per_echo[pings], echoes[pings])
            samples[pings] = recorder.samples(grid, pings)
        return samples

    def _spectra(self, track_m: Array, scene: Array) -> Array:
        """S (pings, frequencies) with the transmitter at x = track_m."""
        import finufft  # only where it is used: on macOS its OpenMP library clashes with torch's

        spectra = np.zeros((len(track_m), self._length // 2), np.complex64)
        angles = ((track_m - self._origin_m) * (2 * np.pi / self._period_m)).astype(np.float32)

        def fill(part: tuple[_Band, tuple[Array, Array]]) -> None:
            band, (first, weights) = part
            along = contract(scene, first, weights)
            # FINUFFT refuses a tolerance that single precision cannot reach on a grid of this size.
            eps = max(3e-4, 7e-8 * band.count)
            heard = finufft.nufft1d2(angles, along, eps=eps, isign=1, upsampfac=1.25, nthreads=1, modeord=1)
            spectra[:, band.bins.start : band.bins.stop] = heard.T

        parallel_map(fill, list(zip(self._bands, self._table, strict=True))[::-1])
        return spectra
