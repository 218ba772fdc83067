"""A description whose values may be left to chance, and its draws.

    0.3                               that value
    [0.1, 0.5]                        even between the two
    {log: [0.01, 1]}                  even in the logarithm
    [sand, mud]                       one of these words, equally often
    {one_of: {sand: 3, mud: 1}}       one of these, by weight
    {one_of: [A, B, ...]}             one of any values, ranges or blocks; a block may hold its own `weight`

Each draw takes one random number, keyed by its name, so a change to one entry redraws no other, and a drawn number
moves smoothly with its bounds.
"""

import copy
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

MOST_ENTRIES, MOST_DEPTH = 5000, 20
_STRATA = 16
_NUMERAL = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?")  # in quotes, the ends of a range would pass for two words


class Range(NamedTuple):
    name: str
    low: float
    high: float
    is_logarithmic: bool = False

    def at(self, share: float) -> float:
        if self.is_logarithmic:
            return float(self.low ** (1 - share) * self.high**share)
        return (1 - share) * self.low + share * self.high


class Choice(NamedTuple):
    name: str
    options: list[Any]
    weights: list[float]

    @property
    def edges(self) -> Array:
        """(options + 1,): the shares at which each option begins and ends."""
        totals = np.cumsum([0, *self.weights])
        return np.asarray(totals / totals[-1])

    def at(self, share: float) -> Any:
        return self.options[np.searchsorted(self.edges, min(share, 1 - 1e-12), side="right") - 1]


class Population:
    """Blocks and lists nest freely. A list under one of the keys `fixed` is a value, such as a pair of coordinates."""

    def __init__(self, description: Any, name: str = "", fixed: Collection[str] = ()) -> None:
        self._fixed, self._n_entries = fixed, 0
        self._tree = self._parsed(description, name, 0)

    def draw(self, seed: int, number: int = 0, stratified: bool = False) -> Any:
        """The description with plain values, for the member `number` of the population."""
        return _filled(self._tree, lambda name: uniform(seed, number, name, stratified))

    def extremes(self) -> Iterator[Any]:
        """Draws that take every option, and put any two ranges at each pair of their ends, so as to check them all."""
        for picks in [{}, *_other_options(self._tree, {})]:
            names = [each.name for each in _chances(self._tree, picks) if isinstance(each, Range)]
            # Any two places in the list differ in one of their bits, and share the topmost.
            for bit, flip in product(range(len(names).bit_length() + 1), (0, 1)) if names else [(0, 0)]:
                ends = {name: ((place >> bit) + flip) % 2 for place, name in enumerate(names)}
                yield _filled(self._tree, defaultdict(float, picks | ends).__getitem__)

    def _parsed(self, given: Any, name: str, depth: int) -> Any:
        self._n_entries += 1
        if self._n_entries > MOST_ENTRIES or depth > MOST_DEPTH:
            raise InputError(f"the limit is {MOST_ENTRIES:,} entries, nested {MOST_DEPTH} deep")

        def inner(key: object, value: Any) -> Any:
            return self._parsed(value, f"{name}.{key}".lstrip("."), depth + 1)

        if isinstance(given, Mapping):
            if (word := next((word for word in ("log", "one_of") if word in given), None)) and len(given) > 1:
                raise InputError(f"{name}: {word} must stand alone in its block, but has {list(given)}")
            if word == "log":
                return _range(name, given[word], is_logarithmic=True)
            if word == "one_of":
                options, weights = _weighted(name, given[word])
                return Choice(name, [inner(*each) for each in enumerate(options)], weights)
            return {str(key): inner(key, value) for key, value in given.items()}
        if not isinstance(given, list | tuple):
            return given
        if name.rpartition(".")[2] not in self._fixed and given:
            if any(_is_number(entry) or (isinstance(entry, str) and _NUMERAL.fullmatch(entry)) for entry in given):
                return _range(name, given)
            if all(isinstance(entry, str | bool) for entry in given):
                return Choice(name, list(given), [1.0] * len(given))
        return [inner(*each) for each in enumerate(given)]


