"""Kills, full disks and clusters: each ends in the unbroken study's bytes, or in one clear line."""

import os
import random
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from ruamel.yaml import YAML

from sas_fidelity.classifier.outcome import read_outcome
from sas_fidelity.runtime.cluster import ClusterError, distribute
from sas_fidelity.runtime.resume import discard_finished, workshop
from tests.stages.studies import (
    ROOT,
    STAGE,
    TINY,
    environment,
    hashes,
    new_study,
    one_line,
    run,
    set_params,
    tracked_runs,
    wait_for,
)

SCENES = 6
CHIPS = "data/chips"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("faults") / "study", TINY | {"scenes": SCENES})
    for stage in ("inputs", "sonar", "simulate", "image"):
        run(folder, *STAGE, stage)
    shutil.rmtree(folder / ".resume")
    return folder


@pytest.fixture
def study(unbroken, tmp_path):
    """As DVC leaves it when it starts the imaging."""
    folder = shutil.copytree(unbroken, tmp_path / "study", symlinks=True)
    for out in (CHIPS, "data/composites"):
        shutil.rmtree(folder / out)
    return folder


def start(folder, *command, **variables):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return psutil.Popen(
        list(map(str, command)), cwd=folder, env=environment(**variables), start_new_session=True, **quiet
    )


def kill_part_way(folder, stage, pattern="scene_*.h5"):
    """The identities of the files that the stage had finished."""
    process = start(folder, *STAGE, stage, LOKY_MAX_CPU_COUNT="1")
    wait_for(lambda: len(list(folder.glob(f".resume/**/{pattern}"))) >= 2)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    return identities(folder / ".resume", pattern)


def identities(folder, pattern="scene_*.h5"):
    return set(map(identity, folder.rglob(pattern)))


def identity(path):
    return path.stat().st_ino, path.stat().st_mtime_ns


def test_a_killed_stage_keeps_its_finished_scenes_and_leaves_no_scratch(unbroken, study):
    finished = kill_part_way(study, "image")
    set_params(study, {"training.max_steps": 2400})  # which imaging does not use
    run(study, *STAGE, "image")
    assert finished < identities(study / CHIPS)
    assert hashes(study / CHIPS) == hashes(unbroken / CHIPS)
    run(study, *STAGE, "sonar")
    assert not list((study / ".resume").iterdir())


@pytest.mark.long
@pytest.mark.parametrize("changed", ["parameters", "inputs", "code"])
def test_work_made_with_anything_else_is_not_reused(study, changed):
    finished = kill_part_way(study, "image")
    if changed == "parameters":
        set_params(study, {"imaging.pixel_m": 0.002})
    elif changed == "inputs":
        for pings in study.glob("data/pings/*/"):
            shutil.copy(pings / "scene_0005.h5", pings / "scene_0000.h5")
    else:
        (study / "src/sas_fidelity").unlink()
        shutil.copytree(ROOT / "src/sas_fidelity", study / "src/sas_fidelity")
        with (study / "src/sas_fidelity/imaging/cleaning.py").open("a") as file:
            file.write("# edited\n")
    run(study, *STAGE, "image")
    assert not finished & identities(study / CHIPS)


@pytest.mark.long
def test_a_killed_training_keeps_its_finished_networks(unbroken, tmp_path):
    study = shutil.copytree(unbroken, tmp_path / "study", symlinks=True)
    finished = kill_part_way(study, "train", "[KMN].h5")
    run(study, *STAGE, "train")
    assert finished < identities(study / "models", "[KMN].h5")
    assert (study / "models/targets/N.h5").is_file()


@pytest.mark.long
def test_a_network_that_was_redefined_after_a_kill_is_trained_again(unbroken, tmp_path):
    study = shutil.copytree(unbroken, tmp_path / "study", symlinks=True)
    own = {"pre_pool": 2, "filters": 4, "blocks": [[3]], "pools": []}
    set_params(study, {"networks.study": ["own"], "networks.custom": {"own": own}, "repeats": 2})
    kill_part_way(study, "train", "own.h5")
    set_params(study, {"networks.custom.own.filters": 2})
    run(study, *STAGE, "train")
    assert [read_outcome(path).architecture.filters for path in (study / "models").rglob("own.h5")] == [2] * 8


