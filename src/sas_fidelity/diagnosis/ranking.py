"""Rank the statistics by how well they separate the sides, and by how well that predicts α."""

from collections.abc import Sequence

import numpy as np

from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.diagnosis.clues import Clue, DiagnosedCondition
from sas_fidelity.diagnosis.sampling import scene_means
from sas_fidelity.fidelity.metrics import ranks
from sas_fidelity.fidelity.relabelling import LEVEL, relabel
from sas_fidelity.statistics.bank import NAMES
from sas_fidelity.statistics.ruler import LEAST_SPREADS, Sample

_LEAST_CONDITIONS = 4


def rank_statistics(measured: Sample, simulated: Sample, grouped: bool, parts: Array | None = None) -> list[Clue]:
    """By |separation|, since the AUC of most statistics is 1 once a fault is plain.

    separation = (simulated mean - measured mean) / sqrt(mean of the two variances), all over the scenes' means.
    P-values are withheld unless the chips are `grouped`, and the scenes enough for one to reach the level.
    `parts` is what each statistic adds to the gap.
    """
    (first_names, first), (second_names, second) = scene_means(measured), scene_means(simulated)
    variance = sum(side.var(0, ddof=min(len(side) - 1, 1)) for side in (first, second)) / 2
    separations = (second.mean(0) - first.mean(0)) / np.maximum(np.sqrt(variance), LEAST_SPREADS)

    means = np.vstack([first, second]).T.round(4)
    labels = np.repeat([0, 1], [first_names.size, second_names.size])
    test = relabel(np.vstack([means, -means]), labels, np.concatenate([first_names, second_names]))
    p_values = test.p_values(corrected=True).reshape(2, -1).min(0)
    testable = grouped and test.distinct >= 2 / LEVEL  # two-sided, so a relabelling ties with its mirror

    chip_labels = np.repeat([0, 1], [measured.scenes.size, simulated.scenes.size])
    clues = [
        Clue(
            statistic=name,
            measured=first[:, row].mean(),
            simulated=second[:, row].mean(),
            separation=separations[row],
            auc=pool_auc(np.concatenate([measured.statistics[:, row], simulated.statistics[:, row]]), chip_labels),
            p_value=p_values[row] if testable else None,
            gap_part=None if parts is None else parts[row],
        )
        for row, name in enumerate(NAMES)
    ]
    return sorted(clues, key=lambda clue: -abs(clue.separation))


def alpha_against_separation(conditions: Sequence[DiagnosedCondition]) -> dict[str, tuple[Array, Array]]:
    """For each statistic, its |separation| and α in each condition that has an α."""
    pairs: dict[str, list[tuple[float, float]]] = {}
    for own in conditions:
        if own.alpha is not None:
            for clue in own.diagnosis.clues:
                pairs.setdefault(clue.statistic, []).append((abs(clue.separation), own.alpha))
    return {name: (np.array(own)[:, 0], np.array(own)[:, 1]) for name, own in pairs.items()}


def rank_correlation(separations: Array, alphas: Array) -> float | None:
    """Spearman's ρ, which is -1 for a perfect predictor; None where the conditions are too few, or all alike."""
    if alphas.size < _LEAST_CONDITIONS or np.ptp(alphas) == 0 or np.ptp(separations) == 0:
        return None
    return float(np.corrcoef(ranks(separations), ranks(alphas))[0, 1])
