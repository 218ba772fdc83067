"""A few chips of each set as the networks see them, and a user's also as they lie in their files."""

from dataclasses import replace

from sas_fidelity.classifier.guards import chip_names
from sas_fidelity.classifier.normalisation import evenly, normalise
from sas_fidelity.report.gallery import CHIPS_A_ROW, Row, stored_row, zeta_row
from sas_fidelity.study.common.folders import About, why_left_out
from sas_fidelity.study.common.params import Density, Params, Seed
from sas_fidelity.study.common.plan import Composite, SceneSet
from sas_fidelity.study.conditions import CONDITIONS
from sas_fidelity.study.runs.sides import Levels, load_comparison, load_side

_SHOWN = ("targets", "targets_on_background", "background")
_Side = SceneSet | Composite


def study_galleries() -> list[dict[str, Row]]:
    """For each measured set, its row and those of its simulations, at the highest, middle and lowest density."""
    params, galleries = Params(), []
    levels, seed = Levels.read(params), params.read("seeds.training", Seed)
    sweep = sorted(params.read("sweep.densities", list[Density]))
    densities = dict.fromkeys([sweep[-1], sweep[len(sweep) // 2], sweep[0]])
    for condition in map(CONDITIONS.__getitem__, _SHOWN):
        if not why_left_out(condition.measured.folder):
            simulated = [pairing.simulated for pairing in condition.pairings(densities)]
            galleries.append(_rows(condition.measured, simulated, levels, seed))
    return galleries


def _rows(measured: _Side, simulated: list[_Side], levels: Levels, seed: int) -> dict[str, Row]:
    range_db = levels.dynamic_range_db
    if About.read(measured.folder).origin or levels.match or range_db is None:
        return _compared_rows(measured, simulated, levels, seed)
    # Each chip's ζ depends on that chip alone, so the rest of each set need not be read.
    rows = {}
    for own in (measured, *simulated):
        side = load_side(own.folder, CHIPS_A_ROW)
        which = evenly(len(side.values), CHIPS_A_ROW)
        row = zeta_row(normalise(side.values[which], dynamic_range_db=range_db), range_db)
        rows[_label(own)] = replace(row, captions=chip_names(side)[which].tolist())
    return rows


def _compared_rows(measured: _Side, simulated: list[_Side], levels: Levels, seed: int) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for other in simulated:
        comparison = load_comparison((measured.folder, other.folder), levels, seed)
        side, range_db = comparison.sides[0], comparison.noticed.dynamic_range_db
        first, second = (evenly(len(own.values), CHIPS_A_ROW) for own in comparison.sides)
        if not rows:
            captions = comparison.names[0][first].tolist()
            if side.is_picture or side.range_axis != "y":
                stored = stored_row(side, first, comparison.scales[0], comparison.dynamic_range_db)
                rows[f"{_label(measured)}, as stored"] = replace(stored, captions=captions)
            rows[_label(measured)] = replace(zeta_row(comparison.zeta_of(0, first), range_db), captions=captions)
        row = zeta_row(comparison.zeta_of(1, second), range_db)
        rows[_label(other)] = replace(row, captions=comparison.names[1][second].tolist())
    return rows


def _label(side: _Side) -> str:
    name = side.name.replace("_", " ") if side.density is None else f"background at {side.density} points/m"
    return f"{name} ({About.read(side.folder).source})"
