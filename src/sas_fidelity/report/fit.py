"""A fit on a page: that of `sasfid fit`, or a section of the study's."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sas_fidelity.classifier.normalisation import evenly
from sas_fidelity.fitting.records import Fit, FitRecord, Parameter
from sas_fidelity.fitting.space import Range, in_words, value_text
from sas_fidelity.report.blocks import NOTHING, verdict_statement
from sas_fidelity.report.gallery import gallery_figure, stored_row
from sas_fidelity.report.page import write_page
from sas_fidelity.report.sections import Block, Folded, Gauge, Picture, Section, Statement, Table
from sas_fidelity.report.style import GREY, INK, SMALL_PT, TEXT_PT, WARNING, house_style, new_figure, tidy
from sas_fidelity.report.wording import measured_note
from sas_fidelity.study.optional.fit_settings import ModelFit

_CHIPS_A_ROW, _MOST_FAILURES = 6, 50
_LEAD = (
    "The simulator's parameters were moved until its chips matched the measured ones in the statistics of speckle,"
    " texture, highlights and shadows. The gap says how far apart the two are: 0 is alike, 0.01 slight, 0.1 plain"
    " and 1 gross."
)


def write_fit_page(path: Path, fit: Fit, inputs: Mapping[str, str]) -> None:
    """`inputs` says what was read, in plain text."""
    record = fit.record
    caption = "Measured chips that the fit never saw, and the simulator's with the fitted and the starting values."
    sections = [
        Section("Result", _result_blocks(record), _provenance(record)),
        Section("Chips", [Picture(caption, _gallery(fit))]),
        Section("What differs most", [_differences_table(record)]),
        Section(
            "Calls",
            [
                Table("What was fitted to what.", ["Input", "What was read"], list(inputs.items())),
                *_call_blocks(record),
            ],
        ),
    ]
    write_page(path, "Fitted simulator", _LEAD, measured_note(record.measured_source), sections)


def model_fit_sections(fit: ModelFit) -> list[Section]:
    """For the study's page; empty where the stage is off."""
    if not (fit.record and fit.verdict_before and fit.verdict_after):
        return []
    source = fit.record.measured_source
    *result, next_step, table = _result_blocks(fit.record)
    blocks: list[Block] = [
        f"{measured_note(source)}. The model's backgrounds were fitted to the measured ones. Networks then met new"
        " scenes of the starting model and of the fitted one, each against all the measured scenes.",
        *result,
        table,
        verdict_statement(f"Before the fit ({source})", fit.verdict_before),
        verdict_statement(f"After the fit ({source})", fit.verdict_after),
        *([next_step] if fit.record.leaves_a_gap else []),
        Folded("What differs most", [_differences_table(fit.record)]),
        Folded("The calls", _call_blocks(fit.record)),
    ]
    return [Section("The fitted model", blocks, _provenance(fit.record))]


def _result_blocks(record: FitRecord) -> list[Block]:
    fixed = sum(own.constrained for own in record.parameters)
    label = f"The data fix {fixed} of {len(record.parameters)} parameters"
    caption = (
        f"Fitted to {len(record.fitted_scenes)} scenes in {len(record.calls)} calls. Each bar spans the range that"
        " was allowed. The 95 % intervals cover the draw of the measured scenes and the simulator's own noise, but"
        " not physics that it lacks."
    )
    columns = ["Parameter", "Fitted value", "Start", "Allowed", "Fixed by the data"]
    return [
        Statement(label, record.sentence, warning=record.leaves_a_gap),
        *([Statement("Read with care", " ".join(record.cautions), warning=True)] if record.cautions else []),
        Statement("What to do next", record.next_step),
        Table(caption, columns, list(map(_row, record.parameters))),
    ]


def _row(own: Parameter) -> list[str | Gauge]:
    value: str | Gauge = value_text(own.value)
    allowed = list(map(value_text, own.allowed))
    if own.low is not None and own.high is not None:
        share = Range(*np.array(own.allowed, float)).share
        text = f"{value} ({value_text(own.low)} to {value_text(own.high)})"
        value = Gauge(text, share(float(own.value or 0)), (share(own.low), share(own.high)))
    joined = (", " if own.low is None else " to ").join(allowed)
    return [own.parameter, value, value_text(own.start), joined, f"no: {own.note}" if own.flag else "yes"]


def _differences_table(record: FitRecord) -> Table:
    caption = (
        "The differences that chance explains least after the fit: simulated less measured, in units of how much"
        " measured chips differ among themselves. A spread is the mean distance between chips of different scenes."
    )
    rows = [[own.meaning, own.of, f"{own.before:+.2f}", f"{own.after:+.2f}"] for own in record.differences]
    return Table(caption, ["Statistic", "Its", "At the start", "Fitted"], rows)


def _provenance(record: FitRecord) -> dict[str, str]:
    scenes = {"fitted scenes": ", ".join(record.fitted_scenes), "held-out scenes": ", ".join(record.held_out_scenes)}
    return record.settings | scenes | {f"SHA-256, {name}": digest for name, digest in record.hashes.items()}


@house_style()
def _gallery(fit: Fit) -> Figure:
    rows = {}
    for title, comparison, side in (
        ("measured", fit.after, 0),
        ("fitted", fit.after, 1),
        ("at the start", fit.before, 1),
    ):
        shown = np.arange(len(comparison.scenes[side])) if side else np.flatnonzero(fit.held_out)
        which = shown[evenly(len(shown), _CHIPS_A_ROW)]
        values, scale = comparison.chips(side, which)  # at the measured levels, where those were matched
        like = replace(
            comparison.sides[0], values=values, kind=comparison.sides[side * (not comparison.level_map)].kind
        )
        rows[title] = stored_row(like, np.arange(len(which)), scale, comparison.dynamic_range_db)
    return gallery_figure(rows)


def _call_blocks(record: FitRecord) -> list[Block]:
    caption = (
        "The misfit of each call to the fitted scenes; about 1 is as close as chance allows. Most calls step aside"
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
    axes.set_xlabel("Call", fontsize=TEXT_PT)
    axes.set_ylabel("Misfit", fontsize=TEXT_PT)
    tidy(axes)
    axes.tick_params(which="minor", labelsize=SMALL_PT)
    return figure
