"""The small study, run by DVC, and then shared."""

import importlib
import json
import shutil
import sys

import dvc.api
import pandas as pd
import pytest
import requests
from moto.server import ThreadedMotoServer
from ruamel.yaml import YAML

import sas_fidelity as sf
from tests.stages.studies import (
    ROOT,
    commit,
    hashes,
    new_study,
    parts_made,
    run,
    set_params,
    stages_of,
    stages_run,
    tracked_runs,
)

RUNS = 2 * 3 + 2 * (2 * 3 + 2)  # Figure 2; then, for two densities, Figures 3 and 4


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("pipeline") / "study")
    output = run(folder, "dvc", "repro")
    assert "sasfid ui" in output
    commit(folder)
    return folder


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study, tmp_path / "copy", symlinks=True)


def test_the_results_are_whole_and_say_stand_in(study):
    results = pd.read_csv(study / "reports/results.csv", dtype={"figure": str})
    assert results.figure.value_counts().to_dict() == {"2": 6, "3a": 6, "3b": 6, "4": 4}
    assert set(results.measured_source[results.figure != "4"]) == {"stand-in"}
    training = YAML(typ="safe").load(study / "params.yaml")["training"]
    assert results.steps.between(training["min_steps"], training["max_steps"]).all()
    assert results.alpha.to_numpy() == pytest.approx(sf.alpha(results.auc.to_numpy()), abs=1e-4)
    assert json.loads((study / "reports/metrics.json").read_text())["measured_source"] == "stand-in"
    assert (tracked_runs(study), tracked_runs(study, "sas-fidelity by density")) == (RUNS, 3)


def test_sparse_points_are_told_from_the_dense_limit(study):
    results = pd.read_csv(study / "reports/results.csv")
    assert results.query("condition == 'dense_limit' and density == 32").auc.min() > 0.95


def test_a_second_repro_runs_nothing(study):
    assert not stages_run(run(study, "dvc", "repro"))
    assert not run(study, "git", "status", "--short")


def test_dvc_shows_metrics_and_plots(study, tmp_path):
    assert "stand-in" in run(study, "dvc", "metrics", "show")
    run(study, "dvc", "plots", "show", "--out", tmp_path)
    assert "true_positive_rate" in (tmp_path / "index.html").read_text()


def test_bytecode_is_no_change_but_an_edit_to_the_package_is(copy, tmp_path):
    package = shutil.copytree(ROOT / "src/sas_fidelity", tmp_path / "package", ignore=lambda *_: ["__pycache__"])
    (copy / "src/sas_fidelity").unlink()
    (copy / "src/sas_fidelity").symlink_to(package)
    run(copy, "dvc", "status", "--quiet")
    run(copy, sys.executable, "-m", "compileall", "-q", package)
    run(copy, "dvc", "status", "--quiet")
    with (package / "imaging/cleaning.py").open("a") as file:
        file.write("# edited\n")
    stale = set(json.loads(run(copy, "dvc", "status", "--json")))
    assert stale == {"check", "inputs", "image", "ladder", "transfer", "fit"}


def test_a_bad_parameter_stops_the_study_with_its_outputs_untouched(copy):
    before = [hashes(copy / name) for name in ("data/pings", "data/chips", "models", "reports")]
    set_params(copy, {"interface.lambert": -1})
    output = run(copy, "dvc", "repro", check=False)
    assert "error: params.yaml: interface.lambert is -1" in output
    assert "Traceback" not in output
    assert [hashes(copy / name) for name in ("data/pings", "data/chips", "models", "reports")] == before


@pytest.mark.parametrize("name", ["sonar", "simulate", "image", pytest.param("train", marks=pytest.mark.long)])
def test_one_worker_with_only_the_declared_parameters_makes_the_same_bytes(study, copy, name, monkeypatch):
    stage = next(stage for stage in stages_of(copy) if stage.name == name)
    yaml, declared = YAML(typ="safe"), {}
    for key in (key for dependency in stage.params for key in dependency.params):
        block, _, field = key.partition(".")
        value = yaml.load(study / "params.yaml")[block]
        declared[block] = declared.get(block, {}) | {field: value[field]} if field else value
    yaml.dump(declared, copy / "params.yaml")
    for out in stage.outs:
        out.remove()
    monkeypatch.chdir(copy)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    importlib.import_module(f"sas_fidelity.stages.{name}").main()
    assert all(hashes(copy / out.def_path) == hashes(study / out.def_path) for out in stage.outs)


def chain(density):
    conditions = {f"{name}-{density}" for name in ("background", "background_with_targets", "dense_limit")}
    return {f"data/{kind}": {f"background-{density}"} for kind in ("pings", "chips", "composites")} | {
        "models": conditions
    }


