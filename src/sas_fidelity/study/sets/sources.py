"""The parameters that name data outside the project, and the files that they select."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import h5py
from pydantic import Field, model_validator

from sas_fidelity.airsas.layout import characterization_files, scene_files, scene_sets
from sas_fidelity.core.chip_set import RangeAxis
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import hdf5_files, is_hdf5, kind_of
from sas_fidelity.core.settings import Settings
from sas_fidelity.study.common.folders import POINT_MODEL, real_root
from sas_fidelity.study.common.plan import PARTS
from sas_fidelity.study.sets.outputs import Outputs

Environment = Annotated[int, Field(ge=1, le=4)]
Channel = Annotated[int, Field(ge=1, le=4)]
Text = Annotated[str, Field(min_length=1)]
LETTERS = {"O": 3, "Q": 4}  # the data set's target types
FILES, TABLE = Path("files"), Path("table")  # among the links to a user's measured part: its data, and its groups
_LINKED = Path("linked")
_OUR_SOURCES = ("stand-in", "airsas", "none", POINT_MODEL, "user")


class Selection(Settings):
    """Which scenes of the AirSAS data set are the measured side."""

    target: Annotated[int, Field(ge=1, le=4)]
    target_environment: Environment
    background_environment: Environment

    def files(self, root: Path, part: str) -> list[Path]:
        if part == "targets":
            return scene_files(root, self.target, self.target_environment)
        return scene_files(root, 0, self.background_environment)


class Cuts(Settings):
    targets: Literal["tile", "crop"] = "crop"
    background: Literal["tile", "crop"] = "tile"


class Reading(Settings):
    """How a user's measured files are read."""

    scale: Scale | None = None
    range_axis: RangeAxis | None = None  # as y, but refused if the speckle shows otherwise
    match_levels: bool = False
    cut: Cuts = Cuts()
    groups: Text | None = None
    group_pattern: Text | None = None
    independent: bool = False
    variable: Text | None = None
    axes: Text | None = None
    leave_out: tuple[Text | int, ...] = ()

    @property
    def table(self) -> str | None:
        return None if self.groups in ("folders", "files", "none") else self.groups

    def leaves_out(self, *names: str) -> bool:
        return bool(_spellings(self.leave_out) & _spellings(names))


class Measured(Reading):
    path: Text | None
    channel: Channel
    sets: Selection
    targets_path: Text | None = None
    background_path: Text | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path and self.own_paths:
            raise ValueError(f"path names the AirSAS data set, so {next(iter(self.own_paths))}_path must be null")
        return self

    @property
    def own_paths(self) -> dict[str, str]:
        """Those of the parts that are a user's files."""
        return {part: path for part in PARTS if (path := getattr(self, f"{part}_path"))}

    @property
    def missing(self) -> dict[str, str]:
        """Why each part that a user's files lack is not there."""
        sources = ", ".join(map(source_name, self.own_paths.values()))
        absent = [part for part in PARTS if self.own_paths and part not in self.own_paths]
        return {part: f"the measured side ({sources}) has no {part}" for part in absent}


class Simulated(Settings):
    targets_path: Text | None
    background_path: Text | None

    @property
    def scene_file(self) -> Path | None:
        return place if self.background_path and (place := _place(self.background_path)).is_file() else None


class Input(Settings):
    """The files in use: their names among the links, and their places. `notes` are for the stage that reads them."""

    files: dict[Path, Path] = Field(default_factory=dict)
    notes: dict[str, Any] = Field(default_factory=dict)


def named_paths(measured: Measured, simulated: Simulated) -> dict[str, str]:
    """Every parameter that names a file or a folder, and is set."""
    paths = {f"measured.{part}_path": path for part, path in measured.own_paths.items()}
    paths |= {f"simulated.{name}": path for name, path in simulated if path}
    others = {"measured.path": measured.path, "measured.groups": measured.table if measured.own_paths else None}
    return paths | {field: path for field, path in others.items() if path}


