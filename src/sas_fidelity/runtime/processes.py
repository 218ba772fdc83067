"""A pool of processes, for work that holds the GIL, such as drawing."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

from sas_fidelity.runtime.resources import worker_count
from sas_fidelity.runtime.timings import TaskTime, timed_pool


def in_processes(tasks: Sequence[Callable[[], object]], label: str) -> None:
    """Call each task, which must pickle. The workers end with this process, however it ends."""
    context = multiprocessing.get_context("spawn")  # a fork would copy the locks that other threads hold
    workers = min(worker_count(), len(tasks))
    with timed_pool(label) as times, ProcessPoolExecutor(workers, context, _die_with_parent) as pool:
        times += pool.map(_timed, tasks)


def _die_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


_counted_s = 0.0


def _timed(task: Callable[[], object]) -> TaskTime:
    """A worker's first task also bears its start and its imports."""
    global _counted_s
    started_s, before_s = time.perf_counter(), _counted_s
    task()
    _counted_s = time.process_time()
    return TaskTime(started_s, _counted_s - before_s)
