"""Studies on files from outside the project: the AirSAS layout, and a user's own pings and chips."""

import json
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest

from sas_fidelity.core.chips import read_chips
from sas_fidelity.core.pings import read_recording, write_recording
from sas_fidelity.core.sonar import read_sonar
from tests.airsas import airsas_writer
from tests.stages.studies import TINY, commit, new_study, run, set_params, stages_run, tracked_runs

TARGETS_M = [[0.8, 0.6], [1.2, 0.6], [0.8, 1.0], [1.2, 1.0]]


def airsas_study(folder, *targets, **layout):
    data = airsas_writer.write_data_set(folder / "air sas", scenes=4, targets_m=TARGETS_M, **layout)
    # Other values than the files', which must win.
    changes = {"scenes": 4, "measured.path": str(data), "sonar.height_m": 2.0, "sonar.start_hz": 15000}
    study = new_study(folder / "study", TINY | changes)
    run(study, "dvc", "repro", *targets)
    commit(study)
    return study


def assert_says_airsas(study):
    results = pd.read_csv(study / "reports/results.csv")
    assert set(results.measured_source) == {"airsas", "none"}
    assert results.auc.notna().all()
    texts = [*study.glob("reports/**/*.json"), *study.glob("reports/**/*.csv"), *study.glob("data/**/about.json")]
    assert not [path for path in texts if "stand-in" in path.read_text()]
    assert "airsas" in (study / "reports/metrics.json").read_text()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return airsas_study(tmp_path_factory.mktemp("own"), transposed=True, patterns_in_db=True)


@pytest.fixture(scope="module")
def imaged(tmp_path_factory):
    """Only as far as the chips."""
    return airsas_study(tmp_path_factory.mktemp("imaged"), "image")


@pytest.mark.long
def test_the_outputs_say_airsas(study):
    assert_says_airsas(study)


@pytest.mark.long
def test_the_other_axis_order_with_linear_patterns_gives_the_same_chips(study, tmp_path):
    other = airsas_study(tmp_path, transposed=False, patterns_in_db=False)
    assert_says_airsas(other)
    for name in ("measured_targets", "simulated_targets", "background-32"):
        ours, theirs = (read_chips(at / "data/chips" / name / "scene_0000.h5").values for at in (study, other))
        assert np.linalg.norm(ours - theirs) < 1e-3 * np.linalg.norm(ours)


def test_the_simulator_takes_its_sonar_from_the_files(imaged):
    sonar = read_sonar(imaged / "data/sonar/sonar.h5")
    assert sonar.tx_m[0, 2] == pytest.approx(0.7)
    assert sonar.band_hz == (10e3, 30e3)
    assert sonar.position_error_m == pytest.approx(airsas_writer.POSITION_ERROR_M, rel=0.2)


def test_measured_targets_come_to_a_focus_near_the_centres_of_their_chips(imaged):
    chips = read_chips(imaged / "data/chips/measured_targets/scene_0000.h5")
    assert chips.source == "airsas"
    for chip in np.abs(chips.values):
        assert np.abs(np.subtract(np.unravel_index(chip.argmax(), chip.shape), 56)).max() <= 12
        assert chip.max() > 30 * np.median(chip)


def test_a_changed_file_is_noticed(imaged):
    scene = imaged.parent / "air sas/scenes/t1e2_02.h5"
    original = scene.read_bytes()
    assert stages_run(run(imaged, "dvc", "repro", "sonar")) == {"inputs"}
    try:
        with h5py.File(scene, "r+") as file:
            file["ch1/ts"][0, 0] += 1
        assert stages_run(run(imaged, "dvc", "repro", "sonar")) == {"inputs", "sonar"}
    finally:
        scene.write_bytes(original)


@pytest.mark.long
def test_a_clone_without_the_folder_pulls_the_results_and_never_falls_back(study, tmp_path):
    run(study, "dvc", "remote", "add", "--local", "--force", "store", tmp_path / "store")
    run(study, "dvc", "push", "--remote", "store")
    clone, data = tmp_path / "clone", study.parent / "air sas"
    run(tmp_path, "git", "clone", study, clone)
    run(clone, "dvc", "remote", "add", "--default", "store", tmp_path / "store")
    away = data.rename(data.with_name("away"))
    try:
        run(clone, "dvc", "pull")
        assert "but there is no such folder" in run(clone, "dvc", "repro", check=False)
        run(clone, "dvc", "repro", "--single-item", "track")
    finally:
        away.rename(data)
    assert_says_airsas(clone)
    assert tracked_runs(clone) == tracked_runs(study)
    assert not {name for name in stages_run(run(clone, "dvc", "repro")) if name != "inputs"}


@pytest.mark.long
def test_a_users_pings_and_chips_take_the_place_of_ours(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy", symlinks=True)
    for index, path in enumerate(sorted(study.glob("data/pings/simulated_targets/*.h5"))):
        recording = read_recording(path)
        louder = replace(recording.pings, samples=2 * recording.pings.samples)
        write_recording(tmp_path / "pings" / f"Run {index}.H5", replace(recording, pings=louder))
    shutil.copytree(study / "data/chips/dense_limit", tmp_path / "chips")
    set_params(copy, {"simulated.targets_path": "../pings", "simulated.background_path": "../chips"})
    run(copy, "dvc", "repro", "train")

    def first(folder, name):
        return read_chips(folder / "data/chips" / name / "scene_0001.h5")

    assert first(copy, "simulated_targets").values == pytest.approx(2 * first(study, "simulated_targets").values)
    assert np.array_equal(first(copy, "background-32").values, first(study, "dense_limit").values)
    records = json.loads((copy / "reports/records/targets.json").read_text())
    assert {record["condition"]["simulated_source"] for record in records} == {"user"}
