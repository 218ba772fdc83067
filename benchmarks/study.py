"""Studies run by DVC: the paper's from cold, and a shortened one at two sizes."""

import heapq
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.commands import Cost, command_cost
from sas_fidelity.cli.init import change_params
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.runtime import timings
from sas_fidelity.runtime.preparing import staggered
from sas_fidelity.runtime.timings import TaskTime
from sas_fidelity.study.common.folders import SWEEP_RUNS, TARGET_RUNS


class Pool(NamedTuple):
    """One parallel map of a stage, as it ran."""

    stage: str
    label: str | None
    wall_s: float
    tasks: list[TaskTime]


def new_study(folder: Path, *options: str) -> Path:
    command_cost(folder, "sasfid", "init", "study", *options)
    return folder / "study"


def cold_cost(study: Path) -> tuple[Cost, list[Pool]]:
    """`dvc repro` in a study that has never run, with no compiled kernel at hand."""
    with TemporaryDirectory() as scratch:
        log = Path(scratch, "tasks.jsonl")
        cost = command_cost(study, "dvc", "repro", NUMBA_CACHE_DIR=scratch, **{timings.VARIABLE: str(log)})
        pools = [Pool(**json.loads(line)) for line in log.read_text("utf-8").splitlines()]
    return cost, [pool._replace(tasks=sorted(TaskTime(*task) for task in pool.tasks)) for pool in pools]


def serial_s(cost: Cost, pools: Sequence[Pool]) -> float:
    """All wall time outside the pools: DVC's own with its hashing, start-ups, evaluation, the page and MLflow."""
    return cost.wall_s - sum(pool.wall_s for pool in pools)


def replayed_s(tasks: Sequence[TaskTime], workers: int) -> float:
    """A pool's wall time, if each task, in the order that so many workers get, goes to the first that is free.

    A group's tasks wait for its preparation. Tasks are taken not to slow one another, by the GIL or through memory.
    """
    groups: dict[str | None, list[TaskTime]] = {}
    for task in tasks:
        groups.setdefault(task.group, []).append(task)
    order = tasks if None in groups else staggered(groups.values(), workers // 2)
    free_s, ready_s = [0.0] * workers, {}
    for task in order:
        now_s = heapq.heappop(free_s)
        if task.group not in ready_s:
            ready_s[task.group] = now_s + sum(own.preparing_s for own in groups[task.group])
        heapq.heappush(free_s, max(now_s, ready_s[task.group]) + task.cpu_s - task.preparing_s)
    return max(free_s)


def steps_run(study: Path) -> Counter[str]:
    """Each network's steps in Figures 2 to 4, in every start. The controls are left out, which counts against us."""
    steps: Counter[str] = Counter()
    for path in (study / TARGET_RUNS, study / SWEEP_RUNS):
        for record in read_records(path):
            steps[record.run.network] += record.run.total_steps
    return steps


def disk_gb(folder: Path) -> float:
    """Files that are linked into DVC's cache count once."""
    files = [path.stat() for path in folder.rglob("*") if path.is_file() and ".venv" not in path.parts]
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e9


def shortened_costs(scenes: int) -> tuple[Cost, Cost]:
    """The small study at one density: up to its composites, and from training on."""
    with TemporaryDirectory() as folder:
        study = new_study(Path(folder), "--small")
        change_params(study / "params.yaml", {"scenes": scenes, "sweep": {"densities": [128]}})
        data = command_cost(study, "dvc", "repro", "image")
        return data, command_cost(study, "dvc", "repro")
