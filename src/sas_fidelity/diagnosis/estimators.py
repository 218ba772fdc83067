"""Estimators of speckle, texture and echo shape. Images are (y, x): across track, then along it."""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter, uniform_filter1d

from sas_fidelity.core.checks import Array

FREQUENCIES = np.linspace(0, 0.5, 33)  # cycles a pixel


def scintillation_index(intensity: Array) -> float:
    """⟨I²⟩ / ⟨I⟩² - 1: 1 for Rayleigh speckle, and 1 + 2 / ν for K-distributed speckle of shape ν."""
    return float(intensity.var() / intensity.mean() ** 2)


def inverse_k_shape(intensity: Array) -> float:
    """1 / ν = ⟨I ln I⟩ / ⟨I⟩ - ⟨ln I⟩ - 1. Unlike ν it stays finite: 0 for Rayleigh, and below 0 for smoother."""
    log = np.log(intensity)
    return float((intensity * log).mean() / intensity.mean() - log.mean() - 1)


def over_local_mean(intensity: Array, columns: Array, box_px: int) -> Array:
    """I / its mean in a box, which leaves the speckle. Only `columns` (x,) count; the others get 1."""
    mean = _box_sum(intensity * columns, box_px) / np.maximum(_box_count(len(intensity), columns, box_px), 1)
    return np.divide(intensity, mean, out=np.ones_like(intensity), where=columns & (mean > 0))


def autocovariance(deviations: Array) -> Array:
    """C(lag) = Σ d(x) d(x + lag) along the last axis, for lags up to a quarter of it; (rows, x) to (lags,)."""
    lags = deviations.shape[1] // 4
    length = fft.next_fast_len(deviations.shape[1] + lags, real=True)
    return np.asarray(fft.irfft(np.square(np.abs(fft.rfft(deviations, length))).sum(0), length)[: lags + 1], float)


def fall_px(curve: Array, share: float) -> float:
    """Where a curve first falls to `share` of its first value, between samples; its last place if it never does."""
    below = np.flatnonzero(curve < share * curve[0])
    if curve[0] <= 0 or not below.size:
        return len(curve) - 1.0
    before, after = curve[below[0] - 1 : below[0] + 1]
    return float(below[0] - (share * curve[0] - after) / (before - after))


def spectrum(covariance: Array) -> Array:
    """S(f) = Σ w(lag) C(lag) / C(0) cos(2π f lag) at FREQUENCIES, over both signs of lag; white noise gives 1.

    w is Parzen's window, whose own transform is never negative.
    """
    covariance = covariance[: 2 * FREQUENCIES.size]
    lags = np.arange(covariance.size)
    place = lags / covariance.size
    window = np.where(place < 0.5, 1 - 6 * place**2 * (1 - place), 2 * (1 - place) ** 3)
    weighted = window * covariance / max(covariance[0], 1e-30)
    return np.asarray(1 + 2 * np.cos(2 * np.pi * np.outer(FREQUENCIES, lags[1:])) @ weighted[1:])


def texture_db2(level_db: Array, columns: Array, lags_px: tuple[int, int]) -> float:
    """The mean covariance of levels between `lags_px` in the chosen `columns` (x,), less a parabola in range.

    Speckle is uncorrelated at those lags, so it adds nothing, however spiky it is.
    """
    rows = np.linspace(-1, 1, len(level_db))
    trend = np.polyval(np.polyfit(rows, level_db[:, columns].mean(1), 2), rows)
    deviations = (level_db - trend[:, None].astype(np.float32)) * columns
    inner, outer = (2 * lag + 1 for lag in lags_px)
    ring = _box_sum(deviations, outer) - _box_sum(deviations, inner)
    pairs = (_box_count(rows.size, columns, outer) - _box_count(rows.size, columns, inner)) * columns
    return float((deviations * ring).sum() / pairs.sum())


def range_slope_db(intensity: Array) -> float:
    """The rise of a straight line through each row's mean intensity in decibels, from the first row to the last."""
    return float(np.polyfit(np.linspace(0, 1, len(intensity)), 10 * np.log10(intensity.mean(1)), 1)[0])


def _box_sum(image: Array, side: int) -> Array:
    return np.asarray(uniform_filter(image, side, mode="constant") * side**2)


def _box_count(rows: int, columns: Array, side: int) -> Array:
    down, along = (
        uniform_filter1d(np.float32(side) * axis, side, mode="constant") for axis in (np.ones(rows), columns)
    )
    return np.outer(down.astype(np.float32), along)
