"""A fit on a page: that of `sasfid fit`, or a section of the study's."""

import textwrap
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.normalisation import evenly
from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.findings import WHAT_THE_GAP_IS
from sas_fidelity.fitting.records import Fit, FitRecord, Parameter
from sas_fidelity.fitting.space import Range, in_words, value_text
from sas_fidelity.report.blocks import NOTHING, gap_reading, gap_text, verdict_statement
from sas_fidelity.report.gallery import CHIPS_A_ROW, Row, stored_row
from sas_fidelity.report.page import write_page
from sas_fidelity.report.sections import (
    Answer,
    Block,
    Cell,
    Folded,
    Gallery,
    Gauge,
    Marked,
    Picture,
    Reading,
    Section,
    Statement,
    Table,
)
from sas_fidelity.report.style import GREY, INK, SMALL_PT, TEXT_PT, WARNING, house_style, new_figure, tidy
from sas_fidelity.report.wording import FIT_TITLE, measured_note
from sas_fidelity.study.optional.fit_settings import ModelFit

_MOST_FAILURES = 50
_NONE_IS = {"density": "the dense limit", "pattern_hz": "each frequency's own beam pattern"}  # in the study's model
_LEAD = (
    "The simulator's parameters were moved until its chips best matched the measured ones, in the mean and the spread"
    " of statistics of speckle, texture, highlights and shadows. The gap is to measured scenes that the fit never saw."
    f" {WHAT_THE_GAP_IS} A parameter is fixed where the data decide its value."
)


def write_fit_page(path: Path, fit: Fit, inputs: Mapping[str, str]) -> None:
    """`inputs` says what was read, in plain text."""
    record = fit.record
    caption = "Measured chips that the fit never saw, and the simulator's with the fitted and the starting values."
    read = Table("What was fitted to what.", ["Input", "What was read"], list(inputs.items()))
    sections = [
        Section("Chips", [Gallery(caption, _rows_of_chips(fit))]),
        Section("Parameters", [_parameters_table(record)], _provenance(record)),
        Section("What differs most", [_differences_table(record)]),
        Section("Calls", [read, *_call_blocks(record)]),
    ]
    write_page(path, "Fitted simulator", _LEAD, measured_note(record.measured_source), sections, _answer(record))


def _answer(record: FitRecord) -> Answer:
    fixed, count = sum(own.constrained for own in record.parameters), len(record.parameters)
    found = "still differs from the data" if record.leaves_a_gap else "matches the data, as far as the statistics show"
    names = textwrap.shorten(", ".join(record.values), 120, placeholder=" and others")
    puzzles = []
    if record.leaves_a_gap and record.gap_after.low is not None and record.gap_after.low <= 0:
        puzzles.append(
            "The interval after the fit reaches 0, but it rests on the held-out scenes alone. Against all the measured"
            f" scenes, the gap is {gap_text(record.gap_to_all)}."
        )
    return Answer(
        "failed" if record.leaves_a_gap else "passed" if fixed == count else "warning",
        f"The fitted simulator {found}.",
        [
            gap_reading(gap_text(record.gap_after), "Gap after the fit"),
            Reading("Gap before", gap_text(record.gap_before), "With the starting values."),
            Reading("Parameters fixed", f"{fixed} of {count}", "The data decide these, and not the rest."),
        ],
        f"Fitted: {names}, to {len(record.fitted_scenes)} measured scenes; scored on {len(record.held_out_scenes)}"
        " others.",
        record.next_step,
        record.cautions + puzzles,
    )


def model_fit_sections(fit: ModelFit) -> list[Section]:
    """For the study's page; empty where the stage is off."""
    if not ((record := fit.record) and fit.verdict_before and fit.verdict_after):
        return []
    source = record.measured_source
    cautions = record.cautions + [record.next_step] * record.leaves_a_gap
    optional = [own.parameter for own in record.parameters if None in own.allowed]
    nones = [f"{words} in {name}" for name, words in _NONE_IS.items() if name in optional]
    blocks: list[Block] = [
        f"{measured_note(source)}. The model's backgrounds were fitted to the measured ones. {record.sentence}",
        _parameters_table(record),
        *[f"None stands for {', and '.join(nones)}."] * bool(nones),
        *([Statement("Read with care", " ".join(cautions), "warning")] if cautions else []),
        "Networks then met new scenes of the starting model and of the fitted one, against all the measured scenes.",
        verdict_statement(f"Before the fit ({source})", fit.verdict_before),
        verdict_statement(f"After the fit ({source})", fit.verdict_after),
        Folded("What differs most", [_differences_table(record)]),
        Folded("The calls", _call_blocks(record)),
    ]
    return [Section(FIT_TITLE, blocks, _provenance(record))]


