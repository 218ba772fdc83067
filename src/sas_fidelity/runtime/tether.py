"""Running someone else's program so that nothing of it outlives a timeout, or the death of the process that ran it.

This file is also the small process that stands between the two. It ends the program's tree when its input closes.
"""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_LOOK_EVERY_S = 0.02
_interrupted = threading.Event()


@contextmanager
def ended_by_interrupt() -> Iterator[None]:
    """Within this, Ctrl-C also ends the programs that other threads wait for. Only the main thread hears it."""
    usual = signal.default_int_handler
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is not usual:
        yield
        return

    def interrupt(*_: object) -> None:
        _interrupted.set()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        _interrupted.clear()


def run_tethered(
    command: Sequence[str],
    log: Path,
    timeout_s: float | None,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> int | None:
    """The exit status, or None after a timeout. No shell reads the command, and all that it prints goes to `log`."""
    with (
        log.open("wb") as printed,
        subprocess.Popen(
            [sys.executable, "-P", __file__, *command],
            stdin=subprocess.PIPE,
            stdout=printed,
            stderr=printed,
            env=environment,
            cwd=folder,
            start_new_session=True,
        ) as tether,
    ):
        deadline_s = time.monotonic() + (timeout_s or math.inf)
        while tether.poll() is None and time.monotonic() < deadline_s:
            if _interrupted.wait(_LOOK_EVERY_S):
                raise KeyboardInterrupt
        return tether.returncode  # leaving the block closes the tether's input, and waits for it


def _end_tree_once_input_closes(ending: threading.Lock) -> None:
    os.read(sys.stdin.fileno(), 1)
    ending.acquire()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # also those whose parents have gone
    os._exit(1)


def _hold(command: Sequence[str]) -> None:
    try:
        program = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    ending = threading.Lock()  # or the program's death would end this process before the rest of the tree
    threading.Thread(target=_end_tree_once_input_closes, args=[ending], daemon=True).start()
    status = program.wait()
    ending.acquire()
    sys.exit(status if status >= 0 else f"killed by signal {-status}")


if __name__ == "__main__":
    _hold(sys.argv[1:])
