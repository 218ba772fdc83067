"""The files of a training set, and the record that says whose they are."""

import json
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from sas_fidelity.core.chips import Chips
from sas_fidelity.core.errors import InputError, decoding
from sas_fidelity.core.hdf5 import reading, write_file
from sas_fidelity.core.settings import Settings
from sas_fidelity.rendering.recipe import SOURCE, Drawn, scene_name
from sas_fidelity.runtime.atomic import write_text

RECORD, TABLE = "training-set.json", "chips.csv"
SHEET = "sheet.chips.png"  # readers of chips pass over such a name
CHIPS, SUFFIX = "chips", ".chips.h5"


class Origin(Settings):
    """All that the chips depend on."""

    recipe: dict[str, Any]
    classes: list[str]
    files_sha256: dict[str, str]
    seed: int
    simulator_sha256: str


class Record(Settings):
    format_version: Literal[1] = 1
    origin: Origin
    mark: str  # which each chip's file carries
    count: int = 0  # when it was last finished
    tables_sha256: tuple[str, ...] = ()  # of each table that was written here, from which an edited one is told

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (path := folder / RECORD).is_file():
            raise InputError(f"{folder}: holds no {RECORD}, so `sasfid generate` did not make it")
        with decoding(path, "JSON"):
            stored = json.loads(path.read_bytes())
            if (version := stored["format_version"]) != 1:
                raise InputError(f"format_version is {version}, but this release reads 1")
            return cls(**stored)

    def write(self, folder: Path) -> None:
        write_text(folder / RECORD, self.model_dump_json(indent=2) + "\n")


def chip_name(number: int) -> str:
    """Its file, from the set's folder."""
    return f"{CHIPS}/{scene_name(number)}{SUFFIX}"


def write_chip(path: Path, drawn: Drawn, mark: str) -> None:
    """A chips file of one chip, with its masks and its row of the table."""
    chips = Chips(drawn.image()[None], SOURCE, drawn.x_m[None], drawn.y_m[None], np.array([drawn.label]))
    masks = {name: mask[None].astype(np.uint8) for name, mask in drawn.masks()._asdict().items()}
    row = {"label": drawn.label} | {f"{name}_px": int(mask.sum()) for name, mask in masks.items()} | drawn.values
    write_file(path, "chips", vars(chips) | masks | {"drawn": json.dumps(row, default=str), "training_set": mark})


def read_row(folder: Path, number: int, mark: str) -> dict[str, Any]:
    with reading(folder / chip_name(number), "chips") as file:
        if file.text("training_set") != mark:
            raise InputError("is not one of this training set's chips: move it away")
        return {"file": chip_name(number), "scene": scene_name(number), **json.loads(file.text("drawn"))}
