"""The CPU time of each task of each pool, as lines of JSON in the file that SASFID_TASK_TIMES names, if it is set."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

VARIABLE = "SASFID_TASK_TIMES"
_thread = threading.local()


class TaskTime(NamedTuple):
    started_s: float
    cpu_s: float
    group: str | None = None  # of tasks that share a preparation
    preparing_s: float = 0.0  # the part of cpu_s that went on it


@contextmanager
def timed_pool(label: str | None) -> Iterator[list[TaskTime]]:
    """Yield the list to which the pool's tasks add their times."""
    times, started_s = list[TaskTime](), time.perf_counter()
    yield times
    if path := os.environ.get(VARIABLE):
        pool = {"stage": os.environ.get("DVC_STAGE"), "label": label, "wall_s": time.perf_counter() - started_s}
        with Path(path).open("a", encoding="utf-8") as file:
            print(json.dumps(pool | {"tasks": times}), file=file)


def timed(work: Callable[[Any], Any], times: list[TaskTime], task: Any) -> Any:
    _thread.preparation = None, 0.0
    started_s, before_s = time.perf_counter(), time.thread_time()
    result = work(task)
    times.append(TaskTime(started_s, time.thread_time() - before_s, *_thread.preparation))
    return result


@contextmanager
def preparing(group: object) -> Iterator[None]:
    before_s = time.thread_time()
    yield
    _thread.preparation = str(group), time.thread_time() - before_s
