"""The two sides of `sasfid score`: read, checked against each other, and put into words."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sas_fidelity.chip_files.loading import list_chip_set, load_chip_set
from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.guards import SCALE_WORDS, check_compression, check_sizes
from sas_fidelity.classifier.sides import as_magnitudes
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError, printable
from sas_fidelity.fidelity.arguments import checked_networks
from sas_fidelity.fidelity.records import RunRecord


def read_sides(
    paths: tuple[Path, Path], per_side: Mapping[str, list[str] | None], networks: str | None, **shared: Any
) -> tuple[ChipSet, ChipSet]:
    """What the files' names and headers can show is checked before any values are read."""
    first, second = (list_chip_set(path, **shared, **_of_side(side, per_side)) for side, path in enumerate(paths))
    check_sizes(first.shape, second.shape)
    check_compression(first.compression, second.compression)
    checked_networks(networks, first.shape[1:])
    return _harmless(as_magnitudes(load_chip_set(first))), _harmless(as_magnitudes(load_chip_set(second)))


def _of_side(side: int, per_side: Mapping[str, list[str] | None]) -> dict[str, Any]:
    """The options that were given for a side."""
    given = {}
    for name, values in per_side.items():
        if values and len(values) > 2:
            raise InputError(f"give --{name.replace('_', '-')} once for both sides, or twice: measured, then simulated")
        if values and (value := values[-1] if side else values[0]) != "auto":
            given[name] = value
    return given


def _harmless(side: ChipSet) -> ChipSet:
    """The files' own label must steer neither a terminal nor a spreadsheet."""
    return replace(side, source=printable(side.source).lstrip("=+-@ ") or "user")


def what_was_read(comparison: Comparison) -> dict[str, str]:
    summaries = {name: side.summary for name, side in zip(CLASSES, comparison.sides, strict=True)}
    noticed = comparison.noticed
    scales = dict.fromkeys(SCALE_WORDS[side.scale] for side in (noticed.measured, noticed.simulated))
    return summaries | {"scale": " against ".join(scales)}


def titled(record: RunRecord, sides: tuple[ChipSet, ChipSet]) -> RunRecord:
    condition = record.condition.model_copy(update={"name": " against ".join(map(title, sides))})
    return record.model_copy(update={"condition": condition})


def title(side: ChipSet) -> str:
    name = printable(Path(str(side.path)).resolve().name)[:20]
    return name if side.source == "user" else f"{name} ({side.source})"
