"""The study's figures, drawn from run records alone."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sas_fidelity.core.air import air_sound_speed_m_s
from sas_fidelity.fidelity.findings import Control
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report import bars, legends
from sas_fidelity.report.grouping import at_short_effort, by_condition, of_figures
from sas_fidelity.report.style import (
    GREY,
    PAGE_WIDTH_IN,
    SMALL_PT,
    TEXT_PT,
    house_style,
    line_style,
    literal,
    network_colours,
    network_sizes,
    new_figure,
    save,
)
from sas_fidelity.report.wording import condition_title, left_out_of_figure, source_note
from sas_fidelity.study.conditions import PANELS, in_figure

RULE_POINTS = 8  # a wavelength, as is often recommended for a point model
_PANEL_HEIGHTS = [3, 1]  # α, AUC
_CHIP_MEAN = "AUC of the chip's mean"
_NOTE_LETTERS = 130
_LETTERS_ACROSS = 90  # of the smallest type, in a panel's width


@house_style()
def draw_figure(
    name: str,
    records: Sequence[RunRecord],
    folder: Path,
    controls: Sequence[Control] = (),
    left_out: Mapping[str, str] | None = None,
) -> None:
    """Write one of FIGURES into `folder`, as PNG and PDF."""
    draw, number, is_short = FIGURES[name]
    figure = draw(at_short_effort(records) if is_short else records, controls)
    if number and (reasons := left_out_of_figure(left_out or {}, number)):
        _add_footnote(figure, reasons)
    save(figure, folder / f"{name}.png", folder / f"{name}.pdf")


def _add_footnote(figure: Figure, sentences: Sequence[str]) -> None:
    """It heads the lower legend, for which the layout makes room. An empty figure has none."""
    lines = [literal(line) for sentence in sentences for line in textwrap.wrap(sentence, _NOTE_LETTERS)]
    figure.set_figheight(figure.get_figheight() + 0.12 * len(lines))
    if figure.legends:
        title = figure.legends[0].get_title()
        figure.legends[0].set_title("\n".join([*lines, title.get_text()]).strip())
        title.set_multialignment("center")
    else:
        figure.text(0.5, 0.08, "\n".join(lines), ha="center", fontsize=SMALL_PT, color=GREY)


def figure2(records: Sequence[RunRecord], controls: Sequence[Control] = ()) -> Figure:
    """Simulated targets, alone (solid) and on a background that both classes share (hatched), by network."""
    shown = of_figures(records, "2")
    if not shown:
        return _empty("Figure 2")
    figure = new_figure(4.4)
    top, strip = figure.subplots(2, sharex=True, height_ratios=_PANEL_HEIGHTS)
    sizes = network_sizes(shown)
    place = {network: index for index, network in enumerate(sizes)}
    placed: list[bars.Bar] = []
    keys: list[Artist] = []
    chip_mean_keys: list[Artist] = []
    for row in in_figure("2"):
        name, hatched = row.name, row.alone is not None
        offset = 0.2 if hatched else -0.2
        if group := [record for record in shown if record.condition.name == name]:
            placed += [bars.Bar(record, place[record.run.network] + offset, 0.34, hatched) for record in group]
            condition = group[0].condition
            gain = "" if condition.gain_db is None else f" (gain {_signed(condition.gain_db)} dB)"
            keys.append(bars.bar_key(condition_title(name) + gain, hatched))
            if condition.chip_mean_auc is not None:
                label = f"{_CHIP_MEAN}, {'on background' if hatched else 'targets alone'}"
                chip_mean_keys.append(bars.chip_mean_key(f"{label}: {condition.chip_mean_auc:.2f}", hatched))
                bars.draw_chip_mean(strip, group[0], -0.5, len(sizes) - 0.5, hatched)
    bars.draw_bars(top, strip, placed, network_colours(records))
    most, counts = max(8, _LETTERS_ACROSS // len(sizes)), legends.parameter_counts(shown)
    strip.set_xticks(range(len(sizes)), [f"{literal(network, most)}\n{counts[network]}" for network in sizes])
    strip.set_xlim(-0.6, len(sizes) - 0.4)
    strip.set_xlabel("Network and its number of parameters", fontsize=TEXT_PT)
    _heading(top, "Simulated targets", shown)
    legends.add(figure, "outside lower center", [*keys, *chip_mean_keys], 2)
    legends.above(figure, bars.bar_keys(shown), shown, controls)
    return figure


def figure3(records: Sequence[RunRecord], controls: Sequence[Control] = ()) -> Figure:
    """Simulated backgrounds by density, alone (a) and with targets that both classes share (b)."""
    return _by_density(records, controls, "Figure 3", {row.figure: f"({row.figure[1:]}) " for row in in_figure("3")})


def figure4(records: Sequence[RunRecord], controls: Sequence[Control] = ()) -> Figure:
    """Each density against the same model's dense limit, with the rule of eight points a wavelength."""
    figure = _by_density(records, controls, "Figure 4", {"4": ""})
    shown = of_figures(records, "4")
    if wavelength_m := centre_wavelength_m(shown):
        _mark_rule(figure.axes[0], figure.axes[1], _densities(shown), wavelength_m)
    return figure


