"""Add one set of chips to another, scene by scene."""

from pathlib import Path
from typing import NamedTuple

from sas_fidelity.core.chips import Chips, read_chips, write_chips
from sas_fidelity.imaging.composites import calibration_gain_db, composite, mean_intensity
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.stages.project import (
    FEWEST_CHIPS,
    PARTS,
    About,
    Origin,
    Params,
    Scenes,
    leave_out,
    scene_paths,
    why_left_out,
)
from sas_fidelity.stages.scenes import make_scenes

MEASURED = {part: Path(f"data/chips/measured_{part}") for part in PARTS}


class Layout(NamedTuple):
    """The scenes that all composites share. Each takes one scene of each part, so that none crosses the split."""

    files: dict[str, list[int]]  # for each measured part, which of its files each scene takes; simulated go in order
    counts: list[int]  # of chips in each scene: as many as every part has
    origin: Origin | None

    def read(self, folder: Path, paths: list[Path], index: int) -> Chips:
        """Scene `index` of the set in `folder`, whose files are `paths`."""
        order = self.files.get(folder.name.removeprefix("measured_"), range(len(paths)))
        return self.cut(read_chips(paths[order[index]]), index)

    def cut(self, chips: Chips, index: int) -> Chips:
        kept = slice(self.counts[index])
        x_m, y_m = (None if axis is None else axis[kept] for axis in (chips.x_m, chips.y_m))
        return Chips(chips.values[kept], chips.source, x_m, y_m)


def main(shared: str, added: str, level: str, out: str) -> None:
    """`added` is first brought to the mean level of `level`, its measured counterpart."""
    folder = Path(out)
    if reason := why_no_composites():
        leave_out(folder, reason)
        return
    gain_db = 0.0 if added == level else calibration_gain_db(_intensities(level), _intensities(added))
    layout, sets = lay_out(), [(Path(own), scene_paths(own)) for own in (shared, added)]

    def add(index: int, to: Path) -> None:
        first, second = (layout.read(*own, index) for own in sets)
        write_chips(to, composite(first, second, gain_db))

    make_scenes(folder, len(layout.counts), [shared, added, level], {"layout": repr(layout)}, lambda: add)
    settings = About.read(shared).settings | About.read(level).settings | About.read(added).settings
    if layout.origin:
        settings["used.composites"] = f"Composites: {sum(layout.counts)} chips in {len(layout.counts)} scenes."
    source = measured_source() if added == level else About.read(added).source
    About(source=source, settings=settings, gain_db=gain_db, origin=layout.origin).write(folder)


def measured_source() -> str:
    return " + ".join(dict.fromkeys(About.read(folder).source for folder in MEASURED.values()))


def why_no_composites() -> str | None:
    if reason := why_left_out(*MEASURED.values()):
        return reason
    for about in map(About.read, MEASURED.values()):
        if about.origin and about.origin.kind != "complex":
            return f"the chips of {about.source} have no phase, so targets and backgrounds cannot be added"
    counts = sorted(lay_out().counts)
    if sum(counts[: len(counts) // 2]) < FEWEST_CHIPS:
        return (
            f"the targets and backgrounds of {measured_source()} make only {sum(counts)} composite chips in"
            f" {len(counts)} scenes, and each half of the split needs {FEWEST_CHIPS}"
        )
    return None


def why_no_other_simulators() -> str | None:
    """The ladder and the transfer study lay their simulators' chips on measured ones, and resample whole scenes."""
    if reason := why_no_composites():
        return reason
    grouped = all(About.read(folder).grouped for folder in MEASURED.values())
    return None if grouped else f"the scenes of {measured_source()} are not known; set measured.groups"


def lay_out() -> Layout:
    """Scenes of one name in both parts go together, and the others in order."""
    params = Params()
    scenes, a_scene = params.read("scenes", Scenes), len(params.read("targets.nominal_m", list))
    origins = {part: About.read(folder).origin for part, folder in MEASURED.items()}
    targets, background = origins.values()
    if targets is None or background is None:
        count = min(len(scene_paths(folder)) for folder in MEASURED.values())
        return Layout({part: list(range(count)) for part in PARTS}, [a_scene] * count, None)
    both = {scene: place for place, scene in enumerate(sorted({*targets.scenes} & {*background.scenes}))}
    count = min(scenes, len(targets.scenes), len(background.scenes))
    files, names, counts = {}, [], [[a_scene] * count]
    for part, origin in zip(PARTS, (targets, background), strict=True):
        places = [both.get(scene, len(both)) for scene in origin.scenes]
        files[part] = sorted(range(len(places)), key=places.__getitem__)[:count]
        names.append([origin.scenes[file] for file in files[part]])
        counts.append([origin.counts[file] if origin.counts else a_scene for file in files[part]])
    joined = [" + ".join(dict.fromkeys(pair)) for pair in zip(*names, strict=True)]
    fewest = list(map(min, *counts))
    return Layout(files, fewest, Origin(scenes=joined, grouped=targets.grouped and background.grouped, counts=fewest))


def _intensities(folder: str) -> list[float]:
    return parallel_map(lambda path: mean_intensity(read_chips(path)), scene_paths(folder))
