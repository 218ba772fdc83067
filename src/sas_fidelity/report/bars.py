"""One panel of a bar figure: α as bars, over a strip that shows the AUC behind each bar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.fidelity.records import Run, RunRecord, intervals_cover
from sas_fidelity.report.style import FAINT, GREY, INK, TEXT_PT, WARNING, tidy

HATCH = "//////"
_FOOT = -(0.07**2)  # bars start this far below zero, so that α = 0 still shows its colour and hatching
_MARKS = {  # by a run's status, or its being tuned: label, marker, size, edge, colour
    "still learning": ("still learning: α is an upper bound", "v", 3.2, 1, INK),
    "unsettled": ("unsettled: the best two starts disagree", "^", 3.2, 1, WARNING),
    "failed": ("failed to train: no α", "x", 3.2, 1, WARNING),
    "likely leak": ("likely leak: no α", "D", 3.2, 1, WARNING),
    "tuned": ("tuned on the training scenes", "*", 4.6, 0.2, INK),
}
_REPEAT: dict[str, Any] = {"linestyle": "", "marker": "o", "color": INK, "markerfacecolor": "white"}
_REPEAT |= {"markersize": 2.2, "markeredgewidth": 0.45}
_START: dict[str, Any] = {"linestyle": "", "marker": "_", "color": INK, "markersize": 3, "markeredgewidth": 0.6}


@dataclass(frozen=True)
class Bar:
    record: RunRecord
    x: float
    width: float
    hatched: bool = False


def alpha_axis(axes: Axes, ticks: Sequence[float] = (0, 0.01, 0.1, 0.25, 0.5, 1)) -> None:
    """Put α on a square-root scale, which opens up the range below 0.1 where most results lie."""
    tidy(axes)
    axes.set_yscale("function", functions=(lambda a: np.sign(a) * np.sqrt(np.abs(a)), lambda r: r * np.abs(r)))
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_ylim(_FOOT, 1.25)
    axes.spines["left"].set_bounds(0, 1)


def draw_bars(top: Axes, strip: Axes, bars: Sequence[Bar], colours: Mapping[str, str]) -> None:
    alpha_axis(top)
    top.set_ylabel("Apparent fidelity α\n(square-root scale)", fontsize=TEXT_PT)
    top.axhline(0, color=INK, linewidth=0.6, zorder=3)
    top.spines["bottom"].set_visible(False)
    top.tick_params(axis="x", length=0, pad=2, labelbottom=False)
    for bar in bars:
        run = bar.record.run
        colour = colours[run.network]
        face, hatch = ("white", HATCH) if bar.hatched else (colour, None)
        if run.auc is not None:
            strip.plot(bar.x, run.auc, "o", markersize=3.2, color=colour, markerfacecolor=face, markeredgewidth=0.7)
        if run.alpha is None:
            draw_marks(top, bar.record, bar.x, _FOOT / 4)
            continue
        top.bar(bar.x, run.alpha - _FOOT, bar.width, _FOOT, color=face, edgecolor=colour, linewidth=0.6, hatch=hatch)
        repeats = alpha(run.repeat_aucs).tolist()
        if repeats:
            top.plot([bar.x] * len(repeats), repeats, zorder=3.6, **_REPEAT)
        if starts := _other_starts(run):
            top.plot([bar.x] * len(starts), starts, zorder=3.6, **_START)
        draw_marks(top, bar.record, bar.x, _above(max([run.alpha, run.alpha_high or 0, *repeats, *starts]), 0.045))
    _draw_intervals(top, strip, bars, colours)
    _auc_axis(strip, [bar.record for bar in bars])


def _other_starts(run: Run) -> list[float]:
    """The α of those that trained as long as the bar's own: all at the short effort, and after it the runner-up."""
    if run.steps == run.short_steps:
        return [alpha(max(auc, 0.5)) for auc in run.short_aucs]
    return [] if run.runner_up_alpha is None else [run.runner_up_alpha]


