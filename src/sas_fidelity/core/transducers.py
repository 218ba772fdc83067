"""Beam patterns, and transducers that point them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_array, positive_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import Fields

# Gains are looked up by sin(θ/2), which needs no arccosine and resolves 0.007° near the axis.
_HALF_SINES = np.linspace(0, 1, 16385)
_NEGLIGIBLE_TERM = 3e-4


@dataclass(frozen=True, eq=False)
class BeamPattern:
    """Linear gain (frequencies, angles) of an axisymmetric transducer, by the angle off its axis.

    Both axes ascend. Gain is linear between entries and constant beyond them, so one row serves all frequencies.
    """

    angles_deg: Array
    frequencies_hz: Array
    gain: Array

    def __post_init__(self) -> None:
        for name in ("angles_deg", "frequencies_hz"):
            axis = finite_array(name, getattr(self, name), ("entries",)).astype(float)
            if axis.size == 0 or axis[0] < 0 or (np.diff(axis) <= 0).any():
                raise InputError(f"{name} of a beam pattern must ascend from 0 or more")
            vars(self)[name] = axis
        shape = (self.frequencies_hz.size, self.angles_deg.size)
        vars(self)["gain"] = finite_array("gain", self.gain, shape).astype(float)


def pattern_in(file: Fields, group: str) -> BeamPattern:
    return BeamPattern(
        file.vector(f"{group}/angles_deg"), file.vector(f"{group}/frequencies_hz"), file.rows(f"{group}/gain")
    )


def piston_pattern(diameter_m: float, frequencies_hz: ArrayLike, sound_speed_m_s: float = 343.0) -> BeamPattern:
    """A piston of radius a in a baffle: 2 J₁(ka sin θ) / (ka sin θ) in front, and nothing behind."""
    from scipy.special import j1

    frequencies_hz = finite_array("frequencies_hz", np.atleast_1d(frequencies_hz), ("frequencies",))
    ka = np.pi * frequencies_hz * positive_number("diameter_m", diameter_m)
    ka /= positive_number("sound_speed_m_s", sound_speed_m_s)
    angles_deg = np.linspace(0, 90.1, 902)
    phase = np.maximum(np.outer(ka, np.sin(np.radians(angles_deg))), 1e-12)
    gain = 2 * j1(phase) / phase
    gain[:, -1] = 0
    return BeamPattern(angles_deg, frequencies_hz, gain)


def _interpolate_rows(at: Array, along: Array, rows: Array) -> Array:
    return np.stack([np.interp(at, along, row) for row in rows])


def _resampled(pattern: BeamPattern, frequencies_hz: Array) -> Array:
    return _interpolate_rows(frequencies_hz, pattern.frequencies_hz, pattern.gain.T).T


def narrowband(pattern: BeamPattern, frequency_hz: float) -> BeamPattern:
    """The pattern at one frequency, used at all of them."""
    at_hz = np.array([frequency_hz])
    return BeamPattern(pattern.angles_deg, at_hz, _resampled(pattern, at_hz))


def low_passed(pattern: BeamPattern, cutoff_hz: float, highest_hz: float) -> BeamPattern:
    """The pattern times 1 / sqrt(1 + (f / cutoff)⁴): a second-order roll-off, with no phase and so no delay."""
    at_hz = np.linspace(0, highest_hz, 101)
    response = 1 / np.sqrt(1 + (at_hz / cutoff_hz) ** 4)
    return BeamPattern(pattern.angles_deg, at_hz, _resampled(pattern, at_hz) * response[:, None])


@dataclass(frozen=True, eq=False)
class Transducer:
    """A beam pattern and the direction of its axis: (3,), or (pings, 3) where it turns from ping to ping.

    The pattern is factored as D(f, θ) = Σₖ Uₖ(f) Vₖ(θ), so that sums over points need no loop over frequency.
    """

    pattern: BeamPattern
    axis: Array

    def __post_init__(self) -> None:
        axis = finite_array("axis", self.axis, ("pings", 3) if np.ndim(self.axis) > 1 else (3,))
        length = np.linalg.norm(axis, axis=-1, keepdims=True)
        if (length == 0).any():
            raise InputError("axis must be a direction, not zero")
        vars(self)["axis"] = axis / length

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        left, strength, right = np.linalg.svd(self.pattern.gain, full_matrices=False)
        kept = strength >= _NEGLIGIBLE_TERM * strength[0]
        angles_deg = np.degrees(2 * np.arcsin(_HALF_SINES))
        by_angle = _interpolate_rows(angles_deg, self.pattern.angles_deg, strength[kept, None] * right[kept])
        return left.T[kept], by_angle.astype(np.float32)

    @property
    def by_angle(self) -> Array:
        """V (terms, entries), at even steps of sin(θ/2) from 0 to 1."""
        return self._factors[1]

    def by_frequency(self, frequencies_hz: Array) -> Array:
        """U (terms, frequencies)."""
        return _interpolate_rows(frequencies_hz, self.pattern.frequencies_hz, self._factors[0]).astype(np.float32)

    def gain(self, directions: Array, frequencies_hz: Array) -> Array:
        """D (..., frequencies) toward the unit vectors `directions` (..., 3)."""
        half_sine = np.sqrt(np.clip(0.5 - 0.5 * np.einsum("...i,...i", directions, self.axis), 0, 1))
        by_angle = self.by_angle.T[np.rint(half_sine * (_HALF_SINES.size - 1)).astype(int)]
        return np.tensordot(by_angle, self.by_frequency(frequencies_hz), 1)


OMNIDIRECTIONAL = Transducer(BeamPattern(np.zeros(1), np.zeros(1), np.ones((1, 1))), np.array([0.0, 1.0, 0.0]))
