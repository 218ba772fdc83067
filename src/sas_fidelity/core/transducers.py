"""Beam patterns, and transducers that point them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_array, has_rows, non_negative_number, positive_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import Fields

# Gains are looked up by sin(θ/2), which needs no arccosine and resolves 0.007° near the axis.
_HALF_SINES = np.linspace(0, 1, 16385)
_NEGLIGIBLE_TERM = 3e-4


class Rectangle(NamedTuple):
    """An aperture with gain sinc(f width u / c) sinc(f height v / c); u and v are cosines from its two sides.

    A frequency_hz above 0 is the f that serves all frequencies.
    """

    width_m: float
    height_m: float
    sound_speed_m_s: float
    frequency_hz: float = 0.0

    def wavelengths(self, frequencies_hz: Array) -> Array:
        """Its width and height in wavelengths, (frequencies, 2)."""
        at_hz = np.full_like(frequencies_hz, self.frequency_hz, float) if self.frequency_hz else frequencies_hz
        return np.outer(at_hz / self.sound_speed_m_s, [self.width_m, self.height_m])


@dataclass(frozen=True, eq=False)
class BeamPattern:
    """Linear gain (frequencies, angles) of a transducer by the angle off its axis, times that of any rectangle.

    Both axes ascend. Gain is linear between entries and constant beyond them, so one row serves all frequencies.
    """

    angles_deg: Array
    frequencies_hz: Array
    gain: Array
    rectangle: Rectangle | None = None

    def __post_init__(self) -> None:
        for name in ("angles_deg", "frequencies_hz"):
            axis = finite_array(name, getattr(self, name), ("entries",)).astype(float)
            if axis.size == 0 or axis[0] < 0 or (np.diff(axis) <= 0).any():
                raise InputError(f"{name} of a beam pattern must ascend from 0 or more")
            vars(self)[name] = axis
        shape = (self.frequencies_hz.size, self.angles_deg.size)
        vars(self)["gain"] = finite_array("gain", self.gain, shape).astype(float)
        if self.rectangle:
            positive_number("sound_speed_m_s", self.rectangle.sound_speed_m_s)
            for name, value in self.rectangle._asdict().items():
                non_negative_number(name, value)

    @property
    def stored(self) -> dict[str, Array | float]:
        """Its group in a file."""
        table = {"angles_deg": self.angles_deg, "frequencies_hz": self.frequencies_hz, "gain": self.gain}
        return {**table, **(self.rectangle._asdict() if self.rectangle else {})}


def pattern_in(file: Fields, group: str) -> BeamPattern:
    """A group holds a table, a rectangle, or both."""
    rectangle = None
    if any(f"{group}/{name}" in file for name in Rectangle._fields):
        names = Rectangle._fields if f"{group}/frequency_hz" in file else Rectangle._fields[:3]
        rectangle = Rectangle(*(file.number(f"{group}/{name}") for name in names))
        if f"{group}/gain" not in file:
            return rectangle_pattern(*rectangle)
    axes = file.vector(f"{group}/angles_deg"), file.vector(f"{group}/frequencies_hz")
    return BeamPattern(*axes, file.rows(f"{group}/gain"), rectangle)


def rectangle_pattern(
    width_m: float, height_m: float, sound_speed_m_s: float, frequency_hz: float = 0.0
) -> BeamPattern:
    """A rectangular aperture in a baffle, so with nothing behind it. A side of 0 has no directivity.

    Each frequency has its own beam, unless `frequency_hz` names one whose beam serves all.
    """
    rectangle = Rectangle(width_m, height_m, sound_speed_m_s, frequency_hz)
    return BeamPattern(np.array([90, 90.1]), np.zeros(1), np.array([[1, 0]]), rectangle)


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
    rectangle = pattern.rectangle._replace(frequency_hz=frequency_hz) if pattern.rectangle else None
    return BeamPattern(pattern.angles_deg, at_hz, _resampled(pattern, at_hz), rectangle)


def low_passed(pattern: BeamPattern, cutoff_hz: float, highest_hz: float) -> BeamPattern:
    """The pattern times 1 / sqrt(1 + (f / cutoff)⁴): a second-order roll-off, with no phase and so no delay."""
    at_hz = np.linspace(0, highest_hz, 101)
    response = 1 / np.sqrt(1 + (at_hz / cutoff_hz) ** 4)
    return BeamPattern(pattern.angles_deg, at_hz, _resampled(pattern, at_hz) * response[:, None], pattern.rectangle)


@dataclass(frozen=True, eq=False)
class Transducer:
    """A beam pattern and the direction of its axis: (3,), or (pings, 3) where it turns from ping to ping.

    A rectangle's width lies as near to `along` as it can, which has the same shapes and is +x unless given.
    The pattern's table is factored as D(f, θ) = Σₖ Uₖ(f) Vₖ(θ), so that sums need no loop over frequency.
    """

    pattern: BeamPattern
    axis: Array
    along: Array = field(default_factory=lambda: np.array([1.0, 0.0, 0.0]))

    def __post_init__(self) -> None:
        for name in ("axis", "along"):
            given = getattr(self, name)
            direction = finite_array(name, given, ("pings", 3) if has_rows(given) else (3,))
            length = np.linalg.norm(direction, axis=-1, keepdims=True)
            if (length == 0).any():
                raise InputError(f"{name} must be a direction, not zero")
            vars(self)[name] = direction / length

    def at(self, pings: Array | slice) -> Self:
        """As it points at these pings."""
        if self.axis.ndim == self.along.ndim == 1:
            return self
        axis, along = (vector[pings] if vector.ndim == 2 else vector for vector in (self.axis, self.along))
        return replace(self, axis=axis, along=along)

    @cached_property
    def sides(self) -> Array:
        """The unit directions of a rectangle's width and height: (2, 3), or (pings, 2, 3)."""
        upward = np.cross(self.along, self.axis)
        length = np.linalg.norm(upward, axis=-1, keepdims=True)
        if self.pattern.rectangle and (length < 1e-6).any():
            raise InputError("along, the direction of a rectangle's width, must differ from axis")
        upward /= np.maximum(length, 1e-6)
        return np.stack([np.cross(self.axis, upward), upward], axis=-2)

    def rectangle_gain(self, directions: Array, frequencies_hz: Array) -> Array | float:
        """The rectangle's part of `gain`."""
        if not self.pattern.rectangle:
            return 1.0
        cosines = np.einsum("...i,...si->...s", directions, self.sides)
        return np.asarray(np.sinc(cosines[..., None, :] * self.pattern.rectangle.wavelengths(frequencies_hz)).prod(-1))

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
        """D (..., frequencies) toward the unit vectors `directions` (..., 3), or (..., pings, 3) if it turns."""
        half_sine = np.sqrt(np.clip(0.5 - 0.5 * np.einsum("...i,...i", directions, self.axis), 0, 1))
        by_angle = self.by_angle.T[np.rint(half_sine * (_HALF_SINES.size - 1)).astype(int)]
        tabled = np.tensordot(by_angle, self.by_frequency(frequencies_hz), 1)
        return tabled * self.rectangle_gain(directions, frequencies_hz)


OMNIDIRECTIONAL = Transducer(BeamPattern(np.zeros(1), np.zeros(1), np.ones((1, 1))), np.array([0.0, 1.0, 0.0]))
