"""What a fit matches: each statistic's mean, and its spread between scenes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.statistics.ruler import LEAST_SPREADS

_SHRINKAGE = 0.1


def _summed_distances(values: Array) -> Array:
    """Σⱼ |xᵢ - xⱼ| for each entry of values (chips, statistics), by sorting."""
    order = values.argsort(axis=0)
    ascending, sums = np.take_along_axis(values, order, 0), np.empty_like(values)
    below, ranks = ascending.cumsum(axis=0), np.arange(1, len(values) + 1)[:, None]
    np.put_along_axis(sums, order, (2 * ranks - len(values)) * ascending + below[-1] - 2 * below, 0)
    return sums


class Moments(NamedTuple):
    """The means of K statistics, and then their mean distances between chips of different scenes.

    Neither depends on how many scenes there are, or on how many chips each has.
    """

    values: Array  # (2 K,)
    errors: Array  # (chips, 2 K): each chip's part in the error of `values`
    by_scene: Array  # (scenes, 2 K): each scene's
    scenes: Array  # (chips,): each chip's row of `by_scene`

    @classmethod
    def of(cls, statistics: Array, scenes: Array) -> Self:
        """statistics (chips, K), and each chip's scene (chips,)."""
        firsts, scenes = np.unique(scenes, return_index=True, return_inverse=True)[1:]
        scenes = firsts.argsort().argsort()[scenes]  # in order of appearance, so that calls' scenes go together
        members = [np.flatnonzero(scenes == scene) for scene in range(len(firsts))]
        spreads = _summed_distances(statistics)
        for own in members:
            spreads[own] = (spreads[own] - _summed_distances(statistics[own])) / (len(scenes) - len(own))
        values = np.concatenate([statistics.mean(0), spreads.mean(0)])
        errors = (np.hstack([statistics, spreads]) - values) / len(scenes)
        errors[:, statistics.shape[1] :] *= 2  # a chip is either end of a pair
        by_scene = np.array([errors[own].sum(0) for own in members]) * (1 - 1 / len(members)) ** -0.5
        return cls(values, errors, by_scene, scenes)

    def without(self, block: int, blocks: int) -> Self:
        """For its covariance alone."""
        kept = np.arange(len(self.by_scene)) % blocks != block
        return self._replace(errors=self.errors[kept[self.scenes]], by_scene=self.by_scene[kept])

    def covariance(self) -> Array:
        """Of `values`, times the chips. Scenes are too few to give it alone, and chips omit what scenes share."""
        return np.asarray(self.errors.T @ self.errors + self.by_scene.T @ self.by_scene) * len(self.errors) / 2


@dataclass(frozen=True, eq=False)
class Objective:
    """The measured moments, and weights that make the error of each about 1, and independent of the others'."""

    statistics: Array  # (chips, K), measured
    scenes: Array
    simulated_covariance: Array | None = None  # near the answer; it steadies the weights

    @cached_property
    def measured(self) -> Moments:
        return Moments.of(self.statistics, self.scenes)

    @cached_property
    def weights(self) -> Array:
        """(2 K, 2 K)."""
        covariance, chips = self.measured.covariance(), len(self.scenes)
        shrinkage = len(covariance) / (2 * chips)
        if self.simulated_covariance is not None:
            covariance, shrinkage = (covariance + self.simulated_covariance) / 2, shrinkage / 4
        floor = (_SHRINKAGE + shrinkage) * covariance.diagonal() + np.tile(LEAST_SPREADS, 2) ** 2
        return np.linalg.inv(np.linalg.cholesky((covariance + np.diag(floor)) / chips))

    def residuals(self, *simulated: Moments) -> Array:
        """(2 K,), of the mean of these calls."""
        return np.asarray(self.weights @ (np.mean([own.values for own in simulated], axis=0) - self.measured.values))

    def cost(self, *simulated: Moments | None) -> float:
        """Infinite for a call that failed."""
        given = [own for own in simulated if own is not None]
        return float(np.sum(self.residuals(*given) ** 2)) if given else np.inf

    def noise(self, simulated: Moments) -> float:
        """The cost that chance alone gives a call like this one."""
        return self.chance(self.measured) + self.chance(simulated)

    def chance(self, side: Moments) -> float:
        return float(np.sum((side.by_scene @ self.weights.T) ** 2))

    def steadied_by(self, simulated: list[Moments]) -> Self:
        return replace(self, simulated_covariance=np.mean([own.covariance() for own in simulated], axis=0))

    def without(self, scenes: Array) -> Self:
        kept = ~np.isin(self.scenes, scenes)
        return replace(self, statistics=self.statistics[kept], scenes=self.scenes[kept])
