"""Imaging needs the carrier, or its frequency. Without either, delay-and-sum gives a plausible picture of nothing."""

from dataclasses import replace

import numpy as np
from scipy import fft

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Pings

_MOST_BELOW_ZERO = 0.2  # of the energy: an analytic signal has none there, or 1/8 with an offset; baseband has half
_ROWS_SAMPLED = 16
_NOISE_BANDS = 32
_NOISE_REMOVED = 0.95  # not all, so that baseband which fills the whole sample rate still shows


def pings_with_carrier(pings: Pings) -> Pings:
    samples = pings.samples if pings.carrier_hz else with_carrier("samples", pings.samples)
    return pings if samples is pings.samples else replace(pings, samples=samples)


def with_carrier(name: str, rows: Array) -> Array:
    """Signals (rows, time) that are real or analytic; others are refused. Real ones stored as complex become real."""
    if np.isrealobj(rows):
        return rows
    peaks = np.abs(rows).max(axis=1)
    loudest = rows[np.argsort(peaks)[-_ROWS_SAMPLED:]]
    if not loudest.imag.any() and not rows.imag.any():
        return rows.real
    share = _share_below_zero(loudest / peaks.max())
    if share > 1 - _MOST_BELOW_ZERO:
        raise InputError(
            f"{name} has {share:.0%} of its energy below 0 Hz: take its complex conjugate if the carrier is "
            "exp(-2πi f₀ t), and if it is baseband, give its carrier_hz"
        )
    if share > _MOST_BELOW_ZERO:
        raise InputError(
            f"{name} has {share:.0%} of its energy below 0 Hz, as baseband does, but imaging needs the carrier: "
            "give the pings their carrier_hz, with samples and replica both in baseband"
        )
    return rows


def _share_below_zero(rows: Array) -> float:
    """Of the energy that stands above white noise, whose level is that of the quietest band far below 0 Hz."""
    from scipy.ndimage import uniform_filter1d  # slow to import, and real pings never need it

    energy = np.square(np.abs(fft.fft(rows)), dtype=float).sum(axis=0)
    cycles = fft.fftfreq(energy.size)
    by_band = uniform_filter1d(energy, 1 + energy.size // _NOISE_BANDS, mode="wrap")
    noise = by_band[cycles <= cycles.min() / 2].min()
    energy = np.where(by_band > noise, energy - _NOISE_REMOVED * noise, (1 - _NOISE_REMOVED) * energy)
    return float(np.clip(energy[cycles < 0].sum() / energy.sum(), 0, 1))
