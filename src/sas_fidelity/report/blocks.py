"""The blocks that the study's page and a score's page share."""

from collections.abc import Iterable, Mapping, Sequence
from math import isclose

from sas_fidelity.fidelity.findings import SPECKLE, WHAT_THE_GAP_IS, ClassVerdict, Control, Gap, Verdict
from sas_fidelity.fidelity.records import Condition, Run, RunRecord, intervals_cover, status_notes
from sas_fidelity.fidelity.versions import Version
from sas_fidelity.report.grouping import in_order, is_added
from sas_fidelity.report.sections import Block, Cell, Folded, Gauge, Mark, Marked, Reading, Statement, Table
from sas_fidelity.report.wording import condition_label

NOTHING = "–"
HOW_IT_IS_MEASURED = (
    "Small convolutional networks learn to tell simulated sonar image chips from measured ones, and are tested on"
    " scenes that they never saw. One more classifier is a regression on the speckle statistics, which are named"
    " measures of each chip's speckle, texture, highlight and shadow. A classifier's AUC is 0.5 where it guesses and 1"
    " where it is always right. The apparent fidelity α is the entropy of that AUC, so it falls from 1 to 0.\n"
    "Once α is 0, it cannot say which of two simulators is closer. The gap can: it is a distance between the two"
    f" sides' statistics. {WHAT_THE_GAP_IS}"
)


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


def verdict_mark(verdict: Verdict | ClassVerdict | Version, controls: Iterable[Control] = ()) -> Mark:
    """How the simulator did. Networks that miss a blur cannot pass it."""
    if verdict.finding == "not told apart":
        return "undecided" if any(own.name == "blurred" and own.status == "failed" for own in controls) else "passed"
    return "failed" if verdict.finding in ("told apart", "too little variety") else "undecided"


def verdict_cell(verdict: Verdict | ClassVerdict | Version, controls: Iterable[Control] = ()) -> Marked:
    words = {"no network": "every network failed", "no groups": "scenes not known", None: "not trained"}
    if isinstance(verdict, Verdict) and verdict.by_minority:
        words["told apart"] = "told apart by a few odd chips"
    return Marked(words.get(verdict.finding, str(verdict.finding)), verdict_mark(verdict, controls))


def best_classifiers(records: Sequence[RunRecord]) -> list[str]:
    """All that reached the AUC of this condition's verdict."""
    condition = records[0].condition
    assert condition.verdict is not None
    if condition.verdict.finding in ("likely leak", "no network"):  # these name no best
        return [condition.verdict.classifier]
    aucs = {record.run.network: record.run.auc for record in in_order(records) if not is_added(record)}
    aucs[SPECKLE] = condition.speckle_auc
    tied = [name for name, auc in aucs.items() if auc is not None and isclose(auc, condition.verdict.auc)]
    return list(dict.fromkeys([condition.verdict.classifier, *tied]))


def verdict_statement(
    label: str, verdict: Verdict, best: Sequence[str] = (), controls: Iterable[Control] = ()
) -> Statement:
    """`best` is from `best_classifiers`."""
    tie = f" These tie for best: {', '.join(best)}." * (len(best) > 1)
    gap = f" The gap is {gap_text(verdict.gap)}." * (verdict.gap is not None)
    text = " ".join([verdict.sentence + tie + gap, *verdict.puzzles])
    return Statement(label, text, verdict_mark(verdict, controls))


def control_statement(control: Control) -> Statement:
    label = {"early_late": "Should look alike", "blurred": "Must be told apart"}[control.name]
    return Statement(label, control.sentence, control.status)


def control_warnings(controls: Iterable[Control]) -> list[str]:
    """What stands beside a result."""
    return [control.sentence for control in controls if control.status == "failed"]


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
    runs = [record.run for record in in_order(records)]
    notes = ["Each network on the test chips, smallest first."]
    if any(run.auc_low is not None for run in runs):
        notes.append(f"The 95 % intervals cover the {intervals_cover(runs)}, and each p is for its network alone.")
    if any(run.repeat_aucs for run in runs):
        notes.append("The spread is α's standard deviation over repeats with other seeds and splits.")
    if any(run.runner_up_auc for run in runs):
        notes.append("Each network trains from several random starts, and the runner-up is the second best.")
    rows = list(map(_run_cells, runs))
    columns = [name for name in rows[0] if any(row[name] != NOTHING for row in rows)]
    return Table(" ".join(notes + status_notes(runs)), columns, [[row[name] for name in columns] for row in rows])


def _run_cells(run: Run) -> dict[str, Cell]:
    status = run.status + ", tuned" * run.tuned
    return {
        "Network": run.network,
        "α, from 0 to 1": alpha_gauge(run.alpha, run.alpha_low, run.alpha_high),
        "Spread": with_interval(run.alpha_spread),
        "Runner-up's α": with_interval(run.runner_up_alpha),
        "AUC": with_interval(run.auc, run.auc_low, run.auc_high),
        "p": p_text(run.p_value),
        "Training": status if run.alpha is not None else Marked(status, "warning"),
        "Parameters": f"{run.parameters:,}",
        "Steps": f"{run.steps:,}",
    }


def simple_checks_table(conditions: Mapping[str, Condition]) -> Table:
    """What tells the sides apart with no network, by the conditions' labels."""
    has_gain = any(own.gain_db is not None for own in conditions.values())
    rows = [
        [label, _brightness(own.chip_mean_auc), with_interval(own.speckle_auc), *[_gain(own.gain_db)] * has_gain]
        for label, own in conditions.items()
    ]
    caption = (
        "The AUC with no network: 0.5 is guessing, and 1 always right. A chip's brightness is its mean level under its"
        " own peak, so where that alone tells the sides apart, their contrast differs."
    )
    caption += " The gain calibrates the simulated part of a composite." * has_gain
    return Table(caption, ["Condition", "By brightness alone", "By speckle statistics", *["Gain"] * has_gain], rows)


def _brightness(auc: float | None) -> str:
    """The record's AUC ranks the brighter chip as simulated, so 0 tells the sides apart as surely as 1."""
    if auc is None:
        return NOTHING
    way = "" if abs(auc - 0.5) < 0.1 else f", simulated {'brighter' if auc > 0.5 else 'darker'}"
    return f"{max(auc, 1 - auc):.2f}{way}"


def _gain(gain_db: float | None) -> str:
    return NOTHING if gain_db is None else f"{gain_db:+z.1f} dB".replace("-", "−")


def least_real_blocks(records: Sequence[RunRecord]) -> list[Block]:
    best = max(records, key=lambda record: record.run.auc or 0)
    if not best.least_real:
        return []
    caption = (
        f"The test chips of each side that look least real to network {best.run.network}, whose AUC is"
        f" {best.run.auc:.2f}. A higher logit looks more simulated. With an AUC near 0.5, the order is chance."
    )
    rows = [[chip.name, chip.side, chip.scene, f"{chip.logit:.2f}"] for chip in best.least_real]
    return [Folded("The chips that look least real", [Table(caption, ["Chip", "Side", "Scene", "Logit"], rows)])]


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