def _draw_intervals(top: Axes, strip: Axes, bars: Sequence[Bar], colours: Mapping[str, str]) -> None:
    runs = [(bar.x, bar.record.run) for bar in bars]
    if spans := [(x, run.alpha_low, run.alpha_high) for x, run in runs if run.alpha_high is not None]:
        # The halo keeps a whisker visible on the darkest bars.
        halo = withStroke(linewidth=1.1, foreground="white", alpha=0.45)
        top.vlines(*np.array(spans).T, color=INK, linewidth=0.6, zorder=3.5, path_effects=[halo])
    if spans := [(x, run.auc_low, run.auc_high) for x, run in runs if run.auc_high is not None]:
        shades = [colours[run.network] for _, run in runs if run.auc_high is not None]
        strip.vlines(*np.array(spans).T, color=shades, linewidth=0.7, zorder=1.9)


def draw_marks(axes: Axes, record: RunRecord, x: float, height: float) -> None:
    """Mark a run's caveats, stacked upwards from a height on the scale of α."""
    for label, marker, size, edge, colour in _marks([record]):
        (mark,) = axes.plot(x, height, marker, color=colour, markersize=size, zorder=4, label=label)
        mark.set(clip_on=False, in_layout=False, markeredgewidth=edge)
        height = _above(height, 0.06)


def _above(height: float, gap: float) -> float:
    return float(np.sqrt(max(height, 0)) + gap) ** 2


def draw_chip_mean(strip: Axes, record: RunRecord, left: float, right: float, hatched: bool = False) -> None:
    if (auc := record.condition.chip_mean_auc) is not None:
        strip.plot([left, right], [auc, auc], color=INK, linewidth=0.8, linestyle=":" if hatched else "-", zorder=1.8)


def mark_keys(records: Sequence[RunRecord]) -> list[Artist]:
    """Legend entries for the marks that these records bring."""
    return [
        Line2D([], [], linestyle="", marker=marker, color=colour, ms=size + 0.3, mew=edge, label=label)
        for label, marker, size, edge, colour in _marks(records)
    ]


def bar_keys(records: Sequence[RunRecord]) -> list[Artist]:
    """Legend entries for all that `draw_bars` draws of these records, besides the bars."""
    keys: list[Artist] = []
    if any(record.run.auc_low is not None for record in records):
        label = f"95 % interval: covers the {intervals_cover(record.run for record in records)}"
        keys.append(Line2D([], [], linestyle="", marker="|", color=INK, markersize=7, mew=0.7, label=label))
    if any(record.run.repeat_aucs for record in records):
        keys.append(Line2D([], [], label="repeat with another seed and split", **_REPEAT))
    if any(_other_starts(record.run) for record in records):
        keys.append(Line2D([], [], label="another start, on the same split", **_START))
    keys.append(Line2D([], [], linestyle="", marker="s", color=GREY, ms=3.5, label="only a stub below the axis: α = 0"))
    return keys + mark_keys(records)


def bar_key(label: str, hatched: bool) -> Artist:
    face, hatch = ("white", HATCH) if hatched else (GREY, None)
    return Patch(facecolor=face, edgecolor=GREY, hatch=hatch, linewidth=0.6, label=label)


def chip_mean_key(label: str, hatched: bool = False) -> Artist:
    return Line2D([], [], color=INK, linewidth=0.8, linestyle=":" if hatched else "-", label=label)


def _marks(records: Sequence[RunRecord]) -> list[tuple[str, str, float, float, str]]:
    caveats = {record.run.status for record in records} | {"tuned" for record in records if record.run.tuned}
    return [mark for caveat, mark in _MARKS.items() if caveat in caveats]


def _auc_axis(strip: Axes, records: Sequence[RunRecord]) -> None:
    aucs = [auc for r in records for auc in (r.run.auc, r.run.auc_low, r.condition.chip_mean_auc) if auc is not None]
    lowest = min([0.5, *aucs])
    tidy(strip)
    ticks = (0.5, 0.75, 1) if lowest > 0.3 else (0, 0.5, 1)
    strip.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    strip.set_ylim(min(lowest, ticks[0]) - 0.07, 1.07)
    strip.axhspan(-1, 0.5, color=FAINT, alpha=0.6, linewidth=0, zorder=0)  # worse than chance
    strip.set_ylabel("AUC", fontsize=TEXT_PT)
    strip.tick_params(bottom=False)
