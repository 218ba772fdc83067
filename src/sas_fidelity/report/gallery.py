"""Chips side by side: as the networks see them, or as a viewer shows their files."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.normalisation import evenly, magnitudes, zeta_of
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.chips import Scale
from sas_fidelity.report.style import PAGE_WIDTH_IN, SMALL_PT, TEXT_PT, house_style, literal, save_grey

CHIPS_A_ROW = 6  # which leaves room for their names, and wraps evenly on a narrow screen
_LABELS_IN, _BAR_IN, _TITLE_IN, _GAP_IN, _LARGEST_CHIP_IN, _CAPTION_IN = 1.25, 0.75, 0.35, 0.04, 1.5, 0.3
_CAPTION_PT, _CAPTION_LETTERS_IN = 5, 25
_MOST_PIXELS = 850_000  # speckle hardly compresses, and the file should stay small enough to commit


@dataclass(frozen=True, eq=False)
class Row:
    """chips (n, y, x) in `unit`, black and white at the `limits`. Range grows towards `range_runs` on the page."""

    chips: Array
    unit: str
    limits: tuple[float, float]
    first_row_on_top: bool = False
    range_runs: str = "up"
    captions: Sequence[str] = ()

    @property
    def key(self) -> str:
        """In words, for a row that has no colour bar."""
        black, white = (f"{limit:.3g}".replace("-", "−") for limit in self.limits)
        return f"Black to white: {black} to {white} {self.unit}. Range runs {self.range_runs}."


def zeta_row(zeta: Array, dynamic_range_db: float | None) -> Row:
    """As the networks see them. Display levels have no dynamic range."""
    if dynamic_range_db is None:
        return Row((zeta + 1) / 2, "share of the chip's range", (0, 1))
    return Row((zeta - 1) * dynamic_range_db / 2, "dB from the chip's peak", (-dynamic_range_db, 0))


def stored_row(side: ChipSet, which: Array, scale: Scale, dynamic_range_db: float) -> Row:
    """Some chips as they lie in their files. Pictures, and any display levels, keep their own grey levels."""
    chips = side.values[which]
    if side.kind == "8-bit" and chips.min() >= 0 and chips.max() <= 255 and (side.is_picture or scale == "display"):
        row = Row(chips, "grey level", (0, 255))
    elif scale == "display":
        levels = magnitudes(chips)
        row = Row(levels, "grey level", (float(levels.min()), float(levels.max())))
    else:
        row = zeta_row(zeta_of(chips, scale, dynamic_range_db), dynamic_range_db)
    along_y = ("down", "up") if side.is_picture else ("up", "down")
    runs = {"x": "right", "-x": "left", "y": along_y[0], "-y": along_y[1]}[side.range_axis]
    return replace(row, chips=side.turned_back(row.chips), first_row_on_top=side.is_picture, range_runs=runs)


def named_row(comparison: Comparison, number: int, which: Array) -> Row:
    """Some chips of side 0 or 1 as they are stored, with their names and any scenes."""
    side, names, scenes = comparison.sides[number], comparison.names[number][which], comparison.scenes[number][which]
    captions = [f"{n}\nscene {s}" if side.scenes is not None else n for n, s in zip(names, scenes, strict=True)]
    return replace(stored_row(side, which, comparison.scales[number], comparison.dynamic_range_db), captions=captions)


def comparison_rows(comparison: Comparison, titles: Sequence[str]) -> dict[str, Row]:
    """Each side as it is stored; and, where the networks saw anything else, the same chips as they saw them."""
    stored, seen = {}, {}
    # With its first row at the bottom, a turned picture would look mirrored too.
    on_top = comparison.sides[0].is_picture
    for number, (side, title) in enumerate(zip(comparison.sides, titles, strict=True)):
        which = evenly(len(side.values), CHIPS_A_ROW)
        stored[title] = named_row(comparison, number, which)
        row = zeta_row(comparison.zeta_of(number, which), comparison.noticed.dynamic_range_db)
        seen[f"{title}, as compared"] = replace(row, first_row_on_top=on_top, range_runs="down" if on_top else "up")
    is_changed = any(row.unit == "grey level" or row.range_runs != "up" for row in stored.values())
    return stored | seen if is_changed or comparison.levels_matched else stored


def ending(text: str, most: int) -> str:
    """Users' text, cut at the front, since a chip's name tells most at its end."""
    return literal(text if len(text) <= most else "…" + text[1 - most :])


@house_style()
def draw_gallery(rows: Mapping[str, Row], path: Path, title: str = "") -> None:
    """Write a PNG with one labelled row for each entry."""
    figure = gallery_figure(rows, title)
    figure.set_dpi(int(np.clip(np.sqrt(_MOST_PIXELS / np.prod(figure.get_size_inches())), 90, 200)))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    save_grey(canvas, path)


def gallery_figure(rows: Mapping[str, Row], title: str = "") -> Figure:
    columns = max(len(row.chips) for row in rows.values())
    pitch_in = min(_LARGEST_CHIP_IN, (PAGE_WIDTH_IN - _LABELS_IN - _BAR_IN) / columns)
    used_in = _LABELS_IN + columns * pitch_in + _BAR_IN
    tops_in = _TITLE_IN + np.cumsum([0] + [pitch_in + _CAPTION_IN * bool(row.captions) for row in rows.values()])
    figure = Figure(figsize=(max(used_in, 4.5), max(tops_in[-1], _TITLE_IN + 1.4) + 0.1), facecolor="white")
    width_in, height_in = figure.get_size_inches()

    def box(left_in: float, top_in: float, wide_in: float, high_in: float) -> tuple[float, float, float, float]:
        return left_in / width_in, 1 - (top_in + high_in) / height_in, wide_in / width_in, high_in / height_in

    for top_in, (label, row) in zip(tops_in, rows.items(), strict=False):
        lines = textwrap.wrap(label, 20, max_lines=4, placeholder="…", break_on_hyphens=False)
        x, y, _, _ = box(_LABELS_IN - 0.08, top_in, 0, pitch_in / 2)
        words = "\n".join([*map(literal, lines), f"range runs {row.range_runs}"])
        figure.text(x, y, words, ha="right", va="center", fontsize=SMALL_PT)
        for column, chip in enumerate(row.chips):
            axes = figure.add_axes(box(_LABELS_IN + column * pitch_in, top_in, pitch_in - _GAP_IN, pitch_in - _GAP_IN))
            axes.imshow(chip, "gray", Normalize(*row.limits), origin="upper" if row.first_row_on_top else "lower")
            axes.set_axis_off()
            if row.captions:
                lines = [ending(line, int(pitch_in * _CAPTION_LETTERS_IN)) for line in row.captions[column].split("\n")]
                axes.text(0, -0.03, "\n".join(lines[:2]), transform=axes.transAxes, va="top", fontsize=_CAPTION_PT)
    # Neighbouring rows in one unit share a colour bar.
    placed = zip(tops_in, rows.values(), strict=False)
    for (unit, limits), alike in groupby(placed, lambda item: (item[1].unit, item[1].limits)):
        own_tops_in = [top_in for top_in, _ in alike]
        high_in = min(own_tops_in[-1] + pitch_in - own_tops_in[0], 3) - _GAP_IN
        bar_axes = figure.add_axes(box(_LABELS_IN + columns * pitch_in + 0.05, own_tops_in[0], 0.1, high_in))
        figure.colorbar(ScalarMappable(Normalize(*limits), "gray"), cax=bar_axes).set_label(unit, fontsize=SMALL_PT)
        bar_axes.tick_params(labelsize=SMALL_PT)
    figure.text(0.5, 1 - 0.2 / height_in, literal(title, int(15 * width_in)), ha="center", fontsize=TEXT_PT)
    return figure
