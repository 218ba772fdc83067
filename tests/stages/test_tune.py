"""The networks that `tuning` adds, with the train stage run by itself on made-up chips."""

import shutil
from pathlib import Path

import pytest
import yaml

from sas_fidelity.core.chips import Chips, write_chips
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity import tuning
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.stages import train
from sas_fidelity.study.common.folders import EXTRA_RUNS, SWEEP_RUNS, About, scene_name, write_json
from sas_fidelity.study.common.plan import PLAN, Plan
from sas_fidelity.study.conditions import CONDITIONS, make_plan
from sas_fidelity.study.runs.networks import Tuning
from tests.classifier.made_up import speckle
from tests.stages.studies import set_params

OFF = {"trials": 0, "most_parameters": 200, "resnet18": False, "conditions": ["background"], "density": 32}
SETS = {"data/chips/measured_background": "stand-in", "data/chips/background-32": "point model"}


def set_tuning(repeats=1, **changes):
    params = {"seeds": {"training": 0}, "repeats": repeats, "networks": {"study": ["E"], "custom": {}}}
    params |= {"training": {"batch_size": 4, "min_steps": 2, "max_steps": 2}, "tuning": OFF | changes}
    Path("params.yaml").write_text(yaml.safe_dump(params))


def run_stage():
    for folder in ("models", ".resume"):  # as DVC and the next stage do
        shutil.rmtree(folder, ignore_errors=True)
    train.main()
    return read_records(EXTRA_RUNS)


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DVC_ROOT", raising=False)
    write_json(PLAN, Plan(sweep=[32], pairings=CONDITIONS["background"].pairings([32])))
    About(source="none", settings={}, left_out="no targets").write("data/chips/measured_targets")
    for blur, (folder, source) in enumerate(SETS.items(), 1):
        About(source=source, settings={}).write(folder)
        for scene in range(8):
            write_chips(Path(folder, scene_name(scene)), Chips(speckle([blur, scene], 4, blur=blur) + 0j))


def test_when_off_it_writes_no_records():
    set_tuning()
    assert run_stage() == []
    assert not Path("models/extra").exists()


def test_the_winner_is_recorded_beside_the_fixed_runs_and_a_second_run_repeats_no_trial(monkeypatch):
    set_tuning(trials=3, repeats=2)
    (record,) = run_stage()
    assert (record.run.network, record.run.tuned, len(record.run.repeat_aucs)) == ("tuned", True, 1)
    assert [trial.architecture.parameters <= 200 for trial in record.trials] == [True] * 3
    assert Path(record.weights).is_file()
    (fixed,) = read_records(SWEEP_RUNS)
    assert record.condition.model_dump(exclude={"verdict"}) == fixed.condition.model_dump(exclude={"verdict"})
    monkeypatch.delattr(tuning, "Start")
    for winner in list(Path(".tuning").glob("*/tuned.h5")):
        winner.unlink()
    assert run_stage() == [record]
    monkeypatch.delattr(tuning, "search_networks")
    assert run_stage() == [record]


def test_repeats_are_the_trainings_of_the_seeds_that_follow():
    set_tuning(repeats=2)
    run_stage()
    first, repeat = (Path("models/background-32", file).read_bytes() for file in ("E.h5", "repeat_1/E.h5"))
    set_params(Path(), {"repeats": 1, "seeds.training": 1})
    run_stage()
    second = Path("models/background-32/E.h5").read_bytes()
    assert first != repeat == second


@pytest.mark.long
def test_a_cluster_does_the_work_and_gives_the_same_records(cluster, monkeypatch):
    set_tuning(trials=3, resnet18=True, repeats=2)
    local = run_stage()
    shutil.rmtree(".tuning")
    monkeypatch.setenv("SASFID_DASK_SCHEDULER", cluster.scheduler_address)
    monkeypatch.delattr("sas_fidelity.classifier.training.Start")  # in this process alone
    assert run_stage() == local


@pytest.mark.long
def test_resnet18_joins_them_and_is_not_trained_again_when_tuning_is_added():
    set_tuning(resnet18=True)
    (alone,) = run_stage()
    assert (alone.run.network, alone.run.tuned, alone.run.parameters) == ("resnet18", False, 11_170_753)
    set_tuning(resnet18=True, trials=1)
    (stored,) = Path(".tuning").glob("*/resnet18.h5")
    made_ns = stored.stat().st_mtime_ns
    tuned, again = run_stage()
    assert [path.stat().st_mtime_ns for path in Path(".tuning").glob("*/resnet18.h5")] == [made_ns]
    assert (tuned.run.network, again.hashes) == ("tuned", alone.hashes)


@pytest.mark.parametrize(
    ("on", "study_change", "message"),
    [
        ({"trials": 1}, {"plan": make_plan([64], 32)}, r"tuning\.density is 32"),
        ({"trials": 1}, {"scenes": 6}, "scenes is 6, too few"),
        ({"resnet18": True}, {"chip_px": 513}, "at most 512"),
    ],
)
def test_it_is_checked_against_the_study_only_when_on(on, study_change, message):
    sound = {"plan": make_plan([32], 32), "scenes": 7, "chips_a_scene": 4, "chip_px": 512}
    Tuning(**OFF | on).check(**sound)
    Tuning(**OFF).check(**sound | study_change)
    with pytest.raises(InputError, match=message):
        Tuning(**OFF | on).check(**sound | study_change)
