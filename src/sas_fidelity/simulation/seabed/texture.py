"""Texture: factors on the amplitudes of an interface's points, which leave the mean intensity as it is.

A factor depends on the point alone, so every route of the sum takes it.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from sas_fidelity.core.air import NEPERS_PER_DB
from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Checked
from sas_fidelity.simulation.paths import phasor
from sas_fidelity.simulation.seabed.interface import Interface, Points

_CELLS_PER_LENGTH = 12
_MOST_CYCLES_PER_LENGTH = 1.0  # a smooth field's spectrum is 43 dB down there
_CREST_WAVELENGTHS = 4  # the correlation length of the crests' wandering


class Ripples(Checked):
    """A sinusoidal relief whose crests wander. An amplitude of 0 is a flat interface."""

    amplitude_m: NonNegativeFloat = 0.0  # half the height from trough to crest
    wavelength_m: Annotated[float, Field(ge=0.01)] = 0.1
    direction_deg: float = 90.0  # across the crests, from +x toward +y
    irregularity: Annotated[float, Field(ge=0, le=1)] = 0.25  # the rms shift of the crests, in wavelengths

    @model_validator(mode="after")
    def _gentle(self) -> Self:
        if 2 * np.pi * self.amplitude_m > self.wavelength_m:
            raise ValueError("amplitude_m must be at most wavelength_m / 2π, which is a slope of 45°")
        return self


def patchy(
    interface: Interface, strips: Iterable[Points], spread_db: float, length_m: float, rng: np.random.Generator
) -> Iterator[Points]:
    """The points times log-normal factors of unit mean intensity, whose levels correlate as exp(-r² / length²)."""
    unit, cell_m = _smooth_field(interface, length_m, rng)
    spread_np = spread_db * NEPERS_PER_DB
    factors = np.exp(spread_np * unit - spread_np**2, dtype=np.float32)
    for x_m, y_m, amplitudes in strips:
        rows, columns = (cells.astype(int) for cells in _cells(interface, cell_m, x_m, y_m))
        yield x_m, y_m, amplitudes * factors[rows, columns]


def rippled(
    interface: Interface, strips: Iterable[Points], ripples: Ripples, track_m: Array, rng: np.random.Generator
) -> Iterator[Points]:
    """The points times max(0, 1 + m cos ψ), over its rms: Lambert's law on a slope, seen from broadside.

    With track_m (3,) on the track, m = (2π amplitude / wavelength) sin(direction) cot θ at the grazing angle θ.
    ψ advances by a turn each wavelength, from a random start, and wanders by a Gaussian field.
    """
    from scipy.ndimage import map_coordinates  # slow to import, and the paper's model has no texture

    unit, cell_m = _smooth_field(interface, _CREST_WAVELENGTHS * ripples.wavelength_m, rng)
    wander = rng.random() + ripples.irregularity * unit
    direction_rad = np.radians(ripples.direction_deg)
    along, across = np.cos(direction_rad) / ripples.wavelength_m, np.sin(direction_rad) / ripples.wavelength_m
    for x_m, y_m, amplitudes in strips:
        turns = along * x_m + across * y_m + map_coordinates(wander, _cells(interface, cell_m, x_m, y_m), order=1)
        depth = np.abs(2 * np.pi * ripples.amplitude_m * across * (y_m - track_m[1]) / track_m[2]).astype(np.float32)
        lit_rad = np.arccos(-1 / np.maximum(depth, 1))  # beyond this phase, a slope faces away
        mean_square = (
            lit_rad + 2 * depth * np.sin(lit_rad) + depth**2 * (lit_rad / 2 + np.sin(2 * lit_rad) / 4)
        ) / np.pi
        factors = np.maximum(0, 1 + depth * np.cos(2 * np.pi * turns, dtype=np.float32))
        yield x_m, y_m, amplitudes * (factors / np.sqrt(mean_square))


def _smooth_field(interface: Interface, length_m: float, rng: np.random.Generator) -> tuple[Array, float]:
    """A unit Gaussian field (x, y) over the interface that correlates as exp(-r² / length²), and its cell's side.

    It is a Fourier series. Each term has the same random weight whatever the length, which only fades terms in and out.
    """
    cell_m = length_m / _CELLS_PER_LENGTH
    along, across = (_waves(high_m - low_m, length_m, cell_m) for low_m, high_m in (interface.x_m, interface.y_m))
    weights = np.array([row.standard_normal(len(along), np.float32) for row in rng.spawn(len(across))])
    return (weights @ along).T @ across, cell_m


def _waves(side_m: float, length_m: float, cell_m: float) -> Array:
    """(terms, cells): a cosine and a sine for each harmonic of one side, with a Gaussian spectrum and unit power."""
    period_m = max(2 * side_m, side_m + 3 * length_m)  # so that opposite edges are unrelated
    cycles_m = np.arange(int(_MOST_CYCLES_PER_LENGTH * period_m / length_m) + 1) / period_m
    power = np.exp(-((np.pi * length_m * cycles_m) ** 2))
    power[0] /= 2  # the others stand for a negative frequency too
    at_m = cell_m * np.arange(int(side_m / cell_m) + 2)
    waves = np.sqrt(power / power.sum(), dtype=np.float32)[:, None] * phasor(np.outer(cycles_m, at_m))
    return np.stack([waves.real, waves.imag], axis=1).reshape(-1, len(at_m))


def _cells(interface: Interface, cell_m: float, x_m: Array, y_m: Array) -> tuple[Array, Array]:
    return (x_m - interface.x_m[0]) / cell_m, (y_m - interface.y_m[0]) / cell_m