def test_one_more_density_makes_only_its_own_sets_and_models(study, copy):
    set_params(copy, {"sweep.densities": [32, 8, 128]})
    assert parts_made(run(copy, "dvc", "repro", "train")) == chain(8)
    for folder in ("data/chips/dense_limit", "models/targets"):
        assert hashes(copy / folder) == hashes(study / folder)


@pytest.mark.long
def test_nothing_is_kept_when_forced_or_after_an_edit_to_the_code(copy, tmp_path):
    assert not parts_made(run(copy, "dvc", "repro", "--force", "--single-item", "simulate"))
    set_params(copy, {"stand_in.patchiness_db": 2})
    assert parts_made(run(copy, "dvc", "repro", "simulate")) == {
        "data/pings": {"measured_targets", "measured_background"}
    }
    (copy / "src/sas_fidelity").unlink()
    package = shutil.copytree(ROOT / "src/sas_fidelity", copy / "src/sas_fidelity")
    with (package / "simulation/model.py").open("a") as file:
        file.write("# edited\n")
    set_params(copy, {"stand_in.patchiness_db": 3})
    output = run(copy, "dvc", "repro", "simulate")
    assert "simulate" in stages_run(output)
    assert not parts_made(output)


@pytest.mark.long
def test_a_training_parameter_simulates_nothing_and_trains_only_what_it_names(copy):
    set_params(copy, {"networks.dense_limit": ["N"]})
    output = run(copy, "dvc", "repro", "train")
    assert stages_run(output) == {"check", "train"}
    assert parts_made(output) == {"models": {"dense_limit-32", "dense_limit-128"}}


@pytest.mark.long
def test_an_experiment_at_a_density_of_the_sweep_reuses_the_cache(copy):
    output = run(copy, "dvc", "exp", "run", "--name", "sparse", "-S", "background.density=32")
    assert stages_run(output) == {"check", "inputs", "metrics"}
    shown = run(copy, "dvc", "exp", "show", "--csv")
    assert all(words in shown for words in ("sparse", "alpha", "auc", "test_loss", "dense_limit"))
    assert json.loads((copy / "reports/metrics.json").read_text())["density"] == 32
    assert tracked_runs(copy) == RUNS


@pytest.mark.long
def test_a_queued_experiment_at_a_new_density_runs_only_its_own_chain(copy):
    run(copy, "dvc", "exp", "run", "--queue", "--name", "new", "-S", "background.density=48")
    output = run(copy, "dvc", "exp", "run", "--run-all")
    output += run(copy, "dvc", "queue", "logs", "new")
    assert parts_made(output) == chain(48)
    assert not stages_run(output) & {"diagnose", "ladder", "transfer", "fit", "report"}
    assert tracked_runs(copy) == RUNS + 8


@pytest.fixture
def s3_options():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    options = {
        "endpointurl": "http://{}:{}".format(*server.get_host_and_port()),
        "access_key_id": "test",
        "secret_access_key": "test",
        "region": "us-east-1",
    }
    requests.put(f"{options['endpointurl']}/study", timeout=10).raise_for_status()
    yield options
    server.stop()


@pytest.mark.long
@pytest.mark.parametrize("remote", ["folder", "s3"])
def test_a_clone_pulls_everything_and_computes_nothing(study, copy, tmp_path, remote, request):
    run(copy, "dvc", "remote", "add", "--default", "store", "s3://study/dvc" if remote == "s3" else tmp_path / "store")
    for option in request.getfixturevalue("s3_options").items() if remote == "s3" else ():
        run(copy, "dvc", "remote", "modify", "store", *option)
    commit(copy)
    run(copy, "dvc", "push")
    clone = tmp_path / "clone"
    run(tmp_path, "git", "clone", copy, clone)

    run(clone, "dvc", "pull", "data/chips/background-32")
    assert [path.name for path in (clone / "data/chips").iterdir()] == ["background-32"]
    run(clone, "dvc", "pull")
    assert stages_run(run(clone, "dvc", "repro")) == {"link", "track"}
    assert hashes(clone / "models") == hashes(study / "models")
    assert tracked_runs(clone) == RUNS
    set_params(clone, {"background.density": 8})
    assert parts_made(run(clone, "dvc", "repro", "simulate")) == {"data/pings": {"background-8"}}

    scene = "data/chips/measured_targets/scene_0003.h5"
    shutil.rmtree(copy / ".dvc/cache")  # so that the remote must serve
    run(tmp_path, "dvc", "get", copy.as_uri(), scene, "--out", "got.h5")
    assert (tmp_path / "got.h5").read_bytes() == (study / scene).read_bytes()
    assert dvc.api.read(scene, repo=copy.as_uri(), mode="rb") == (study / scene).read_bytes()
