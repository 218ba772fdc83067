"""Endless Gaussian fields of any spectrum.

A field is a sum of plane waves whose wavenumbers and random weights are fixed by its stream alone. A spectrum only
fades waves in and out, so the field changes smoothly with it, and does not depend on where it is sampled.
"""

from collections.abc import Callable

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.simulation.paths import phasor

Spectrum = Callable[[Array, Array], Array]  # power at the cycles a metre along x and along y, to any scale

STEP = 0.03  # from one wavenumber to the next, as a share of it
_KNEE_CYCLES_M = 0.3  # below this, the steps are even
_WAVES = 216  # each way along an axis, which reaches 100 cycles a metre
_NEGLIGIBLE = 1e-9  # of the power


def gaussian_field(spectrum: Spectrum, x_m: Array, y_m: Array, rng: np.random.Generator, real: bool = True) -> Array:
    """A field (y, x) of unit variance: the real part of a complex one, or both its parts.

    Waves too short for the grid's even steps are left out, not aliased.
    """
    # Uneven steps keep the field from repeating.
    places = STEP * (np.arange(-_WAVES, _WAVES) + rng.random((2, 2 * _WAVES)))
    along, across = (_KNEE_CYCLES_M * np.sinh(places)).astype(np.float32)
    widths = np.cosh(places).astype(np.float32)
    power = spectrum(along, across[:, None]) * widths[0] * widths[1, :, None]
    power /= power.sum()
    columns, rows = (
        np.flatnonzero((power.sum(axis=other) > _NEGLIGIBLE) & (np.abs(cycles_m) * (at_m[1] - at_m[0]) < 0.5))
        for other, cycles_m, at_m in ((0, along, x_m), (1, across, y_m))
    )
    level, turns = rng.random((2, *power.shape), np.float32)[:, rows[:, None], columns]
    weights = np.sqrt(-2 * np.log1p(-level) * power[rows[:, None], columns], dtype=np.float32) * phasor(turns)
    weights[np.abs(weights) < 1e-12] = 0  # subnormal numbers would slow the products a hundredfold
    by_row, waves_x = phasor(np.outer(y_m, across[rows])) @ weights, phasor(np.outer(x_m, along[columns]))
    if real:  # Re(a b) is the dot product of the parts of a and of b's conjugate, which is half the work
        return np.asarray(by_row.view(np.float32) @ waves_x.conj().view(np.float32).T)
    return np.asarray(by_row @ waves_x.T)


def smooth(length_m: float) -> Spectrum:
    """Of a field that correlates as exp(-r² / length²)."""
    return lambda along, across: np.exp(-((np.pi * length_m) ** 2) * (along**2 + across**2))


def power_law(exponent: float, length_m: float) -> Spectrum:
    """Von Kármán's: it falls as the wavenumber to the -exponent, and is level for waves longer than length_m."""
    return lambda along, across: (1 + length_m**2 * (along**2 + across**2)) ** (-exponent / 2)


def narrow_band(wavelength_m: float, direction_deg: float, spread: float) -> Spectrum:
    """A Gaussian peak at one wave, whose deviation is the share `spread` of its wavenumber."""
    cosine, sine = float(np.cos(np.radians(direction_deg))), float(np.sin(np.radians(direction_deg)))
    return lambda along, across: np.exp(
        -((wavelength_m * along - cosine) ** 2 + (wavelength_m * across - sine) ** 2) / (2 * spread**2)
    )
