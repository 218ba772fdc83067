"""Draw a few chips of each set as the networks see them, and a user's also as they lie in their files."""

from dataclasses import replace
from pathlib import Path

from sas_fidelity.classifier.normalisation import evenly, normalise
from sas_fidelity.report.gallery import Row, draw_gallery, stored_row, zeta_row
from sas_fidelity.stages.chip_sets import Levels, load_comparison, load_side
from sas_fidelity.stages.project import About, Params, Seed, why_left_out

_CHIPS_A_ROW = 4


def main(out: str, *folders: str) -> None:
    """Each measured set is followed by the simulated ones that are compared with it."""
    params, rows = Params(), dict[str, Row]()
    levels, seed = Levels.read(params), params.read("seeds.training", Seed)
    groups: list[list[Path]] = []
    for folder in map(Path, dict.fromkeys(folders)):
        if folder.name.startswith("measured"):
            groups.append([])
        groups[-1].append(folder)
    for measured, *simulated in groups:
        if not why_left_out(measured):
            rows |= _rows(measured, simulated, levels, seed)
    draw_gallery(rows, Path(out), "Chips of each set")


def _rows(measured: Path, simulated: list[Path], levels: Levels, seed: int) -> dict[str, Row]:
    range_db = levels.dynamic_range_db
    if About.read(measured).origin or levels.match or range_db is None:
        return _compared_rows(measured, simulated, levels, seed)
    # Each chip's ζ depends on that chip alone, so the rest of each set need not be read.
    chips = {_label(folder): load_side(folder, _CHIPS_A_ROW).values[:_CHIPS_A_ROW] for folder in (measured, *simulated)}
    return {label: zeta_row(normalise(own, dynamic_range_db=range_db), range_db) for label, own in chips.items()}


def _compared_rows(measured: Path, simulated: list[Path], levels: Levels, seed: int) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for folder in simulated:
        comparison = load_comparison((measured, folder), levels, seed)
        side, range_db = comparison.sides[0], comparison.noticed.dynamic_range_db
        first, second = (evenly(len(own.values), _CHIPS_A_ROW) for own in comparison.sides)
        if not rows:
            captions = [] if side.names is None else side.names[first].tolist()
            if side.is_picture or side.range_axis != "y":
                stored = stored_row(side, first, comparison.scales[0], comparison.dynamic_range_db)
                rows[f"{_label(measured)}, as stored"] = replace(stored, captions=captions)
            rows[_label(measured)] = replace(zeta_row(comparison.zeta_of(0, first), range_db), captions=captions)
        rows[_label(folder)] = zeta_row(comparison.zeta_of(1, second), range_db)
    return rows


def _label(folder: Path) -> str:
    name, _, density = folder.name.replace("_", " ").partition("-")
    return f"{name}{f' at {density} points/m' if density else ''} ({About.read(folder).source})"
