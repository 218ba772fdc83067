"""Transmitted waveforms."""

from typing import Any, Literal

import numpy as np

from sas_fidelity.core.checks import Array, finite_number, non_negative_number, positive_number
from sas_fidelity.core.errors import InputError

Sweep = Literal["linear", "hyperbolic"]


def chirp(
    start_hz: float,
    stop_hz: float,
    duration_s: float,
    sample_rate_hz: float,
    taper: float = 0.1,
    *,
    sweep: Sweep = "linear",
    window: str | tuple[Any, ...] | None = None,
    carrier_hz: float = 0.0,
) -> Array:
    """A frequency-modulated pulse (time,).

    w(t) sin(2π ∫ f dt), where f runs evenly from start to stop, or 1 / f does if the sweep is hyperbolic.

    w is a Tukey window with `taper` of its length in slopes, or any `window` of `scipy.signal.get_window`. With a
    carrier, the result is the same pulse in complex baseband: its analytic signal times exp(-2πi carrier t).
    """
    from scipy.signal.windows import get_window  # slow to import, and most stages never need it

    half_rate_hz = positive_number("sample_rate_hz", sample_rate_hz) / 2
    carrier_hz = non_negative_number("carrier_hz", carrier_hz)
    lowest_hz, highest_hz = max(0, carrier_hz - half_rate_hz), carrier_hz + half_rate_hz
    for name, frequency_hz in (("start_hz", start_hz), ("stop_hz", stop_hz)):
        if not lowest_hz <= finite_number(name, frequency_hz) <= highest_hz:
            raise InputError(
                f"{name} is {frequency_hz:g}, which would alias: it must lie from {lowest_hz:g} to {highest_hz:g} Hz, "
                f"within half the sample rate of carrier_hz ({carrier_hz:g})"
            )
    time_s = np.arange(round(positive_number("duration_s", duration_s) * sample_rate_hz)) / sample_rate_hz
    if sweep not in ("linear", "hyperbolic"):
        raise InputError(f"sweep must be 'linear' or 'hyperbolic', not {sweep!r}")
    if sweep == "linear" or start_hz == stop_hz:
        cycles = start_hz * time_s + (stop_hz - start_hz) * time_s**2 / (2 * duration_s)
    else:
        period_slope = (
            1 / positive_number("stop_hz", stop_hz) - 1 / positive_number("start_hz", start_hz)
        ) / duration_s
        cycles = np.log1p(period_slope * start_hz * time_s) / period_slope
    try:
        envelope = get_window(window or ("tukey", taper), time_s.size, fftbins=False) if time_s.size else time_s
    except ValueError:
        raise InputError(f"window must be one of scipy.signal.get_window, such as 'hann', not {window!r}") from None
    if carrier_hz:
        return np.asarray(-1j * envelope * np.exp(2j * np.pi * (cycles - carrier_hz * time_s)))
    return np.asarray(envelope * np.sin(2 * np.pi * cycles))


def doppler_coupling(pulse: Array, sample_rate_hz: float, carrier_hz: float) -> tuple[float, float]:
    """lag_s and cycles such that P(f (1 + ε)) is nearly P(f) exp(-2πi ε (cycles + lag_s f)), for a small stretch ε.

    The phase of P falls by 2π ε f times the group delay. This is the line that fits it where the pulse has energy.
    """
    length, time_s = 4 * pulse.size, np.arange(pulse.size) / sample_rate_hz
    frequencies_hz = carrier_hz + np.fft.fftfreq(length, 1 / sample_rate_hz)
    spectrum, moment = np.fft.fft(pulse / np.abs(pulse).max() * [np.ones(pulse.size), time_s], length)
    spectrum *= frequencies_hz >= 0
    energy, turning = np.abs(spectrum) ** 2, frequencies_hz * (moment * spectrum.conj()).real
    middle_hz = np.average(frequencies_hz, weights=energy)
    lag_s = turning @ (frequencies_hz - middle_hz) / (energy @ (frequencies_hz - middle_hz) ** 2)
    return float(lag_s), float(turning.sum() / energy.sum() - lag_s * middle_hz)
