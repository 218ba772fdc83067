"""What the training pool says about a network. The test pool is never consulted."""

from collections.abc import Mapping

import numpy as np

from sas_fidelity.core.checks import Array

_CONSTANT_LOGIT = 1e-5
_AUC_GAIN = 0.01


def is_dead(scores: Array, labels: Array) -> bool:
    """Whether the output is not finite, or one constant on the central 80 % of every class.

    Inactive units show here too: where a layer is silent, the output is the same for every chip. A loss near
    ln 2 is no sign of death, since that is the right answer for a perfect simulator.
    """
    if not np.isfinite(scores).all():
        return True
    ends = np.concatenate([np.quantile(scores[labels == label], [0.1, 0.9], axis=0) for label in np.unique(labels)])
    return bool(np.ptp(ends, axis=0).max() < _CONSTANT_LOGIT)


def log_chances(scores: Array) -> Array:
    """The logarithm of each class's probability (n, classes), from the logits of all classes but the first."""
    logits = np.column_stack([np.zeros(len(scores)), scores])
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def pool_auc(scores: Array, labels: Array) -> float:
    """P(simulated score > measured score), ties counting half; exactly 1 when the pool is separated.

    Scores (n, classes - 1) of more than two classes give the mean of each class's AUC against the rest.
    """
    if scores.ndim == 2:
        chances = log_chances(scores)
        return float(np.mean([pool_auc(chances[:, label], labels == label) for label in np.unique(labels)]))
    measured, simulated = np.sort(scores[labels == 0]), scores[labels == 1]
    below = np.searchsorted(measured, simulated, "left") + np.searchsorted(measured, simulated, "right")
    return float(below.sum() / (2 * measured.size * simulated.size))


def is_still_learning(losses: Array, auc_by_step: Mapping[int, float]) -> bool:
    """Whether the run was still gaining on a training pool that is not yet separated.

    A gain is a last quarter whose mean loss is two standard errors below the quarter before, or an AUC 0.01 above the
    best of the first half: what the last doubling of the steps gained, the next may gain too. A run too short to tell
    counts as still learning.
    """
    steps, quarter = len(losses), len(losses) // 4
    if auc_by_step[steps] == 1:
        return False
    earlier = [auc for step, auc in auc_by_step.items() if step <= steps / 2]
    if quarter < 2 or not earlier:
        return True
    before, last = losses[-2 * quarter : -quarter], losses[-quarter:]
    error = np.sqrt((before.var(ddof=1) + last.var(ddof=1)) / quarter)
    return bool(before.mean() - last.mean() > 2 * error or auc_by_step[steps] > max(earlier) + _AUC_GAIN)