def uniform(seed: int, number: int, name: str, stratified: bool = False) -> float:
    """From 0 to 1, and independent for any other seed, number or name.

    If `stratified`, each run of 16 numbers falls once in each sixteenth instead, so that few draws cover a range.
    """
    strata = _STRATA if stratified else 1
    run, place = divmod(number, strata)
    rng = np.random.default_rng([zlib.crc32(name.encode()), run, seed])
    return float((rng.random(strata)[place] + rng.permutation(strata)[place]) / strata)


def replaced(description: Any, values: Mapping[str, Any]) -> Any:
    """A copy with other values at dotted names, such as "seabed.roughness_m.1" for the top of that range."""
    changed = copy.deepcopy(description)
    for name, value in values.items():
        *path, last = name.split(".")
        block = changed
        try:
            for key in path:
                block = block[int(key)] if isinstance(block, list) else block.setdefault(key, {})
            block[int(last) if isinstance(block, list) else last] = value
        except (AttributeError, IndexError, TypeError, ValueError):
            raise InputError(f"{name} names no entry") from None
    return changed


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _range(name: str, ends: Any, is_logarithmic: bool = False) -> Range:
    if not (isinstance(ends, list | tuple) and len(ends) == 2 and all(map(_is_number, ends))):
        raise InputError(f"{name}: a range is two bare numbers, as in [0.5, 2], and a choice is {{one_of: [1, 2, 4]}}")
    if not all(map(math.isfinite, ends)) or (is_logarithmic and min(ends) <= 0):
        raise InputError(f"{name}: both ends must be finite{' and above 0' * is_logarithmic}, not {list(ends)}")
    return Range(name, float(ends[0]), float(ends[1]), is_logarithmic)


def _weighted(name: str, given: Any) -> tuple[list[Any], list[float]]:
    if isinstance(given, Mapping):
        options = sorted(given, key=str)  # equal descriptions must draw alike, in whatever order they are written
        weights = [given[option] for option in options]
    elif isinstance(given, list | tuple):
        options = [dict(each) if isinstance(each, Mapping) else each for each in given]
        weights = [each.pop("weight", 1) if isinstance(each, dict) else 1 for each in options]
    else:
        raise InputError(f"{name}: one_of takes a list, or options with their weights, as in {{sand: 3, mud: 1}}")
    return options, checked_weights(name, weights)


def checked_weights(name: str, weights: list[Any]) -> list[float]:
    if not all(_is_number(weight) and 0 <= weight < 1e100 for weight in weights) or not any(weights):
        raise InputError(f"{name}: weights must be numbers from 0 up, and one of them above 0")
    return [float(weight) for weight in weights]


def _filled(node: Any, share: Callable[[str], float]) -> Any:
    if isinstance(node, Range | Choice):
        return _filled(node.at(share(node.name)), share)
    if isinstance(node, dict):
        return {key: _filled(value, share) for key, value in node.items()}
    return [_filled(value, share) for value in node] if isinstance(node, list) else node


def _other_options(node: Any, picks: dict[str, float]) -> Iterator[dict[str, float]]:
    """The shares that lead to each option but the first, one choice at a time."""
    for choice in _chances(node, {}):
        if isinstance(choice, Choice):
            for start in np.unique(choice.edges)[1:-1]:
                yield (leading := picks | {choice.name: start})
                yield from _other_options(choice.at(start), leading)


def _chances(node: Any, picks: Mapping[str, float]) -> Iterator[Range | Choice]:
    if isinstance(node, Range | Choice):
        yield node
        yield from _chances(node.at(picks.get(node.name, 0.0)), picks)
    elif isinstance(node, dict | list):
        for value in node.values() if isinstance(node, dict) else node:
            yield from _chances(value, picks)
