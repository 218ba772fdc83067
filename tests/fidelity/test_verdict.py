from dataclasses import replace

import numpy as np
import pytest

from sas_fidelity.fidelity.evaluation import evaluate, judge
from sas_fidelity.fidelity.findings import HOW_TO_GET_INTERVALS, SPECKLE
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.fidelity.relabelling import relabel
from sas_fidelity.fidelity.verdict import LEAK_LEVEL
from tests.fidelity.planted import LAYOUTS, even, layout, outcome, planted_scores


def networks_verdict(found):
    return judge(found, True, {})[0]


def outcomes(aucs, seed=0, chips=LAYOUTS["unpaired"], **fields):
    rng = np.random.default_rng(seed)
    return [
        outcome(planted_scores(rng, auc, *chips), *chips, name, **fields)
        for name, auc in zip("ABCDEFGHIJKLMN", aucs, strict=False)
    ]


def test_the_verdict_names_the_best_network_and_pays_for_the_choice():
    evaluation = evaluate(outcomes([0.5, 0.85, 0.6, 0.5]))
    verdict, best = evaluation.verdict, evaluation.runs[1]
    assert (verdict.finding, verdict.classifier, verdict.classifiers) == ("told apart", "B", 5)
    assert (verdict.auc, verdict.alpha) == (best.auc, alpha(best.auc))
    assert verdict.auc_interval[0] < best.auc_low < best.auc < best.auc_high < verdict.auc_interval[1]
    assert 0 < best.p_value <= verdict.p_value <= 0.05
    assert "told apart on 32 test scenes: the best of 5 classifiers (network B)" in verdict.sentence


def test_many_networks_raise_no_more_false_alarms_than_one():
    evaluations = [evaluate(outcomes([0.5] * 14, seed)) for seed in range(25)]
    assert sum(min(run.p_value for run in own.runs) <= 0.05 for own in evaluations) >= 8
    assert sum(own.verdict.finding != "not told apart" for own in evaluations) <= 3


def test_a_planted_leak_is_a_likely_leak_and_not_low_fidelity():
    evaluation = evaluate(outcomes([0.5, 0.05, 0.55]))
    leak = evaluation.runs[1]
    assert [run.status for run in evaluation.runs] == ["trained", "likely leak", "trained"]
    assert leak.auc < 0.2 and leak.alpha is leak.alpha_low is leak.alpha_high is evaluation.verdict.alpha is None
    assert evaluation.verdict.sentence.startswith("Likely leak, so no verdict: network B")


def test_the_leak_warning_is_corrected_for_the_number_of_networks():
    labels, scenes = LAYOUTS["unpaired"]
    noise = planted_scores(np.random.default_rng(1), 0.5, labels, scenes)
    scores = noise - np.linspace(0, 2, 41)[:, None] * labels
    barely = outcome(scores[np.argmax(relabel(scores, labels, scenes).p_values(-1) < LEAK_LEVEL)], labels, scenes, "N")
    assert evaluate([barely]).runs[0].status == "likely leak"
    assert evaluate([*outcomes([0.5] * 13), barely]).runs[-1].status == "trained"


def test_an_auc_a_little_under_one_half_gives_the_verdict_an_alpha_of_one():
    verdict = networks_verdict(outcomes([0.45], seed=1))
    assert verdict.auc < 0.5 and verdict.finding == "not told apart"
    assert verdict.alpha == verdict.alpha_interval[1] == 1


def test_no_groups_withholds_intervals_and_p_values_but_still_reports_a_plain_leak():
    evaluation = evaluate(outcomes([0.9]), grouped=False)
    (run,), verdict = evaluation.runs, evaluation.verdict
    assert run.alpha == alpha(run.auc)
    assert run.auc_low is run.alpha_high is run.p_value is evaluation.chip_mean_p_value is None
    assert verdict.auc_interval is verdict.p_value is None and HOW_TO_GET_INTERVALS in verdict.sentence
    leaking = evaluate(outcomes([0.01]), grouped=False)
    assert leaking.runs[0].alpha is None and leaking.verdict.sentence.startswith("Likely leak")


