"""The study's figures, drawn from run records alone, at a page's width or a narrow one."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from math import floor, log10
from pathlib import Path
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sas_fidelity.core.air import air_sound_speed_m_s
from sas_fidelity.fidelity.findings import Control
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report import bars, legends
from sas_fidelity.report.gaps import GAP_LABEL, draw_gap_panel, draw_gaps, gap_of, gaps_by_density
from sas_fidelity.report.grouping import at_short_effort, by_condition, of_figures
from sas_fidelity.report.legends import Frame
from sas_fidelity.report.style import (
    GREY,
    NARROW_WIDTH_IN,
    SMALL_PT,
    TEXT_PT,
    house_style,
    line_style,
    literal,
    network_colours,
    network_sizes,
    new_figure,
    save,
    tidy,
)
from sas_fidelity.report.wording import condition_title, left_out_of_figure, source_note
from sas_fidelity.study.conditions import CONDITIONS, PANELS, in_figure

RULE_POINTS = 8  # a wavelength, as is often recommended for a point model
_PAGE = Frame()
_LETTERS_IN = 12.5  # of the smallest type, as capitals
_NETWORKS = "Network (parameters)"
_DENSITY = "Density of scatterers (points/m)"
_LINES = (("#0072b2", "o", "-"), ("#d55e00", "s", "--"), ("#009e73", "^", ":"))  # Okabe and Ito


@house_style()
def draw_figure(
    name: str,
    records: Sequence[RunRecord],
    folder: Path,
    narrow_folder: Path,
    controls: Sequence[Control] = (),
    left_out: Mapping[str, str] | None = None,
) -> None:
    """Write one of FIGURES into `folder` as PNG and PDF, and for a narrow screen into `narrow_folder` as PNG."""
    draw, number, is_short = FIGURES[name]
    records = at_short_effort(records) if is_short else records
    frame = Frame(controls, left_out_of_figure(left_out or {}, number) if number else ())
    save(draw(records, frame), folder / f"{name}.png", folder / f"{name}.pdf")
    save(draw(records, replace(frame, width_in=NARROW_WIDTH_IN)), narrow_folder / f"{name}.png")


def figure2(records: Sequence[RunRecord], frame: Frame = _PAGE) -> Figure:
    """Simulated targets, alone (solid) and on a background that both classes share (hatched), by network."""
    shown = of_figures(records, "2")
    if not shown:
        return frame.empty("This study has no runs for Figure 2.")
    groups = {CONDITIONS[group[0].condition.name].alone is not None: group for group in by_condition(shown)}
    gaps = {hatched: gap for hatched, group in groups.items() if (gap := gap_of(group))}
    figure = new_figure(2.9 + 1.1 * (bool(gaps) and frame.is_narrow), frame.width_in)
    if not gaps:
        axes = figure.subplots()
    else:
        if frame.is_narrow:
            axes, beside = figure.subplots(2, height_ratios=(5, 2))
        else:
            axes, beside = figure.subplots(1, 2, width_ratios=(6, 1))
        draw_gap_panel(beside, list(map(float, gaps)), list(gaps.values()), linestyle="")
        beside.set_xticks([0, 1], ["Alone", "On a\nbackground"])
        beside.set_xlim(-0.5, 1.6)
    place = {network: index for index, network in enumerate(network_sizes(shown))}
    placed = [
        bars.Bar(record, place[record.run.network] + (0.22 if hatched else -0.22), 0.34, hatched)
        for hatched, group in groups.items()
        for record in group
    ]
    bars.draw_bars(axes, placed, network_colours(records), bars.axis_top(shown))
    label_networks(axes, shown, 0.75 * frame.width_in)
    bars.label_bars(axes, placed, on_end=len(place) > frame.width_in)
    frame.heading(axes, _titled("Simulated targets", shown), shown)
    keys = [bars.bar_key(condition_title(group[0].condition.name), hatched) for hatched, group in groups.items()]
    return frame.finish(figure, shown, [*keys, *bars.mark_keys(shown)])


def label_networks(axes: Axes, records: Sequence[RunRecord], width_in: float) -> None:
    """The networks stand at 0, 1, 2 and so on, smallest first. Names too long for their room stand on end."""
    labels = [(literal(name, 12), count) for name, count in legends.parameter_counts(records).items()]
    on_end = max(len(word) for label in labels for word in label) * len(labels) > 1.1 * _LETTERS_IN * width_in
    texts = [f"{count}  {name}" if on_end else f"{name}\n{count}" for name, count in labels]
    axes.set_xticks(range(len(texts)), texts, rotation=90 * on_end)
    axes.set_xlim(-0.6, len(texts) - 0.4)
    axes.set_xlabel("Network and its number of parameters", fontsize=TEXT_PT)


def figure3(records: Sequence[RunRecord], frame: Frame = _PAGE) -> Figure:
    """Simulated backgrounds by density, alone (a) and with targets that both classes share (b)."""
    return _by_density(records, frame, "Figure 3", {row.figure: f"({row.figure[1:]}) " for row in in_figure("3")})


def figure4(records: Sequence[RunRecord], frame: Frame = _PAGE) -> Figure:
    """Each density against the same model's dense limit, with the rule of eight points a wavelength."""
    figure = _by_density(records, frame, "Figure 4", {"4": ""})
    shown = of_figures(records, "4")
    if wavelength_m := centre_wavelength_m(shown):
        _mark_rule(figure.axes, _densities(shown), wavelength_m)
    return figure


