"""The study's sets of chips, as the sides of a comparison."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sas_fidelity.classifier.comparison import Comparison, Stacks, make_comparison
from sas_fidelity.classifier.controls import control_comparison
from sas_fidelity.classifier.guards import lone_scale
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, magnitudes, needed_range_db, normalise
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.chips import Scale, read_chips
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.study.common.folders import About, Origin, scene_paths
from sas_fidelity.study.common.params import DEFAULT_RANGE_DB, DynamicRangeDb, Params, in_the_studys_words
from sas_fidelity.study.common.plan import Pairing


class Levels(NamedTuple):
    """How chips become ζ. A stage that reads these depends on data/inputs/levels.json, which holds them for DVC."""

    match: bool
    dynamic_range_db: float | None

    @classmethod
    def read(cls, params: Params, pairing: Pairing | None = None) -> "Levels":
        """Where both sides are simulated, there is nothing to match."""
        match = (pairing is None or pairing.measured.is_measured) and params.read("measured.match_levels", bool, False)
        return cls(match, params.read("imaging.dynamic_range_db", DynamicRangeDb, DEFAULT_RANGE_DB))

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
    in_files = [f"{path.name} #{n + 1}" for path, count in zip(paths, counts, strict=True) for n in range(count)]
    return ChipSet(
        values,
        scenes=np.repeat(origin.scenes[: len(paths)], counts),
        names=np.array(origin.names[: len(values)] if origin.names else in_files),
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
    comparison = levels.compare(measured, simulated, seed, oriented=oriented, overwrite=overwrite)
    return comparison if first is None or first.grouped else replace(comparison, grouped=False)


def load_control(name: str, folder: Path, levels: Levels) -> Stacks:
    side = load_side(folder)
    range_db = levels.range_db(side) or PAPERS_RANGE_DB
    zeta = normalise(side.values, side_scale(side), side.source, range_db)
    return control_comparison(name, zeta, side.scenes, range_db, levels.match)
