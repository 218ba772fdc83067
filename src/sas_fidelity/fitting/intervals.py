"""The fitted values, their intervals, and what the data do not fix.

Near the answer the residuals are r + J δ, and δ = -G r with G = (JᵀJ + λ)⁻¹ Jᵀ. The probes give J several times, and
their scatter D is a draw of the noise in their mean, so JᵀJ - DᵀD is what the calls really show.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from sas_fidelity.core.checks import Array
from sas_fidelity.fitting.moments import Moments, Objective
from sas_fidelity.fitting.search import PRIOR, Outcome, Probe
from sas_fidelity.fitting.space import Point

LEVEL = 0.95
_JACKKNIFE_BLOCKS = 20
_CLEARLY_WORSE = 0.5  # of the cost that chance gives
_NOISE_MARGIN = 1.4  # times DᵀD is taken off, so that chance seldom passes for a slope


class Estimate(NamedTuple):
    """All in shares of the ranges, (ranges,)."""

    point: Point
    reach: Array  # of the interval, to either side
    reach_alone: Array  # were all the other parameters known
    correlations: Array  # (ranges, ranges), of the errors
    has_settled: bool
    rivals: list[Point]  # that differ in one choice, and do about as well


def estimate(outcome: Outcome) -> Estimate:
    objective, probe, noise = outcome.objective, outcome.pooled, outcome.slope_noise
    jacobian = objective.weights @ probe.slopes
    step, identity = outcome.step, np.eye(len(probe.steps))
    point, residuals = probe.point.moved(step), objective.residuals(*probe.calls)

    shown = _clipped(jacobian.T @ jacobian - _NOISE_MARGIN * (noise.mT @ noise).sum(0), np.inf)
    inverse = np.linalg.inv(shown + PRIOR * identity)

    # The covariance of Jᵀ r has four parts: the measured scenes, the simulated ones, the slopes, and the prior.
    left = residuals + jacobian @ step
    of_measured, blocks = _over_measured_scenes(objective, probe, step)
    of_simulated = _over_calls(objective, probe, [call for own in outcome.probes for call in own.calls])
    of_slopes = ((noise.mT * left**2) @ noise).sum(0)
    pull = of_measured + of_simulated + of_slopes + PRIOR * identity
    covariance = _clipped(inverse @ pull @ inverse, 1 / PRIOR)  # no error is larger than the ranges
    errors, quantile = covariance.diagonal() ** 0.5, special.stdtrit(blocks - 1, (1 + LEVEL) / 2)

    # What the step left undone, for want of calls or because noise flattens it, widens the interval.
    undone = np.zeros_like(step)
    free = np.flatnonzero(abs(point.shares - 0.5) < 0.5)
    undone[free] = abs(np.linalg.solve((shown + PRIOR * identity)[np.ix_(free, free)], (jacobian.T @ left)[free]))
    return Estimate(
        point,
        quantile * errors + undone,
        quantile * pull.diagonal() ** 0.5 / (shown.diagonal() + PRIOR),
        covariance / np.outer(errors, errors),
        bool((undone <= quantile * errors).all()),
        [rival for rival, extra in outcome.options if extra < _CLEARLY_WORSE * objective.noise(probe.calls[0])],
    )


def _clipped(matrix: Array, most: float) -> Array:
    sizes, directions = np.linalg.eigh(matrix)
    return np.asarray(directions * sizes.clip(0, most) @ directions.T)


def _over_measured_scenes(objective: Objective, probe: Probe, step: Array) -> tuple[Array, int]:
    """By leaving out blocks of scenes in turn. The weights are made anew, since they fit those scenes too well."""
    scenes = np.unique(objective.scenes)
    blocks = min(len(scenes), _JACKKNIFE_BLOCKS)
    pulls = []
    for block in range(blocks):
        rest = objective.without(scenes[block::blocks])
        jacobian = rest.weights @ probe.slopes
        pulls.append(jacobian.T @ (rest.residuals(*probe.calls) + jacobian @ step))
    deviations = np.array(pulls) - np.mean(pulls, axis=0)
    return deviations.T @ deviations * (blocks - 1) / blocks, blocks


def _over_calls(objective: Objective, probe: Probe, steadying: list[Moments]) -> Array:
    """From scene to scene, since a simulator may repeat its scenes in every call; or from call to call, if more.

    Each block of scenes is weighted by a covariance that has not seen it.
    """
    blocks = min(_JACKKNIFE_BLOCKS, *(len(call.by_scene) for call in steadying))
    by_scene = np.empty((blocks, probe.slopes.shape[1]))
    for block in range(blocks):
        weights = objective.steadied_by([call.without(block, blocks) for call in steadying]).weights
        error = np.mean([call.by_scene[block::blocks].sum(0) for call in probe.calls], axis=0)
        by_scene[block] = (weights @ error) @ weights @ probe.slopes
    count = len(probe.calls)
    by_call = np.array([objective.residuals(call) for call in probe.calls]) @ objective.weights @ probe.slopes
    excess = np.maximum(by_call.var(0) / max(count - 1, 1) - (by_scene**2).sum(0), 0)
    return np.asarray(by_scene.T @ by_scene + np.diag(excess))
