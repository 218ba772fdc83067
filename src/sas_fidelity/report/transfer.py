"""The transfer study as a section of the page: each simulator's loss against its α."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sas_fidelity.report.blocks import gap_text
from sas_fidelity.report.ladder import alpha_cell
from sas_fidelity.report.sections import Block, Gauge, Picture, Section, Table
from sas_fidelity.report.style import (
    GREY,
    INK,
    PAGE_WIDTH_IN,
    SMALL_PT,
    TEXT_PT,
    house_style,
    literal,
    new_figure,
    tidy,
)
from sas_fidelity.report.wording import INTERVALS_COVER, TRANSFER_TITLE, measured_note
from sas_fidelity.sim_to_real.study_records import Reached, Task, TaskResult, Transfer
from sas_fidelity.sim_to_real.wording import with_interval

_TASKS: dict[Task, str] = {"detection": "Target against background", "letters": "O against Q"}
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", INK)  # Okabe and Ito
_MARKERS = "os^DvPX*"
_SATURATED, _GUESSING = 0.995, 0.6
_MEASURES = {1: ("AUC", INTERVALS_COVER), 2: ("balanced accuracy", "scenes and the training seed")}  # by format


def transfer_sections(transfer: Transfer) -> list[Section]:
    """Empty where the study is off."""
    if transfer.measured_source is None:
        return []
    note, (measure, covered) = measured_note(transfer.measured_source), _MEASURES[transfer.format_version]
    blocks: list[Block] = [
        f"{note}. Target classifiers were trained on simulated scenes, on measured ones and on mixtures, and all were"
        f" tested on the same held-out measured scenes. The loss is the {measure} after measured training alone, less"
        " that after the other training.",
        *(_reading(task, measure) for task in transfer.tasks),
        Picture.at_both_widths(
            f"The loss in {measure} against each simulator's α, with 95 % intervals. The loss's covers the {covered}.",
            _figure,
            transfer.tasks,
            note,
            measure,
        ),
        *(_table(task, measure) for task in transfer.tasks),
    ]
    return [Section(TRANSFER_TITLE, blocks, transfer.provenance)]


def _title(task: TaskResult) -> str:
    return _TASKS[task.task] + (f", targets at {task.target_gain_db:+g} dB" if task.target_gain_db else "")


def _mixture(task: TaskResult, training: Reached) -> str:
    count = training.measured_scenes
    return f"{count} of {task.training_scenes} scenes measured" if count else "simulated scenes only"


def _reading(task: TaskResult, measure: str) -> str:
    reached, setting = task.measured.score, f"transfer.target_gain_db.{task.task}"
    if reached is None:
        return f"{_title(task)}: every network failed to train on the measured scenes, so there is no loss to show."
    text = f"{_title(task)}: measured training reached {measure} {reached:.3f} on {task.test_scenes} test scenes."
    if reached >= _SATURATED:
        return f"{text} A task this easy can hide a loss; lower {setting} for a harder one."
    if reached <= _GUESSING:
        return f"{text} That is close to guessing, so there is little to lose; raise {setting}."
    losses = [f"{loss.value:z.2f} with {own.simulator}" for own in task.simulators if (loss := own.trainings[0].loss)]
    return text + f" Training on a simulation alone lost {', '.join(losses)}." * bool(losses)


def _table(task: TaskResult, measure: str) -> Table:
    def scores(training: Reached) -> list[str]:
        score, loss = training.score, training.loss
        return ["all failed" if score is None else f"{score:.3f}", with_interval(loss) if loss else ""]

    rows: list[list[str | Gauge]] = [["none", "", "", "measured scenes only", *scores(task.measured)]]
    for own in task.simulators:
        alpha = alpha_cell(own.fidelity, own.still_learning)
        opening = own.simulator, alpha, gap_text(own.fidelity.gap)
        rows += [[*opening, _mixture(task, training), *scores(training)] for training in own.trainings]
    columns = "Simulator", "α (95 %)", "Gap (95 %)", "Trained on", measure[0].upper() + measure[1:], "Loss (95 %)"
    return Table(_title(task), columns, rows)


@house_style()
def _figure(tasks: list[TaskResult], note: str, measure: str, width_in: float) -> Figure:
    """A row for each task, and a column for each mixture. A narrow figure has one column."""
    simulators = tasks[0].simulators
    mixtures = len(simulators[0].trainings)
    across = mixtures if width_in >= PAGE_WIDTH_IN else 1
    down = len(tasks) * mixtures // across
    figure = new_figure(0.9 + 2.0 * down, width_in)
    grid = figure.subplots(down, across, sharex=True, squeeze=False)
    for task, panels in zip(tasks, grid.reshape(len(tasks), mixtures), strict=True):
        for mixture, axes in enumerate(panels):
            _draw_panel(axes, task, mixture)
            if mixture:
                axes.sharey(panels[0])
            if not mixture % across:
                axes.set_ylabel(_title(task).replace(", ", "\n") + f"\nLoss in {measure.split()[-1]}", size=TEXT_PT)
        panels[0].autoscale(axis="y")
    for axes in grid[-1]:
        axes.set_xlabel("Apparent fidelity α", fontsize=TEXT_PT)
    keys = [Line2D([], [], linestyle="", **_look(index)) for index in range(len(simulators))]
    labels = [literal(own.simulator, 16) for own in simulators]
    figure.legend(
        keys, labels, loc="outside lower center", ncols=int(width_in / 1.15), fontsize=SMALL_PT, frameon=False
    )
    figure.suptitle(literal(note), fontsize=SMALL_PT, fontstyle="italic", wrap=True)
    return figure


def _look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)], "markersize": 4.5}


def _draw_panel(axes: Axes, task: TaskResult, column: int) -> None:
    tidy(axes)
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set_xlim(-0.05, 1.05)
    axes.set_title(_mixture(task, task.simulators[0].trainings[column]).capitalize(), fontsize=TEXT_PT)
    missing = 0
    for index, own in enumerate(task.simulators):
        alpha, interval, loss = own.fidelity.alpha, own.fidelity.alpha_interval, own.trainings[column].loss
        if alpha is None or interval is None or loss is None:
            missing += 1
            continue
        look = _look(index)
        for x, y in ((interval, [loss.value] * 2), ([alpha] * 2, [loss.low, loss.high])):
            axes.plot(x, y, color=look["color"], linewidth=0.7)
        axes.plot(alpha, loss.value, markeredgecolor="white", markeredgewidth=0.4, zorder=3, **look)
    if missing:
        text = f"{missing} with no α or no loss: see the table"
        axes.text(0.5, 0.95, text, transform=axes.transAxes, ha="center", va="top", fontsize=SMALL_PT, color=GREY)
