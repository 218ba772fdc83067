"""Make a set's files, one a scene, so that a kill loses only those in flight."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sas_fidelity.runtime.cluster import distribute
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.runtime.resume import resumable
from sas_fidelity.stages.project import scene_name

Writer = Callable[[int, Path], None]


def make_scenes(
    out: Path, count: int, inputs: Sequence[Path | str], settings: dict[str, str], prepare: Callable[[], Writer]
) -> None:
    """A killed try's scenes serve again if the code, the files in `inputs` and the `settings` are the same."""
    with resumable(out, files_sha256(*inputs), settings) as folder:
        fill_in_scenes(folder, count, prepare, out.as_posix())


def fill_in_scenes(folder: Path, count: int, prepare: Callable[[], Writer], label: str) -> None:
    """`prepare()` returns the function that writes scene i to a path. It may run on a cluster, in another folder."""

    def prepared() -> Callable[[int], None]:
        write = prepare()
        return lambda index: write(index, folder / scene_name(index))

    distribute(prepared, {folder / scene_name(index): index for index in range(count)}, label)
