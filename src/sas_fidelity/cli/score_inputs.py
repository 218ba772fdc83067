"""The two sides of `sasfid score`: read, checked against each other, and put into words."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sas_fidelity.chip_files.loading import list_chip_set, load_chip_set
from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.guards import SCALE_WORDS, check_compression, check_sizes
from sas_fidelity.classifier.sides import as_magnitudes
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.cli.options import CLASS_NEEDED, asks_for_labels, harmless, of_side
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError, printable
from sas_fidelity.fidelity.arguments import checked_networks
from sas_fidelity.fidelity.records import RunRecord


def read_sets(
    measured: Sequence[Path],
    simulated: Sequence[Path],
    per_side: Mapping[str, list[str] | None],
    networks: str | None = None,
    needs_labels: bool = False,
    **shared: Any,
) -> tuple[list[ChipSet], list[ChipSet]]:
    """What the files' names and headers can show is checked before any values are read."""
    first, *others = (
        list_chip_set(path, **shared, **of_side(side, per_side))
        for side, paths in enumerate((measured, simulated))
        for path in paths
    )
    for other in others:
        check_sizes(first.shape, other.shape)
        check_compression(first.compression, other.compression)
    if needs_labels or asks_for_labels(per_side.get("labels")):
        for own in (first, *others):
            if own.labels is None:
                raise InputError(f"{own.root}: {CLASS_NEEDED}")
    if not needs_labels:
        checked_networks(networks, first.shape[1:])
    sets = [harmless(as_magnitudes(load_chip_set(listing))) for listing in (first, *others)]
    return sets[: len(measured)], sets[len(measured) :]


def read_sides(paths: tuple[Path, Path], *arguments: Any, **options: Any) -> tuple[ChipSet, ChipSet]:
    """`read_sets`, with one set a side."""
    (measured,), (simulated,) = read_sets(paths[:1], paths[1:], *arguments, **options)
    return measured, simulated


def what_was_read(comparison: Comparison, with_paths: bool = False) -> dict[str, str]:
    summaries = {
        name: f"{side.path}: " * with_paths + side.summary for name, side in zip(CLASSES, comparison.sides, strict=True)
    }
    noticed = comparison.noticed
    scales = dict.fromkeys(SCALE_WORDS[side.scale] for side in (noticed.measured, noticed.simulated))
    return summaries | {"scale": " against ".join(scales)}


def titled(record: RunRecord, sides: tuple[ChipSet, ChipSet]) -> RunRecord:
    condition = record.condition.model_copy(update={"name": " against ".join(map(title, sides))})
    return record.model_copy(update={"condition": condition})


def title(side: ChipSet) -> str:
    name = printable(Path(str(side.path)).resolve().name)[:20]
    return name if side.source == "user" else f"{name} ({side.source})"
