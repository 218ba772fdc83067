"""A result on a user's own axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.fidelity.result import Score
from sas_fidelity.fidelity.versions import Versions
from sas_fidelity.fitting.records import Fit, FitRecord
from sas_fidelity.fitting.space import Range, value_text
from sas_fidelity.report import bars
from sas_fidelity.report.blocks import gap_text
from sas_fidelity.report.compare import draw_ranking
from sas_fidelity.report.figures import label_networks
from sas_fidelity.report.style import GREY, INK, SMALL_PT, TEXT_PT, literal, network_colours, network_sizes, tidy
from sas_fidelity.report.transfer_page import draw_losses
from sas_fidelity.report.wording import measured_note, source_note
from sas_fidelity.sim_to_real.result import Worth


def plot(result: Score | Versions | Fit | Worth, ax: Axes | None = None) -> Axes:
    """Draw a result on the matplotlib axes `ax`, or in a new pyplot figure, and return the axes.

    That of `score` gives each network's α, `compare` each simulator's gap, `fit` each parameter within its range, and
    `transfer` the loss against the measured scenes that were added. All have their 95 % intervals.
    """
    if not isinstance(result, Score | Versions | Fit | Worth):
        raise InputError(f"result: expected that of score, compare, fit or transfer, not {type(result).__name__}")
    if ax is None:
        from matplotlib import pyplot  # which chooses a backend, and is not needed for a user's own axes

        ax = pyplot.figure(figsize=(5, 3), layout="constrained").subplots()
    if not isinstance(ax, Axes):
        raise InputError(f"ax: expected one matplotlib Axes, not {type(ax).__name__}")
    match result:
        case Score():
            _draw_score(ax, result.records)
        case Versions():
            draw_ranking(ax, result.ranking)
        case Fit():
            _draw_fit(ax, result.record)
        case Worth():
            draw_losses(ax, result.record)
    return ax


def _draw_score(axes: Axes, records: Sequence[RunRecord]) -> None:
    networks, verdict = list(network_sizes(records)), records[0].condition.verdict
    placed = [bars.Bar(record, networks.index(record.run.network), 0.7) for record in records]
    bars.draw_bars(axes, placed, network_colours(records))
    for bar in placed:
        run = bar.record.run
        if run.alpha_low is not None and run.alpha_high is not None:
            axes.vlines(bar.x, run.alpha_low, run.alpha_high, color="darkgrey", linewidth=1)
    label_networks(axes, records, axes.bbox.width / axes.figure.dpi)
    if keys := bars.mark_keys(records):
        axes.set_ylim(top=1.2 + 0.05 * len(keys))
        axes.legend(handles=keys, loc="upper center", ncols=2, fontsize=SMALL_PT, frameon=False)
    assert verdict is not None
    found = verdict.finding.capitalize() + f"; gap {gap_text(verdict.gap)}" * (verdict.gap is not None)
    axes.set_title(f"{found}\n{literal(source_note(records))}", fontsize=SMALL_PT)


def _draw_fit(axes: Axes, record: FitRecord) -> None:
    """A choice among options has no place in a range, so only its label shows it."""
    for place, own in enumerate(record.parameters):
        if own.low is not None and own.high is not None:
            share = Range(*np.array(own.allowed, float)).share
            axes.hlines(place, share(own.low), share(own.high), color=GREY)
            face = INK if own.constrained else "white"
            axes.plot(share(float(own.value or 0)), place, "o", color=INK, markerfacecolor=face)
    labels = [literal(f"{own.parameter} = {value_text(own.value)}", 40) for own in record.parameters]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_xticks([0, 1], ["lowest", "highest"])
    axes.set(xlim=(-0.05, 1.05), ylim=(len(labels) - 0.5, -0.5))
    axes.set_xlabel("Place in the allowed range (hollow: not fixed by the data)", fontsize=TEXT_PT)
    gaps = f"Gap {record.gap_before.value:z.3f} before the fit, and {record.gap_after.value:z.3f} after"
    axes.set_title(f"{gaps}\n{literal(measured_note(record.measured_source))}", fontsize=SMALL_PT)
    tidy(axes)
