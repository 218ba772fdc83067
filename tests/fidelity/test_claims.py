import numpy as np
import pytest

from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.fidelity import claims
from sas_fidelity.fidelity.claims import judge_claim
from sas_fidelity.fidelity.metrics import alpha
from tests.fidelity.planted import LAYOUTS, even, layout, outcome, planted_scores


def pair(before, after, seed=0, chips=LAYOUTS["paired"]):
    """Each side is an AUC, or one for each check."""
    rng = np.random.default_rng(seed)
    return tuple(
        outcome([planted_scores(rng, auc, *chips) for auc in np.atleast_1d(aucs)], *chips) for aucs in (before, after)
    )


@pytest.mark.parametrize(
    ("before", "after", "status"), [(0.97, 0.7, "held"), (0.7, 0.97, "not held"), (0.8, 0.8, "undecided")]
)
def test_planted_changes_are_judged_rightly(before, after, status):
    pairs = [pair(before, after, seed) for seed in range(3)]
    claim = judge_claim("", pairs, "full")
    alphas = [[alpha(pool_auc(own.test_scores[-1], own.test_labels)) for own in both] for both in pairs]
    assert (claim.status, claim.pairs, claim.training) == (status, 3, "full")
    assert [claim.alpha_before, claim.alpha_after] == pytest.approx(np.mean(alphas, axis=0))
    assert claim.interval[0] < claim.alpha_after - claim.alpha_before < claim.interval[1]


def test_a_claim_can_hold_for_short_training_and_be_undecided_once_both_sides_saturate():
    pairs = [pair([0.97, 1 - 1e-12], [0.6, 1 - 1e-12])]
    shortest, full = (judge_claim("", pairs, effort) for effort in ("shortest", "full"))
    assert (shortest.training, shortest.status, full.status) == ("shortest", "held", "undecided")


def test_a_rise_smaller_than_an_auc_of_one_can_rule_out_is_undecided():
    claim = judge_claim("", [pair(1 - 1e-12, 0.997, seed) for seed in range(40)], "full")
    assert claim.interval[0] > 0
    assert claim.status == "undecided"


def test_one_draw_of_scenes_serves_every_run():
    one = pair(0.85, 0.75)
    assert judge_claim("", [(one[0], one[0])], "full").interval == (0, 0)
    assert judge_claim("", [one] * 5, "full").interval == pytest.approx(judge_claim("", [one], "full").interval)


def test_a_drawn_auc_is_that_of_the_scenes_repeated():
    labels, scenes = LAYOUTS["mixed"]
    rng = np.random.default_rng(0)
    scores, names = planted_scores(rng, 0.7, labels, scenes).round(), np.unique(scenes.astype(str))
    counts = rng.integers(0, 4, (5, names.size))
    times = [[dict(zip(names, row, strict=True))[str(scene)] for scene in scenes] for row in counts]
    expected = [pool_auc(scores.repeat(own), labels.repeat(own)) for own in times]
    assert claims._aucs(outcome(scores, labels, scenes), "full", names, counts) == pytest.approx(expected)


def test_with_no_change_few_claims_are_decided(monkeypatch):
    monkeypatch.setattr(claims, "DRAWS", 400)
    chips = layout(even(0, 8), even(0, 8))
    assert (
        sum(judge_claim("", [pair(0.8, 0.8, seed, chips)], "full").status != "undecided" for seed in range(150)) <= 10
    )


def test_a_reversed_auc_is_no_sign_of_a_gap():
    assert judge_claim("", [pair(0.02, 0.5)], "full").alpha_before == 1


def test_too_few_scenes_of_a_class_or_only_failed_runs_leave_a_claim_undecided():
    few = judge_claim("", [pair(0.99, 0.5, chips=layout(even(0, 5), even(5, 5)))], "full")
    assert (few.status, few.interval) == ("undecided", None)
    good, failed = pair(0.99, 0.5), outcome(np.zeros(128), *LAYOUTS["paired"], status="failed")
    assert judge_claim("", [(good[0], failed)], "full").status == "undecided"
    assert judge_claim("", [(good[0], failed), good], "full") == judge_claim("", [good], "full")
