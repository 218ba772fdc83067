"""Where the AirSAS data set (doi:10.1038/s41597-024-04050-0) keeps its files."""

import re
from collections.abc import Iterable
from pathlib import Path

from sas_fidelity.core.errors import InputError

SCENES, CHARACTERIZATION = "scenes", "characterization data"
TARGETS = {0: "no target", 1: "solid sphere", 2: "hollow sphere", 3: "letter O", 4: "letter Q"}
ENVIRONMENTS = {1: "free field", 2: "flat interface", 3: "proud on a rough interface", 4: "partly buried"}
SCENE_NAME = re.compile(r"t(\d)e(\d)_(\d+)\.h5", re.IGNORECASE)

ACQUISITION, COORDINATES = "acquistionParams.csv", "sensorCoordinates.csv"  # the first is so spelt in the data set
TX_PATTERN, RX_PATTERN = "speakerPattern.csv", "micPattern.csv"
TABLES = (ACQUISITION, COORDINATES, TX_PATTERN, RX_PATTERN)
NOTES = "notes.csv"  # the authors' remarks on each collection; no result depends on it


def as_published(name: str) -> str:
    """A table's name as the data set spells it, which a later release may correct."""
    return name.replace("acquisition", "acquistion")


def _folder(root: Path | str, name: str) -> Path:
    if not Path(root).is_dir():
        raise InputError(f"{root}: no such folder; `sasfid airsas fetch` downloads the AirSAS data set")
    folder = Path(root) / name
    if not folder.is_dir():
        raise InputError(f"{root}: not the root of the AirSAS data set, since it holds no folder '{name}'")
    return folder


def sort_scenes(paths: Iterable[Path]) -> dict[tuple[int, int], list[Path]]:
    """The scene files among `paths`, by (target, environment), in order of scene number."""
    matches = [(SCENE_NAME.fullmatch(path.name), path) for path in paths]
    sets: dict[tuple[int, int], list[Path]] = {}
    for (target, environment, _), path in sorted((tuple(map(int, m.groups())), path) for m, path in matches if m):
        sets.setdefault((target, environment), []).append(path)
    return sets


def scene_sets(root: Path | str) -> dict[tuple[int, int], list[Path]]:
    return sort_scenes(_folder(root, SCENES).iterdir())


def scene_files(root: Path | str, target: int, environment: int) -> list[Path]:
    """The files of one target type in one environment, in order of scene number."""
    sets = scene_sets(root)
    if (target, environment) not in sets:
        present = ", ".join(f"t{t}e{e}" for t, e in sets) or "none"
        raise InputError(f"{Path(root) / SCENES}: no t{target}e{environment}_NN.h5 files (sets there: {present})")
    return sets[target, environment]


def characterization_file(root: Path | str, name: str) -> Path:
    folder = _folder(root, CHARACTERIZATION)
    for spelling in (name, name.replace("acquistion", "acquisition")):
        if (folder / spelling).is_file():
            return folder / spelling
    raise InputError(f"{folder / name}: no such file")


def characterization_files(root: Path | str) -> list[Path]:
    """The characterization files that the reader uses."""
    return [characterization_file(root, name) for name in TABLES]
