"""What changes an echo's spectrum from one point to the next, as a few terms that all echoes share.

An echo's spectrum is Σₖ Σₙ G(fₖ) Tₙ(ε / most ε) Lₖ(f) Cₙ(f). G is the gain of the rectangles and of absorption, which
is smooth in frequency, so the polynomials L interpolate it from a few nodes fₖ. The Doppler effect stretches the pulse
by 1 + ε, and C are the Chebyshev coefficients of that in ε. So sums over points need no loop over frequency.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy import fft

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pulses import doppler_coupling
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.paths import leg

_TOLERANCE = 10 ** (-50 / 20)
_OUT_OF_BAND = 1e-5  # of the pulse's energy, at each end
_NODE_COUNTS = (*range(1, 9), 10, 12, 16, 20, 24, 32, 48, 64)
_MOST_STRETCHES = 256
_TRIAL_PINGS, _TRIAL_POINTS, _TRIAL_FREQUENCIES = 8, 32, 65
_OVERSAMPLING = 16  # of the pulse's spectrum, for a cubic spline to read it


class Nodes(NamedTuple):
    frequencies_hz: Array  # (nodes,)
    weights: Array  # L (nodes, frequencies)


def band_nodes(sonar: Sonar, out_m: Array, back_m: Array, frequencies_hz: Array, pulse: Array) -> Nodes:
    """The fewest nodes that serve each ping of a trial, on some of the points (points, 3) as each leg sees them."""
    order = np.argsort(frequencies_hz)
    ascending_hz, energy = frequencies_hz[order], np.cumsum(np.abs(pulse[order]) ** 2)
    low_hz, high_hz = ascending_hz[np.searchsorted(energy, energy[-1] * np.array([_OUT_OF_BAND, 1 - _OUT_OF_BAND]))]
    middle_hz, half_hz = (low_hz + high_hz) / 2, max((high_hz - low_hz) / 2, 1e-6)

    few, some = sonar.thinned(_TRIAL_PINGS), np.unique(np.linspace(0, len(out_m) - 1, _TRIAL_POINTS).astype(int))
    (r_tx, leaving), (r_rx, looking) = leg(few.tx_m, out_m[some, None]), leg(few.rx_m, back_m[some, None])

    def gains(at: Array) -> Array:
        at_hz = middle_hz + half_hz * at
        beams = few.transmitter.rectangle_gain(leaving, at_hz) * few.receiver.rectangle_gain(looking, at_hz)
        return beams * few.surviving(r_tx + r_rx, at_hz)

    tried = np.linspace(-1, 1, _TRIAL_FREQUENCIES)
    exact = gains(tried)
    share = np.gradient(np.interp(middle_hz + half_hz * tried, ascending_hz, energy))
    allowed = _TOLERANCE**2 * (exact**2 @ share).sum(axis=0) + 1e-30 * share.sum()
    for count in _NODE_COUNTS:
        nodes = chebpts1(count)
        to_series = np.linalg.inv(chebvander(nodes, count - 1))
        error = gains(nodes) @ (chebvander(tried, count - 1) @ to_series).T - exact
        if ((error**2 @ share).sum(axis=0) <= allowed).all():
            weights = chebvander(np.clip((frequencies_hz - middle_hz) / half_hz, -1, 1), count - 1) @ to_series
            return Nodes(middle_hz + half_hz * nodes, weights.T.astype(np.float32))
    raise InputError("absorption_db_m and the rectangles' beams must change smoothly over the pulse's band")


class Stretches(NamedTuple):
    """P(f (1 + ε)) = exp(-2πi ε (cycles + lag_s f)) Σₙ Tₙ(ε / most) pulses[n], where |ε| is `most` or less.

    To a chirp, a stretch is little but a delay and a turn of phase. With those taken out, few terms remain.
    """

    pulses: Array  # C (terms, frequencies)
    most: float = 0.0
    cycles: float = 0.0
    lag_s: float = 0.0


def doppler_stretches(sonar: Sonar, out_m: Array, back_m: Array, frequencies_hz: Array, pulse: Array) -> Stretches:
    """The terms for every echo of these points (points, 3), as each leg sees them."""
    if not (sonar.doppler and sonar.velocity_m_s.any() and pulse.any()):
        return Stretches(pulse[None])
    mach = sonar.mach
    most = float((_most_closing(mach, sonar.tx_m, out_m) + _most_closing(mach, sonar.rx_m, back_m)).max())
    lag_s, cycles = doppler_coupling(sonar.pulse, sonar.sample_rate_hz, sonar.carrier_hz)
    count = 6
    while count <= _MOST_STRETCHES:
        nodes = chebpts1(count)
        stretch = most * nodes[:, None]
        rest = _spectrum_at(sonar, frequencies_hz * (1 + stretch))
        rest *= np.exp(2j * np.pi * stretch * (cycles + lag_s * frequencies_hz))
        series = np.linalg.inv(chebvander(nodes, count - 1)) @ rest
        needed = np.flatnonzero(np.linalg.norm(series, axis=1) > _TOLERANCE * np.linalg.norm(pulse))[-1] + 1
        if needed <= count - 2:
            return Stretches(series[:needed], most, cycles, lag_s)
        count *= 2
    raise InputError("the pulse is too long for its Doppler effect at this speed: shorten it, or set doppler to False")


def _most_closing(mach: Array, places_m: Array, points_m: Array) -> Array:
    """(pings,): a bound on the speed toward any of the points or away from it, over that of sound."""
    low_m, high_m, whole = points_m.min(axis=0), points_m.max(axis=0), np.linalg.norm(mach, axis=1)
    ahead_m = np.abs(np.sum(mach * ((low_m + high_m) / 2 - places_m), axis=1)) + np.abs(mach) @ (high_m - low_m) / 2
    nearest_m = np.linalg.norm(np.clip(places_m, low_m, high_m) - places_m, axis=1)
    return np.asarray(np.minimum(ahead_m / np.maximum(nearest_m, 1e-9), whole) + 3 * whole**2)  # it moves meanwhile


def _spectrum_at(sonar: Sonar, frequencies_hz: Array) -> Array:
    from scipy.ndimage import map_coordinates  # slow to import, and a still sonar never needs it

    length = fft.next_fast_len(_OVERSAMPLING * sonar.pulse.size)
    bins = (frequencies_hz - sonar.carrier_hz) / sonar.sample_rate_hz * length
    return np.asarray(map_coordinates(fft.fft(sonar.pulse, length), bins[None], mode="grid-wrap"))
