"""The words by which figures, tables and tracked runs name a condition, its sources and a run's caveats."""

from collections.abc import Iterable, Mapping, Sequence

from sas_fidelity.fidelity.findings import Control
from sas_fidelity.fidelity.records import Condition, Run, RunRecord
from sas_fidelity.study.conditions import CONDITIONS, in_figure

DIAGNOSIS_TITLE = "What gives it away"
FIT_TITLE, TRANSFER_TITLE = "The fitted model", "Does it matter?"
INTERVALS_COVER = "test scenes, not the training seed"

_TITLES = {name: condition.title for name, condition in CONDITIONS.items()} | {
    "ladder": "The ladder of physics",
    "fit": "The fitted model",
    "fit_start": "The model before its fit",
    "transfer": "The transfer study",
    "transfer_letters": "The transfer study's letters",
}
_SOURCES = {
    "stand-in": "Measured side: stand-in (a simulation, not data)",
    "none": "Both classes simulated",
}


def condition_title(name: str) -> str:
    return _TITLES.get(name, name)


def condition_label(condition: Condition) -> str:
    title = condition_title(condition.name)
    return title if condition.density is None else f"{title}, {condition.density}/m"


def source_suffix(condition: Condition) -> str:
    """For the end of a label, so that a quotation carries its source."""
    return "" if condition.measured_source == "none" else f" ({condition.measured_source})"


def left_out_sentences(left_out: Mapping[str, str], *names: str) -> list[str]:
    """Why those of these conditions that were left out have no runs."""
    titles: dict[str, list[str]] = {}
    for name in (name for name in names if name in left_out):
        title = condition_title(name)
        titles.setdefault(left_out[name], []).append(title[0].lower() + title[1:])
    return [f"Left out, because {reason}: {'; '.join(own)}." for reason, own in titles.items()]


def left_out_of_figure(left_out: Mapping[str, str], number: str) -> list[str]:
    return left_out_sentences(left_out, *(condition.name for condition in in_figure(number)))


def measured_sources(records: Iterable[RunRecord]) -> list[str]:
    """The sources of the measured side, or ["none"] if no record has one."""
    return sorted({record.condition.measured_source for record in records} - {"none"}) or ["none"]


def measured_note(source: str) -> str:
    return _SOURCES.get(source, f"Measured side: {source}")


def source_note(records: Sequence[RunRecord]) -> str:
    notes = list(map(measured_note, measured_sources(records)))
    others = sorted({record.condition.simulated_source for record in records} - {"point model"})
    matched = any(record.condition.verdict and record.condition.verdict.levels_matched for record in records)
    return "; ".join(notes + [f"simulated side: {source}" for source in others] + ["levels matched"] * matched)


def failed_controls(controls: Iterable[Control], condition: Condition) -> list[Control]:
    """Those that bear on a condition. Drift in the measured side does not, where both classes are simulated."""
    measured = condition.measured_source != "none"
    return [control for control in controls if control.status == "failed" and (measured or control.name == "blurred")]


def outcome(run: Run) -> str:
    """A run's AUC and α in a few words, with its caveats."""
    if run.auc is None:
        return "failed, no α"
    if run.alpha is None:
        return f"AUC {run.auc:.3f}" + ", likely leak, no α" * (run.status == "likely leak")
    return f"AUC {run.auc:.3f}, α {'≤' if run.status == 'still learning' else '='} {run.alpha:.3f}"
