"""The results as a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from sas_fidelity.fidelity.findings import GAP_COLUMNS, Control
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report.grouping import in_order, is_added
from sas_fidelity.report.spreadsheets import inert
from sas_fidelity.report.wording import failed_controls
from sas_fidelity.runtime.atomic import write_text

RESULT_COLUMNS = (
    *("figure", "condition", "density", "measured_source", "simulated_source", "network", "parameters", "steps"),
    *("status", "auc", "alpha", "auc_low", "auc_high", "alpha_low", "alpha_high", "p_value", "alpha_spread", "tuned"),
    *("test_loss", "chip_mean_auc", "chip_mean_p_value", "speckle_auc", "gain_db", "failed_controls"),
    *("finding", "verdict_auc", "verdict_alpha", "verdict_p_value"),
    *("total_steps", "runner_up_alpha", "short_steps", "short_auc", "short_alpha"),
    *GAP_COLUMNS,
)


def write_results(records: Sequence[RunRecord], path: Path, controls: Sequence[Control] = ()) -> None:
    """Write one row a run, by condition and then by parameter count. What a run does not have is empty."""
    rows = []
    # An added network's record holds a verdict of its own, which is not the condition's.
    verdicts = {
        (own.condition.name, own.condition.density): own.condition.verdict for own in records if not is_added(own)
    }
    for record in in_order(records):
        condition, run = record.condition, record.run
        failed = [f"{control.name} ({control.chips})" for control in failed_controls(controls, condition)]
        fields = dict(condition) | dict(run) | {"condition": condition.name, "failed_controls": "; ".join(failed)}
        fields |= {name: getattr(run, name) for name in ("alpha_spread", "runner_up_alpha", "short_auc", "short_alpha")}
        if verdict := verdicts.get((condition.name, condition.density)):
            fields |= {"finding": verdict.finding, **verdict.scores}
        rows.append([fields.get(column) for column in RESULT_COLUMNS])
    write_csv(path, RESULT_COLUMNS, rows)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *([_cell(value) for value in row] for row in rows)])
    write_text(path, text.getvalue())


def _cell(value: object) -> object:
    return f"{value:.10g}" if isinstance(value, float) else inert(value)
