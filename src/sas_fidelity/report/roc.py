"""ROC curves, overlaid in one figure or one small picture a run."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sas_fidelity.fidelity.records import FALSE_POSITIVE_RATES, RunRecord
from sas_fidelity.report.style import (
    GREY,
    INK,
    SMALL_PT,
    TEXT_PT,
    house_style,
    line_style,
    literal,
    network_colours,
    new_figure,
    save,
    save_grey,
    tidy,
)
from sas_fidelity.report.wording import condition_label, outcome, source_note

_WIDTH_IN = 6.2


def draw_roc_curves(records: Sequence[RunRecord], path: Path) -> None:
    """Write the ROC curves of one condition's runs."""
    save(roc_figure(records), path, dpi=130)


@house_style()
def roc_figure(records: Sequence[RunRecord], width_in: float = _WIDTH_IN) -> Figure:
    """Where it is narrower than usual, the legend goes below."""
    beside = width_in >= _WIDTH_IN
    figure = new_figure(4.0 if beside else 3.6 + 0.15 * len(records), min(width_in, _WIDTH_IN))
    axes, colours = figure.subplots(), network_colours(records)
    _roc_axes(axes)
    axes.set_title(literal(condition_label(records[0].condition), int(10 * width_in)), fontsize=TEXT_PT)
    runs = sorted((record.run for record in records), key=attrgetter("parameters", "network"))
    curves = [
        axes.plot(*_curve(run.true_positive_rates), line_style(run), color=colours[run.network])[0] for run in runs
    ]
    labels = [f"{literal(run.network, 18)}: {outcome(run)}" for run in runs]
    corner = (1.0, 1.0) if beside else (0.0, -0.16)
    axes.legend(curves, labels, loc="upper left", bbox_to_anchor=corner, fontsize=SMALL_PT, frameon=False)
    figure.suptitle(literal(source_note(records), 100), fontsize=SMALL_PT, fontstyle="italic", wrap=True)
    return figure


class RocPictures:
    """Draws one grey PNG a run, for hundreds of runs: axes and heading are rendered once a condition."""

    @house_style()
    def __init__(self) -> None:
        figure = Figure(figsize=(4.2, 4.4), dpi=110, facecolor="white")
        self._canvas = FigureCanvasAgg(figure)
        self._axes = figure.add_axes((0.14, 0.1, 0.8, 0.76))
        _roc_axes(self._axes)
        self._canvas.draw()
        self._blank = self._headed = self._canvas.copy_from_bbox(figure.bbox)
        (self._line,) = self._axes.plot([], [], color=INK)
        self._heading = figure.text(0.5, 0.98, "", ha="center", va="top", fontsize=SMALL_PT, linespacing=1.6)
        self._outcome = figure.text(0.5, 0.88, "", ha="center", fontsize=SMALL_PT)

    def draw(self, record: RunRecord, path: Path) -> None:
        run = record.run
        heading = "\n".join(literal(line, 75) for line in (condition_label(record.condition), source_note([record])))
        if heading != self._heading.get_text():
            self._heading.set_text(heading)
            self._canvas.restore_region(self._blank)
            self._axes.draw_artist(self._heading)
            self._headed = self._canvas.copy_from_bbox(self._canvas.figure.bbox)
        self._canvas.restore_region(self._headed)
        self._outcome.set_text(f"Network {literal(run.network, 20)}: {outcome(run)}")
        self._line.set_data(*_curve(run.true_positive_rates))
        self._axes.draw_artist(self._outcome)
        self._axes.draw_artist(self._line)
        save_grey(self._canvas, path, compress_level=1)


def _curve(true_positive_rates: Sequence[float]) -> tuple[list[float], list[float]]:
    """The curve from the origin, so that a perfect classifier shows its rise; nothing for a failed run."""
    return ([0, *FALSE_POSITIVE_RATES], [0, *true_positive_rates]) if true_positive_rates else ([], [])


def _roc_axes(axes: Axes) -> None:
    tidy(axes)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6, linestyle="--")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_xlabel("False-positive rate", fontsize=TEXT_PT)
    axes.set_ylabel("True-positive rate", fontsize=TEXT_PT)
