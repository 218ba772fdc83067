"""Fill a folder with a recipe's chips, one file a scene, so that a kill loses only those in flight."""

import math
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from pydantic_core import to_jsonable_python

from sas_fidelity.core.checks import check_seed, positive_count
from sas_fidelity.core.errors import InputError, naming
from sas_fidelity.generating.folder import (
    CHIPS,
    RECORD,
    SHEET,
    SUFFIX,
    TABLE,
    Origin,
    Record,
    chip_name,
    read_row,
    write_chip,
)
from sas_fidelity.generating.training_set import TrainingSet, table_of
from sas_fidelity.rendering.recipe import Recipe, scene_name
from sas_fidelity.report.contact_sheet import CHIPS_A_CLASS, MOST_ROWS, draw_contact_sheet
from sas_fidelity.report.spreadsheets import csv_text
from sas_fidelity.runtime.atomic import remove_stale_scratch, write_text
from sas_fidelity.runtime.cluster import distribute
from sas_fidelity.runtime.fingerprints import file_sha256, sha256, source_sha256

MOST_CHIPS = 100_000
_PIXEL_BYTES, _HEADER_BYTES = 10, 16_000  # of a chip's file
_LOCK = ".sasfid-generate.lock"
_DIFFERENCES = {
    "recipe": "another recipe",
    "classes": "the classes in another order",
    "files_sha256": "other meshes or height maps",
    "seed": "another seed",
    "simulator_sha256": "another version of the simulator",
}


def generate(
    recipe: Recipe | Path | str | Mapping[str, Any],
    count: int,
    out: Path | str,
    seed: int = 0,
    *,
    progress: bool = True,
) -> TrainingSet:
    """Make `out` hold the first `count` chips of a scene file, or of the same as a dict. Chips already there are kept.

    A chip depends on the recipe, the seed and its number alone.
    """
    check_seed(seed)
    if positive_count("count", count) > MOST_CHIPS:
        raise InputError(f"count is {count:,}, but the limit is {MOST_CHIPS:,} a folder: make more with other seeds")
    recipe, out = recipe if isinstance(recipe, Recipe) else Recipe(recipe), Path(out)
    with _claimed(out, _origin(recipe, seed)) as record:
        _check_room(out, recipe, count - _count_kept(out, record, count))
        remove_stale_scratch(out)
        folder = out.absolute()
        files = {folder / chip_name(number): number for number in range(count)}
        distribute(partial(_make, recipe, seed, folder, record.mark), files, "chips" if progress else None)
        return _finished(out, record, count)


def _make(recipe: Recipe, seed: int, folder: Path, mark: str, number: int) -> None:
    with naming(scene_name(number)):
        write_chip(folder / chip_name(number), recipe.draw(seed, number), mark)


def _origin(recipe: Recipe, seed: int) -> Origin:
    return Origin(
        recipe=to_jsonable_python(recipe.description, fallback=lambda array: np.asarray(array).tolist()),
        classes=recipe.classes,
        files_sha256={name: file_sha256(path) for name, path in recipe.files.items()},
        seed=seed,
        simulator_sha256=source_sha256("core", "simulation", "imaging", "rendering"),
    )


@contextmanager
def _claimed(out: Path, origin: Origin) -> Iterator[Record]:
    """Hold a folder that is new, empty, or this very set's."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file: choose a new or empty folder")
    if not (out / RECORD).exists() and (other := next(out.glob("[!.]*"), None)):
        raise InputError(f"{out} holds other files, such as {other.name}: choose a new or empty folder")
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / _LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(f"another `sasfid generate` is writing to {out}") from None
    with held:
        if not (out / RECORD).exists() or _is_unused(out):
            Record(origin=origin, mark=sha256([origin.model_dump_json()])).write(out)
        record = Record.read(out)
        for name, words in _DIFFERENCES.items():
            if getattr(record.origin, name) != getattr(origin, name):
                raise InputError(f"{out} holds chips made with {words}: choose another folder, or delete that one")
        yield record


def _is_unused(out: Path) -> bool:
    """As a run leaves it that fails before its first chip."""
    return {path.name for path in out.rglob("[!.]*")} <= {RECORD, CHIPS}


def _count_kept(out: Path, record: Record, count: int) -> int:
    """Of the chips that are there. All else that this run would replace must be its own too."""
    names = (path.name.removesuffix(SUFFIX) for path in (out / CHIPS).glob(f"scene_{'[0-9]' * 6}{SUFFIX}"))
    numbers = [int(name.removeprefix("scene_")) for name in names]
    if numbers and max(numbers) >= count:
        raise InputError(f"{out} reaches {max(numbers) + 1:,} chips already: ask for as many, or choose another folder")
    if (out / TABLE).exists() and file_sha256(out / TABLE) not in record.tables_sha256:
        raise InputError(f"{out / TABLE} has been edited, and would be replaced: give it another name")
    for number in numbers:
        read_row(out, number, record.mark)
    return len(numbers)


def _check_room(out: Path, recipe: Recipe, count: int) -> None:
    needed, free = count * (_PIXEL_BYTES * math.prod(recipe.shape) + _HEADER_BYTES), shutil.disk_usage(out).free
    if needed > free:
        raise InputError(f"{count:,} more chips take {needed / 1e9:,.1f} GB, but {out} has {free / 1e9:,.1f} GB free")


def _finished(out: Path, record: Record, count: int) -> TrainingSet:
    table = table_of(out, count, record.mark)
    text = csv_text(table)
    tables = tuple(dict.fromkeys([*record.tables_sha256, sha256([text.encode()])]))
    record.model_copy(update={"count": count, "tables_sha256": tables}).write(out)
    write_text(out / TABLE, text)
    chips = TrainingSet(out)
    present = [label for label in chips.classes if (table.label == label).any()]
    shown = {label: table.index[table.label == label][:CHIPS_A_CLASS] for label in present[:MOST_ROWS]}
    title = f"Simulated: the first of {count:,} chips"
    if len(shown) < len(present):
        title += f", in {len(shown)} of {len(present)} classes"
    rows = ((label, [chips[number] for number in numbers]) for label, numbers in shown.items())
    draw_contact_sheet(rows, chips.span_db, out / SHEET, title)
    return chips