def centre_wavelength_m(records: Sequence[RunRecord]) -> float | None:
    """c / f at the middle of the pulse's band, where the records' settings give it."""
    names = ("sonar.start_hz", "sonar.stop_hz", "sonar.temperature_c")
    if not records or not records[0].settings.keys() >= set(names):
        return None
    start_hz, stop_hz, temperature_c = (float(records[0].settings[name]) for name in names)
    return float(air_sound_speed_m_s(temperature_c)) / ((start_hz + stop_hz) / 2)


def _mark_rule(panels: Sequence[Axes], densities: Sequence[int], wavelength_m: float) -> None:
    """The groups of bars are no scale, so the line stands between those that miss the rule and those that meet it."""
    needed = RULE_POINTS / wavelength_m
    short = sum(density < needed for density in densities)
    for axes in panels:
        axes.axvline(short - 0.5, color=GREY, linewidth=0.8, linestyle=(0, (4, 2)), clip_on=False)
    words = f" {RULE_POINTS} points a wavelength \n ({needed:.0f} points/m) or more → "
    side = "right" if 2 * short >= len(densities) else "left"
    top = panels[0]
    top.text(short - 0.5, 0.87, words, ha=side, fontsize=SMALL_PT, color=GREY, transform=top.get_xaxis_transform())
    top.set_ylim(top=1.1 * top.get_ylim()[1])
    labels = [f"{density}\n({density * wavelength_m:.2g})" for density in densities]
    panels[-1].set_xticks(range(len(densities)), labels)
    panels[-1].set_xlabel("Density in points/m (and points a wavelength)", fontsize=TEXT_PT)


