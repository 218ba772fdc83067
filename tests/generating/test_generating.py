"""A training set's folder: who reads it, and what a second run does to it."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import sas_fidelity as sf
from sas_fidelity.generating import generating
from sas_fidelity.runtime import parallel
from tests.cli.command import COMMAND, refused, run, succeeded
from tests.generating.test_recipe import write_box
from tests.stages.studies import ROOT, environment, wait_for

SCENE = """
chip: {size_px: [40, 32], pixel_m: 0.04, looks: 4}
targets: {offset_y_m: -0.3}
classes:
  =box: {mesh: box.stl}
  1:
"""
COUNT = 6


def values(folder):
    return np.stack([item["values"] for item in sf.TrainingSet(folder)])


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    (folder / "scene.yaml").write_text(SCENE)
    write_box(folder / "box.stl", (0.5, 0.3, 0.2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parallel, "worker_count", lambda: 3)
        succeeded(run("generate", folder / "scene.yaml", "--count", COUNT, "--out", folder / "set"))
    return folder


@pytest.fixture
def copy(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "copy"))
    return tmp_path / "copy"


def test_the_reader_of_chips_finds_the_labels_and_scenes_and_nothing_else(made):
    read, table = sf.read_chip_set(made / "set"), sf.TrainingSet(made / "set").table
    in_memory = sf.Recipe(made / "scene.yaml").chips(COUNT)
    assert np.array_equal(read.values, in_memory.values) and read.values.shape == (COUNT, 40, 32)
    assert read.labels.tolist() == table.label.tolist() == in_memory.labels.tolist()
    assert len(set(read.scenes)) == COUNT and read.pixel_m == pytest.approx(0.04)
    stored = pd.read_csv(made / "set/chips.csv")
    assert set(stored.label) == {"'=box", "1"} and all((made / "set" / name).exists() for name in stored.file)


@pytest.mark.parametrize("start", ["fork", pytest.param("spawn", marks=pytest.mark.long)])
def test_a_data_loader_reads_it_with_several_workers(made, start):
    from torch.utils.data import DataLoader

    chips = sf.TrainingSet(made / "set")
    batches = list(DataLoader(chips, batch_size=3, num_workers=2, multiprocessing_context=start))
    assert batches[0]["image"].shape == (3, 1, 40, 32) and str(batches[0]["image"].dtype) == "torch.float32"
    found = {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}
    assert np.array_equal(found["values"], values(made / "set")) and np.abs(found["image"]).max() <= 1
    assert [chips.classes[label] for label in found["label"]] == chips.table.label.tolist()
    is_box = found["label"] == 0
    for has_target in (found["highlight"].any((1, 2)), found["shadow"].any((1, 2)), np.isfinite(found["heading_deg"])):
        assert np.array_equal(has_target, is_box)
    assert found["image"][:, 0][found["shadow"]].mean() < 0 < found["image"][:, 0][found["highlight"]].mean()


def test_one_worker_and_a_set_that_is_extended_give_the_same_files(made, copy, monkeypatch):
    monkeypatch.setattr(parallel, "worker_count", lambda: 1)
    first = sf.generate("scene.yaml", 2, "again", progress=False)
    kept = (first.folder / first.table.file[0]).stat().st_mtime_ns
    (copy / "scene.yaml").write_text(f"# Only a comment is new.\n{SCENE}")
    sf.generate("scene.yaml", COUNT, "again")
    assert (first.folder / first.table.file[0]).stat().st_mtime_ns == kept
    assert np.array_equal(values("again"), values(made / "set"))
    assert (copy / "again/chips.csv").read_bytes() == (made / "set/chips.csv").read_bytes()
    assert not np.isin(sf.generate("scene.yaml", 1, "other", seed=1)[0]["values"], values("again")).any()


@pytest.mark.long
def test_a_killed_run_resumes(made, copy):
    command = [*COMMAND, "generate", "scene.yaml", "--count", "200", "--out", "killed"]
    with subprocess.Popen(command, env=environment()) as process:
        wait_for(lambda: len(list(copy.glob("killed/chips/scene*"))) >= 3)
        process.kill()
    with pytest.raises(sf.InputError, match="unfinished"):
        sf.TrainingSet("killed")
    succeeded(run(*command[len(COMMAND) :]))
    assert np.array_equal(values("killed")[:COUNT], values(made / "set")) and not list(copy.rglob(".partial*"))


@pytest.mark.long
def test_a_cluster_makes_the_same_chips(made, copy, monkeypatch):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        monkeypatch.setenv("SASFID_DASK_SCHEDULER", cluster.scheduler_address)
        sf.generate("scene.yaml", COUNT, "far")
    assert np.array_equal(values("far"), values(made / "set"))


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda at: (at / "scene.yaml").write_text(SCENE + "range_m: 40"), (), "another recipe"),
        (lambda at: write_box(at / "box.stl", (0.5, 0.3, 0.25)), (), "other meshes"),
        (lambda at: None, ("--seed", 1), "another seed"),
        (lambda at: None, ("--count", 2), "reaches 6 chips already"),
        (lambda at: None, ("--count", 10**6), "the limit is 100,000"),
        (lambda at: None, ("--out", "."), "holds other files"),
        (lambda at: None, ("--out", "box.stl"), "is a file"),
        (lambda at: None, ("--example",), "scene.yaml exists"),
        (lambda at: (at / "set/chips.csv").write_text("my notes"), (), "has been edited"),
        (lambda at: (at / "set/training-set.json").write_text('{"format_version": 2}'), (), "format_version is 2"),
        (
            lambda at: sf.write_chips(at / "set/chips/scene_000007.chips.h5", sf.Chips(np.ones((1, 40, 32)))),
            (),
            "not one of this training set's chips",
        ),
    ],
)
def test_nothing_of_another_set_or_of_the_users_is_touched(copy, change, options, words):
    def contents():
        return {path: path.read_bytes() for path in copy.rglob("[!.]*") if path.is_file()}

    change(copy)
    before = contents()
    refused(run("generate", "scene.yaml", "--count", 8, "--out", "set", *options), words)
    assert contents() == before


def test_a_busy_folder_a_full_disk_and_another_simulator_are_refused(copy, monkeypatch):
    with FileLock("set/.sasfid-generate.lock"), pytest.raises(sf.InputError, match="is writing to set"):
        sf.generate("scene.yaml", 8, "set")
    full = shutil.disk_usage(copy)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: full)
    with pytest.raises(sf.InputError, match="2 more chips take"):
        sf.generate("scene.yaml", 8, "set")
    monkeypatch.setattr(generating, "source_sha256", lambda *layers: "other")
    with pytest.raises(sf.InputError, match="another version of the simulator"):
        sf.generate("scene.yaml", 8, "set")


def test_the_example_is_written_to_start_from(tmp_path):
    succeeded(run("generate", tmp_path / "mine.yaml", "--example"))
    assert (tmp_path / "mine.yaml").read_bytes() == (ROOT / "examples/scene.yaml").read_bytes()
    refused(run("generate", tmp_path / "mine.yaml"), "--count")
