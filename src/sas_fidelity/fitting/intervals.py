"""The fitted values, their intervals, and what the data do not fix.

Near the answer the residuals are r + J δ, and δ = -G r with G = (JᵀJ + λ)⁻¹ Jᵀ. Two probes give J twice, so half of
their difference, D, is a draw of the noise in their mean, and JᵀJ - DᵀD is what the calls really show.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from sas_fidelity.core.checks import Array
from sas_fidelity.fitting.moments import Moments, Objective
from sas_fidelity.fitting.search import PRIOR, Outcome, Probe, step_from
from sas_fidelity.fitting.space import Point

LEVEL = 0.95
_JACKKNIFE_BLOCKS = 20
_CLEARLY_WORSE = 0.5  # of the cost that chance gives
_NOISE_MARGIN = 2.0  # times DᵀD is taken off, so that chance seldom passes for a slope


class Estimate(NamedTuple):
    """All in shares of the ranges, (ranges,)."""

    point: Point
    reach: Array  # of the interval, to either side
    reach_alone: Array  # were all the other parameters known
    correlations: Array  # (ranges, ranges), of the errors
    has_settled: bool
    misfit: float  # the cost that is left, over what chance gives
    rivals: list[Point]  # that differ in one choice, and do about as well


def estimate(outcome: Outcome) -> Estimate:
    objective, other, nearest, options = outcome
    probe = nearest._replace(slopes=(other.slopes + nearest.slopes) / 2, steps=np.maximum(other.steps, nearest.steps))
    slope_noise = (other.slopes - nearest.slopes) / 2
    jacobian, noise = objective.weights @ probe.slopes, objective.weights @ slope_noise
    step, identity = step_from(probe, objective), np.eye(len(probe.steps))
    point, residuals = probe.point.moved(step), objective.residuals(*probe.calls)

    sizes, directions = np.linalg.eigh(jacobian.T @ jacobian - _NOISE_MARGIN * noise.T @ noise)
    shown = directions * np.maximum(sizes, 0) @ directions.T
    inverse = np.linalg.inv(shown + PRIOR * identity)

    # The covariance of Jᵀ r has four parts: the measured scenes, the simulated ones, the slopes, and the prior.
    left = residuals + jacobian @ step
    of_measured, blocks = _over_measured_scenes(objective, probe, step)
    of_simulated = _over_calls(probe.calls, objective.weights.T @ jacobian)
    of_slopes = (noise.T * left**2) @ noise
    pull = of_measured + of_simulated + of_slopes + PRIOR * identity
    covariance = inverse @ pull @ inverse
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
        float(left @ left) / objective.noise(probe.calls[0]),
        [rival for rival, extra in options if extra < _CLEARLY_WORSE * objective.noise(probe.calls[0])],
    )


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


def _over_calls(calls: list[Moments], gain: Array) -> Array:
    """From call to call, or from scene to scene if that is more: a simulator may repeat its scenes in every call."""
    by_scene = np.zeros((max(len(call.by_scene) for call in calls), gain.shape[1]))
    for call in calls:
        by_scene[: len(call.by_scene)] += call.by_scene @ gain / len(calls)
    by_call = np.array([call.values for call in calls]) @ gain
    by_call = (by_call - by_call.mean(0)) / max(len(calls) * (len(calls) - 1), 1) ** 0.5
    excess = np.maximum((by_call**2).sum(0) - (by_scene**2).sum(0), 0)
    return np.asarray(by_scene.T @ by_scene + np.diag(excess))
