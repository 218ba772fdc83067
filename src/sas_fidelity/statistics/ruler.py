"""The unit of the statistics: how much measured chips differ among themselves."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from sas_fidelity.core.checks import Array

SHRINKAGE = 3.0
_LEAST_SPREAD = 1e-3


class Sample(NamedTuple):
    """One side: statistics (chips, statistics), and each chip's scene and class (chips,)."""

    statistics: Array
    scenes: Array
    labels: Array | None = None

    def part(self, chips: Array) -> "Sample":
        return Sample(self.statistics[chips], self.scenes[chips], None if self.labels is None else self.labels[chips])


@dataclass(frozen=True, eq=False)
class Ruler:
    """z = W (s - mean), with WᵀW = (C + λ diag C)⁻¹ for the measured chips' covariance C.

    Statistics that move together then count once. λ is fixed: one that fell as the chips grew in number, as Ledoit
    and Wolf's does, would make the unit depend on their number.
    """

    mean: Array
    matrix: Array

    @classmethod
    def of(cls, measured: Sample) -> Self:
        return cls(measured.statistics.mean(0), whitener(np.cov(measured.statistics.T)))

    def whiten(self, statistics: Array) -> Array:
        return np.asarray((statistics - self.mean) @ self.matrix.T)


def whitener(covariance: Array) -> Array:
    """W of `Ruler`. Scenes that the covariance came from look more alike through it than others do."""
    shrunk = covariance + np.diag(SHRINKAGE * covariance.diagonal() + _LEAST_SPREAD**2)
    return np.asarray(lapack.dtrtri(lapack.dpotrf(shrunk, lower=True)[0], lower=True)[0])
