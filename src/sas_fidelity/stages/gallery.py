"""Draw the first chips of each set, as the networks see them."""

from pathlib import Path

from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.core.checks import Array
from sas_fidelity.report.gallery import draw_gallery
from sas_fidelity.stages.chip_sets import Levels, load_comparison, load_side
from sas_fidelity.stages.project import About, Params, Seed, why_left_out

_CHIPS_A_ROW = 4


def main(out: str, *folders: str) -> None:
    """Each measured set is followed by the simulated ones that are compared with it."""
    params, rows = Params(), {}
    levels, seed = Levels.read(params), params.read("seeds.training", Seed)
    for folder in map(Path, dict.fromkeys(folders)):
        if folder.name.startswith("measured"):
            measured = folder
        if not why_left_out(measured):
            name, _, density = folder.name.replace("_", " ").partition("-")
            label = f"{name}{f' at {density} points/m' if density else ''} ({About.read(folder).source})"
            rows[label] = _first_chips(measured, folder, levels, seed)
    draw_gallery(rows, Path(out), "The first chips of each set")


def _first_chips(measured: Path, folder: Path, levels: Levels, seed: int) -> Array:
    first = slice(_CHIPS_A_ROW)
    if folder != measured and levels.match:
        return load_comparison((measured, folder), levels, seed).zeta_of(1, first)
    side = load_side(folder, None if levels.dynamic_range_db is None and folder == measured else _CHIPS_A_ROW)
    if folder == measured:
        return levels.zeta(side)[first]
    return normalise(
        side.values[first], dynamic_range_db=levels.dynamic_range_db or levels.range_db(load_side(measured))
    )
