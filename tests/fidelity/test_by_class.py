"""`sf.score` with labels."""

from dataclasses import replace

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.classifier.split import in_one_mix, split_chips
from sas_fidelity.fidelity.records import RunRecord
from tests.classifier.made_up import TINY
from tests.sim_to_real.bars import bars

MOSTLY_FLAT, MOSTLY_BARE = ("flat",) * 5 + ("bare",), ("FLAT",) + ("bare",) * 5


def score(measured, simulated, **options):
    return sf.score(
        measured, simulated, networks={"tiny": TINY}, schedule={"min_steps": 60, "max_steps": 60}, **options
    )


def test_another_mix_of_classes_is_told_apart_only_without_labels():
    sides = bars(0, MOSTLY_FLAT, scenes=24), bars(1, MOSTLY_BARE, scenes=24)
    blind = score(*(replace(side, labels=None) for side in sides), controls=False)
    assert (blind.verdict.finding, blind.classes.empty) == ("told apart", True)
    result = score(*sides, controls=False)
    assert result.verdict.finding == "not told apart"
    assert result.gap.low < 0 < blind.gap.low
    assert result.classes.finding.ne("told apart").all()
    counts = result.chips.query("pool != 'left out'").value_counts(["pool", "side", "label"])
    assert counts.tolist() == [12] * 8
    assert result.chips.logit_tiny.notna().equals(result.chips.pool == "test")


def test_the_class_that_is_wrong_comes_first_and_a_class_of_one_side_is_named():
    measured = bars(0, ("flat", "flat", "upright", "upright", "slanted"), scenes=24)
    simulated = bars(1, ("flat", "flat", "upright", "upright", "bare"), {"upright": "slanted"}, scenes=24)
    labels = {"measured_labels": measured.labels, "simulated_labels": list(simulated.labels)}
    result = score(
        measured.values, simulated.values, measured_groups=measured.scenes, simulated_groups=simulated.scenes, **labels
    )
    assert result.classes[["label", "finding"]].to_numpy().tolist() == [
        ["upright", "told apart"],
        ["flat", "not told apart"],
        ["bare", "only simulated"],
        ["slanted", "only measured"],
    ]
    assert result.classes.alpha[0] < 0.1 < 0.7 < result.classes.alpha[1]
    assert result.gap.value == pytest.approx(result.classes.gap.mean())
    assert "the simulation has none: 'slanted'" in result.verdict.sentence
    assert RunRecord.model_validate_json(result.records[0].model_dump_json()) == result.records[0]


def test_a_survey_that_meets_other_targets_later_passes_its_control():
    early, late = bars(0, MOSTLY_FLAT, scenes=24), bars(1, MOSTLY_BARE, scenes=24)
    both = {
        name: np.concatenate([getattr(early, name), getattr(late, name)]) for name in ("values", "scenes", "labels")
    }
    assert score(sf.ChipSet(**both), bars(2, MOSTLY_FLAT)).controls[0].status == "passed"


@pytest.mark.parametrize(
    ("counts", "kept"),
    [
        ([[10, 30], [20, 60]], [[10, 30], [20, 60]]),
        ([[14, 100], [2, 100]], [[14, 100], [2, 14]]),
        ([[9, 3], [3, 9], [5, 0]], [[3, 3], [3, 3], [0, 0]]),
    ],
)
def test_one_mix_keeps_all_the_chips_that_it_can(counts, kept):
    classes, sides = np.divmod(np.repeat(np.arange(np.size(counts)), np.ravel(counts)), 2)
    is_kept = in_one_mix(classes, sides, np.random.default_rng(0))
    assert np.bincount((2 * classes + sides)[is_kept], minlength=np.size(counts)).tolist() == np.ravel(kept).tolist()


def test_labels_that_cannot_serve_are_refused():
    measured, simulated = bars(0), bars(1, ("bare",) * 6)
    with pytest.raises(sf.InputError, match="share no class"):
        score(measured, simulated)
    with pytest.raises(sf.InputError, match="simulated_labels is missing"):
        score(measured.values, simulated.values, measured_labels=measured.labels)
    simulated.labels[:4] = "flat"
    with pytest.raises(sf.InputError, match="with the same mix of classes"):
        split_chips(measured.values, simulated.values, None, None, 0, np.append(measured.labels, simulated.labels))