def centre_wavelength_m(records: Sequence[RunRecord]) -> float | None:
    """c / f at the middle of the pulse's band, where the records' settings give it."""
    names = ("sonar.start_hz", "sonar.stop_hz", "sonar.temperature_c")
    if not records or not records[0].settings.keys() >= set(names):
        return None
    start_hz, stop_hz, temperature_c = (float(records[0].settings[name]) for name in names)
    return float(air_sound_speed_m_s(temperature_c)) / ((start_hz + stop_hz) / 2)


def _mark_rule(top: Axes, strip: Axes, densities: Sequence[int], wavelength_m: float) -> None:
    """The groups of bars are no scale, so the line stands between those that miss the rule and those that meet it."""
    needed = RULE_POINTS / wavelength_m
    short = sum(density < needed for density in densities)
    for axes in (top, strip):
        axes.axvline(short - 0.5, color=GREY, linewidth=0.8, linestyle=(0, (4, 2)), clip_on=False)
    words = f" rule of {RULE_POINTS} points a wavelength: {needed:.0f} points/m or more → "
    side = "right" if 2 * short >= len(densities) else "left"
    top.text(short - 0.5, 1.42, words, ha=side, va="center", fontsize=SMALL_PT, color=GREY)
    top.set_ylim(top=1.52)
    labels = [label.get_text() for label in strip.get_xticklabels()]
    for index, density in enumerate(densities):
        labels[index] = labels[index].replace("points/m", f"points/m\n{density * wavelength_m:.2g} a wavelength")
    strip.set_xticks(range(len(densities)), labels)


def training_length(records: Sequence[RunRecord], controls: Sequence[Control] = ()) -> Figure:
    """α on the test pool against training steps: a row per kind of condition, a column per density."""
    shown = of_figures(records, *PANELS)
    if not shown:
        return _empty("training length")
    rows = [row for name in PANELS if (row := by_condition(of_figures(shown, name)))]
    figure = new_figure(1.0 + 1.6 * len(rows), PAGE_WIDTH_IN * _pages_wide(max(map(len, rows))))
    colours = network_colours(records)
    longest = max(record.run.steps for record in shown)
    for subfigure, row in zip(figure.subfigures(len(rows), squeeze=False)[:, 0], rows, strict=True):
        panels = subfigure.subplots(1, len(row), squeeze=False)[0]
        for axes, group in zip(panels, row, strict=True):
            _draw_histories(axes, group, colours, longest)
            axes.tick_params(labelleft=axes is panels[0])
        panels[0].set_ylabel("α (square-root scale)", fontsize=SMALL_PT)
        condition = group[0].condition
        heading = "Simulated targets" if condition.density is None else condition_title(condition.name)
        subfigure.suptitle(literal(heading), x=0.008, ha="left", fontsize=TEXT_PT, fontweight="bold")
        note = literal(source_note(group), 76)
        subfigure.text(0.992, 0.97, note, ha="right", va="top", fontsize=SMALL_PT, fontstyle="italic")
    legends.networks_below(figure, shown, colours)
    legends.above(figure, bars.mark_keys([record for record in shown if record.run.alpha is not None]), shown, controls)
    return figure


def _draw_histories(axes: Axes, records: Sequence[RunRecord], colours: Mapping[str, str], longest: int) -> None:
    bars.alpha_axis(axes, (0, 0.1, 0.5, 1))
    axes.set_xlim(0, 1.06 * max(longest, 1))
    axes.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 3, 4, 5, 10]))
    axes.set_xlabel("Training steps", fontsize=SMALL_PT, labelpad=1)
    condition = records[0].condition
    title = condition_title(condition.name) if condition.density is None else f"{condition.density} points/m"
    left_out = []
    for status in ("failed", "likely leak"):
        if networks := [record.run.network for record in records if record.run.status == status]:
            names = ", ".join(networks)
            left_out.append(f"{names if len(names) <= 4 else len(networks)} {status}")
    axes.set_title("\n".join(map(literal, [title, *left_out])), fontsize=SMALL_PT, pad=2)
    for record in records:
        run = record.run
        if run.alpha is not None:
            steps, aucs = zip(*sorted((run.auc_by_step | {run.steps: run.auc}).items()), strict=True)
            alphas = alpha(aucs)
            style = "o" + line_style(run)
            axes.plot(steps, alphas, style, color=colours[run.network], linewidth=0.9, markersize=2.4, markevery=[-1])
            bars.draw_marks(axes, record, run.steps, alphas[-1])