def _by_density(records: Sequence[RunRecord], frame: Frame, name: str, letters: Mapping[str, str]) -> Figure:
    """A panel of bars for each condition, over a strip with its gap."""
    shown = of_figures(records, *letters)
    if not shown:
        return frame.empty(f"This study has no runs for {name}.")
    panels = {letter: group for panel, letter in letters.items() if (group := of_figures(shown, panel))}
    gaps = {letter: gaps_by_density(panel) for letter, panel in panels.items()}
    heights_in = [height for letter in panels for height in (1.8, 1.15)[: 1 + bool(gaps[letter])]]
    densities, networks = _densities(shown), list(network_sizes(shown))
    figure = new_figure(0.4 + sum(heights_in), _widened(frame, len(densities)))
    stack = iter(figure.subplots(len(heights_in), height_ratios=heights_in, squeeze=False)[:, 0])
    colours, pitch = network_colours(records), 0.86 / len(networks)
    offsets = {network: (index + 0.5) * pitch - 0.43 for index, network in enumerate(networks)}
    for letter, panel in panels.items():
        axes = next(stack)
        centres = [densities.index(record.condition.density or 0) for record in panel]
        placed = [
            bars.Bar(own, x + offsets[own.run.network], 0.6 * pitch) for own, x in zip(panel, centres, strict=True)
        ]
        bars.draw_bars(axes, placed, colours, bars.axis_top(shown))
        frame.heading(axes, _titled(letter + condition_title(panel[0].condition.name), panel), panel)
        _say_where_all_are_zero(axes, panel, densities)
        if gaps[letter]:
            draw_gap_panel(next(stack), list(map(densities.index, gaps[letter])), list(gaps[letter].values()))
    for axes in figure.axes:
        axes.set_xticks(range(len(densities)), map(str, densities))
        axes.set_xlim(-0.5, len(densities) - 0.5)
    figure.axes[-1].set_xlabel(_DENSITY, fontsize=TEXT_PT)
    figure.align_ylabels()
    return frame.finish(figure, shown, [*legends.network_keys(shown, colours), *bars.mark_keys(shown)], _NETWORKS)


def _say_where_all_are_zero(axes: Axes, panel: Sequence[RunRecord], densities: Sequence[int]) -> None:
    """Or a group with no bars to see would look like one with no runs."""
    for group in by_condition(panel):
        if all(record.run.alpha is not None and record.run.alpha < 0.0005 for record in group):
            place = densities.index(group[0].condition.density or 0), 0
            axes.annotate("all 0", place, (0, 10), textcoords="offset points", ha="center", size=SMALL_PT, color=GREY)


def gap_by_density(records: Sequence[RunRecord], frame: Frame = _PAGE) -> Figure:
    """A line for each condition that has densities. The scale is logarithmic above 0.01, and so has room for 0."""
    panels = [panel for name in PANELS if (panel := of_figures(records, name)) and panel[0].condition.density]
    lines = {condition_title(panel[0].condition.name): gaps for panel in panels if (gaps := gaps_by_density(panel))}
    if not lines:
        return frame.empty("These runs have no gap by density.")
    figure, shown = new_figure(3.0, frame.width_in), [record for panel in panels for record in panel]
    axes = figure.subplots()
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.4)
    for (title, gaps), (colour, marker, dashes) in zip(lines.items(), cycle(_LINES)):
        draw_gaps(axes, list(gaps), list(gaps.values()), color=colour, marker=marker, linestyle=dashes, label=title)
    tidy(axes)
    axes.minorticks_off()
    axes.set_xticks(_densities(shown), map(str, _densities(shown)), rotation=90 * (len(_densities(shown)) > 6))
    axes.set_yticks([0, 0.01, 0.1, 1, 10], ["0", "0.01\nslight", "0.1\nplain", "1\ngross", "10"])
    axes.set_ylim(min(0, axes.dataLim.y0), 1.5 * max(axes.dataLim.y1, 0.1))
    axes.set_xlabel(_DENSITY, fontsize=TEXT_PT)
    axes.set_ylabel(GAP_LABEL, fontsize=TEXT_PT)
    frame.heading(axes, "The gap against density", shown)
    return frame.finish(figure, shown, axes.get_legend_handles_labels()[0])


