import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.classifier.architecture import Architecture
from sas_fidelity.classifier.controls import control_networks
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.fidelity.evaluation import judge_control
from tests.classifier.made_up import TINY, speckle
from tests.fidelity.planted import LAYOUTS, even, layout, outcome, planted_scores

SHORT = Schedule(min_steps=100, max_steps=100)
SCENES = np.arange(24)[::-1].repeat(4) * 7 % 24  # their order of appearance is not that of their names


def statuses(chips, groups=SCENES):
    result = sf.score(chips, speckle(9, len(chips)), groups, groups, networks={"tiny": TINY}, schedule=SHORT)
    return {control.name: control.status for control in result.controls}


def test_steady_scenes_pass_both_controls():
    assert statuses(speckle(0, 96)) == {"early_late": "passed", "blurred": "passed"}


def test_a_drift_between_early_and_late_scenes_fails():
    assert statuses(np.concatenate([speckle(0, 48), speckle(1, 48, blur=2)]))["early_late"] == "failed"


def test_without_groups_only_a_plain_blur_can_be_judged():
    assert statuses(speckle(0, 96), None) == {"early_late": "undecided", "blurred": "passed"}


def test_too_few_chips_leave_a_control_undecided():
    assert statuses(speckle(0, 24), SCENES[:24])["early_late"] == "undecided"
    assert judge_control("blurred", "chips", []).sentence == "Control undecided, chips against blurred: too few chips."


def test_the_cheapest_of_the_networks_serves_where_no_cheap_one_fits():
    networks = {"wide": Architecture(pre_pool=1, filters=8, blocks=((5,),), pools=()), "tiny": TINY}
    assert control_networks(networks, (28, 28)) == {"tiny": TINY}


@pytest.mark.parametrize("status", ["trained", "failed"])
def test_blind_networks_fail_the_blur_even_though_the_speckle_statistics_see_it(status):
    labels, scenes = LAYOUTS["paired"]
    scores = planted_scores(np.random.default_rng(0), 0.5, labels, scenes)
    control = judge_control("blurred", "chips", [outcome(scores, labels, scenes, status=status, speckle=labels)])
    assert control.status == "failed" and "missed a plain fault" in control.sentence


def test_the_speckle_statistics_alone_can_fail_early_against_late():
    labels, scenes = LAYOUTS["unpaired"]
    scores = planted_scores(np.random.default_rng(0), 0.5, labels, scenes)
    control = judge_control("early_late", "chips", [outcome(scores, labels, scenes, speckle=labels)])
    assert control.status == "failed" and "differs from itself" in control.sentence


def test_early_against_late_is_not_passed_by_scenes_too_few_to_fail_it():
    labels, scenes = layout(even(0, 3), even(3, 4))  # 35 relabellings, so p is never as low as 0.025
    drifted = [outcome(labels.astype(float), labels, scenes)]
    assert judge_control("early_late", "chips", drifted).status == "failed"
    assert judge_control("early_late", "chips", drifted, level=0.025).status == "undecided"
