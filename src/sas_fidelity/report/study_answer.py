"""The first screen of the study's page."""

from collections.abc import Callable, Sequence

from sas_fidelity.fidelity.findings import Control, Finding, Findings, Verdict
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.report import blocks
from sas_fidelity.report.gaps import short_text
from sas_fidelity.report.sections import Answer, Mark
from sas_fidelity.report.wording import DIAGNOSIS_TITLE, FIT_TITLE, TRANSFER_TITLE, condition_label

_MEASURED = {
    "stand-in": "the stand-in, a richer simulation that takes the place of measurements",
    "airsas": "the AirSAS measurements",
    "user": "your measurements",
}
_SIMULATED = {"point model": "the built-in point-scattering model", "user": "your simulator"}
_FAILURES: dict[Finding, str] = {
    "told apart": "were told from measured ones",
    "too little variety": "repeated themselves",
}
_STEPS: dict[Mark, str] = {
    "passed": "Each verdict below says how small a difference it could have found; more scenes find subtler ones.",
    "undecided": "Read each condition's reason under Verdicts, and the Controls. More scenes are the usual cure.",
}
_PARTS = {  # the optional sections, each with what its switch does
    DIAGNOSIS_TITLE: "diagnosis.enabled says what gives the simulator away",
    FIT_TITLE: "fit.enabled tunes the built-in model",
    TRANSFER_TITLE: "transfer.enabled measures what a classifier loses by training on it",
}
_PARTS_TO_TRY: dict[Mark, list[str]] = {"failed": list(_PARTS), "passed": [TRANSFER_TITLE]}
_USE_MEASUREMENTS = "This is a rehearsal: name your measurements under “measured” in params.yaml, and run it again."


def study_answer(conditions: Sequence[Condition], findings: Findings, titles: Sequence[str]) -> Answer:
    """Of the conditions that have a measured side and a verdict. `titles` are those of the optional sections."""
    verdicts = [condition.verdict for condition in conditions if condition.verdict]
    mark, headline = _headline(verdicts, findings.controls)
    gaps = {condition_label(own): own.verdict.gap.value for own in conditions if own.verdict and own.verdict.gap}
    readings = [blocks.alpha_reading(_span([own.alpha for own in verdicts if own.alpha is not None], "{:.2f}".format))]
    readings += [blocks.gap_reading(_span(list(gaps.values()), short_text))] * bool(gaps)
    data = _data(conditions, findings.measured_source)
    if len(gaps) > 1:
        data += f" The gap is smallest for “{min(gaps, key=gaps.__getitem__)}”."
    data += " The levels were matched first, and so not compared." * any(own.levels_matched for own in verdicts)
    steps = [_USE_MEASUREMENTS] * ("stand-in" in findings.measured_source)
    step = " ".join([*steps, *_steps(mark, titles)])
    warnings = blocks.control_warnings(findings.controls)
    if mark == "passed":
        warnings += dict.fromkeys(puzzle for own in verdicts for puzzle in own.puzzles)
    return Answer(mark, f"{mark.capitalize()}: {headline}.", readings, data, step, warnings)


def _steps(mark: Mark, titles: Sequence[str]) -> list[str]:
    """Points to the optional parts that ran, and names the switches of the others."""
    parts = _PARTS_TO_TRY.get(mark, [])
    shown = [part for part in parts if any(title.startswith(part) for title in titles)]
    steps = [_STEPS[mark]] if mark in _STEPS else []
    if shown:
        steps.append(f"Read {', '.join(f'“{part}”' for part in shown)} below.")
    if switches := [_PARTS[part] for part in parts if part not in shown]:
        steps.append(f"In params.yaml, {'; '.join(switches)}.")
    return steps


def _headline(verdicts: Sequence[Verdict], controls: Sequence[Control]) -> tuple[Mark, str]:
    if not verdicts:
        return "undecided", "nothing was compared with measurements"
    found = [own.finding for own in verdicts]
    reasons = [cell.text for cell in map(blocks.verdict_cell, verdicts) if cell.mark == "undecided"]
    of_all = f"of {len(verdicts)} condition" + "s" * (len(verdicts) > 1)
    if failures := [f"{words} in {found.count(own)}" for own, words in _FAILURES.items() if own in found]:
        rest = f", with no verdict in {len(reasons)}" * bool(reasons)
        return "failed", f"simulated chips {' and '.join(failures)} {of_all}{rest}"
    if reasons:
        return "undecided", f"no verdict in {len(reasons)} {of_all} ({', '.join(sorted(set(reasons)))})"
    if blocks.verdict_mark(verdicts[0], controls) != "passed":
        return "undecided", "no condition was told apart, but neither was a plain blur"
    return "passed", f"simulated chips {_FAILURES['told apart']} in none {of_all}"


def _span(values: Sequence[float], text: Callable[[float], str]) -> str:
    if not values:
        return "none"
    low, high = text(min(values)), text(max(values))
    return low + " throughout" * (len(values) > 1) if low == high else f"{low} to {high}"


def _data(conditions: Sequence[Condition], measured_source: str) -> str:
    simulated = dict.fromkeys(_SIMULATED.get(own.simulated_source, own.simulated_source) for own in conditions)
    measured = [_MEASURED.get(source, source) for source in measured_source.split(" + ")]
    return f"This sets {' and '.join(simulated) or 'nothing'} against {' and '.join(measured)}."