def training_length(records: Sequence[RunRecord], frame: Frame = _PAGE) -> Figure:
    """α on the test pool against training steps: a row per kind of condition, a panel per density."""
    shown = of_figures(records, *PANELS)
    if not shown:
        return frame.empty("This study has no runs.")
    rows = [row for name in PANELS if (row := by_condition(of_figures(shown, name)))]
    most = 3 if frame.is_narrow else max(map(len, rows))
    lines = [-(-len(row) // most) for row in rows]
    heights_in = [0.6 + 1.2 * count for count in lines]
    figure, colours = new_figure(sum(heights_in), _widened(frame, most)), network_colours(records)
    checks = [max(step, 1) for record in shown for step in (*record.run.auc_by_step, record.run.steps)]
    steps_range = 0.8 * 10 ** floor(log10(min(checks))), 1.25 * max(checks)
    parts = figure.subfigures(len(rows), squeeze=False, height_ratios=heights_in)[:, 0]
    for part, row, down in zip(parts, rows, lines, strict=True):
        across = min(len(row), most)
        for place, group in enumerate(row):
            axes = part.add_subplot(down, across, place + 1)
            _draw_histories(axes, group, colours, steps_range)
            axes.tick_params(labelleft=not place % across)
            axes.set_ylabel("α" * (not place % across))
        condition = row[0][0].condition
        heading = "Simulated targets" if condition.density is None else condition_title(condition.name)
        part.suptitle(f"{literal(heading)}\n{literal(source_note(row[0]), 58)}", fontsize=SMALL_PT, x=0.01, ha="left")
        part.supxlabel("Training steps", fontsize=SMALL_PT)
    marks = bars.mark_keys(record for record in shown if record.run.alpha is not None)
    return frame.finish(figure, shown, [*legends.network_keys(shown, colours), *marks], _NETWORKS)


def _draw_histories(
    axes: Axes, records: Sequence[RunRecord], colours: Mapping[str, str], steps_range: tuple[float, float]
) -> None:
    bars.alpha_axis(axes)
    axes.set(xscale="log", xlim=steps_range, ylim=(-0.05, 1.15))
    axes.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    condition = records[0].condition
    title = condition_title(condition.name) if condition.density is None else f"{condition.density} points/m"
    left_out = []
    for status in ("failed", "likely leak"):
        if networks := [record.run.network for record in records if record.run.status == status]:
            names = ", ".join(networks)
            left_out.append(f"{names if len(names) <= 4 else len(networks)} {status}")
    axes.set_title("\n".join(map(literal, [*textwrap.wrap(title, 20), *left_out])), fontsize=SMALL_PT, pad=2)
    for run in (record.run for record in records if record.run.alpha is not None):
        steps, aucs = zip(*sorted((run.auc_by_step | {run.steps: run.auc}).items()), strict=True)
        style = "o" + line_style(run)
        axes.plot(steps, alpha(aucs), style, color=colours[run.network], linewidth=0.9, markersize=2.4, markevery=[-1])
        bars.draw_marks(axes, run, run.steps)


def _widened(frame: Frame, densities: int) -> float:
    """Five densities fill a page's width. The report's WebP pictures cannot pass 16,383 pixels."""
    return frame.width_in * (1 if frame.is_narrow else min(max(densities / 5, 1), 11))


def _densities(records: Sequence[RunRecord]) -> list[int]:
    return sorted({record.condition.density or 0 for record in records})


def _titled(title: str, records: Sequence[RunRecord]) -> str:
    is_short = all(record.run.steps == record.run.short_steps for record in records)
    return literal(title) + f"\nAfter only {records[0].run.steps} steps" * is_short


class _Drawing(NamedTuple):
    draw: Callable[[Sequence[RunRecord], Frame], Figure]
    number: str | None  # of the figure whose conditions it shows
    is_short: bool = False  # at the fixed short effort


FIGURES = {  # the slowest to draw first
    "training_length": _Drawing(training_length, None),
    "figure3": _Drawing(figure3, "3"),
    "figure3_short": _Drawing(figure3, "3", is_short=True),
    "figure4": _Drawing(figure4, "4"),
    "figure2": _Drawing(figure2, "2"),
    "figure2_short": _Drawing(figure2, "2", is_short=True),
    "gap": _Drawing(gap_by_density, "3"),
}
