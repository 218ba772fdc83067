"""Scores and outcomes whose true AUC is known."""

import numpy as np
from scipy.special import ndtri

from sas_fidelity.classifier.architecture import NETWORKS
from sas_fidelity.classifier.outcome import Outcome


def layout(measured, simulated):
    """Labels and scenes (chips,), from each class's {scene: chips}."""
    scenes = [np.repeat(list(side), list(side.values())) for side in (measured, simulated)]
    return np.repeat([0, 1], [own.size for own in scenes]), np.concatenate(scenes)


def even(first, count, chips=4):
    return dict.fromkeys(range(first, first + count), chips)


LAYOUTS = {
    "paired": layout(even(0, 16), even(0, 16)),
    "unpaired": layout(even(0, 16), even(16, 16)),
    "mixed": layout(even(0, 12), even(6, 12)),
    "uneven": layout({scene: 1 + scene**2 // 8 for scene in range(12)}, even(12, 20, 3)),
    "large against small": layout(even(0, 10, 30), even(10, 10, 2)),
    "large against small, paired": layout(even(0, 10, 30), even(0, 10, 2)),
    "few against many": layout(even(0, 8, 10), even(8, 80, 1)),
}


def planted_scores(rng, auc, labels, scenes, shared=0.5):
    """Unit Gaussians √2 Φ⁻¹(auc) apart, with a share of their variance common to each scene."""
    noise = shared**0.5 * rng.normal(size=scenes.max() + 1)[scenes] + (1 - shared) ** 0.5 * rng.normal(size=labels.size)
    return noise + 2**0.5 * ndtri(auc) * labels


def outcome(scores, labels, scenes, network="H", status="trained", speckle=None):
    """scores (chips,) or (checks, chips), with a check at each step from 1. Three starts share the first."""
    scores = np.atleast_2d(scores)
    return Outcome(
        network=network,
        architecture=NETWORKS[network],
        status=status,
        restarts=0,
        abandoned_steps=0,
        weights=np.zeros(NETWORKS[network].parameters, np.float32),
        training_loss=np.ones(len(scores)),
        checkpoints=np.arange(1, len(scores) + 1),
        test_scores=scores,
        short_test_scores=np.array([-scores[0], scores[0] + 100 * labels, scores[0]]),
        test_labels=labels,
        test_groups=scenes.astype(str),
        test_chip_means=np.zeros(labels.size),
        test_speckle_scores=np.zeros(labels.size) if speckle is None else speckle,
    )
