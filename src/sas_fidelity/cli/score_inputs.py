"""The two sides of `sasfid score`: read, checked against each other, and put into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError, printable
from sas_fidelity.fidelity.arguments import checked_networks
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.measured.chip_files import Listing, Side, list_chips, load_chips
from sas_fidelity.measured.groups import chip_groups, evident_groups, spelt_alike
from sas_fidelity.measured.matching import SCALE_WORDS, check_formats, check_orientation, checked_scale, common_scale

PerSide = list[str] | None
Labels = list[str] | None


@dataclass(frozen=True, eq=False)
class Inputs:
    """Measured first. `ways` say where each side's labels came from."""

    sides: Sequence[Side]
    labels: Sequence[Labels]
    ways: Sequence[str | None]
    independent: bool
    scale: Scale

    @property
    def arguments(self) -> tuple[Array, Array, Labels, Labels, bool]:
        """The first five of `sf.score` and of `sf.diagnose`."""
        return self.sides[0].values, self.sides[1].values, self.labels[0], self.labels[1], self.independent

    @property
    def words(self) -> dict[str, str]:
        """What was read."""
        sides = zip(CLASSES, self.sides, self.labels, self.ways, strict=True)
        summaries = {name: _summary(side, labels, way, self.independent) for name, side, labels, way in sides}
        return summaries | {"scale": SCALE_WORDS[self.scale]}

    @property
    def sources(self) -> dict[str, str]:
        return {f"{name}_source": _source(side.listing) for name, side in zip(CLASSES, self.sides, strict=True)}

    @property
    def titles(self) -> list[str]:
        return [_title(side.listing) for side in self.sides]

    def labelled(self, record: RunRecord) -> RunRecord:
        condition = record.condition.model_copy(update={"name": " against ".join(self.titles), **self.sources})
        return record.model_copy(update={"condition": condition})


def read_inputs(
    paths: tuple[Path, Path],
    networks: str | None,
    independent: bool,
    *,
    scale: PerSide,
    groups: PerSide,
    group_pattern: PerSide,
    variable: PerSide,
    axes: PerSide,
) -> Inputs:
    """What the files' names and headers can show is checked before any values are read."""
    declared = tuple(map(checked_scale, _per_side("--scale", scale)))
    listings = list(map(list_chips, paths, _per_side("--variable", variable), _per_side("--axes", axes)))
    check_formats(*listings)
    checked_networks(networks, listings[0].shape[1:])
    patterns = _per_side("--group-pattern", group_pattern)
    ways = [
        way if way or pattern or independent else evident_groups(listing)
        for listing, way, pattern in zip(listings, _per_side("--groups", groups), patterns, strict=True)
    ]
    labels = spelt_alike(list(map(chip_groups, listings, ways, patterns)))
    first, second = map(load_chips, listings)
    common = common_scale(first, second, declared)
    if not axes:
        check_orientation(first, second)
    return Inputs((first, second), labels, ways, independent, common)


def _per_side(option: str, values: PerSide) -> list[str | None]:
    given = [None if value == "auto" else value for value in values or ["auto"]]
    if len(given) > 2:
        raise InputError(f"give {option} once for both sides, or twice: measured, then simulated")
    return [given[0], given[-1]]


def _summary(side: Side, labels: Labels, way: str | None, independent: bool) -> str:
    listing = side.listing
    n_chips, height, width = listing.shape
    n_files = len(listing.files)
    words = f"{n_chips} {side.kind} chips of {height} x {width} in {n_files} file{'s' * (n_files > 1)}, "
    if labels:
        words += f"{len(set(labels))} groups from {way or 'the pattern'} (see --groups)"
    else:
        words += "independent" if independent else "no groups, so runs of neighbours stay together (see --groups)"
    if listing.skipped:
        words += "; passed over " + ", ".join(f"{n} x {suffix}" for suffix, n in listing.skipped.most_common(5))
    return words


def _source(listing: Listing) -> str:
    """The files' own label, made harmless to a terminal and to a spreadsheet."""
    return printable(listing.source).lstrip("=+-@ ") or "user"


def _title(listing: Listing) -> str:
    name = printable(listing.root.resolve().name)[:20]
    return name if _source(listing) == "user" else f"{name} ({_source(listing)})"
