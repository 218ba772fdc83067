import subprocess
import sys
import threading
import time

import pytest

from sas_fidelity.runtime import resources
from sas_fidelity.runtime.atomic import remove_stale_scratch, replacing, write_text
from sas_fidelity.runtime.parallel import parallel_map


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    path = tmp_path / "result.txt"
    write_text(path, "old")
    with pytest.raises(OSError, match="full"), replacing(path) as scratch:
        scratch.write_text("half of the n")
        raise OSError("the disk is full")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_killed_writers_scratch_is_removed_and_a_living_writers_is_not(tmp_path):
    code = "import os, pathlib; from sas_fidelity.runtime.atomic import replacing\n"
    code += "with replacing(pathlib.Path('plots/roc.csv')) as scratch: scratch.touch(); os._exit(0)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    folder = tmp_path / "plots"
    assert len(list(folder.iterdir())) == 1
    with replacing(folder / "loss.csv") as scratch:
        scratch.touch()
        remove_stale_scratch(tmp_path)
    assert list(folder.iterdir()) == [folder / "loss.csv"]


def test_results_keep_the_order_of_the_tasks():
    assert parallel_map(lambda n: n * n, range(50)) == [n * n for n in range(50)]


def test_a_tasks_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / n, [2, 1, 0, 3])


def test_an_error_leaves_no_task_running_and_starts_no_more():
    started, ended = [], []

    def work(n):
        started.append(n)
        time.sleep(0.02 * (n > 0))
        ended.append(n)
        return 1 / n

    with pytest.raises(ZeroDivisionError):
        parallel_map(work, range(1000))
    assert len(ended) == len(started) < 1000


def test_a_map_inside_a_task_stays_on_that_tasks_thread():
    def threads(_):
        return {threading.get_ident(), *parallel_map(lambda _: threading.get_ident(), range(8))}

    assert [len(used) for used in parallel_map(threads, range(4))] == [1] * 4


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/slurm/job/step\n", "slurm/job/memory.max"),
        ("4:memory:/job\n3:cpu:/\n", "memory/job/memory.limit_in_bytes"),
    ],
)
def test_memory_is_the_lowest_limit_of_the_control_groups(tmp_path, membership, file):
    write_text(tmp_path / "cgroup", membership)
    write_text(tmp_path / "groups/memory.max", "max\n")
    write_text(tmp_path / "groups" / file, "123456789\n")
    assert resources.memory_bytes(tmp_path / "cgroup", tmp_path / "groups") == 123456789


@pytest.mark.parametrize(("cores", "memory_gb", "workers"), [(64, 256, 64), (64, 4.6, 5), (64, 1, 1)])
def test_workers_follow_the_cores_and_the_memory(monkeypatch, cores, memory_gb, workers):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: cores)
    monkeypatch.setattr(resources, "memory_bytes", lambda: memory_gb * 1e9)
    assert resources.worker_count() == workers
