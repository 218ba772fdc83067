"""The parameters to fit: ranges, which the search sees as a unit cube, and choices."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from sas_fidelity.core.checks import Array, finite_number
from sas_fidelity.core.errors import InputError

MAX_PARAMETERS, MAX_OPTIONS = 40, 32
_LOGARITHMIC_FROM = 100  # high over low

Value = bool | int | float | str | None
Values = dict[str, Value]


class Range(NamedTuple):
    low: float
    high: float

    @property
    def is_logarithmic(self) -> bool:
        return 0 < self.low <= self.high / _LOGARITHMIC_FROM

    def value(self, share: float) -> float:
        """To a millionth of the range, so that a command line stays short and rounding decides no call."""
        if self.is_logarithmic:
            value = float(f"{self.low * (self.high / self.low) ** share:.7g}")
        else:
            width = self.high - self.low
            value = round(self.low + float(share) * width, 6 - math.floor(math.log10(width)))
        return min(max(value, self.low), self.high)

    def share(self, value: float) -> float:
        if self.is_logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


class Point(NamedTuple):
    shares: Array  # (ranges,), each from 0 to 1
    picks: tuple[int, ...]  # the place of each choice's option

    def moved(self, by: Array) -> "Point":
        return self._replace(shares=np.clip(self.shares + by, 0, 1))


@dataclass(frozen=True)
class Space:
    names: tuple[str, ...]
    ranges: dict[str, Range]
    choices: dict[str, tuple[Value, ...]]

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """A pair of numbers is a range. A set, or any other list, holds options."""
        if not isinstance(parameters, Mapping) or not 1 <= len(parameters) <= MAX_PARAMETERS:
            raise InputError(f"parameters must map 1 to {MAX_PARAMETERS} names to ranges, as in {{'gain_db': (-6, 6)}}")
        if odd := [name for name in parameters if not (isinstance(name, str) and name and name.isprintable())]:
            raise InputError(f"parameters: each name must be printable text, not {odd[0]!r}")
        read = {name: _range_or_options(name, given) for name, given in parameters.items()}
        ranges = {name: own for name, own in read.items() if isinstance(own, Range)}
        return cls(tuple(read), ranges, {name: own for name, own in read.items() if name not in ranges})

    @property
    def other_options(self) -> int:
        return sum(len(options) - 1 for options in self.choices.values())

    def values(self, point: Point) -> Values:
        values: Values = {name: own.value(at) for (name, own), at in zip(self.ranges.items(), point[0], strict=True)}
        values |= {name: own[pick] for (name, own), pick in zip(self.choices.items(), point.picks, strict=True)}
        return {name: values[name] for name in self.names}

    def point(self, start: Mapping[str, Any]) -> Point:
        """Where `start` is silent, the middle of a range and the first of the options."""
        if not isinstance(start, Mapping):
            raise InputError("start must map parameters' names to values")
        for name, value in start.items():
            if name in self.ranges:
                low, high = self.ranges[name]
                if not low <= finite_number(f"start: {name}", value) <= high:
                    raise InputError(f"start: {name} must be {low:g} to {high:g}, not {value:g}")
            elif name not in self.choices:
                raise InputError(f"start: {name!r} is not among the parameters")
            elif value not in self.choices[name]:
                raise InputError(f"start: {name} must be one of {self.choices[name]}, not {value!r}")
        return Point(
            np.array([own.share(start[name]) if name in start else 0.5 for name, own in self.ranges.items()]),
            tuple(options.index(start.get(name, options[0])) for name, options in self.choices.items()),
        )

    def one_choice_from(self, point: Point) -> list[Point]:
        return [
            point._replace(picks=(*point.picks[:choice], option, *point.picks[choice + 1 :]))
            for choice, options in enumerate(self.choices.values())
            for option in range(len(options))
            if option != point.picks[choice]
        ]

    def drawn(self, rng: np.random.Generator) -> Point:
        picks = tuple(int(rng.integers(len(options))) for options in self.choices.values())
        return Point(rng.uniform(0.1, 0.9, len(self.ranges)), picks)


def _range_or_options(name: str, given: Any) -> Range | tuple[Value, ...]:
    if not isinstance(given, tuple | list | Set | range | np.ndarray) or len(given) < 2:
        raise InputError(f"{name} must be a range (low, high), or a set of two or more options, not {given!r}")
    if len(given) > MAX_OPTIONS:
        raise InputError(f"{name} has {len(given)} options, and the limit is {MAX_OPTIONS}; give a range (low, high)")
    entries = [entry.item() if isinstance(entry, np.generic) else entry for entry in given]
    are_numbers = all(isinstance(entry, Real) and not isinstance(entry, bool) for entry in entries)
    if are_numbers and (isinstance(given, tuple) or (len(entries) == 2 and not isinstance(given, Set | range))):
        if len(entries) != 2 or not 0 < entries[1] - entries[0] < math.inf:
            raise InputError(f"{name} must be (low, high), both finite and low the lower, not {given!r}")
        return Range(*map(float, entries))
    if not all(isinstance(entry, Value) for entry in entries) or len(set(entries)) < len(entries):
        raise InputError(f"{name}: options must be numbers, text, True, False or None, each once, not {given!r}")
    return tuple(sorted(entries, key=None if are_numbers else str) if isinstance(given, Set) else entries)


def in_words(values: Values) -> str:
    return ", ".join(f"{name} = {value_text(value)}" for name, value in values.items())


def value_text(value: Value) -> str:
    """Four figures, or five from 1000 on, as a sound speed needs. A frequency gets no exponent."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.4g}" if abs(value) < 1000 else f"{float(f'{value:.5g}'):.10g}"
