"""What `sasfid transfer` and `sasfid score --labels` print and write."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sas_fidelity as sf
from sas_fidelity.sim_to_real.records import TransferRecord
from sas_fidelity.tracking.store import open_store
from tests.browser import layout_faults
from tests.cli.command import refused, run, succeeded
from tests.sim_to_real.bars import QUICK, bars

SEA, MODEL = bars(0), bars(1, drawn_as={"upright": "slanted"})
SHORT = "--folds", 2, "--repeats", 2, "--steps", 100


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """Each side as CLASS/SCENE/chips.npy."""
    monkeypatch.chdir(tmp_path)
    for name, side in (("sea", SEA), ("model", MODEL)):
        for label, scene in set(zip(side.labels, side.scenes, strict=True)):
            Path(name, label, scene).mkdir(parents=True)
            np.save(Path(name, label, scene, "chips.npy"), side.values[(side.labels == label) & (side.scenes == scene)])
    return "sea", "model", "--labels", "folders"


def test_the_command_prints_writes_and_tracks_what_the_library_finds(folders):
    finished = succeeded(run("transfer", *folders, *SHORT, "--no-mixtures", "--track"))
    expected = sf.transfer(*(sf.read_chip_set(name, labels="folders") for name in folders[:2]), **QUICK)
    assert finished.out.strip() == repr(expected).strip()
    assert TransferRecord.model_validate_json(Path("sasfid-transfer-1/transfer.json").read_bytes()).loss.value > 0.1
    assert pd.read_csv("sasfid-transfer-1/class_losses.csv").loss.tolist() == pytest.approx(
        expected.table.loss.tolist()
    )
    with open_store(Path.cwd(), "sasfid transfer") as store:
        (tracked,) = store.runs()
    assert tracked.data.metrics["loss"] == expected.loss
    assert tracked.data.metrics["loss.upright"] == expected.table.set_index("label").loss["upright"]


def test_our_own_files_need_no_option_and_their_labels_stay_text(tmp_path):
    for name, side in (("sea", SEA), ("model", MODEL)):
        labels = np.where(side.labels == "upright", "=<b>$^$", side.labels)
        for scene in set(side.scenes):
            own = side.scenes == scene
            sf.write_chips(tmp_path / name / f"{scene}.h5", sf.Chips(side.values[own], labels=labels[own]))
    arguments = "transfer", tmp_path / "sea", tmp_path / "model", "--out", tmp_path / "out"
    record = json.loads(succeeded(run(*arguments, *SHORT, "--json")).out)
    assert (record["format_version"], record["finding"], record["tested_scenes"]) == (1, "loss", 12)
    page = (tmp_path / "out/index.html").read_text()
    assert "What to do next" in page and "=&lt;b&gt;" in page and "=<b>" not in page
    assert "'=<b>" in (tmp_path / "out/class_losses.csv").read_text()
    (tmp_path / "out/transfer.json").write_text("mine")
    refused(run(*arguments), "not from an earlier transfer")
    assert not layout_faults(tmp_path / "out/index.html")


def test_a_users_model_is_taken_from_their_file(folders, monkeypatch):
    monkeypatch.syspath_prepend(".")  # so that the path is put back afterwards
    Path("mine.py").write_text(
        "from torch import nn\ndef linear(n):\n return nn.Sequential(nn.Flatten(), nn.LazyLinear(n))"
    )
    finished = succeeded(run("transfer", *folders, *SHORT, "--no-mixtures", "--network", "mine.py:linear", "--json"))
    assert json.loads(finished.out)["settings"]["network"] == "linear"
    refused(run("transfer", *folders, "--network", "mine.py:other"), "defines no function or module called 'other'")


def test_chips_with_no_labels_are_refused(folders):
    refused(run("transfer", *folders[:2], "--independent"), "sea", "--labels")
    refused(run("score", *folders, "--labels", "none", "--independent"), "model", "--labels")


def test_a_score_shows_each_class(folders):
    finished = succeeded(run("score", *folders, "--networks", "E", "--no-controls", "--no-diagnose"))
    table = pd.read_csv("sasfid-score-1/class_scores.csv")
    assert (table.label[0], table.finding[0]) == ("upright", "told apart")
    assert "Told apart class by class: 'upright'" in finished.out
    assert "Class by class" in Path("sasfid-score-1/index.html").read_text()
