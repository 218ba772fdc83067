"""The first screen of the study's page."""

from collections.abc import Callable, Sequence

from sas_fidelity.fidelity.findings import Findings
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.report import blocks
from sas_fidelity.report.gaps import short_text
from sas_fidelity.report.sections import Answer, Mark
from sas_fidelity.report.wording import DIAGNOSIS_TITLE, condition_label

_MEASURED = {
    "stand-in": "the stand-in, a richer simulation that takes the place of measurements",
    "airsas": "the AirSAS measurements",
    "user": "your measurements",
}
_SIMULATED = {"point model": "the built-in point-scattering model", "user": "your simulator"}
_STEPS: dict[Mark, str] = {
    "failed": "In params.yaml, fit.enabled tunes the built-in model, and transfer.enabled asks whether the difference"
    " harms a classifier.",
    "passed": "Each verdict below says how small a difference it could have found; more scenes find subtler ones."
    " To check that a classifier trained on the simulation works, switch on transfer.enabled in params.yaml.",
    "undecided": "Read each condition's reason under Verdicts, and the Controls. More scenes are the usual cure.",
}
_DIAGNOSE = "To learn what gives the simulator away, run the study with diagnosis.enabled."
_USE_MEASUREMENTS = "This is a rehearsal: name your measurements under “measured” in params.yaml, and run it again."


def study_answer(conditions: Sequence[Condition], findings: Findings, is_diagnosed: bool) -> Answer:
    """Of the conditions that have a measured side and a verdict."""
    verdicts = [condition.verdict for condition in conditions if condition.verdict]
    marks = list(map(blocks.verdict_mark, verdicts))
    failed, undecided, count = marks.count("failed"), marks.count("undecided"), len(marks)
    mark: Mark = "undecided"
    if failed:
        mark = "failed"
        headline = f"Failed: simulated chips were told from measured ones in {failed} of {count} conditions"
        headline += f", with no verdict in {undecided}" * bool(undecided)
    elif undecided or not count:
        reasons = ", ".join(sorted({own.finding for own in verdicts} - {"not told apart"})) or "nothing was compared"
        headline = f"Undecided: {undecided} of {count} conditions have no verdict ({reasons})"
    elif blocks.is_blind(findings.controls):
        headline = "Undecided: no condition was told apart, but neither was a plain blur"
    else:
        mark, headline = "passed", f"Passed: simulated chips were told from measured ones in none of {count} conditions"
    gaps = {condition_label(own): own.verdict.gap.value for own in conditions if own.verdict and own.verdict.gap}
    readings = [blocks.alpha_reading(_span([own.alpha for own in verdicts if own.alpha is not None], "{:.2f}".format))]
    readings += [blocks.gap_reading(_span(list(gaps.values()), short_text))] * bool(gaps)
    data = _data(conditions, findings.measured_source)
    if len(gaps) > 1:
        data += f" The gap is smallest for “{min(gaps, key=gaps.__getitem__)}”."
    data += " The levels were matched first, and so not compared." * any(own.levels_matched for own in verdicts)
    steps = [_USE_MEASUREMENTS] * ("stand-in" in findings.measured_source)
    if mark == "failed":
        steps.append(f"Read “{DIAGNOSIS_TITLE}” below." if is_diagnosed else _DIAGNOSE)
    step = " ".join([*steps, _STEPS[mark]])
    return Answer(mark, headline + ".", readings, data, step, blocks.control_warnings(findings.controls))


def _span(values: Sequence[float], text: Callable[[float], str]) -> str:
    if not values:
        return "none"
    low, high = text(min(values)), text(max(values))
    return low + " throughout" * (len(values) > 1) if low == high else f"{low} to {high}"


def _data(conditions: Sequence[Condition], measured_source: str) -> str:
    simulated = dict.fromkeys(_SIMULATED.get(own.simulated_source, own.simulated_source) for own in conditions)
    measured = [_MEASURED.get(source, source) for source in measured_source.split(" + ")]
    return f"This sets {' and '.join(simulated) or 'nothing'} against {' and '.join(measured)}."
