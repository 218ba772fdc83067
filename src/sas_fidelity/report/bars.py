"""α as bars, one colour a network."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from sas_fidelity.fidelity.records import Run, RunRecord
from sas_fidelity.report.style import GREY, INK, TEXT_PT, WARNING, tidy

HATCH = "//////"
_TOPS = {0.1: (0, 0.05, 0.1), 0.25: (0, 0.1, 0.2), 0.5: (0, 0.25, 0.5), 1: (0, 0.25, 0.5, 0.75, 1)}  # and their ticks
_MARKS = {  # by a run's status, or its being tuned: label, marker, size, edge, colour
    "still learning": ("still learning: α may be lower", "v", 3.2, 1, INK),
    "unsettled": ("unsettled: two starts disagree", "^", 3.2, 1, WARNING),
    "failed": ("failed to train: no α", "x", 3.2, 1, WARNING),
    "likely leak": ("likely leak: no α", "D", 3.2, 1, WARNING),
    "tuned": ("tuned on the training scenes", "*", 4.6, 0.2, INK),
}
_MARK_PT = 5.5


@dataclass(frozen=True)
class Bar:
    record: RunRecord
    x: float
    width: float
    hatched: bool = False


def alpha_axis(axes: Axes, top: float = 1) -> None:
    tidy(axes)
    axes.set_yticks(_TOPS[top], [f"{tick:g}" for tick in _TOPS[top]])
    axes.set_ylim(0, 1.15 * top)
    axes.spines["left"].set_bounds(0, top)
    axes.set_ylabel("Apparent fidelity α" + "\n(best is 1)" * (top < 1), fontsize=TEXT_PT)


def axis_top(records: Iterable[RunRecord]) -> float:
    """The lowest that holds these runs, since most α lie below 0.1."""
    highest = max(record.run.alpha or 0 for record in records)
    return min(top for top in _TOPS if top >= min(highest, 1))


def draw_bars(axes: Axes, bars: Sequence[Bar], colours: Mapping[str, str], top: float = 1) -> None:
    """An α of 0 leaves the bar's outline, a dash in its colour."""
    alpha_axis(axes, top)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(axis="x", length=0)
    for bar in bars:
        run = bar.record.run
        colour = colours[run.network]
        face, hatch = ("white", HATCH) if bar.hatched else (colour, None)
        if run.alpha is not None:
            (patch,) = axes.bar(bar.x, run.alpha, bar.width, color=face, edgecolor=colour, linewidth=1, hatch=hatch)
            patch.set(clip_on=False, in_layout=False)
        draw_marks(axes, run, bar.x)


def label_bars(axes: Axes, bars: Sequence[Bar], on_end: bool) -> None:
    """Each bar's α, above its marks."""
    for bar in bars:
        run = bar.record.run
        if run.alpha is not None:
            rise = (0, 2 + _MARK_PT * len(_marks([run])))
            text = f"{run.alpha:.{2 if run.alpha >= 0.01 else 3}f}".replace("0.000", "0")
            label = axes.annotate(text, (bar.x, run.alpha), rise, textcoords="offset points", ha="center", va="bottom")
            label.set(rotation=90 * (on_end and text != "0"), fontsize=6)


def draw_marks(axes: Axes, run: Run, x: float) -> None:
    """A run's caveats, stacked above its α."""
    for place, (label, marker, size, edge, colour) in enumerate(_marks([run]), 1):
        raised = offset_copy(axes.transData, axes.get_figure(root=True), y=place * _MARK_PT - 1, units="points")
        mark = Line2D([x], [run.alpha or 0], marker=marker, color=colour, ms=size, mew=edge, label=label, zorder=4)
        axes.add_artist(mark).set(transform=raised, clip_on=False, in_layout=False)


def mark_keys(records: Iterable[RunRecord]) -> list[Artist]:
    """Legend entries for the marks that these records bring."""
    return [
        Line2D([], [], linestyle="", marker=marker, color=colour, ms=size + 0.3, mew=edge, label=label)
        for label, marker, size, edge, colour in _marks([record.run for record in records])
    ]


def bar_key(label: str, hatched: bool) -> Artist:
    face, hatch = ("white", HATCH) if hatched else (GREY, None)
    return Patch(facecolor=face, edgecolor=GREY, hatch=hatch, linewidth=0.6, label=label)


def _marks(runs: Sequence[Run]) -> list[tuple[str, str, float, float, str]]:
    caveats = {run.status for run in runs} | {"tuned" for run in runs if run.tuned}
    return [mark for caveat, mark in _MARKS.items() if caveat in caveats]
