"""The unit of the statistics: how much measured chips differ among themselves."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.statistics.bank import STATISTICS

# Differences that do not matter. They keep a statistic that the measured chips hardly vary in from ruling the rest.
LEAST_SPREADS = np.array([{"log": 0.001, "share": 0.005, "dB": 0.05, "px": 0.25}[own.unit] for own in STATISTICS])
_MOST_CHIPS = 200
_ALIKE_SHARE = 0.25


class Sample(NamedTuple):
    """One side: statistics (chips, statistics), and each chip's scene and class (chips,)."""

    statistics: Array
    scenes: Array
    labels: Array | None = None

    def part(self, chips: Array) -> "Sample":
        return Sample(self.statistics[chips], self.scenes[chips], None if self.labels is None else self.labels[chips])


@dataclass(frozen=True, eq=False)
class Ruler:
    """Each statistic's mean, and its spread among measured chips that are alike; both (statistics,).

    The spread over all chips would mostly say that some hold a target and some do not, and hide a wrong shadow.
    Statistics are not decorrelated: that needs more chips than most users have, so the unit would follow their number.
    """

    mean: Array
    spread: Array

    @classmethod
    def of(cls, measured: Sample) -> Self:
        """A chip is held against the quarter of the other scenes' chips that lie nearest to it."""
        kept = np.random.default_rng(0).permutation(len(measured.scenes))[:_MOST_CHIPS]  # a stride could miss a class
        statistics, scenes, _ = measured.part(kept)
        centred = statistics - statistics.mean(0)
        scaled = centred / (centred.std(0) + LEAST_SPREADS)
        elsewhere = scenes[:, None] != scenes if np.unique(scenes).size > 1 else ~np.eye(kept.size, dtype=bool)
        distances = np.where(elsewhere, np.square(scaled).sum(1) - 2 * scaled @ scaled.T, np.inf)
        alike = distances.argsort(1).argsort(1) < np.ceil(_ALIKE_SHARE * elsewhere.sum(1, keepdims=True))
        squares = (alike.sum(0) + alike.sum(1)) @ centred**2 - 2 * (centred * (alike @ centred)).sum(0)
        return cls(measured.statistics.mean(0), np.sqrt(squares.clip(0) / (2 * max(alike.sum(), 1))) + LEAST_SPREADS)

    def whiten(self, statistics: Array) -> Array:
        return np.asarray((statistics - self.mean) / self.spread)
