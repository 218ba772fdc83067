"""Tests of the claim that one condition's α is higher than another's, by a joint bootstrap of the test scenes."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.findings import Claim, Effort
from sas_fidelity.fidelity.intervals import auc_interval
from sas_fidelity.fidelity.metrics import alpha, fewest_scenes

DRAWS = 2000
_FEWEST_SCENES = 8  # of each class; below this a bootstrap's intervals are far too narrow


def judge_claim(text: str, pairs: Sequence[tuple[Outcome, Outcome]], training: Effort, seed: int = 0) -> Claim:
    """Whether mean α rises from the first of each pair to the second, after that training.

    One draw of scenes serves every run, since the runs share their scenes. The claim held if the 95 % interval of
    the rise lies above 0, and did not if it lies below. An AUC under 0.5 counts as 0.5: it is no sign of a gap.
    A bootstrap sees no doubt in an AUC of 1, so two means that such an AUC could not rule out decide nothing.
    """
    pairs = [pair for pair in pairs if all(outcome.status != "failed" for outcome in pair)]
    if not pairs:
        return Claim(text=text, training=training, status="undecided", pairs=0)
    scenes = np.unique(np.concatenate([outcome.test_groups for pair in pairs for outcome in pair]))
    draws = np.random.default_rng(seed).multinomial(scenes.size, np.full(scenes.size, 1 / scenes.size), DRAWS)
    counts = np.vstack([np.ones(scenes.size), draws])  # the sample itself comes first
    before, after = (
        np.mean([alpha(_aucs(outcome, training, scenes, counts).clip(0.5, 1)) for outcome in side], axis=0)
        for side in zip(*pairs, strict=True)
    )
    fewest = min(fewest_scenes(outcome.test_labels, outcome.test_groups) for pair in pairs for outcome in pair)
    enough = fewest >= _FEWEST_SCENES
    low, high = _interval((after - before)[1:], fewest) if enough else (0, 0)
    least = _least_resolved_alpha(pairs[0][0]) if enough else None
    resolved = least is not None and max(before[0], after[0]) > least
    return Claim(
        text=text,
        training=training,
        status="held" if resolved and low > 0 else "not held" if resolved and high < 0 else "undecided",
        pairs=len(pairs),
        alpha_before=before[0],
        alpha_after=after[0],
        interval=(low, high) if enough else None,
        least_resolved_alpha=least,
    )


def _least_resolved_alpha(outcome: Outcome) -> float:
    """The top of α's interval if this test pool were separated perfectly, and its chips were independent."""
    scores = outcome.test_labels + np.random.default_rng(0).random(outcome.test_labels.size)
    return alpha(auc_interval(scores, outcome.test_labels, outcome.test_groups)[0])


def _interval(draws: Array, scenes: int) -> list[float]:
    """95 %. Plain percentiles are too narrow for n scenes, so each tail is Φ(t √(n / (n - 1))), for Student's t."""
    tail = special.ndtr(special.stdtrit(scenes - 1, 0.025) * np.sqrt(scenes / (scenes - 1)))
    return [float(end) for end in np.quantile(draws, [tail, 1 - tail])]


def _aucs(outcome: Outcome, training: Effort, scenes: Array, counts: Array) -> Array:
    """The AUC (draws,) when each scene's chips appear counts (draws, scenes) times."""
    scores = outcome.test_scores[-1]
    if training == "shortest":
        starts = sorted(outcome.short_test_scores, key=lambda own: pool_auc(own, outcome.test_labels))
        scores = starts[len(starts) // 2]
    weights, is_simulated = counts[:, np.searchsorted(scenes, outcome.test_groups)], outcome.test_labels == 1
    order = np.argsort(scores[~is_simulated])
    measured = scores[~is_simulated][order]
    below = np.pad(weights[:, ~is_simulated][:, order].cumsum(1), ((0, 0), (1, 0)))
    beaten = sum(below[:, np.searchsorted(measured, scores[is_simulated], side)] for side in ("left", "right")) / 2
    own = weights[:, is_simulated]
    return (own * beaten).sum(1) / np.maximum(own.sum(1) * below[:, -1], 1)
