"""The ladder of physics as a section of the page: each simulator's α and gap beside its cost."""

from itertools import pairwise
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from sas_fidelity.diagnosis.ladder import Climber, Cost, Costs, Ladder, Rung, plan_ladder
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.report.blocks import NOTHING, gap_text, verdict_cell, with_interval
from sas_fidelity.report.gaps import GAP_LABEL
from sas_fidelity.report.sections import Block, Cell, Folded, Gauge, Picture, Section, Table
from sas_fidelity.report.style import (
    FAINT,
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
from sas_fidelity.report.wording import measured_note
from sas_fidelity.simulation.model import Effect

_PARTS: dict[Climber, str] = {
    "targets": "Simulated targets on the measured background",
    "background": "Simulated background under the measured targets",
    "scene": "Simulated targets on the simulated background",
    "seabed": "The scene file's seabed against the measured background",
}
_FEET = {"scene": "both top rungs", "seabed": "a flat seabed"}
_CLIMB, _LEFT_OUT = "#0072b2", "#d55e00"  # Okabe and Ito


class _Row(NamedTuple):
    label: str
    rung: Rung
    cost: Cost
    against: Rung | None  # the rung that it differs from by one effect
    climbing: bool


def ladder_sections(ladder: Ladder, costs: Costs) -> list[Section]:
    """Empty where the ladder is off."""
    if ladder.measured_source is None:
        return []
    rows = {part: _rows(ladder, costs, part) for part in ladder.parts}
    note = measured_note(ladder.measured_source)
    blocks: list[Block] = [
        f"{note}. Effects are added to the model one at a time. One fault that remains can hide every other"
        " gain, so each effect is also left out of the top rung alone: that shows whether it is needed.",
        *(
            f"{_PARTS[part]}: {_shadow_reading(own, ladder.measured_shadows) if part == 'scene' else _reading(own)}"
            for part, own in rows.items()
        ),
        Picture.at_both_widths(
            "Each rung's α, from its best classifier, and its gap, with 95 % intervals that cover the scenes but not"
            " the training seed. A triangle was still learning, so its α may be lower. The tables give the CPU time.",
            _figure,
            rows,
            note,
        ),
        *(Folded(_PARTS[part], [_table(own)]) for part, own in rows.items()),
    ]
    return [Section("A ladder of physics", blocks, ladder.provenance)]


def alpha_cell(verdict: Verdict, still_learning: bool) -> Gauge | str:
    if verdict.alpha is None or verdict.alpha_interval is None:
        return f"none: {verdict.finding}"
    bound = "≤ " if still_learning and round(verdict.alpha, 2) else ""
    return Gauge(bound + with_interval(verdict.alpha, *verdict.alpha_interval), verdict.alpha, verdict.alpha_interval)


def _rows(ladder: Ladder, costs: Costs, part: Climber) -> list[_Row]:
    climb = [ladder.rung(part, effects) for effects in plan_ladder(part, ladder.effects).climb.values()]
    top, cost = climb[-1], costs.rungs[part]
    rows = [_Row(_FEET.get(part, "the model"), climb[0], cost[climb[0].name], None, True)]
    for below, rung in pairwise(climb):
        rows.append(_Row(f"+ {_words(rung.effects[-1])}", rung, cost[rung.name], below, True))
    for effect in top.effects if part != "scene" else ():
        rung = ladder.rung(part, [other for other in top.effects if other != effect])
        rows.append(_Row(f"all but {_words(effect)}", rung, cost[rung.name], top, False))
    return rows


def _words(effect: Effect) -> str:
    return effect.replace("_", " ")


def _reading(rows: list[_Row]) -> str:
    top = [row for row in rows if row.climbing][-1].rung.verdict
    if top.finding == "told apart":
        return "even the top rung is told apart, so a fault remains that is not on this ladder."
    if top.finding != "not told apart":
        return f"the top rung has no verdict ({top.finding})."
    needed = [row.label for row in rows if not row.climbing and row.rung.verdict.finding == "told apart"]
    missed = ", or without ".join(label.removeprefix("all but ") for label in needed)
    ending = f"It is told apart without {missed}." if needed else "No one effect's absence was detected."
    return f"the top rung is not told apart. {ending}"


def _shadow_reading(rows: list[_Row], measured_shadows: bool) -> str:
    without, shadowed = (row.rung.verdict.finding for row in rows)
    measured = "have shadows" if measured_shadows else "are sums of targets and backgrounds, which have no shadows"
    return f"without shadows, {without}; with them, {shadowed}. The measured scenes {measured}."


def _table(rows: list[_Row]) -> Table:
    def cells(row: _Row) -> list[Cell]:
        verdict = row.rung.verdict
        return [
            row.label,
            verdict_cell(verdict),
            alpha_cell(verdict, row.rung.still_learning),
            gap_text(verdict.gap),
            _changes(row.against.verdict, verdict) if row.against else "",
            NOTHING if verdict.finding == "no network" else f"{verdict.auc:.3f} ({verdict.classifier.split()[0]})",
            f"{row.cost.scene_s:.2f}",
            f"{row.cost.setup_s:.1f}",
        ]

    columns = ("Simulator", "Verdict", "α (95 %)", "Gap (95 %)", "Change", "Best AUC", "CPU s a scene", "Set-up s")
    caption = "A change is from the rung below, or for “all but” from the top rung."
    return Table(caption, columns, list(map(cells, rows)))


def _changes(before: Verdict, after: Verdict) -> str:
    changes = []
    if before.alpha is not None and after.alpha is not None:
        changes.append(f"α\N{NO-BREAK SPACE}{after.alpha - before.alpha:+z.2f}")
    if before.gap and after.gap:
        changes.append(f"gap\N{NO-BREAK SPACE}{after.gap.value - before.gap.value:+z.3f}")
    return ", ".join(changes).replace("-", "−")


@house_style()
def _figure(rows: dict[Climber, list[_Row]], note: str, width_in: float) -> Figure:
    """A narrow one has no room for the cost."""
    panels = [("α (best is 1)", _draw_alpha)]
    if any(row.rung.verdict.gap for own in rows.values() for row in own):
        panels.append((GAP_LABEL, _draw_gap))
    if width_in >= PAGE_WIDTH_IN:
        panels.append(("CPU seconds a scene", _draw_cost))
    heights = [len(own) + 1 for own in rows.values()]
    figure = new_figure(1.1 + 0.21 * sum(heights), width_in)
    grid = figure.subplots(len(rows), len(panels), sharex="col", sharey="row", height_ratios=heights, squeeze=False)
    for (part, own), line in zip(rows.items(), grid, strict=True):
        places = [index + 0.6 * (not row.climbing) for index, row in enumerate(own)]
        for axes, (_, draw) in zip(line, panels, strict=True):
            for y, row in zip(places, own, strict=True):
                draw(axes, y, row, _CLIMB if row.climbing else _LEFT_OUT)
            tidy(axes)
            axes.grid(False, axis="y")
            axes.grid(axis="x", color=FAINT, linewidth=0.5)
            axes.tick_params(axis="y", length=0)
        line[0].set_yticks(places, [row.label for row in own], color=INK)
        line[0].set_ylim(places[-1] + 0.7, -0.7)
        line[-1].set_title(_PARTS[part], fontsize=TEXT_PT, loc="right")
    for axes, (label, _) in zip(grid[-1], panels, strict=True):
        axes.set_xlabel(label, fontsize=TEXT_PT)
    grid[-1, 0].set(xlim=(-0.05, 1.05))
    figure.suptitle(literal(note), fontsize=SMALL_PT, fontstyle="italic", wrap=True)
    return figure


def _draw_alpha(axes: Axes, y: float, row: _Row, colour: str) -> None:
    verdict = row.rung.verdict
    if verdict.alpha is None or verdict.alpha_interval is None:
        axes.text(0, y, "no α", fontsize=SMALL_PT, color=GREY, va="center")
        return
    axes.plot(verdict.alpha_interval, [y, y], color=colour, linewidth=1.2)
    axes.plot(verdict.alpha, y, "<" if row.rung.still_learning else "o", color=colour, markersize=4.5)


def _draw_gap(axes: Axes, y: float, row: _Row, colour: str) -> None:
    if gap := row.rung.verdict.gap:
        axes.barh(y, gap.value, 0.6, color=colour)
        if gap.low is not None and gap.high is not None:
            axes.hlines(y, gap.low, gap.high, color=INK, linewidth=0.8)


def _draw_cost(axes: Axes, y: float, row: _Row, colour: str) -> None:
    """On a log scale, since shadows cost a hundred times as much as the rest."""
    axes.semilogx(row.cost.scene_s, y, "s", color=colour, markersize=3.5)
    axes.xaxis.set(major_formatter="{x:g}", minor_formatter=LogFormatter())
    axes.tick_params(which="minor", labelsize=SMALL_PT)
