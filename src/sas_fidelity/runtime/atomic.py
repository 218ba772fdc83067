"""Writes that either finish or leave the old file alone."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

SCRATCH = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, with its suffix, that takes its place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{SCRATCH}{os.getpid()}-{threading.get_ident()}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error  # not the scratch file's name
    finally:
        scratch.unlink(missing_ok=True)


def remove_stale_scratch(folder: Path) -> None:
    """What killed processes left, in this folder and those below it."""
    for scratch in folder.rglob(f"{SCRATCH}*"):
        writer = scratch.name.removeprefix(SCRATCH).partition("-")[0]
        if writer.isdecimal() and not psutil.pid_exists(int(writer)):
            scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())
