"""Add one set of chips to another, scene by scene."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sas_fidelity.core.chips import Chips, read_chips, write_chips
from sas_fidelity.imaging.composites import calibration_gain_db, composite, mean_intensity
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.study.common.folders import FEWEST_CHIPS, About, Origin, scene_name, scene_paths, why_left_out
from sas_fidelity.study.common.params import Params, SceneCount
from sas_fidelity.study.common.plan import MEASURED, Composite, SceneSet, other_measured
from sas_fidelity.study.sets.scenes import Blueprint, Scenes, left_out


class Layout(NamedTuple):
    """The scenes that all composites share. Each takes one scene of each part, so that none crosses the split."""

    files: dict[SceneSet, list[int]]  # which of a set's files each scene takes; other sets go in order
    counts: list[int]  # of chips in each scene: as many as every part has
    origin: Origin | None

    def paths(self, own: SceneSet) -> list[Path]:
        """The file of each scene."""
        numbers = self.files.get(own, range(len(self.counts)))
        return [own.folder.absolute() / scene_name(number) for number in numbers]

    def read(self, paths: Sequence[Path], index: int) -> Chips:
        chips, kept = read_chips(paths[index]), slice(self.counts[index])
        x_m, y_m = (None if axis is None else axis[kept] for axis in (chips.x_m, chips.y_m))
        return Chips(chips.values[kept], chips.source, x_m, y_m)


def composite_blueprints(
    composites: Sequence[Composite], hashes: Mapping[SceneSet, str]
) -> Iterator[tuple[str, Blueprint]]:
    """`hashes` are those of the sets' chips."""
    if reason := why_no_composites():
        yield from ((own.name, left_out(reason)) for own in composites)
        return
    layout = lay_out()
    used = [f"Composites: {sum(layout.counts)} chips in {len(layout.counts)} scenes."] if layout.origin else []

    @cache
    def intensities(own: SceneSet) -> list[float]:
        return parallel_map(lambda path: mean_intensity(read_chips(path)), scene_paths(own.folder))

    for own in composites:
        sets = shared, level, added = other_measured(own.added.part), MEASURED[own.added.part], own.added
        abouts = _, of_level, of_added = [About.read(each.folder) for each in sets]
        gain_db = 0.0 if own.is_measured else calibration_gain_db(intensities(level), intensities(added))
        about = About(
            source=measured_source() if own.is_measured else of_added.source,
            settings={name: value for each in abouts for name, value in each.settings.items()},
            gain_db=gain_db,
            origin=layout.origin,
            used=[*dict.fromkeys(note for each in abouts for note in each.used), *used],
        )
        paired = _with_twins(layout, added, of_level.origin, of_added.origin)
        scenes = _sums(paired, paired.paths(shared), paired.paths(added), gain_db)
        yield own.name, Blueprint(about, scenes, (paired, hashes[shared], hashes[added]))


def _with_twins(layout: Layout, added: SceneSet, measured: Origin | None, own: Origin | None) -> Layout:
    """A user's simulated scene takes the place of the measured one of its name, and so shares its half of the split."""
    if added.is_measured or measured is None or own is None:
        return layout
    names = [measured.scenes[file] for file in layout.files[MEASURED[added.part]]]
    numbers = {name: number for number, name in enumerate(own.scenes)}
    spare = iter(sorted(set(range(len(own.scenes))) - {numbers.get(name) for name in names}))
    files = [numbers[name] if name in numbers else next(spare) for name in names]
    return layout._replace(files=layout.files | {added: files})


def _sums(layout: Layout, shared: list[Path], added: list[Path], gain_db: float) -> Scenes:
    def add(index: int, to: Path) -> None:
        write_chips(to, composite(layout.read(shared, index), layout.read(added, index), gain_db))

    return Scenes(len(layout.counts), lambda: add)


def measured_abouts() -> list[About]:
    """Of the targets, and of the background."""
    return [About.read(own.folder) for own in MEASURED.values()]


def measured_source() -> str:
    return " + ".join(dict.fromkeys(about.source for about in measured_abouts()))


def why_no_composites() -> str | None:
    if reason := why_left_out(*(own.folder for own in MEASURED.values())):
        return reason
    for about in measured_abouts():
        if about.origin and about.origin.kind != "complex":
            return f"the chips of {about.source} have no phase, so targets and backgrounds cannot be added"
    counts = sorted(lay_out().counts)
    if sum(counts[: len(counts) // 2]) < FEWEST_CHIPS:
        return (
            f"the targets and backgrounds of {measured_source()} make only {sum(counts)} composite chips in"
            f" {len(counts)} scenes, and each half of the split needs {FEWEST_CHIPS}"
        )
    return None


def lay_out() -> Layout:
    """Scenes of one name in both parts go together, and the others in order."""
    params = Params()
    scenes, a_scene = params.read("scenes", SceneCount), len(params.read("targets.nominal_m", list))
    targets, background = (about.origin for about in measured_abouts())
    if targets is None or background is None:
        count = min(len(scene_paths(own.folder)) for own in MEASURED.values())
        return Layout({}, [a_scene] * count, None)
    both = {scene: place for place, scene in enumerate(sorted({*targets.scenes} & {*background.scenes}))}
    count = min(scenes, len(targets.scenes), len(background.scenes))
    files, names, counts = {}, [], [[a_scene] * count]
    for own, origin in zip(MEASURED.values(), (targets, background), strict=True):
        places = [both.get(scene, len(both)) for scene in origin.scenes]
        files[own] = sorted(range(len(places)), key=places.__getitem__)[:count]
        names.append([origin.scenes[file] for file in files[own]])
        counts.append([origin.counts[file] if origin.counts else a_scene for file in files[own]])
    joined = [" + ".join(dict.fromkeys(pair)) for pair in zip(*names, strict=True)]
    fewest = list(map(min, *counts))
    return Layout(files, fewest, Origin(scenes=joined, grouped=targets.grouped and background.grouped, counts=fewest))