def _parameters_table(record: FitRecord) -> Table:
    caption = (
        f"Fitted to {len(record.fitted_scenes)} scenes in {len(record.calls)} calls. Each bar spans the range that"
        " was allowed. The 95 % intervals cover the draw of the measured scenes and the simulator's own noise, but"
        " not physics that it lacks."
    )
    columns = ["Parameter", "Fitted value", "Start", "Allowed", "Fixed by the data"]
    return Table(caption, columns, list(map(_row, record.parameters)))


def _row(own: Parameter) -> list[Cell]:
    value: str | Gauge = value_text(own.value)
    allowed = list(map(value_text, own.allowed))
    if own.low is not None and own.high is not None:
        share = Range(*np.array(own.allowed, float)).share
        text = f"{value} ({value_text(own.low)} to {value_text(own.high)})"
        value = Gauge(text, share(float(own.value or 0)), (share(own.low), share(own.high)))
    joined = (", " if own.low is None else " to ").join(allowed)
    fixed = Marked(f"no: {own.note}", "warning") if own.flag else Marked("yes", "passed")
    return [own.parameter, value, value_text(own.start), joined, fixed]


def _differences_table(record: FitRecord) -> Table:
    caption = (
        "The differences that chance explains least after the fit: simulated less measured, in units of how much"
        " measured chips differ among themselves. A spread is the mean distance between chips of different scenes."
    )
    rows = [
        [f"{own.statistic}: {own.meaning}", own.of, f"{own.before:+.2f}", f"{own.after:+.2f}"]
        for own in record.differences
    ]
    return Table(caption, ["Statistic", "Differs in", "At the start", "Fitted"], rows)


def _provenance(record: FitRecord) -> dict[str, str]:
    scenes = {"fitted scenes": ", ".join(record.fitted_scenes), "held-out scenes": ", ".join(record.held_out_scenes)}
    return record.settings | scenes | {f"SHA-256, {name}": digest for name, digest in record.hashes.items()}


def _rows_of_chips(fit: Fit) -> dict[str, Row]:
    def row(comparison: Comparison, side: int, among: Array) -> Row:
        """All lie as the measured chips do, and have their levels where those were matched."""
        values, scale = comparison.chips(side, among[evenly(len(among), CHIPS_A_ROW)])
        like = replace(comparison.sides[0], values=values)
        return stored_row(like, np.arange(len(values)), scale, comparison.dynamic_range_db)

    after, before = (row(own, 1, np.arange(len(own.scenes[1]))) for own in (fit.after, fit.before))
    return {"Measured": row(fit.after, 0, np.flatnonzero(fit.held_out)), "Fitted": after, "At the start": before}


def _call_blocks(record: FitRecord) -> list[Block]:
    caption = (
        "The misfit of each call to the fitted scenes; a true simulator comes down to about 2. Most calls step aside"
        " on purpose, to find a slope. A cross is a call that failed."
    )
    blocks: list[Block] = [Picture(caption, _progress_figure(record))]
    if failures := record.failures[:_MOST_FAILURES]:
        rows = [[in_words(call.values), str(call.seed), call.error or NOTHING] for call in failures]
        table = Table(f"{len(rows)} of the {len(record.failures)}.", ["Values", "Seed", "What happened"], rows)
        blocks.append(Folded("The calls that failed", [table]))
    return blocks


@house_style()
def _progress_figure(record: FitRecord) -> Figure:
    figure = new_figure(2.2)
    axes, numbers = figure.subplots(), np.arange(1, len(record.calls) + 1)
    misfits = np.array([call.misfit for call in record.calls], float)
    axes.semilogy(numbers, misfits, "o", color=GREY, markersize=2.5)
    axes.step(numbers, np.fmin.accumulate(misfits), where="post", color=INK, linewidth=1)
    failed = numbers[[bool(call.error) for call in record.calls]]
    axes.plot(failed, np.full(failed.size, 0.97), "x", color=WARNING, transform=axes.get_xaxis_transform())
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter=LogFormatter())
    axes.set_xlabel("Call", fontsize=TEXT_PT)
    axes.set_ylabel("Misfit", fontsize=TEXT_PT)
    tidy(axes)
    axes.tick_params(which="minor", labelsize=SMALL_PT)
    return figure
