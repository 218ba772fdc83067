"""What `sasfid score` prints and writes."""

# ruff: noqa: F811

import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sas_fidelity as sf
from sas_fidelity.chip_files import loading
from sas_fidelity.chip_files.formats import stored
from sas_fidelity.core.chips import Chips, write_chips
from tests.chip_files.chip_writer import each, npy, speckle
from tests.cli.command import COMMAND, refused, run, succeeded
from tests.cli.scoring_rig import rig  # noqa: F401

SEA, MODEL = speckle(1), speckle(2)
MODEL[:, 20:28, 20:28] *= 10  # a target that the sea lacks


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return npy(Path("sea.npy"), SEA), npy(Path("model.npy"), MODEL)


def test_a_whole_run_prints_the_table_and_draws_the_figures(paths):
    finished = succeeded(run("score", *paths, "--networks", "N,A"))
    expected = sf.score(SEA, MODEL, networks=["N", "A"])
    assert repr(expected) in finished.out
    assert all(words in finished.out for words in ("alpha", "No verdict", "early against late", "against blurred"))
    assert expected.left_out == ["A"]
    saved = pd.read_csv("sasfid-score-1/scores.csv")
    assert saved.auc[0] == pytest.approx(expected.table.auc[0])
    assert saved.auc[0] > 0.9
    for name in ("roc.png", "gallery.png"):
        assert np.asarray(Image.open(f"sasfid-score-1/{name}").convert("L")).std() > 10


def test_json_is_all_that_is_printed(rig, paths):
    (record,) = json.loads(succeeded(rig.run(*paths)).out)
    assert {"network", "parameters", "steps", "auc", "alpha"} <= record.keys()
    assert record["alpha"] == pytest.approx(sf.alpha(record["auc"]))


def test_with_json_the_verdict_and_controls_go_to_standard_error(rig, paths):
    finished = succeeded(rig.run(*paths, "--independent", "--controls"))
    (record,) = json.loads(finished.out)
    assert record["auc_low"] <= record["auc"] <= record["auc_high"]
    assert "The two sets of chips were told apart" in finished.err
    assert finished.err.count("\nControl ") == 2
    assert "Control" not in succeeded(rig.run(*paths)).err


def test_repeats_add_the_spread_of_alpha(rig, paths):
    npy(paths[1], speckle(2))
    finished = rig.assert_same([*paths, "--repeats", "3"], SEA, speckle(2), repeats=3)
    assert json.loads(finished.out)[0]["alpha_spread"] > 0
    assert "alpha_spread" in pd.read_csv(rig.out / "scores.csv")


def test_tune_adds_a_network_and_keeps_its_trials(rig, paths):
    for seed, path in enumerate(paths):
        npy(path, speckle(seed, (32, 48, 48)))
    rows = json.loads(succeeded(rig.run(*paths, "--tune", "2")).out)
    assert {row["network"] for row in rows} == {"N", "tuned"}
    assert len(list(Path(".tuning").glob("*/trial_*.json"))) == 2


def test_each_run_gets_a_new_folder(rig, paths):
    for number in (1, 2):
        assert f"sasfid-score-{number}" in succeeded(run("score", *paths, "--networks", "N", "--no-controls")).err
        assert Path(f"sasfid-score-{number}/scores.csv").is_file()


def test_out_replaces_nothing_but_an_earlier_score(rig, paths):
    rig.out.mkdir()
    (rig.out / "scores.csv").write_text("mine")
    refused(rig.run(*paths), "scores.csv", "another --out")
    assert (rig.out / "scores.csv").read_text() == "mine"
    refused(rig.run(*paths, "--out", "sea.npy/deeper"), "--out")
    refused(rig.run(*paths, "--out", rig.out / "scores.csv"), "not a folder")
    for _ in range(2):
        succeeded(rig.run(*paths, "--out", "new/deeper"))


def test_no_folder_may_lie_inside_a_side(rig, paths):
    folder = each(Path("chips"), SEA, "{number}.npy", npy)
    refused(rig.run(folder, paths[1], "--out", folder / "results"), "taken for chips")
    refused(rig.run(".", folder), "on both sides")


@pytest.mark.parametrize(("source", "shown"), [("stand-in", "stand-in"), ("=1+1\x1b[2J", r"1+1\x1b[2J")])
def test_the_files_own_source_is_shown_as_text(rig, paths, source, shown):
    write_chips("ours.h5", Chips(SEA, source))
    assert json.loads(succeeded(rig.run("ours.h5", paths[1])).out)[0]["measured_source"] == shown
    assert pd.read_csv(rig.out / "scores.csv").measured_source[0] == shown
    assert json.loads((rig.out / "records.json").read_text())[0]["condition"]["measured_source"] == shown


def test_track_logs_each_run_once(rig, paths, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    succeeded(rig.run(*paths))
    assert not Path("mlflow.db").exists()
    for _ in range(2):
        (record,) = json.loads(succeeded(rig.run(*paths, "--track")).out)

    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    (tracked,) = client.search_runs([client.get_experiment_by_name("sasfid score").experiment_id])
    assert [tracked.data.metrics[name] for name in ("auc", "alpha")] == pytest.approx([record["auc"], record["alpha"]])


def test_a_refusal_is_one_line_on_standard_error(paths):
    paths[1].write_bytes(b"")
    ended = subprocess.run([*COMMAND, "score", *paths], capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, "", "error: model.npy: the file is empty\n")


def test_bad_files_are_refused_before_the_heavy_libraries_load(paths):
    paths[1].write_bytes(b"")
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); " + COMMAND[-1]
    ended = subprocess.run([sys.executable, "-c", code, "score", *paths], capture_output=True, text=True, check=False)
    assert "is empty" in ended.stderr
    assert {"numpy", "matplotlib", "pandas", "sklearn", "torch"}.intersection(ended.stdout.split()) == {"numpy"}


def test_memory_grows_by_two_single_precision_copies(rig, paths, monkeypatch):
    """20,000 chips of 128 pixels then take 3 GB, and leave 1 GB of the promised 4 for the libraries."""
    monkeypatch.setattr(loading, "MAX_DOUBLE_PIXELS", 0)
    monkeypatch.setattr(stored, "BLOCK_PIXELS", 2**16)
    succeeded(rig.run(*paths))  # imports and compilation
    peaks = []
    for n_chips in (150, 300):
        for seed, path in enumerate(paths):
            npy(path, np.random.default_rng(seed).standard_normal((n_chips, 128, 256), np.float32).view(np.complex64))
        tracemalloc.start()
        succeeded(rig.run(*paths))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert 1e9 < (peaks[1] - peaks[0]) / 300 * 20_000 < 3e9