def source_name(path: str) -> str:
    """What the results call a user's data: its folder's name, and nothing of where that lies."""
    name = _name(path)
    return f"{name} (your files)" if name in _OUR_SOURCES else name


def outside_files(
    measured: Measured, simulated: Simulated, scenes: int, densities: set[int], letters: bool
) -> dict[str, Input]:
    """Each input but a scene file, empty where no parameter names it. Files that a stage could delete are refused."""
    inputs = {f"{side}_{part}": Input() for side in ("measured", "simulated") for part in PARTS}
    inputs |= {"measured": Input(), "measured_letters": Input()}
    paths = named_paths(measured, simulated)
    finder = _Finder(measured, scenes, paths)
    if measured.path:
        inputs["measured"] = finder.airsas()
        # A list of their own, so that switching the transfer study on leaves the paper's study as it is.
        inputs["measured_letters"] = finder.letters() if letters else Input()
    for part in PARTS:
        if part in measured.own_paths:
            inputs[f"measured_{part}"] = finder.measured_part(part)
        if f"simulated.{part}_path" in paths and not (part == "background" and simulated.scene_file):
            inputs[f"simulated_{part}"] = finder.simulated_part(part, densities)
    # A misspelt name would leave a bad scene in. Scenes from a table or a pattern are known only when read.
    unknown, read = finder.unknown_left_out(), [own for own in inputs.values() if own.notes.get("pings") == 0]
    if unknown and read and (measured.table or measured.group_pattern):
        read[0].notes["unknown_left_out"] = unknown
    else:
        check_left_out(unknown, [])
    return inputs


def check_left_out(names: Iterable[str], scenes: Iterable[str]) -> None:
    known = _spellings(scenes)
    for name in names:
        if not _spellings([name]) & known:
            raise InputError(f"params.yaml: measured.leave_out names {name!r}, which is no measured file or scene")


