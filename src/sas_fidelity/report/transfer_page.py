"""The page of `sasfid transfer`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sas_fidelity.classifier.normalisation import evenly
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.errors import InputError
from sas_fidelity.report.blocks import NOTHING
from sas_fidelity.report.gallery import CHIPS_A_ROW, Row, named_row
from sas_fidelity.report.page import write_page
from sas_fidelity.report.sections import (
    Answer,
    Block,
    Gallery,
    Gauge,
    Mark,
    Picture,
    Reading,
    Section,
    Statement,
    Table,
)
from sas_fidelity.report.style import GREY, INK, SMALL_PT, TEXT_PT, house_style, literal, new_figure, tidy
from sas_fidelity.report.wording import measured_note
from sas_fidelity.sim_to_real import wording
from sas_fidelity.sim_to_real.records import NEGLIGIBLE_LOSS, Estimate, TransferRecord
from sas_fidelity.sim_to_real.result import Worth

_CLASSES_SHOWN = 2
_LEAD = (
    "A classifier of targets was trained on the simulation, on measurements and on mixtures, and tested on measured"
    " scenes that it never saw. The loss is the accuracy that is given up by training on the simulation, with every"
    " class counting alike: 0.05 is five more mistakes in a hundred."
)


def write_transfer_page(path: Path, worth: Worth, inputs: Mapping[str, str]) -> None:
    """`inputs` says what was read, in plain text."""
    record, answer = worth.record, _answer(worth.record)
    behind = record.settings | {f"SHA-256, {name}": digest for name, digest in record.hashes.items()}
    chips: list[Block] = [
        Gallery("The classes that lost most, as they lie in each side's files.", _rows(worth)),
        Table("The chips that were used.", ["Input", "What was read"], list(inputs.items())),
    ]
    sections = [
        Section("Chips", chips),
        Section(
            "Classes",
            [Statement(record.finding.capitalize(), worth.sentence, answer.mark), _class_table(record)],
            behind,
        ),
        Section("Mixtures", _mixtures(record)),
    ]
    source = measured_note(record.measured_source)
    write_page(path, "Training on the simulation", _LEAD, source, sections, answer)


def _answer(record: TransferRecord) -> Answer:
    before, after = record.measured_accuracy.value, record.simulated_accuracy.value
    readings = [
        Reading("Accuracy", f"{before:.2f} → {after:.2f}", "Trained on measured chips, then on simulated ones.")
    ]
    mark: Mark = "undecided"
    headline = "The classifier did not learn, so no loss can be given."
    if record.loss:
        readings.insert(
            0, Reading("Loss", wording.with_interval(record.loss), "Lower is better: 0 is as good as measured chips.")
        )
        mark = "passed" if wording.is_settled(record.loss) else "undecided"
        headline = "No loss was shown from training on the simulation."
    if record.finding == "loss":
        mark, headline = "failed", f"Training on the simulation costs accuracy, most on {record.classes[0].label!r}."
    data = (
        f"{record.name}: {len(record.classes)} classes, {wording.measured_count(record, record.tested_scenes)} tested."
    )
    return Answer(mark, headline, readings, data, " ".join(wording.next_steps(record)), wording.cautions(record))


def _loss_cell(loss: Estimate | None) -> str | Gauge:
    if loss is None:
        return NOTHING
    value, low, high = (max(own, 0) for own in (loss.value, loss.low, loss.high))
    return Gauge(wording.with_interval(loss), value, (low, high))


def _class_table(record: TransferRecord) -> Table:
    caption = (
        "Each class, the worst first, with the share of its measured chips that was recognised after each training."
        " The 95 % intervals cover the draw of the scenes, and the seed."
    )
    columns = "Class", "Loss", "Trained on measured", "Trained on simulated", "Then taken for", "Measured chips"
    rows = [
        [
            own.label,
            _loss_cell(own.loss),
            f"{own.measured_accuracy:.2f}",
            f"{own.simulated_accuracy:.2f}",
            own.taken_for or NOTHING,
            str(own.measured_chips),
        ]
        for own in record.classes
    ]
    return Table(caption, columns, rows)


def _mixtures(record: TransferRecord) -> list[Block]:
    caption = (
        f"Measured {record.unit}s joined the simulation, and gave half of each batch. Training on all"
        f" {record.training_scenes} of them alone reached {record.measured_accuracy.value:.3f}."
    )
    rows = [[str(own.measured_scenes), f"{own.accuracy:.3f}", _loss_cell(own.loss)] for own in record.mixtures]
    table = Table(caption, [f"Measured {record.unit}s", "Balanced accuracy", "Loss"], rows)
    if record.loss is None or len(rows) == 1:
        return [table]
    return [
        Picture(f"The loss that is left. Under the dashes at {NEGLIGIBLE_LOSS}, it is negligible.", _curve(record)),
        table,
    ]


@house_style()
def _curve(record: TransferRecord) -> Figure:
    figure = new_figure(2.4)
    draw_losses(figure.subplots(), record)
    return figure


def draw_losses(axes: Axes, record: TransferRecord) -> None:
    points = [(own.measured_scenes, own.loss.value, own.loss.low, own.loss.high) for own in record.mixtures if own.loss]
    if not points:
        raise InputError("the classifier did not learn, so there is no loss to draw")
    counts, values, lows, highs = np.transpose(points)
    axes.axhline(NEGLIGIBLE_LOSS, color=GREY, linewidth=0.6, linestyle="--")
    axes.vlines(counts, lows, highs, color=GREY, linewidth=0.9)
    axes.plot(counts, values, "o-", color=INK, linewidth=1, markersize=3)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(f"Measured {record.unit}s added to the simulation", fontsize=TEXT_PT)
    axes.set_ylabel("Loss, with its 95 % interval", fontsize=SMALL_PT)
    axes.set_title(literal(measured_note(record.measured_source)), fontsize=SMALL_PT, fontstyle="italic")
    tidy(axes)


def _rows(worth: Worth) -> dict[str, Row]:
    comparison, rows = worth.comparison, {}
    for own in worth.record.classes[:_CLASSES_SHOWN]:
        for number, (name, side) in enumerate(zip(CLASSES, comparison.sides, strict=True)):
            if (found := np.flatnonzero(side.labels == own.label)).size:
                which = found[evenly(found.size, CHIPS_A_ROW)]
                rows[f"{name}: {own.label}"] = named_row(comparison, number, which)
    return rows
