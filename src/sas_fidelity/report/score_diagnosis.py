"""Diagnose the chips of a score, for its page."""

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.diagnosis.diagnosing import diagnose_comparison, score_evidence
from sas_fidelity.diagnosis.views import MIN_SIDE_PX
from sas_fidelity.fidelity.result import Score
from sas_fidelity.report.diagnosis import diagnosis_section
from sas_fidelity.report.sections import Section
from sas_fidelity.report.wording import DIAGNOSIS_TITLE


def score_sections(comparison: Comparison, score: Score) -> tuple[list[Section], str | None]:
    """`score` is that of this comparison. With the sections comes the likeliest fault, if one is named."""
    if min(comparison.sides[0].values.shape[1:]) < MIN_SIDE_PX:
        return [
            Section(DIAGNOSIS_TITLE, [f"No diagnosis: it needs chips of at least {MIN_SIDE_PX} pixels a side."])
        ], None
    diagnosis = diagnose_comparison(comparison, score.verdict, score_evidence(comparison, score))
    source = score.records[0].condition.measured_source
    title = DIAGNOSIS_TITLE + " (stand-in)" * ("stand-in" in source)
    return [diagnosis_section(diagnosis, title, {"measured side": source})], next(iter(diagnosis.faults), None)
