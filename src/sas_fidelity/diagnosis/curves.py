"""Curves to draw, measured beside simulated. They are for the eye, and decide nothing."""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage

from sas_fidelity.classifier.normalisation import evenly
from sas_fidelity.core.checks import Array
from sas_fidelity.diagnosis.stack import decibels, intensities

LEVEL_EDGES_DB = np.arange(-30.0, 21)
PROFILE_PX = np.arange(-40, 41)
FREQUENCIES = np.linspace(0, 0.5, 33)  # cycles a pixel
_BOX_PX, _STRIP_PX, _MOST_PIXELS = 31, 9, 1 << 21


def curves_of(zeta: Sequence[Array], dynamic_range_db: float) -> dict[str, tuple[list[float], list[float]]]:
    """From each side's ζ (chips, y, x)."""
    some = (own[evenly(len(own), max(_MOST_PIXELS // own[0].size, 1))] for own in zeta)
    measured, simulated = (_curves(intensities((own - 1) * np.float32(dynamic_range_db / 2))) for own in some)
    return {name: (measured[name].tolist(), simulated[name].tolist()) for name in measured}


def _curves(intensity: Array) -> dict[str, Array]:
    speckle = intensity / ndimage.uniform_filter(intensity, (1, _BOX_PX, _BOX_PX)).clip(1e-20)
    return {
        "levels": np.histogram(decibels(speckle), LEVEL_EDGES_DB)[0] / speckle.size,
        "range_profile": np.mean(list(map(_range_profile, intensity)), 0),
        "spectrum_along": _spectrum(speckle),
        "spectrum_across": _spectrum(speckle.swapaxes(1, 2)),
    }


def _range_profile(intensity: Array) -> Array:
    """At PROFILE_PX from a chip's brightest pixel, over its value there."""
    row, column = np.unravel_index(intensity.argmax(), intensity.shape)
    strip = intensity[:, max(column - _STRIP_PX // 2, 0) : column + _STRIP_PX // 2 + 1].mean(1)
    padded = np.pad(strip, PROFILE_PX[-1], constant_values=np.median(strip))
    return np.asarray(padded[row : row + PROFILE_PX.size] / strip[row])


def _spectrum(speckle: Array) -> Array:
    """Along the last axis, at FREQUENCIES. White noise gives 1."""
    swing = speckle - speckle.mean()
    power = np.square(np.abs(fft.rfft(swing))).mean((0, 1)) / (swing.shape[2] * swing.var() + 1e-20)
    return np.asarray(np.interp(FREQUENCIES, fft.rfftfreq(swing.shape[2]), power))
