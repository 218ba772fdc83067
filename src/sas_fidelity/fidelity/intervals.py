"""Intervals for a trained classifier's AUC and α, with the scene as the unit.

They cover the draw of the test scenes, for the classifier whose scores they are given.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.metrics import alpha, fewest_scenes, placements

_TINY = 1e-12
_EVEN_TRUST_CHIPS = 0.1  # misranked chips at which the estimate and the Gaussian shape count alike


def auc_interval(scores: Array, labels: Array, scenes: Array, confidence: float = 0.95) -> tuple[float, float]:
    """Every θ with (AUC - θ)² ≤ t² V(θ), for scores, labels and scenes (chips,).

    As in Wilson's interval, the variance is taken at θ and not at the estimate, so an AUC of 1 keeps a width.
    """
    fewest = fewest_scenes(labels, scenes)
    if fewest < 2:
        return 0.0, 1.0
    auc, variance = auc_variance(scores, labels, scenes)
    t = special.stdtrit(fewest - 1, (1 + confidence) / 2)

    def end(edge: float) -> float:
        def excess(theta: float) -> float:
            return (auc - theta) ** 2 - t**2 * variance(theta)

        inside = np.clip(auc, _TINY, 1 - _TINY)
        return edge if abs(auc - edge) < _TINY else float(optimize.brentq(excess, inside, edge))

    return end(0.0), end(1.0)


def alpha_interval(auc_low: float, auc_high: float) -> tuple[float, float]:
    """The range of α over an interval of AUC; one that spans 0.5 reaches 1."""
    return min(alpha(auc_low), alpha(auc_high)), alpha(np.clip(0.5, auc_low, auc_high))


def auc_variance(scores: Array, labels: Array, scenes: Array) -> tuple[float, Callable[[float], float]]:
    """The AUC, and the variance V(θ) that it would have if its true value were θ.

    V has the shape for two Gaussians, [θ(1 - θ) + (m + n - 2)(Q(θ) - θ²)] / mn, where Q is the chance of beating two
    chips at once, and m and n count independent chips. It is scaled to meet the variance between scenes, Σ u², where u
    sums a scene's centred placements over both classes, so that paired scenes stay together. That estimate rests on
    the misranked chips, so the scaling fades as they run out.
    """
    _, scene = np.unique(scenes, return_inverse=True)
    placed, sizes = placements(scores, labels), np.bincount(labels)
    auc = float(placed[labels == 1].mean())
    fewest = fewest_scenes(labels, scene)
    observed = np.square(np.bincount(scene, (placed - auc) / sizes[labels])).sum() * fewest / (fewest - 1)
    m, n = (_independent_chips(scores[labels == label], scene[labels == label]) for label in (0, 1))

    def shape(theta: float) -> float:
        single = theta * (1 - theta)
        shared = max(single - 2 * special.owens_t(special.ndtri(theta), 3**-0.5), 0)
        return float(single + (m + n - 2) * shared) / (m * n)

    misranked = min(auc, 1 - auc) * min(m, n)
    trust = misranked / (misranked + _EVEN_TRUST_CHIPS)
    scale = 1 - trust + (trust * observed / shape(auc) if trust else 0)
    return auc, lambda theta: scale * shape(theta)


def _independent_chips(scores: Array, scene: Array) -> float:
    """One class's chips over their design effect: from all of them, down to one a scene."""
    ranks = np.searchsorted(np.sort(scores), scores).astype(float)
    ranks -= ranks.mean()
    sizes = np.bincount(scene)
    count, most = np.count_nonzero(sizes), np.square(sizes).sum() / scores.size
    if not ranks.any():
        return scores.size / most
    effect = np.square(np.bincount(scene, ranks)).sum() / np.square(ranks).sum() * count / (count - 1)
    return scores.size / np.clip(effect, 1, most)
