"""Calls of a simulator: made in parallel or on the cluster, kept as files, and counted."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError, announce, decoding, printable
from sas_fidelity.fidelity.gap import Sample, gap_between
from sas_fidelity.fitting.simulators import CallError, Function, Program, arrays_of, chip_set_of
from sas_fidelity.fitting.space import Values, in_words
from sas_fidelity.runtime.atomic import replacing
from sas_fidelity.runtime.cluster import distribute
from sas_fidelity.runtime.fingerprints import sha256
from sas_fidelity.runtime.tether import ended_by_interrupt

_PATIENCE, _LEAST_PATIENCE_S = 20, 600.0  # with no timeout given: times the slowest call so far, and its floor
_CHANGED_P = 0.01
_SUSPECT_RUN = 8  # of failures

Describe = Callable[[ChipSet], Sample]
Check = Callable[[ChipSet], object]  # raises InputError
_Keep = Callable[[ChipSet], dict[str, Any]]


class Request(NamedTuple):
    values: Values
    seed: int


class Made(NamedTuple):
    request: Request
    seconds: float
    error: str | None


class _Task(NamedTuple):
    request: Request
    path: Path
    timeout_s: float | None


def _make(simulator: Function | Program, keep: _Keep, task: _Task) -> None:
    """The file holds what `keep` makes of the chips, or else why the call failed."""
    started_s, arrays = time.perf_counter(), dict[str, Any]()
    try:
        arrays = keep(simulator(*task.request, task.timeout_s))
    except (CallError, InputError) as error:
        arrays["error"] = printable(str(error))
    except (Exception, SystemExit) as error:  # whatever a user's function raises
        arrays["error"] = printable(f"it raised {type(error).__name__}: {error}"[:500])
    with replacing(task.path) as scratch:
        np.savez(scratch, request=json.dumps(task.request), seconds=time.perf_counter() - started_s, **arrays)


def _chips(check: Check, side: ChipSet) -> dict[str, Any]:
    check(side)
    return arrays_of(side)


def _statistics(describe: Describe, side: ChipSet) -> dict[str, Any]:
    sample = describe(side)
    return {"statistics": sample.statistics, "scenes": sample.scenes}


def _read(path: Path) -> dict[str, Any]:
    with decoding(path, "call's"), np.load(path) as arrays:
        return dict(arrays)


@contextmanager
def _counting(bar: tqdm, paths: Sequence[Path]) -> Iterator[None]:
    """The bar follows the files, wherever their calls run."""
    before, is_done = bar.n, threading.Event()

    def count() -> None:
        while True:
            is_last = is_done.wait(1)
            bar.update(before + sum(path.exists() for path in paths) - bar.n)
            if is_last:
                return

    with ThreadPoolExecutor(1) as beside:
        beside.submit(count)
        try:
            yield
        finally:
            is_done.set()


@dataclass
class Calls:
    """A request that `folder` already holds costs no call. `jobs` limits how many run at once."""

    simulator: Function | Program
    folder: Path
    jobs: int | None
    timeout_s: float | None
    bar: tqdm
    made: dict[Path, Made] = field(default_factory=dict)
    resumed: int = 0

    def __post_init__(self) -> None:
        if self._last_kept() is None:  # then nothing can show that what else is there still holds
            self.forget()

    def chips(self, request: Request, check: Check) -> ChipSet | None:
        (arrays,) = self._get([request], "chips", partial(_chips, check))
        return None if "error" in arrays else chip_set_of(arrays)

    def samples(self, requests: Sequence[Request], describe: Describe) -> list[Sample | None]:
        found = self._get(requests, "statistics", partial(_statistics, describe))
        latest = list(self.made.values())[-_SUSPECT_RUN:]
        if found and all(made.error for made in latest):  # is it these values, or a lost licence or disk?
            self._again(next(made.request for made in self.made.values() if not made.error), describe)
        return [None if "error" in own else Sample(own["statistics"], own["scenes"]) for own in found]

    def _get(self, requests: Sequence[Request], kind: str, keep: _Keep) -> list[dict[str, Any]]:
        paths = [self.folder / f"{kind}-{sha256([repr(request)])[:32]}.npz" for request in requests]
        new = {path: request for path, request in zip(paths, requests, strict=True) if path not in self.made}
        self.resumed += sum(path.exists() for path in new)
        self._run(new, keep)
        found = {path: _read(path) for path in paths}
        for path, request in new.items():
            error = str(found[path]["error"]) if "error" in found[path] else None
            self.made[path] = Made(request, float(found[path]["seconds"]), error)
            if error and not self.bar.disable:
                with tqdm.external_write_mode(sys.stderr):
                    announce(f"the call with {in_words(request.values)} failed: {error}")
        return [found[path] for path in paths]

    def _run(self, requests: dict[Path, Request], keep: _Keep) -> None:
        finished_s = [made.seconds for made in self.made.values() if made.error is None]
        patience_s = max(_LEAST_PATIENCE_S, _PATIENCE * max(finished_s)) if finished_s else None
        tasks = [_Task(request, path, self.timeout_s or patience_s) for path, request in requests.items()]
        work, at_once = partial(_make, self.simulator, keep), self.jobs or len(tasks) or 1
        with _counting(self.bar, list(requests)), ended_by_interrupt():
            for first in range(0, len(tasks), at_once):
                batch = {task.path: task for task in tasks[first : first + at_once]}
                distribute(work, batch, None, in_turn=self.jobs == 1)

    def still_hold(self, describe: Describe) -> bool:
        """Whether the simulator still gives what it gave in the last call that an earlier fit kept.

        One that never repeats itself need only give the like.
        """
        if (last := self._last_kept()) is None:
            return True
        request, before = Request(*json.loads(str(last["request"]))), Sample(last["statistics"], last["scenes"])
        again = self._again(request, describe)
        if _are_equal(before, again):
            return True
        if _are_equal(again, self._again(request, describe)):
            return False
        gap = gap_between(before, Sample(again.statistics, np.char.add("again ", again.scenes)))
        return (gap.p_value or 0) > _CHANGED_P and (gap.low or 0) <= 0

    def _last_kept(self) -> dict[str, Any] | None:
        kept = map(_read, sorted(self.folder.glob("statistics-*"), key=lambda path: -path.stat().st_mtime))
        return next((arrays for arrays in kept if "error" not in arrays), None)

    def _again(self, request: Request, describe: Describe) -> Sample:
        path = self.folder / "again.npz"
        path.unlink(missing_ok=True)
        self.bar.total += 1
        self._run({path: request}, partial(_statistics, describe))
        if "error" in (arrays := _read(path)):
            self.forget_failures()
            raise InputError(
                f"the simulator now fails with {in_words(request.values)}, which worked before: {arrays['error']};"
                f" mend it and run again to resume, or delete {self.folder} to start afresh"
            )
        return Sample(arrays["statistics"], arrays["scenes"])

    def forget(self) -> None:
        for path in self.folder.glob("*.npz"):
            path.unlink()
        self.made, self.resumed = {}, 0

    def forget_failures(self) -> None:
        """So that the next fit tries them again. Until a fit ends they are kept, and it resumes on the same path."""
        for path, made in self.made.items():
            if made.error:
                path.unlink(missing_ok=True)

    def give_up(self) -> InputError:
        self.forget_failures()
        failed = [made for made in self.made.values() if made.error]
        return InputError(
            f"the simulator failed in {len(failed)} of {len(self.made)} calls; with"
            f" {in_words(failed[-1].request.values)}, {failed[-1].error}"
        )


def _are_equal(one: Sample, other: Sample) -> bool:
    return one.statistics.shape == other.statistics.shape and np.allclose(one.statistics, other.statistics, 1e-4, 1e-5)
