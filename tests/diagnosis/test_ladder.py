"""The ladder's simulators, and its section of the page."""

from typing import get_args

import pytest

from sas_fidelity.diagnosis.ladder import Cost, Costs, Ladder, Rung, climbers, plan_ladder
from sas_fidelity.fidelity.findings import Gap, Verdict
from sas_fidelity.report.ladder import ladder_sections
from sas_fidelity.report.sections import Folded, Picture
from sas_fidelity.simulation.model import Effect, Model, acting_on

EFFECTS = get_args(Effect)
FULL = Model(pattern_hz=None, tweeter_cutoff_hz=25e3, most_bounces=2, patchiness_db=1.5, noise_rms=0.01)


def test_the_rungs_run_from_the_model_to_the_full_simulator():
    assert Model().switched_on([], FULL) == Model()
    assert Model().switched_on(["tweeter"], FULL) == Model(tweeter_cutoff_hz=25e3)
    assert Model().switched_on(EFFECTS, FULL) == FULL


def test_noise_follows_the_calibration():
    assert Model(calibration=100).switched_on(EFFECTS, FULL) == FULL.model_copy(
        update={"calibration": 100, "noise_rms": 1}
    )


@pytest.mark.parametrize(("part", "count"), [("targets", 4), ("background", 5)])
def test_each_effect_is_added_once_and_left_out_once(part, count):
    plan, own = plan_ladder(part, EFFECTS), acting_on(part, EFFECTS)
    assert list(plan.climb.values()) == [own[:height] for height in range(count + 1)]
    tried = [frozenset(effects) for effects in (plan.climb | plan.left_out).values()]
    assert len(set(tried)) == len(tried)
    assert all(frozenset(own) - {effect} in tried for effect in own)


def made_up_ladder(effects, needed):
    """A simulator is told apart if it lacks one of `needed`."""
    rungs, costs = [], {part: {} for part in climbers(effects)}
    for part in costs:
        plan = plan_ladder(part, effects)
        for name, on in (plan.climb | plan.left_out).items():
            alike = set(needed if part == "scene" else acting_on(part, needed)) <= set(on)
            verdict = Verdict(
                finding="not told apart" if alike else "told apart",
                classifier="K",
                classifiers=2,
                test_scenes=16,
                auc=0.5 if alike else 1,
                alpha=float(alike),
                alpha_interval=(0.9, 1) if alike else (0, 0.1),
                gap=Gap(value=1 / (1 + len(on)), low=0.1, high=1.1),
            )
            rungs.append(Rung(part=part, name=name, effects=on, gain_db=0, verdict=verdict, still_learning=False))
            costs[part][name] = Cost(setup_s=1, scene_s=len(on) / 10)
    return Ladder(measured_source="stand-in", effects=effects, rungs=rungs), Costs(rungs=costs)


def test_the_section_names_the_effects_that_the_climb_hides():
    (section,) = ladder_sections(*made_up_ladder(EFFECTS, ["directivity", "patchiness", "shadow"]))
    opening, targets, background, scenes = (block for block in section.blocks if isinstance(block, str))
    assert "stand-in" in opening
    assert targets.endswith("told apart without directivity.")
    assert background.endswith("told apart without directivity, or without patchiness.")
    assert "without shadows, told apart; with them, not told apart" in scenes
    rows = {row[0]: row for row in [block for block in section.blocks if isinstance(block, Folded)][1].blocks[0].rows}
    changes = [
        rows[label][4][2:7] for label in ("+ directivity", "+ patchiness", "all but directivity", "all but noise")
    ]
    assert changes == ["+0.00", "+1.00", "−1.00", "+0.00"]
    assert rows["all but noise"][6] == "0.40"
    assert rows["all but noise"][3].startswith("0.200") and rows["all but noise"][4].endswith("+0.033")
    (picture,) = (block for block in section.blocks if isinstance(block, Picture))
    assert "stand-in" in picture.figure.get_suptitle()
    assert [bar.get_width() for bar in picture.narrow.axes[1].patches[:2]] == [1, 0.5]


def test_a_fault_that_is_not_on_the_ladder_is_reported():
    (section,) = ladder_sections(*made_up_ladder(("dense_limit",), ["tweeter"]))
    assert all("even the top rung is told apart" in text for text in section.blocks[1:3])


def test_a_ladder_that_is_off_has_no_section():
    assert ladder_sections(Ladder(), Costs()) == []