@pytest.mark.long
@pytest.mark.parametrize("shell", ["sh", "tcsh"])
def test_a_stage_dies_with_dvc(study, shell):
    if not (shell := shutil.which(shell)):
        pytest.skip("this shell is not installed")
    set_params(study, {"scenes": 400})
    dvc = start(study, "dvc", "repro", "--single-item", "simulate", SHELL=shell)
    wait_for(lambda: any(study.glob(".resume/**/scene_*.h5")))
    stage = dvc.children(recursive=True)[-1]
    dvc.kill()
    dvc.wait()
    wait_for(lambda: has_ended(stage))
    assert len(list(study.glob(".resume/**/scene_*.h5"))) < 100


@pytest.mark.long
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_lock_file_cut_short_by_a_kill_loses_no_finished_stage(tmp_path, kept):
    study = new_study(tmp_path / "study")
    run(study, *STAGE, "inputs")
    pipeline = YAML(typ="safe").load(study / "dvc.yaml")
    YAML(typ="safe").dump(
        {"vars": pipeline["vars"], "stages": {"sonar": pipeline["stages"]["sonar"]}}, study / "dvc.yaml"
    )
    run(study, "dvc", "repro")
    whole = (study / "dvc.lock").read_text()
    (study / "dvc.lock").write_text(whole[: whole.index("md5", int(kept * len(whole))) if kept else 0])
    assert "is cached" in run(study, "sasfid", "repro")
    assert (study / "dvc.lock").read_text() == whole


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def in_own_mounts(study, script):
    """Run the imaging stage after a shell script that mounts something, unseen by any other process."""
    unshare = ("unshare", "--map-root-user", "--mount")
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    return run(study, *unshare, "sh", "-c", f'{script} && exec "$@"', "-", *STAGE, "image", check=False)


@pytest.mark.long
@pytest.mark.parametrize(
    ("options", "cause"), [("size=1m", "No space left on device"), ("ro", "Read-only file system")]
)
def test_a_full_or_read_only_disk_is_named_and_nothing_half_written_is_kept(unbroken, study, options, cause):
    output = in_own_mounts(study, f"mkdir .resume && mount -t tmpfs -o {options} tmpfs .resume")
    assert cause in one_line(output)
    assert not (study / CHIPS).exists()
    run(study, *STAGE, "image")
    assert hashes(study / CHIPS) == hashes(unbroken / CHIPS)


def kill_a_worker(cluster):
    os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)


@pytest.mark.long
def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(unbroken, study, cluster):
    shutil.rmtree(study / "data/pings")
    run(study, *STAGE, "simulate", SASFID_DASK_SCHEDULER=cluster.scheduler_address)
    process = start(study, *STAGE, "image", SASFID_DASK_SCHEDULER=cluster.scheduler_address)
    wait_for(lambda: any(study.glob(".resume/*/data-chips*/*/scene_*.h5")))
    kill_a_worker(cluster)
    assert process.wait() == 0
    assert hashes(study / "data") == hashes(unbroken / "data")


@pytest.mark.long
def test_a_cluster_with_other_code_is_refused(study, cluster):
    (study / "src/sas_fidelity").unlink()
    shutil.copytree(ROOT / "src/sas_fidelity", study / "src/sas_fidelity")
    with (study / "src/sas_fidelity/imaging/cleaning.py").open("a") as file:
        file.write("# edited\n")
    output = run(study, *STAGE, "image", check=False, SASFID_DASK_SCHEDULER=cluster.scheduler_address)
    assert "runs other code" in one_line(output)


@pytest.mark.long
def test_a_worker_that_writes_to_a_disk_of_its_own_is_noticed(folder, cluster, monkeypatch):
    monkeypatch.setenv("SASFID_DASK_SCHEDULER", cluster.scheduler_address)
    files = {folder / "seen.txt": folder / "seen.txt", folder / "unseen.txt": folder / "on its own disk.txt"}
    with pytest.raises(ClusterError, match=r"unseen\.txt where it cannot be seen"):
        distribute(Path.touch, files, "scenes")


@pytest.mark.parametrize(("days", "kept"), [(29, True), (31, False)])
def test_killed_work_that_is_never_resumed_goes_after_a_month(folder, monkeypatch, days, kept):
    monkeypatch.setattr("sys.argv", ["stage", "killed"])
    with workshop("pings") as aside:
        monkeypatch.setattr("sys.argv", ["stage", "another"])
    then_s = time.time() - days * 24 * 3600
    os.utime(aside.parents[1], (then_s, then_s))
    discard_finished()
    assert aside.exists() == kept


