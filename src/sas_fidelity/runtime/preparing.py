"""Groups of tasks in one pool, each of which first needs something large: a comparison's chips, or a set's tables."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from sas_fidelity.runtime import timings
from sas_fidelity.runtime.cluster import VARIABLE
from sas_fidelity.runtime.parallel import Task, free_cores

Key = TypeVar("Key", bound=Hashable)
Made = TypeVar("Made")


def groups_ahead() -> int:
    """How many groups are prepared before their turn. A cluster's workers each prepare for themselves."""
    return 0 if os.environ.get(VARIABLE) else free_cores() // 2


def staggered(groups: Iterable[Sequence[Task]], ahead: int) -> list[Task]:
    """Group by group. Each one's first task, which prepares it, goes `ahead` groups early, so that no core waits."""
    places = {
        (turn if place else turn - ahead, place): task
        for turn, tasks in enumerate(groups)
        for place, task in enumerate(tasks)
    }
    return [places[place] for place in sorted(places)]


class Prepared(Generic[Key, Made]):
    """`prepare(key)`, once for all the threads of a process, which holds only the last few. It travels empty."""

    def __init__(self, prepare: Callable[[Key], Made], ahead: int = 0) -> None:
        self._prepare, self._held = prepare, ahead + 2
        self._lock, self._made = threading.Lock(), dict[Key, Future[Made]]()

    def __reduce__(self) -> tuple[Any, ...]:
        return Prepared, (self._prepare,)

    def __getitem__(self, key: Key) -> Made:
        with self._lock:
            if is_first := key not in self._made:
                self._made = dict([*self._made.items(), (key, Future())][-self._held :])
            making = self._made[key]
        with timings.preparing(key):
            if is_first:
                try:
                    making.set_result(self._prepare(key))
                except BaseException as error:  # the tasks that wait must hear of it too
                    making.set_exception(error)
            return making.result()
