"""Add one set of chips to another, scene by scene."""

from pathlib import Path

from sas_fidelity.core.chips import read_chips, write_chips
from sas_fidelity.imaging.composites import calibration_gain_db, composite, mean_intensity
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.stages.project import About, scene_paths
from sas_fidelity.stages.scenes import make_scenes


def main(shared: str, added: str, level: str, out: str) -> None:
    """`added` is first brought to the mean level of `level`, its measured counterpart."""
    folder = Path(out)
    gain_db = 0.0 if added == level else calibration_gain_db(_intensities(level), _intensities(added))
    first, second = scene_paths(shared), scene_paths(added)

    def add(index: int, to: Path) -> None:
        write_chips(to, composite(read_chips(first[index]), read_chips(second[index]), gain_db))

    make_scenes(folder, len(first), [shared, added, level], {}, lambda: add)
    settings = About.read(shared).settings | About.read(level).settings | About.read(added).settings
    About(source=About.read(added).source, settings=settings, gain_db=gain_db).write(folder)


def _intensities(folder: str) -> list[float]:
    return parallel_map(lambda path: mean_intensity(read_chips(path)), scene_paths(folder))
