"""The metrics and plots of the targets and of the chosen density, which DVC compares between experiments."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.fidelity.records import FALSE_POSITIVE_RATES, Run, RunRecord
from sas_fidelity.report.tables import write_csv
from sas_fidelity.report.wording import condition_label, measured_sources, source_suffix
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.study.conditions import CONDITIONS

# DVC's own templates colour by revision, and cannot take a line's name from the data. Here that holds its source.
_PLOT_TEMPLATE = {
    "$schema": "https://vega.github.io/schema/vega-lite/v5.json",
    "data": {"values": "<DVC_METRIC_DATA>"},
    "title": "<DVC_METRIC_TITLE>",
    "width": 360,
    "height": 360,
    "mark": {"type": "line", "tooltip": True},
    "encoding": {
        "x": {"field": "<DVC_METRIC_X>", "type": "quantitative", "title": "<DVC_METRIC_X_LABEL>"},
        "y": {"field": "<DVC_METRIC_Y>", "type": "quantitative", "title": "<DVC_METRIC_Y_LABEL>"},
        "color": {
            "field": "condition",
            "type": "nominal",
            "scale": {"range": ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]},  # Okabe and Ito
            "legend": {"labelLimit": 400},
        },
        "strokeDash": {"field": "rev", "type": "nominal", "title": "revision"},
    },
}


def write_metrics(
    records: Sequence[RunRecord], metrics_path: Path, plots_folder: Path, left_out: Mapping[str, str] | None = None
) -> None:
    """Write each condition's verdict and means over networks; and its mean curves, with DVC's template for them.

    Failed networks and likely leaks have no α, so they are left out of the means and counted. Where any network is
    still learning, mean α is an upper bound.
    """
    at_density = [record for record in records if record.condition.density is not None]
    densities = {record.condition.density for record in at_density}
    if len(densities) != 1:
        raise InputError(f"records: metrics describe one density, but the records hold {len(densities)}")
    metrics: dict[str, object] = {"density": densities.pop(), "measured_source": ", ".join(measured_sources(records))}
    roc_rows, loss_rows = [], []
    for row in sorted(CONDITIONS.values(), key=lambda row: row.name):
        group = [record for record in records if record.condition.name == row.name]
        if not group:
            continue
        runs, condition = [record.run for record in group if record.run.alpha is not None], group[0].condition
        if scores := _scores(runs, condition.verdict):
            metrics[row.metrics_key] = scores
        if not runs:
            continue
        label = condition_label(condition) + source_suffix(condition)
        rates = zip(FALSE_POSITIVE_RATES.tolist(), *(run.true_positive_rates for run in runs), strict=True)
        roc_rows += [(label, 0.0, 0.0), *((label, false, fmean(true)) for false, *true in rates)]
        # A network that has stopped keeps its last loss; dropping it would make the mean jump.
        curves = [loss_curve(run.training_loss) for run in runs if run.training_loss]
        for step in max(curves, key=max, default={}):
            loss_rows.append((label, step, fmean(curve.get(step, curve[max(curve)]) for curve in curves)))
    for status in ("failed", "likely leak", "still learning"):
        metrics[status.replace(" ", "_")] = sum(record.run.status == status for record in at_density)
    if left_out:
        metrics["left_out"] = dict(left_out)
    write_text(metrics_path, json.dumps(metrics, indent=2) + "\n")
    write_csv(plots_folder / "roc.csv", ("condition", "false_positive_rate", "true_positive_rate"), roc_rows)
    write_csv(plots_folder / "loss.csv", ("condition", "step", "training_loss"), loss_rows)
    write_text(plots_folder / "template.json", json.dumps(_PLOT_TEMPLATE, indent=2) + "\n")


def _scores(runs: Sequence[Run], verdict: Verdict | None) -> dict[str, object]:
    names = ("auc", "alpha", "test_loss") if runs else ()
    scores: dict[str, object] = {name: round(fmean(getattr(run, name) for run in runs), 4) for name in names}
    if verdict:
        scores["finding"] = verdict.finding
        scores |= {name: float(f"{value:.4g}") for name, value in verdict.scores.items() if value is not None}
    return scores


def loss_curve(losses: Sequence[float], window: int = 10) -> dict[int, float]:
    """The mean loss of each `window` steps, keyed by the last of them. One batch's loss is mostly noise."""
    starts = range(0, len(losses), window)
    return {min(start + window, len(losses)): fmean(losses[start : start + window]) for start in starts}
