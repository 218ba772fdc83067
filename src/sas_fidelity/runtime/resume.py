"""Work that outlives a kill. DVC deletes a stage's outputs as it starts, so files are made aside and then linked."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from sas_fidelity.runtime.atomic import SCRATCH
from sas_fidelity.runtime.fingerprints import sha256, work_key

ASIDE = Path(".resume")
_FINISHED = "finished"
_NAME_DIGITS = 16
_ABANDONED_AFTER_S = 30 * 24 * 3600


@contextmanager
def workshop(name: str, *inputs: object) -> Iterator[Path]:
    """Yield a folder that holds what a killed try of this command finished, if its code and `inputs` were the same.

    It is kept until `discard_finished`, because a kill can also fall before DVC has recorded the stage.
    """
    home = _this_commands() / name
    work = home / work_key(*inputs)
    work.mkdir(parents=True, exist_ok=True)
    (home.parent / _FINISHED).unlink(missing_ok=True)
    home.parent.touch()
    with FileLock(home.parent / "lock", is_singleton=True):  # one for all of a stage's parts
        for other in set(home.iterdir()) - {work}:
            shutil.rmtree(other)
        yield work.resolve()


@contextmanager
def resumable(out: Path, *inputs: object) -> Iterator[Path]:
    """A `workshop` whose files become those of the folder `out`."""
    with workshop(out.as_posix().replace("/", "-"), *inputs) as work:
        yield work
        link_all(work, out)


def mark_finished() -> None:
    with suppress(FileNotFoundError):
        (_this_commands() / _FINISHED).touch()


def discard_finished() -> None:
    """Of other commands, since DVC would not have started this one before recording them; and abandoned work."""
    for folder in set(ASIDE.glob("[0-9a-f]" * _NAME_DIGITS + "/")) - {_this_commands()}:
        if (folder / _FINISHED).exists() or time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_S:
            shutil.rmtree(folder)


def _this_commands() -> Path:
    return ASIDE / sha256(sys.argv[1:])[:_NAME_DIGITS]


def link_all(folder: Path, place: Path) -> None:
    for file in sorted(folder.rglob("*")):
        if file.is_file() and not file.match(f"{SCRATCH}*"):
            link(file, place / file.relative_to(folder))


def link(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    try:
        place.hardlink_to(file)
    except OSError:  # data/ is often a link to another disk
        shutil.copyfile(file, place)
