"""From scores to ROC curves, AUC and α. Label 1 is simulated, and a higher score means simulated."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_array
from sas_fidelity.core.errors import InputError


def alpha(auc: ArrayLike) -> Any:
    """The paper's fidelity: the entropy of an AUC.

    α = -AUC log2(AUC) - (1 - AUC) log2(1 - AUC): 1 where the classes cannot be told apart, 0 where they always can.

    A number gives a float, and an array gives an array.
    """
    area = finite_array("auc", auc, ("any",) * np.asarray(auc, object).ndim).astype(float)
    if (outside := (area < 0) | (area > 1)).any():
        raise InputError(f"auc must lie between 0 and 1, not {area[outside][0]:g}")
    bits = sum(share * np.log2(1 / np.where(share > 1e-300, share, 1)) for share in (area, 1 - area))
    return bits if area.ndim else float(bits)


def roc_curve(scores: Array, labels: Array, false_positive_rates: Array) -> Array:
    """The true positive rate at each false positive rate: the top of a step, and a straight line across a tie."""
    measured, simulated = np.sort(scores[labels == 0]), np.sort(scores[labels == 1])
    thresholds = np.unique(measured)[::-1]
    false, true = (
        1 - np.column_stack([np.searchsorted(side, thresholds, edge) for edge in ("right", "left")]).ravel() / side.size
        for side in (measured, simulated)
    )
    false, true = np.append(false, 1), np.append(true, 1)
    corner = np.searchsorted(false, false_positive_rates + 1e-12) - 1
    slope = np.append(np.diff(true) / np.maximum(np.diff(false), 1e-12), 0)
    return np.clip(true[corner] + slope[corner] * np.maximum(false_positive_rates - false[corner], 0), 0, 1)


def cross_entropy(scores: Array, labels: Array) -> float:
    """Binary cross-entropy of logits, with the classes weighted equally as in training; guessing gives ln 2."""
    losses = np.logaddexp(0, np.where(labels == 1, -scores, scores).astype(float))
    return float(losses[labels == 0].mean() + losses[labels == 1].mean()) / 2


def ranks(scores: Array) -> Array:
    """From 1 up, with ties sharing their mean."""
    _, place, ties = np.unique(scores, return_inverse=True, return_counts=True)
    return (ties.cumsum() - (ties - 1) / 2)[place]


def placements(scores: Array, labels: Array) -> Array:
    """For each chip, the share of the other class that it is ranked rightly against. Either class's mean is the AUC."""
    beaten = ranks(scores)
    for label in (0, 1):
        beaten[labels == label] -= ranks(scores[labels == label])
    measured, simulated = np.bincount(labels)
    return np.where(labels == 1, beaten / measured, 1 - beaten / simulated)


def fewest_scenes(labels: Array, scenes: Array) -> int:
    """The scenes of the class that has fewer."""
    return int(min(np.unique(scenes[labels == label]).size for label in (0, 1)))
