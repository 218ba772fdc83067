"""Take the offset, the direct arrival and the hum out of raw pings, as the authors of the AirSAS data set do."""

from dataclasses import replace

import numpy as np

from sas_fidelity.core.checks import Array, finite_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Pings
from sas_fidelity.imaging.carrier import pings_with_carrier
from sas_fidelity.imaging.filtering import convolve

TRANSITION_HZ = 2000.0
_STOP_DB = 42.0  # Kaiser's formulas are good to a decibel or so, and 40 dB is promised


def clean(pings: Pings, *, pulse_s: float, low_hz: float) -> Pings:
    """Remove the offset, the direct blast and low-frequency noise from raw pings.

    y = h * (w (x - mean x)), ping by ping. No echo moves: a group delay belongs in `pings.start_s`.

    w is 0 until one pulse length after transmission, and rises as a raised cosine over the next. h is a zero-phase
    high-pass that passes from low_hz, and is 40 dB down from 2 kHz below it (from low_hz / 2, if that is higher). A
    pulse_s of 0 leaves out w, and a low_hz of 0 leaves out h. Baseband keeps its mean, which is the echoes' part at the
    carrier; low_hz is still a frequency in the water or the air.
    """
    pulse_s, low_hz = finite_number("pulse_s", pulse_s), finite_number("low_hz", low_hz)
    n_samples, rate_hz = pings.samples.shape[1], pings.sample_rate_hz
    time_s = pings.start_s + np.arange(n_samples) / rate_hz
    if pulse_s < 0:
        raise InputError(f"pulse_s must not be negative, but is {pulse_s:g}")
    if pulse_s and pulse_s >= time_s[-1]:
        raise InputError(f"pulse_s is {pulse_s:g} s, which blanks the whole record: it ends at {time_s[-1]:g} s")
    top_hz = pings.carrier_hz + rate_hz / 2
    if not 0 <= low_hz < top_hz:
        above = " above the carrier" if pings.carrier_hz else ""
        raise InputError(f"low_hz must lie from 0 to half the sample rate{above} ({top_hz:g} Hz), not {low_hz:g}")

    pings = pings_with_carrier(pings)  # afterwards, the high-pass would have cut out the middle of a baseband
    samples = pings.samples.astype(np.result_type(pings.samples, np.float32))
    if not pings.carrier_hz:
        samples -= samples.mean(axis=1, keepdims=True)
    if pulse_s:
        early = np.searchsorted(time_s, 2 * pulse_s)
        samples[:, :early] *= np.sin(np.pi / 2 * np.maximum(time_s[:early] / pulse_s - 1, 0)) ** 2
    edge, transition = (low_hz - pings.carrier_hz) / rate_hz, min(TRANSITION_HZ, low_hz / 2) / rate_hz
    if low_hz and edge - transition > -0.5:
        # In baseband, the stop band runs down to half the sample rate below the carrier, so it has a centre of its own.
        centre = (edge - transition / 2 - 0.5) / 2 if pings.carrier_hz else 0.0
        taps = _high_pass(edge - centre, transition, n_samples)
        if centre:
            taps = taps * np.exp(2j * np.pi * centre * (np.arange(taps.size) - taps.size // 2))
        samples = convolve(samples, taps, -(taps.size // 2))
    return replace(pings, samples=samples)


def _high_pass(edge: float, transition: float, longest_lag: int) -> Array:
    """δ less a Kaiser-windowed sinc, about lag 0. Frequencies are in cycles per sample."""
    reach = np.ceil((_STOP_DB - 7.95) / (2.285 * 2 * np.pi * transition) / 2)
    beta = 0.5842 * (_STOP_DB - 21) ** 0.4 + 0.07886 * (_STOP_DB - 21)
    lags = np.arange(-min(reach, longest_lag), min(reach, longest_lag) + 1)
    window = np.i0(beta * np.sqrt(1 - (lags / reach) ** 2)) / np.i0(beta)
    width = 2 * edge - transition
    return np.asarray((lags == 0) - width * np.sinc(width * lags) * window)
