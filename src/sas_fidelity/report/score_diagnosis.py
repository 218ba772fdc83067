"""Diagnose the chips of a score, for its page."""

from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.diagnosis.diagnosing import diagnose
from sas_fidelity.diagnosis.statistics import MIN_SIDE_PX
from sas_fidelity.fidelity.result import Score
from sas_fidelity.report.diagnosis import TITLE, diagnosis_section
from sas_fidelity.report.sections import Section


def score_sections(
    measured: Array,
    simulated: Array,
    measured_groups: ArrayLike | None,
    simulated_groups: ArrayLike | None,
    independent: bool,
    scale: Scale,
    score: Score,
) -> list[Section]:
    """The arguments are those that made `score`."""
    if min(measured.shape[1:]) < MIN_SIDE_PX:
        return [Section(TITLE, [f"No diagnosis: it needs chips of at least {MIN_SIDE_PX} pixels a side."])]
    diagnosis = diagnose(measured, simulated, measured_groups, simulated_groups, independent, scale=scale, score=score)
    source = score.records[0].condition.measured_source
    return [diagnosis_section(diagnosis, TITLE + " (stand-in)" * ("stand-in" in source), {"measured side": source})]
