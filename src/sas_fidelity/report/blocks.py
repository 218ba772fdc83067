"""The blocks that the study's page and a score's page share."""

from collections.abc import Iterable, Sequence

from sas_fidelity.fidelity.findings import Control, Gap, Verdict
from sas_fidelity.fidelity.records import Condition, Run, RunRecord, intervals_cover, status_notes
from sas_fidelity.report.grouping import in_order
from sas_fidelity.report.sections import Block, Gauge, Mark, Marked, Reading, Statement, Table
from sas_fidelity.report.wording import condition_label

NOTHING = "–"
WHAT_ALPHA_IS = (
    "Small convolutional networks learn to tell simulated sonar image chips from measured ones, and are tested on"
    " chips that they never saw. The apparent fidelity α is the entropy of a network's AUC: 1 where it cannot tell"
    " the two apart, and 0 where it always can."
)
GALLERY_CAPTION = "Chips as the networks see them, each scaled to its own peak."


def with_interval(value: float | None, low: float | None = None, high: float | None = None) -> str:
    if value is None:
        return NOTHING
    return f"{value:.2f}" + ("" if low is None else f" ({low:.2f} to {high:.2f})")


def alpha_gauge(value: float | None, low: float | None = None, high: float | None = None) -> str | Gauge:
    if value is None:
        return "no α"
    return Gauge(with_interval(value, low, high), value, None if low is None or high is None else (low, high))


def p_text(p_value: float | None) -> str:
    return NOTHING if p_value is None else f"{p_value:.2g}"


def gap_text(gap: Gap | None) -> str:
    return NOTHING if gap is None else str(gap).replace("-", "−")


def alpha_reading(value: str) -> Reading:
    return Reading("Fidelity α", value, "Higher is better: 0 is always told apart, 1 never.")


def gap_reading(value: str, name: str = "Gap") -> Reading:
    return Reading(name, value, "Lower is better: 0.01 is slight, 0.1 plain, 1 gross.")


def verdict_mark(verdict: Verdict) -> Mark:
    """How the simulator did."""
    if verdict.finding == "not told apart":
        return "passed"
    return "failed" if verdict.finding in ("told apart", "too little variety") else "undecided"


def verdict_cell(verdict: Verdict) -> Marked:
    return Marked("every network failed" if verdict.finding == "no network" else verdict.finding, verdict_mark(verdict))


def verdict_statement(label: str, verdict: Verdict) -> Statement:
    return Statement(label, verdict.sentence, verdict_mark(verdict))


def control_statement(control: Control) -> Statement:
    label = {"early_late": "Should look alike", "blurred": "Must be told apart"}[control.name]
    return Statement(label, control.sentence, control.status)


def control_warnings(controls: Iterable[Control]) -> list[Statement]:
    """What stands beside a result."""
    return [Statement("Read with care", each.sentence, "warning") for each in controls if each.status == "failed"]


def control_blocks(controls: Sequence[Control]) -> list[Block]:
    if not controls:
        return ["The controls were not run, so nothing here checks the test itself."]
    about = (
        "The controls test the test, on comparisons whose answers are known. Early measured scenes should look like"
        " late ones, and measured chips must be told from blurred copies of themselves."
    )
    return [about, *map(control_statement, controls)]


def sides_blocks(condition: Condition) -> list[Block]:
    """The dynamic range, matched levels, absolute level and phase, where they were recorded."""
    return [*condition.sides.sentences] if condition.sides else []


def runs_table(records: Sequence[RunRecord]) -> Table:
    """One condition's runs."""
    runs, condition = [record.run for record in in_order(records)], records[0].condition
    spread = any(run.repeat_aucs for run in runs)
    columns = ["Network", "α, from 0 to 1", *["Spread"] * spread, "AUC", "p", "Status", "Parameters", "Steps"]
    notes = ["Each network on the test chips."]
    if any(run.auc_low is not None for run in runs):
        notes.append(f"The 95 % intervals cover the {intervals_cover(runs)}, and each p is for its network alone.")
    if spread:
        notes.append("The spread is α's standard deviation over repeats with other seeds and splits.")
    notes += status_notes(runs)
    for name, auc in (
        ("the chip's mean alone", condition.chip_mean_auc),
        ("speckle statistics", condition.speckle_auc),
    ):
        if auc is not None:
            notes.append(f"AUC of {name}: {auc:.2f}.")
    return Table(" ".join(notes), columns, [_run_row(run, spread) for run in runs])


def _run_row(run: Run, spread: bool) -> list[str | Gauge]:
    return [
        run.network,
        alpha_gauge(run.alpha, run.alpha_low, run.alpha_high),
        *[with_interval(run.alpha_spread)] * spread,
        with_interval(run.auc, run.auc_low, run.auc_high),
        p_text(run.p_value),
        run.status + ", tuned" * run.tuned,
        f"{run.parameters:,}",
        f"{run.steps:,}",
    ]


def provenance(records: Sequence[RunRecord]) -> dict[str, str]:
    """The records' parameters, architectures and hashes. Where the records differ, each value is listed."""
    settings: dict[str, list[str]] = {}
    networks: dict[str, str] = {}
    hashes: dict[str, str] = {}
    for record in in_order(records):
        label = condition_label(record.condition)
        parts = []
        for name, value in record.settings.items():
            # A search chooses the learning rate with the architecture.
            if name.startswith("network.") or (record.run.tuned and name == "training.learning_rate"):
                parts.append(f"{name.partition('.')[2]} {value}")
            elif value not in settings.setdefault(name, []):
                settings[name].append(value)
        if parts:
            networks[f"network {record.run.network}" + f" ({label})" * record.run.tuned] = ", ".join(parts)
        first = "reference" if record.condition.measured_source == "none" else "measured"
        for part, name in (("measured", f"{label}: {first} chips"), ("simulated", f"{label}: simulated chips")):
            hashes.setdefault(f"SHA-256, {name}", record.hashes[part])
        hashes.setdefault("SHA-256, code", record.hashes["code"])
    return {name: "; ".join(settings[name]) for name in sorted(settings)} | networks | dict(sorted(hashes.items()))


def data_provenance(records: Sequence[RunRecord]) -> dict[str, str]:
    """What made the chips, without what trained on them."""
    training = ("training.", "network ", "seeds.training", "repeats", "device", "SHA-256, code")
    return {name: value for name, value in provenance(records).items() if not name.startswith(training)}


def control_provenance(records: Sequence[RunRecord]) -> dict[str, str]:
    """The controls share these records' schedule, seed and measured chips, and nothing else."""
    shared = ("training.", "seed", "scenes", "SHA-256, code")
    return {
        name: value
        for name, value in provenance(records).items()
        if name.startswith(shared) or name.endswith(": measured chips")
    }
