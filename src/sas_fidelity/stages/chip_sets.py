"""The study's sets of chips, as the sides of a comparison."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sas_fidelity.classifier.comparison import Comparison, make_comparison
from sas_fidelity.classifier.guards import lone_scale
from sas_fidelity.classifier.normalisation import magnitudes, needed_range_db
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.chips import Scale, read_chips
from sas_fidelity.fidelity.jobs import Compared
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.stages.imaging import PAPERS_RANGE_DB, DynamicRangeDb
from sas_fidelity.stages.project import About, Origin, Params, in_the_studys_words, scene_paths


class Levels(NamedTuple):
    """How chips become ζ. A stage that reads these depends on data/inputs/levels.json, which holds them for DVC."""

    match: bool
    dynamic_range_db: float | None

    @classmethod
    def read(cls, params: Params, reference: Path | str = "") -> "Levels":
        """Where the `reference` set is the dense limit, both sides are simulated, and there is nothing to match."""
        match = Path(reference).name != "dense_limit" and params.read("measured.match_levels", bool, False)
        return cls(match, params.read("imaging.dynamic_range_db", DynamicRangeDb, PAPERS_RANGE_DB))

    def compare(self, measured: ChipSet, simulated: ChipSet, seed: int, **options: Any) -> Comparison:
        with in_the_studys_words():
            return make_comparison(
                measured, simulated, seed, match_levels=self.match, dynamic_range_db=self.dynamic_range_db, **options
            )

    def range_db(self, measured: ChipSet) -> float | None:
        """None for display levels, of which each chip's whole range is seen."""
        scale = side_scale(measured)
        return None if scale == "display" else self.dynamic_range_db or needed_range_db(measured.values, scale)


def side_scale(side: ChipSet) -> Scale:
    """Of a side by itself."""
    return lone_scale(side.source, side, matched=True)


def load_side(folder: Path | str, most_scenes: int | None = None) -> ChipSet:
    """Magnitudes (chips, y, x) in single precision, which ζ can then overwrite."""
    paths, about = scene_paths(folder)[:most_scenes], About.read(folder)
    origin = about.origin or Origin(scenes=[path.stem for path in paths])
    first = read_chips(paths[0]).values
    counts = origin.counts[: len(paths)] if origin.counts else [len(first)] * len(paths)
    values, pixel_m = np.empty((sum(counts), *first.shape[1:]), np.float32), np.zeros((sum(counts), 2))
    ends = np.cumsum(counts)

    def load(index: int) -> None:
        chips, own = read_chips(paths[index]), slice(ends[index] - counts[index], ends[index])
        values[own] = magnitudes(chips.values)
        if chips.pixel_m is not None:
            pixel_m[own] = chips.pixel_m

    parallel_map(load, range(len(paths)))
    return ChipSet(
        values,
        scenes=np.repeat(origin.scenes[: len(paths)], counts),
        names=np.array(origin.names[: len(values)]) if origin.names else None,
        scale=origin.scale,
        source=about.source,
        range_axis=origin.range_axis or "y",
        is_picture=origin.is_picture,
        pixel_m=pixel_m if pixel_m.any() else None,
        kind=origin.kind,
        path=f"{about.source} ({Path(folder).name})",
    )


def load_comparison(folders: Sequence[Path | str], levels: Levels, seed: int, overwrite: bool = False) -> Comparison:
    """Scenes of one name share their side of the split. A user's scenes are no twins of those that the study drew."""
    measured, simulated = map(load_side, folders)
    first, second = (About.read(folder).origin for folder in folders)
    if first is None:  # AirSAS and the stand-in go with the simulated scenes in order, whatever those are called
        names = [path.stem for path in scene_paths(folders[1])]
        simulated = replace(simulated, scenes=np.repeat(names, len(simulated.values) // len(names)))
    elif second is None:
        simulated = replace(simulated, scenes=np.char.add("simulated ", np.asarray(simulated.scenes)))
    oriented = first is None or first.range_axis is not None
    return levels.compare(measured, simulated, seed, oriented=oriented, overwrite=overwrite)


def load_zeta(
    folders: Sequence[Path | str], levels: Levels, seed: int, note: Path | None = None
) -> tuple[Array, Array, Array, Array]:
    """What training takes: ζ of each side, then the scenes of each.

    The `note` on the comparison is written here, since only the process that trains holds the chips.
    """
    comparison = load_comparison(folders, levels, seed, overwrite=True)
    if note:
        write_text(note, Compared.of(comparison, seed).model_dump_json() + "\n")
    return *comparison.zeta, *comparison.scenes
