"""Ending a process when the one that started it ends."""

import os
import sys
import threading
import time

import psutil

_CHECK_EVERY_S = 0.1


def die_with_setter_of(variable: str) -> None:
    """Exit as soon as the ancestor that put `variable` in this environment has ended. Shells may stand between."""
    if variable not in os.environ:
        return
    setter = next((process for process in psutil.Process().parents() if not _inherited(process, variable)), None)
    # An orphan's nearest ancestor is the process that adopted it, which lies in another session.
    if setter is None or (os.name == "posix" and os.getsid(setter.pid) != os.getsid(0)):
        sys.exit(f"error: the process that set {variable} has ended, or lies outside this session")

    def watch() -> None:
        try:
            while setter.pid in (process.pid for process in psutil.Process().parents()):
                time.sleep(_CHECK_EVERY_S)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _inherited(process: psutil.Process, variable: str) -> bool:
    try:
        return bool(process.environ().get(variable) == os.environ[variable])
    except psutil.Error:
        return False
