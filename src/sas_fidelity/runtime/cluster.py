"""Scenes and trainings, on local cores or on the Dask cluster that SASFID_DASK_SCHEDULER names."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from sas_fidelity.runtime.fingerprints import code_sha256
from sas_fidelity.runtime.parallel import Task, parallel_map, progress

VARIABLE = "SASFID_DASK_SCHEDULER"
_ANSWER_WITHIN_S = 10


class ClusterError(OSError):
    """The cluster cannot do the work."""


def distribute(
    work: Callable[[Task], object], files: Mapping[Path, Task], label: str | None, in_turn: bool = False
) -> None:
    """Make those `files` that are missing, by `work(task)` for each one's task.

    A task writes its file last, and its paths are absolute. Tasks that can each use several cores may ask to take the
    local ones `in_turn`.
    """
    tasks = [files[path] for path in _missing(files)]
    if not tasks:
        return
    if address := os.environ.get(VARIABLE):
        _on_cluster(address, work, tasks, label)
        if lost := _missing(files):
            raise ClusterError(
                f"a Dask worker wrote {lost[0]} where it cannot be seen; they must all share this folder"
            )
    elif in_turn:
        list(map(work, tasks))
    else:
        parallel_map(work, tasks, label)


def _missing(files: Mapping[Path, Any]) -> list[Path]:
    """By listing, since a network file system may remember that a name was not there."""
    present = {path for folder in {path.parent for path in files} for path in folder.glob("*")}
    return [path for path in files if path not in present]


def _on_cluster(address: str, work: Callable[[Any], object], tasks: Sequence[Any], label: str | None) -> None:
    try:
        import distributed

        # Resolved first, because a client that is handed a bad address takes long to close.
        client = distributed.Client(
            distributed.comm.resolve_address(address), timeout=_ANSWER_WITHIN_S, set_as_default=False
        )
    except ImportError:
        raise ClusterError(f"{VARIABLE} is set, but Dask is not installed; install the extra `dask`") from None
    except (OSError, ValueError):
        raise ClusterError(f"{VARIABLE}: no scheduler answers at {address}; start it, or unset the variable") from None
    for name in ("distributed.client", "distributed.batched"):  # they log a traceback for each failed connection
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with client:
        try:
            _submit_and_wait(client, work, tasks, label)
        except distributed.KilledWorker:
            raise ClusterError(
                f"{label or 'the work'} killed every worker that tried it; give them more memory"
            ) from None
        except Exception as error:  # a closed client's error differs between versions
            if client.status == "running" and not isinstance(error, CancelledError | distributed.comm.CommClosedError):
                raise
            raise ClusterError(
                f"{VARIABLE}: lost the scheduler at {address}; start it again, or unset the variable, and run again "
                "to resume"
            ) from None


def _submit_and_wait(client: Any, work: Callable[[Any], object], tasks: Sequence[Any], label: str | None) -> None:
    from distributed import as_completed

    # As a task's result, the work travels once to each worker, and is sent again if a worker dies.
    sent = client.submit(lambda: work, pure=False)
    futures = [
        client.submit(_run, sent, task, code_sha256(), pure=False, priority=-place) for place, task in enumerate(tasks)
    ]
    for future in progress(as_completed(futures, loop=client.loop), len(tasks), label):
        future.result()


def _run(work: Callable[[Any], Any], task: Any, code: str) -> Any:
    if code_sha256() != code:
        raise ClusterError("a Dask worker runs other code or libraries than this study; restart it from this study's")
    return parallel_map(work, [task])[0]  # on one thread, as a local task is