def _by_density(
    records: Sequence[RunRecord], controls: Sequence[Control], name: str, letters: Mapping[str, str]
) -> Figure:
    shown = of_figures(records, *letters)
    if not shown:
        return _empty(name)
    panels = {letter: group for panel, letter in letters.items() if (group := of_figures(shown, panel))}
    densities = _densities(shown)
    pages = _pages_wide(len(densities))
    figure = new_figure(1.4 + 3.05 * len(panels), PAGE_WIDTH_IN * pages)
    axes = figure.subplots(2 * len(panels), height_ratios=_PANEL_HEIGHTS * len(panels))
    colours = network_colours(records)
    networks = list(network_sizes(shown))
    pitch = 0.86 / len(networks)
    offsets = {network: (index + 0.5) * pitch - 0.43 for index, network in enumerate(networks)}
    for top, strip, (letter, panel) in zip(axes[::2], axes[1::2], panels.items(), strict=True):
        placed: list[bars.Bar] = []
        labels = [f"{density} points/m" for density in densities]
        for group in by_condition(panel):
            condition = group[0].condition
            centre = densities.index(condition.density or 0)
            placed += [bars.Bar(record, centre + offsets[record.run.network], 0.72 * pitch) for record in group]
            bars.draw_chip_mean(strip, group[0], centre - 0.43, centre + 0.43)
            if condition.chip_mean_auc is not None:
                labels[centre] += f"\nchip-mean AUC {condition.chip_mean_auc:.2f}"
            if condition.gain_db is not None:
                labels[centre] += f"\ngain {_signed(condition.gain_db)} dB"
        bars.draw_bars(top, strip, placed, colours)
        _name_bars(top, placed, int(_LETTERS_ACROSS * pages) // (len(networks) * len(densities)))
        strip.set_xticks(range(len(densities)), labels)
        for each in (top, strip):
            each.set_xlim(-0.5, len(densities) - 0.5)
        _heading(top, letter + condition_title(panel[0].condition.name), panel)
    axes[-1].set_xlabel("Density of point scatterers", fontsize=TEXT_PT)
    legends.networks_below(figure, shown, colours)
    keys = bars.bar_keys(shown)
    if any(record.condition.chip_mean_auc is not None for record in shown):
        keys.append(bars.chip_mean_key(_CHIP_MEAN))
    legends.above(figure, keys, shown, controls)
    return figure


def _pages_wide(densities: int) -> float:
    """Five densities fill a page's width. The report's WebP pictures cannot pass 16,383 pixels."""
    return min(max(densities / 5, 1), 11)


def _densities(records: Sequence[RunRecord]) -> list[int]:
    return sorted({record.condition.density or 0 for record in records})


def _name_bars(axes: Axes, placed: Sequence[bars.Bar], room: int) -> None:
    """Each bar has `room` for so many letters, and a longer name stands on end."""
    if not room:
        return
    names = [bar.record.run.network for bar in placed]
    axes.set_xticks([bar.x for bar in placed], [literal(name, max(room, 8)) for name in names])
    axes.tick_params(axis="x", labelbottom=True, labelsize=5.5 if room == 1 else SMALL_PT)
    for name, label in zip(names, axes.get_xticklabels(), strict=True):
        label.set_rotation(90 * (len(name) > room))


def _heading(axes: Axes, title: str, records: Sequence[RunRecord]) -> None:
    title = literal(title)
    if all(record.run.steps == record.run.short_steps for record in records):
        title += f"\nThe median start, after only {records[0].run.steps} steps"
    axes.set_title(title, loc="left", fontsize=TEXT_PT + 1, fontweight="bold")
    axes.set_title(literal(source_note(records), 76), loc="right", fontsize=SMALL_PT, fontstyle="italic")


def _signed(value: float) -> str:
    return f"{value:+z.1f}".replace("-", "−")


def _empty(name: str) -> Figure:
    figure = new_figure(1)
    figure.text(0.5, 0.5, f"This study has no runs for {name}.", ha="center", fontsize=TEXT_PT, color=GREY)
    return figure


class _Drawing(NamedTuple):
    draw: Callable[[Sequence[RunRecord], Sequence[Control]], Figure]
    number: str | None  # of the figure whose conditions it shows
    is_short: bool = False  # at the fixed short effort


FIGURES = {  # the slowest to draw first
    "training_length": _Drawing(training_length, None),
    "figure3": _Drawing(figure3, "3"),
    "figure3_short": _Drawing(figure3, "3", is_short=True),
    "figure4": _Drawing(figure4, "4"),
    "figure2": _Drawing(figure2, "2"),
    "figure2_short": _Drawing(figure2, "2", is_short=True),
}
