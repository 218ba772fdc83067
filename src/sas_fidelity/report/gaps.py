"""The gap, drawn with its interval."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

from sas_fidelity.fidelity.findings import Gap
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report.grouping import by_condition, is_added
from sas_fidelity.report.style import INK, SMALL_PT, TEXT_PT, tidy

GAP_LABEL = "Gap (best is 0)"


def gap_of(group: Sequence[RunRecord]) -> Gap | None:
    """Of one condition's runs, in order."""
    verdict = group[0].condition.verdict
    return verdict.gap if verdict else None


def gaps_by_density(records: Iterable[RunRecord]) -> dict[int, Gap]:
    """Of one condition, at the densities that have one, lowest first."""
    groups = by_condition(record for record in records if not is_added(record))
    return {group[0].condition.density or 0: gap for group in groups if (gap := gap_of(group))}


def short_text(value: float) -> str:
    return (f"{value:z.3f}" if abs(value) < 0.1 else f"{value:.2f}").replace("-", "−")


def draw_gaps(axes: Axes, places: Sequence[float], gaps: Sequence[Gap], **style: Any) -> None:
    """Points, with a whisker where there is an interval."""
    (line,) = axes.plot(places, [gap.value for gap in gaps], "o-", color=INK, markersize=3.5, linewidth=1)
    line.set(**style)
    for place, gap in zip(places, gaps, strict=True):
        if gap.low is not None and gap.high is not None:
            axes.vlines(place, gap.low, gap.high, color=line.get_color(), linewidth=0.9)


def draw_gap_panel(axes: Axes, places: Sequence[float], gaps: Sequence[Gap], **style: Any) -> None:
    """From 0 up, each with its value."""
    tidy(axes)
    draw_gaps(axes, places, gaps, **style)
    tops = [max(gap.value, gap.high or 0) for gap in gaps]
    for place, gap, top in zip(places, gaps, tops, strict=True):
        text = short_text(gap.value)
        axes.annotate(text, (place, top), (0, 4), textcoords="offset points", ha="center", fontsize=SMALL_PT)
    highest = max([0.01, *tops])
    axes.set_ylim(min([0, *(gap.low or gap.value for gap in gaps)]) - 0.06 * highest, 1.4 * highest)
    axes.set_ylabel(GAP_LABEL.replace(" ", "\n", 1), fontsize=TEXT_PT)
    axes.tick_params(axis="x", length=0)
