"""The one parallel map."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from sas_fidelity.runtime.resources import worker_count

Task = TypeVar("Task")
Result = TypeVar("Result")

_thread = threading.local()


def parallel_map(work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None = None) -> list[Result]:
    """`work(task)` for each task, in order, on every core; a label shows a progress bar.

    Workers are threads: the heavy code releases the GIL, and they share tables, chips and imports. Each task
    computes on one thread, so results do not depend on the number of workers. An error waits for the tasks in
    flight, because a thread that Python's exit cuts off may hold HDF5's lock for ever.
    """
    if _is_worker():  # the cores are taken already
        return [work(task) for task in tasks]
    with threadpool_limits(1), ThreadPoolExecutor(worker_count(), initializer=_become_worker) as pool:
        try:
            return list(progress(pool.map(work, tasks), len(tasks), label))
        finally:
            pool.shutdown(cancel_futures=True)


def free_cores() -> int:
    """How many tasks a `parallel_map` that starts here would run at once."""
    return 1 if _is_worker() else worker_count()


def _is_worker() -> bool:
    return getattr(_thread, "is_worker", False)


def _become_worker() -> None:
    _thread.is_worker = True


def progress(results: Iterable[Result], total: int, label: str | None) -> Iterable[Result]:
    return tqdm(results, desc=label, total=total, disable=label is None, mininterval=1, ncols=100)
