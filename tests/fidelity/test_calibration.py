"""The calibration benchmark with a few trials, so its bounds are loose."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import calibration
from benchmarks.calibration import coverage, power, settling, starts, verdicts
from benchmarks.calibration.rivals import mlp_p_value, mmd_p_value
from benchmarks.calibration.scenes import Gap, draw_sides
from benchmarks.calibration.trials import SUBTLE, Trial, series, train
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.verdicts import is_still_learning
from sas_fidelity.core.errors import InputError


def test_the_verdict_finds_the_subtle_gap_and_no_other():
    assert verdicts.findings("no difference", 3)["told apart"] <= 1
    assert verdicts.findings("texture", 3)["told apart"] >= 2


def test_halves_of_real_seabed_are_seldom_told_apart(sassed):
    found = verdicts.findings_on_halves(sassed, 3, "K")
    assert found["not told apart"] + found["too few scenes"] >= 2


def test_living_networks_get_their_alpha_and_a_silenced_one_is_seen():
    for counts in starts.starts("texture", 3, ("E", "H")).values():
        assert counts["failed"] == counts["dead with an α"] == 0
    trial = series(SUBTLE["texture"], 1000, 1)[0]
    living, zeta = train(trial)[1], trial.sides()[0]
    weights = living.weights.copy()
    weights[36:40] = -1e3  # the biases of H's first convolution
    assert not starts.has_silent_layer(living, zeta)
    assert starts.has_silent_layer(replace(living, weights=weights), zeta)


def test_intervals_cover_a_trained_networks_auc():
    rows = coverage.coverage(0.8, 4, fresh_scenes=150).values()
    assert np.mean([own.covered for own in rows]) >= 0.8
    assert all(0.7 < own.true_auc < 0.9 and 0.05 < own.width < 0.5 for own in rows)


def test_paired_scenes_share_their_scene_effects_and_unpaired_ones_do_not():
    for paired in (False, True):
        sides = draw_sides(Gap(), 60, np.random.default_rng(0), paired)[:2]
        roughness = [np.diff(zeta).reshape(60, -1).std(1) for zeta in sides]
        assert (np.corrcoef(roughness)[0, 1] > 0.5) == paired


@pytest.mark.parametrize("p_value", [mlp_p_value, mmd_p_value])
def test_the_rivals_keep_their_level_and_find_a_plain_gap(p_value):
    assert sum(p_value(Trial(Gap(), seed, 8).sides(), seed) <= 0.05 for seed in range(10)) <= 2
    assert p_value(Trial(Gap(blur_px=1), 0, 16).sides(), 0) < 0.01


def test_the_ladder_stops_at_enough_power_and_is_read_between_its_rungs():
    assert power.power_curve("speckle statistics", Gap(blur_px=1), 2) == {8: 1}
    assert power.scenes_needed({8: 1}) == pytest.approx(8)
    assert power.scenes_needed({8: 0.1, 16: 0.7, 64: 0.9}) == pytest.approx(32)
    assert power.scenes_needed({128: 0.3, 256: 0.7}) == np.inf


def test_more_of_a_training_that_was_cut_short_lowers_alpha_and_the_run_was_marked(tmp_path, monkeypatch):
    for name in ("dense_limit", "background-512"):
        (tmp_path / "data/chips" / name).mkdir(parents=True)
    comparison = SimpleNamespace(stacks=Stacks(*Trial(Gap(texture_db=3), 0).sides()))
    monkeypatch.setattr(settling, "load_comparison", lambda *_, **__: comparison)
    monkeypatch.setitem(settling.CONDITIONS, "dense_limit-512", "H")
    runs, longer = settling.settling(tmp_path, "dense_limit-512", 2, Schedule(min_steps=3, max_steps=3))["H"]
    assert len({run.alpha for run in runs}) == 2 and all(run.status == "still learning" for run in runs)
    assert longer.steps == 12 and longer.alpha < max(run.alpha for run in runs)


def test_an_unknown_part_or_a_missing_study_is_refused(tmp_path):
    with pytest.raises(InputError, match="choose from verdicts"):
        calibration.run(["nothing"])
    with pytest.raises(InputError, match="needs a finished study"):
        calibration.run(["settling"], tmp_path)


def test_a_slow_steady_gain_is_marked_as_still_learning():
    flat = 0.67 + np.tile([0.03, -0.03], 600)
    assert is_still_learning(flat, {300: 0.65, 600: 0.66, 900: 0.675, 1200: 0.68})
    assert not is_still_learning(flat, {300: 0.65, 600: 0.675, 900: 0.675, 1200: 0.68})