@pytest.mark.parametrize("scheme", ["nonsense", pytest.param("tcp", marks=pytest.mark.long)])
def test_a_missing_cluster_is_an_error_and_no_reason_to_run_here(study, scheme):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}"
        output = run(study, *STAGE, "image", check=False, SASFID_DASK_SCHEDULER=address)
    assert "SASFID_DASK_SCHEDULER" in one_line(output)
    assert not (study / CHIPS).exists()


RESULTS = ("data", "models", "reports")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("whole") / "study")
    run(folder, "dvc", "repro")
    return folder


def stages_done(study):
    return (study / "dvc.lock").read_text().count("    cmd:") if (study / "dvc.lock").exists() else 0


def runs_a_stage(dvc):
    with suppress(psutil.NoSuchProcess):
        return any("sas_fidelity/stages" in " ".join(child.cmdline()) for child in dvc.children())


def kill_dvc(study, when, then_s, with_children):
    dvc = start(study, "sasfid", "repro")
    wait_for(lambda: dvc.poll() is not None or (when() and runs_a_stage(dvc)), within_s=900)
    time.sleep(then_s)
    assert dvc.poll() is None, "the study ended before it could be killed"
    children = dvc.children(recursive=True)
    for process in (dvc, *(children if with_children else ())):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    dvc.wait()
    wait_for(lambda: all(map(has_ended, children)))


@pytest.mark.long
def test_twenty_kills_change_no_byte_and_double_no_run(whole, tmp_path):
    """Six fall as stages start, twelve within the three wide stages, and two while MLflow is being written."""
    study, rng, seen = new_study(tmp_path / "study"), random.Random(0), {}

    def at(done, parts="", files=0):
        def has_come():
            finished = len(list(study.glob(f".resume/*/{parts}*/*/[!.]*.h5")))
            return (stages_done(study), finished) >= (done, files)

        return has_come, rng.uniform(0, 0.5)

    moments = [at(done) for done in (1, 2, 3)]
    for done, parts in ((4, "data-pings"), (5, "data-chips"), (6, "models")):
        moments += [at(done, parts, files) for files in (2, 8, 14, 20)]
    moments += [at(done) for done in (7, 9, 10)]
    moments += [(lambda count=count: len(list(study.glob("mlartifacts/*/*"))) >= count, 0) for count in (3, 10)]
    for number, (when, then_s) in enumerate(moments):
        kill_dvc(study, when, then_s, with_children=number % 2)
        for path in study.glob(".resume/**/[!.]*.h5"):
            assert seen.setdefault(path, identity(path)) == identity(path), f"{path} was made twice"
    run(study, "sasfid", "repro")
    assert [hashes(study / name) for name in RESULTS] == [hashes(whole / name) for name in RESULTS]
    assert YAML(typ="safe").load(study / "dvc.lock") == YAML(typ="safe").load(whole / "dvc.lock")
    assert tracked_runs(study) == tracked_runs(whole)
    assert not list(study.rglob(".partial-*"))


@pytest.mark.long
def test_a_whole_study_on_a_cluster_has_the_same_hashes(whole, tmp_path, cluster):
    study = new_study(tmp_path / "study")
    dvc = start(study, "dvc", "repro", SASFID_DASK_SCHEDULER=cluster.scheduler_address)
    wait_for(lambda: any(study.glob(".resume/*/models-*/*/*.h5")), within_s=900)
    kill_a_worker(cluster)
    assert dvc.wait() == 0
    assert (study / "dvc.lock").read_bytes() == (whole / "dvc.lock").read_bytes()


@pytest.mark.long
def test_two_experiments_at_once_reach_mlflow_once_each(whole, tmp_path):
    study = shutil.copytree(whole, tmp_path / "study", symlinks=True)
    run(study, "git", "add", "--all")
    run(study, "git", "commit", "--message", "Results")
    both = [start(study, "dvc", "exp", "run", "--temp", "-S", f"background.density={d}") for d in (40, 48)]
    assert [process.wait() for process in both] == [0, 0]
    assert tracked_runs(study) == tracked_runs(whole) + 2 * 8
