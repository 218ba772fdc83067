"""The one parallel map, and the guard that holds a library's setting meanwhile."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, ClassVar, TypeVar

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController
from tqdm import tqdm

from sas_fidelity.runtime.resources import worker_count
from sas_fidelity.runtime.timings import timed, timed_pool

Task = TypeVar("Task")
Result = TypeVar("Result")

_thread = threading.local()


class Held:
    """Holds a library's setting at `value` while anyone is inside `with guard():`. The last to leave restores it.

    `get` and `set` read and write it. With `per_thread`, `set` also changes a copy that the calling thread keeps for
    itself, as torch's does: `Held(torch.get_num_threads, torch.set_num_threads, 1, per_thread=True)`.
    """

    _lock: ClassVar = threading.Lock()
    _held: ClassVar[set["Held"]] = set()

    def __init__(
        self, get: Callable[[], object], set: Callable[[Any], object], value: object, *, per_thread: bool = False
    ) -> None:
        self._get, self._set, self._value, self._per_thread = get, set, value, per_thread
        self._depths: Counter[int] = Counter()  # by thread
        self._callers_setting = value

    @contextmanager
    def __call__(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._lock:
            setting = self._get()
            if not self._depths:
                self._callers_setting = setting
            self._set(self._value)
            self._depths[thread] += 1
            self._held.add(self)
        try:
            yield
        finally:
            with self._lock:
                self._depths -= Counter([thread])
                if not self._depths:
                    self._held.remove(self)
                    self._set(self._callers_setting)
                elif self._per_thread and thread not in self._depths and not _is_worker():
                    self._set(self._callers_setting)  # for this thread; then held again for those yet to start
                    with ThreadPoolExecutor(1) as elsewhere:
                        elsewhere.submit(self._set, self._value)

    @classmethod
    def settle_this_thread(cls) -> None:
        """Have a new thread take its copies now, while the lock keeps every setting held."""
        with cls._lock:
            for guard in cls._held:
                guard._set(guard._value)
                guard._get()  # torch copies on first use


_blas_guards: dict[str, Held] = {}  # by the library's path


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Every BLAS that is loaded by now: NumPy and SciPy each bring their own."""
    with ExitStack() as stack:
        for blas in ThreadpoolController().select(user_api="blas").lib_controllers:
            per_thread = blas.internal_api == "mkl" or blas.info().get("threading_layer") == "openmp"
            guard = Held(blas.get_num_threads, partial(_set_blas_threads, blas), 1, per_thread=per_thread)
            stack.enter_context(_blas_guards.setdefault(blas.filepath, guard)())
        yield


def _set_blas_threads(blas: LibController, count: int) -> None:
    """threadpoolctl heeds only the thread that set OpenBLAS first, until that claim is cleared."""
    OpenBLASController.clear_controlling_thread(force=True)
    blas.set_num_threads(count)
    OpenBLASController.clear_controlling_thread(force=True)


def parallel_map(work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None = None) -> list[Result]:
    """`work(task)` for each task, in order, on every core; a label shows a progress bar.

    Workers are threads: the heavy code releases the GIL, and they share tables, chips and imports. Each task
    computes on one thread, so results do not depend on the number of workers. An error waits for the tasks in
    flight, because a thread that Python's exit cuts off may hold HDF5's lock for ever.
    """
    if _is_worker():  # the cores are taken already
        return [work(task) for task in tasks]
    with (
        one_blas_thread(),
        timed_pool(label) as times,
        ThreadPoolExecutor(worker_count(), initializer=_become_worker) as pool,
    ):
        try:
            return list(progress(pool.map(partial(timed, work, times), tasks), len(tasks), label))
        finally:
            pool.shutdown(cancel_futures=True)


def free_cores() -> int:
    """How many tasks a `parallel_map` that starts here would run at once."""
    return 1 if _is_worker() else worker_count()


def _is_worker() -> bool:
    return getattr(_thread, "is_worker", False)


def _become_worker() -> None:
    _thread.is_worker = True
    Held.settle_this_thread()


def progress(results: Iterable[Result], total: int, label: str | None) -> Iterable[Result]:
    return tqdm(results, desc=label, total=total, disable=label is None, mininterval=1, ncols=100)
