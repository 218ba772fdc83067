"""The places that a run of the study empties, and the check that keeps a user's files clear of them."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.resume import ASIDE
from sas_fidelity.study.common.folders import LINKS, real_root

_Identity = tuple[int, int] | Path


class Outputs:
    """Those of every stage in dvc.yaml, a user's own stages included. DVC deletes them as their stage starts."""

    def __init__(self) -> None:
        self._identity = cache(_identity)

    def keep_clear(self, field: str, *places: Path) -> None:
        """Refuse a place that is an output, lies in one or holds one, or is reached by a link that lies in one."""
        for place in places:
            if output := self._holders.get(self._identity(place)):
                raise InputError(
                    f"params.yaml: {field} takes in {output}, which the study deletes and writes again; move your"
                    " files to a folder of their own, and name that"
                )
            for step in _steps(place):
                if output := self._outputs.get(self._identity(step)):
                    raise InputError(
                        f"params.yaml: {field} leads into {output}, which the study deletes and writes again; move"
                        " your files out of it before you run anything else"
                    )

    @cached_property
    def _names(self) -> list[Path]:
        from dvc.repo import Repo  # takes a second, which a study with no outside files is spared

        with Repo(uninitialized=True) as repo:
            stages = [stage for stage in repo.index.stages if stage.cmd]  # what `dvc add` tracks is never deleted
        # A user's own stage may make the data, if the study waits for it.
        awaited = {dep.fs_path for stage in stages if stage.name == "check" for dep in stage.deps}
        outs = [out for stage in stages for out in stage.outs if out.fs_path not in awaited]
        return [*(Path(os.path.relpath(out.fs_path) if out.is_in_repo else out.fs_path) for out in outs), LINKS, ASIDE]

    @cached_property
    def _outputs(self) -> dict[_Identity, str]:
        """In the real project, which is where parameters lead, and where an experiment is later applied."""
        return {self._identity(real_root() / name): name.as_posix() for name in self._names}

    @cached_property
    def _holders(self) -> dict[_Identity, str]:
        places = {name.as_posix(): real_root() / name for name in reversed(self._names)}
        return {self._identity(folder): name for name, place in places.items() for folder in _real(place).parents}


def _identity(place: Path) -> _Identity:
    """The same for every spelling of a folder, whatever the case of its letters or the mount that shows it."""
    if place.is_dir():
        status = place.stat()
        return status.st_dev, status.st_ino
    return _real(place)


def _real(place: Path) -> Path:
    return Path(os.path.realpath(place))  # which, unlike `resolve`, bears a loop of links


def _steps(place: Path, seen: Iterable[Path] = ()) -> Iterator[Path]:
    """The place and the folders that hold it; then the same for each link on the way there."""
    yield from (_real(place), *_real(place).parents)
    for step in (place, *place.parents):
        if step.is_symlink() and (link := _real(step.parent) / step.name) not in seen:
            yield from link.parents
            yield from _steps(link.parent / link.readlink(), (*seen, link))