class _Finder:
    def __init__(self, measured: Measured, scenes: int, paths: dict[str, str]) -> None:
        self._measured, self._scenes, self._paths = measured, scenes, paths
        self._outputs, self._names_seen = Outputs(), set[str]()
        for field, path in paths.items():
            self._outputs.keep_clear(field, _place(path))

    def airsas(self) -> Input:
        root, notes = self._folder("measured.path"), dict[str, str]()
        files = characterization_files(root)
        every_scene = [file for scenes in scene_sets(root).values() for file in scenes]
        self._kept("measured.path", root, [*files, *every_scene])
        for part in PARTS:
            found = self._measured.sets.files(root, part)
            self._first(found, f"the {part} set of measured.path")  # a scene that is left out may leave one too few
            kept = self._kept("measured.path", root, found)
            files += kept[: self._scenes]
            if len(kept) < len(found):
                names = ", ".join(file.name for file in found if file not in kept)
                notes[part] = f"Measured {part}: {len(kept[: self._scenes])} scenes of airsas, without {names}."
        return Input(files={file.relative_to(root): file for file in files}, notes=notes)

    def letters(self) -> Input:
        """Only the transfer study uses them. They lie in the targets' environment."""
        root, files = self._folder("measured.path"), []
        for name, kind in LETTERS.items():
            found = self._kept("measured.path", root, scene_files(root, kind, self._measured.sets.target_environment))
            files += self._first(found, f"the letter {name} of measured.path")
        return Input(files={file.relative_to(root): file for file in files})

    def measured_part(self, part: str) -> Input:
        """Of pings, the first scenes, since each must be imaged. Of chips and pictures, all."""
        from sas_fidelity.chip_files.listing import find_files  # loads the readers' libraries

        field = f"measured.{part}_path"
        root = _place(path := self._paths[field])
        if not root.exists():
            raise InputError(f"params.yaml: {field} is {path!r}, but there is no such file or folder")
        found, _ = find_files(root)
        kept = self._kept(field, root, found)
        if not kept:
            raise InputError(f"params.yaml: measured.leave_out leaves no file of {field}")
        pings = [file for file in kept if is_hdf5(file) and kind_of(file) == "pings"]
        home = FILES / _name(path)
        files = {home / file.relative_to(root): file for file in pings[: self._scenes] or kept}
        for number, linked in enumerate([] if pings else self._linked(kept)):
            self._outputs.keep_clear(field, linked)
            files[_LINKED / str(number)] = linked
        if not pings and (table := self._measured.table):
            if not _place(table).is_file():
                raise InputError(
                    f"params.yaml: measured.groups must be folders, files, none or a CSV file; there is no {table!r}"
                )
            files[TABLE / Path(table).name] = _place(table)
        notes = {"source": source_name(path), "pings": len(pings), "n_left_out": len(found) - len(kept)}
        return Input(files=files, notes=notes)

    def simulated_part(self, part: str, densities: set[int]) -> Input:
        """A user's backgrounds need a folder for each density, unless there is only one."""
        field = f"simulated.{part}_path"
        root, files = self._folder(field), []
        by_density = [folder for folder in sorted(root.glob("*/")) if part == "background" and folder.name.isdigit()]
        for folder in by_density or [root]:
            self._outputs.keep_clear(field, folder, *hdf5_files(folder))
            files += self._first(hdf5_files(folder), f"{field} ({folder})")
        missing = [density for density in sorted(densities) if root / str(density) not in by_density]
        if part == "background" and missing and (by_density or len(densities) > 1):
            raise InputError(
                f"params.yaml: {field} has no folder {missing[0]}; give it one for each density, or let"
                " sweep.densities hold only background.density"
            )
        return Input(files={file.relative_to(root): file for file in files})

    def unknown_left_out(self) -> list[str]:
        """The names in `leave_out` that no file or subfolder has."""
        names = map(str, self._measured.leave_out)
        return [name for name in names if not _spellings([name.partition(" #")[0]]) & self._names_seen]

    def _linked(self, files: list[Path]) -> list[Path]:
        """The files from which HDF5 files take their values. Reading reports those that hold no chips."""
        from sas_fidelity.chip_files.formats.probing import probe

        linked: list[Path] = []
        for file in filter(h5py.is_hdf5, files):
            with suppress(InputError):
                linked += probe(file.resolve(), self._measured.variable, self._measured.axes).linked
        return list(dict.fromkeys(linked))

    def _folder(self, field: str) -> Path:
        folder = _place(self._paths[field])
        if not folder.is_dir():
            raise InputError(f"params.yaml: {field} is {self._paths[field]!r}, but there is no such folder")
        return folder

    def _kept(self, field: str, root: Path, files: list[Path]) -> list[Path]:
        """`leave_out` may give a file's name or its path in the folder, with or without the suffix, or a subfolder."""
        self._outputs.keep_clear(field, *files)
        kept = []
        for file in files:
            inside = file.relative_to(root.parent if file == root else root)
            names = [*inside.parts, inside.stem, *(path.as_posix() for path in (inside, inside.with_suffix("")))]
            names += [folder.as_posix() for folder in inside.parents[:-1]]
            self._names_seen |= _spellings(names)
            if not self._measured.leaves_out(*names):
                kept.append(file)
        return kept

    def _first(self, files: list[Path], where: str) -> list[Path]:
        if len(files) < self._scenes:
            raise InputError(f"params.yaml: scenes is {self._scenes}, but {where} holds only {len(files)} HDF5 files")
        return files[: self._scenes]


def _place(path: str) -> Path:
    return real_root() / os.path.expanduser(path)  # noqa: PTH111, which raises for a ~name that is no user's


def _name(path: str) -> str:
    return Path(os.path.normpath(_place(path))).name


def _spellings(names: Iterable[object]) -> set[str]:
    """So that a name matches however a system stores its case, its accents and its slashes."""
    return {unicodedata.normalize("NFC", str(name)).casefold().replace("\\", "/").rstrip("/") for name in names}