@pytest.mark.parametrize("sides", [(even(0, 4), even(0, 4)), (even(0, 3), even(3, 3)), ({0: 30}, even(1, 200, 1))])
@pytest.mark.parametrize("auc", [0.001, 0.999])
def test_too_few_scenes_give_no_verdict(sides, auc):
    evaluation = evaluate(outcomes([auc], chips=layout(*sides)))
    assert evaluation.verdict.finding == "too few scenes" and "too few" in evaluation.verdict.sentence
    assert evaluation.runs[0].status == "trained"


def test_a_failed_network_gets_no_alpha_and_shifts_no_other_result():
    dead, good = outcomes([0.5], status="failed")[0], outcomes([0.5, 0.9])[1]
    with_dead, without = evaluate([dead, good]), evaluate([good])
    assert with_dead.runs[0].alpha is with_dead.runs[0].p_value is None
    assert (with_dead.runs[1], with_dead.verdict) == (without.runs[0], without.verdict)
    assert evaluate([dead]).verdict.sentence == "No verdict: every network failed to train."


def test_the_speckle_statistics_join_the_verdict():
    blind = outcomes([0.5], speckle=LAYOUTS["unpaired"][0].astype(float))
    assert (evaluate(blind).verdict.finding, evaluate(blind).verdict.classifier) == ("told apart", SPECKLE)
    assert networks_verdict(blind).finding == "not told apart"


def test_repeats_give_each_network_its_own_spread():
    repeats = [*outcomes([0.9, 0.6], 1), *outcomes([0.7], 2), *outcomes([0.5], status="failed")]
    first, second = evaluate(outcomes([0.8, 0.6]), repeats).runs
    assert first.repeat_aucs == [evaluate([repeats[index]]).runs[0].auc for index in (0, 2)]
    assert first.alpha_spread == pytest.approx(np.std(alpha([first.auc, *first.repeat_aucs]), ddof=1))
    assert first.model_copy(update={"status": "likely leak", "alpha": None}).alpha_spread is None
    assert len(second.repeat_aucs) == 1


@pytest.mark.parametrize("name", ["paired", "unpaired", "mixed"])
def test_the_detectable_auc_is_found_about_four_times_in_five(name):
    rng, chips = np.random.default_rng(0), LAYOUTS[name]
    verdicts = [networks_verdict(outcomes([0.5] * 4, seed, chips)) for seed in range(15)]
    stated = np.median([own.detectable_auc for own in verdicts if own.finding != "likely leak"])
    critical_z = relabel(np.array([planted_scores(rng, 0.5, *chips) for _ in range(4)]), *chips).critical_z
    planted = relabel(np.array([planted_scores(rng, stated, *chips) for _ in range(200)]), *chips)
    assert 0.7 < np.mean(planted.observed > critical_z) < 0.9


def test_a_runner_up_that_disagrees_marks_the_run_and_widens_its_interval():
    labels, scenes = LAYOUTS["paired"]
    strong, weak = (planted_scores(np.random.default_rng(0), auc, labels, scenes) for auc in (0.95, 0.7))
    alone, other = (evaluate([outcome(own, labels, scenes)]).runs[0] for own in (strong, weak))
    (both,) = evaluate([replace(outcome(strong, labels, scenes), runner_up_test_scores=weak[None])]).runs
    assert (alone.status, both.status) == ("trained", "unsettled")
    assert (both.alpha, both.runner_up_alpha) == (alone.alpha, other.alpha)
    assert (both.alpha_low, both.alpha_high) == (alone.alpha_low, other.alpha_high)


@pytest.mark.parametrize("rounding", [1e-9, -1e-9])
def test_twins_that_differ_by_rounding_are_neither_told_apart_nor_a_leak(rounding):
    labels, scenes = LAYOUTS["paired"]
    scores = np.tile(np.random.default_rng(0).normal(size=64), 2) + rounding * labels
    evaluation = evaluate([outcome(scores, labels, scenes)])
    assert (evaluation.verdict.finding, evaluation.runs[0].status) == ("not told apart", "trained")
