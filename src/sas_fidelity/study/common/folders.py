"""The study's files, and the note that travels with each data set."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from pydantic_core import to_json

from sas_fidelity.core.settings import Settings
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.fingerprints import files_sha256

SONAR, INPUTS, REPORTS = Path("data/sonar"), Path("data/inputs"), Path("reports")
LINKS = INPUTS / "links"
LEFT_OUT = INPUTS / "left_out.json"  # why the measured side has no targets, or no background
SWEEP_HASHES = Path("data/chips/sweep.json")  # of all chips but those off the sweep, for stages to depend on

_RECORDS = REPORTS / "records"
TARGET_RUNS, SWEEP_RUNS = _RECORDS / "targets.json", _RECORDS / "sweep.json"
OFF_SWEEP_RUNS = _RECORDS / "off_sweep.json"  # at background.density, where the sweep lacks it
EXTRA_RUNS, FINDINGS, DIAGNOSIS = _RECORDS / "extra.json", _RECORDS / "findings.json", _RECORDS / "diagnosis.json"
LADDER, LADDER_RUNS = _RECORDS / "ladder.json", _RECORDS / "ladder_runs.json"
LADDER_SECONDS = _RECORDS / "ladder_seconds.json"
TRANSFER, TRANSFER_RUNS = _RECORDS / "transfer.json", _RECORDS / "transfer_runs.json"
FIT, FIT_RUNS = _RECORDS / "fit.json", _RECORDS / "fit_runs.json"
SWITCHED_OFF = {"format_version": 1}  # the record of an optional study

POINT_MODEL = "point model"
FEWEST_CHIPS = 8  # in each half of the split, as training asks; stages that make chips must not depend on its code


def real_root() -> Path:
    """The project itself, also from the temporary workspace of a queued experiment."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def scene_name(index: int) -> str:
    return f"scene_{index:04}.h5"


def scene_paths(folder: Path | str) -> list[Path]:
    return sorted(Path(folder).absolute().glob("scene_*.h5"))


def scenes_sha256(folder: Path) -> str:
    return files_sha256(*scene_paths(folder))


def write_json(path: Path, content: object) -> None:
    write_text(path, to_json(content, indent=2).decode() + "\n")


class Origin(Settings):
    """What a user's files said of their chips, which the set's own files do not hold."""

    scenes: list[str]
    grouped: bool = True  # False where the scenes are only runs of neighbours
    counts: list[int] | None = None  # of chips; None where a scene has one for each of targets.nominal_m
    names: list[str] | None = None  # of all the chips
    scale: Literal["linear", "db", "display"] | None = "linear"
    range_axis: Literal["y", "x", "-y", "-x"] | None = "y"  # None where the user has not said
    is_picture: bool = False
    kind: str | None = "complex"


class About(Settings):
    """A folder's about.json: where its data came from, and every parameter that went into it."""

    format_version: Literal[1] = 1
    source: str
    settings: dict[str, str]
    gain_db: float | None = None
    origin: Origin | None = None
    left_out: str | None = None  # why the folder holds nothing else
    used: list[str] = Field(default_factory=list)  # sentences on how much of the measured files it took

    @property
    def grouped(self) -> bool:
        return self.origin is None or self.origin.grouped

    def write(self, folder: Path | str) -> None:
        write_json(Path(folder) / "about.json", self)

    @classmethod
    def read(cls, folder: Path | str) -> "About":
        return cls.model_validate_json((Path(folder) / "about.json").read_bytes())


def why_left_out(*folders: Path) -> str | None:
    """The reason of the first of these sets that was left out."""
    return next((about.left_out for about in map(About.read, folders) if about.left_out), None)


def missing_parts() -> dict[str, str]:
    return dict(json.loads(LEFT_OUT.read_bytes()))


def supplied(name: str) -> Path | None:
    """The folder of an input from outside the project, or None where the study makes its own."""
    return LINKS.absolute() / name if listing(name)["sha256"] else None


def scene_file() -> Path | None:
    """The scene file that is the simulated background, if there is one: in its own folder, beside what it names."""
    name = listing("simulated_background").get("scene_file")
    return (LINKS / "simulated_background" / name).resolve() if name else None


def listing(name: str) -> dict[str, Any]:
    """An input's files with their hashes, and what the `inputs` stage noted of them."""
    return dict(json.loads((INPUTS / f"{name}.json").read_bytes()))
