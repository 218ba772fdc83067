"""The words round a figure of the study: failed controls above it, and one legend below."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sas_fidelity.fidelity.findings import Control
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report.style import (
    GREY,
    PAGE_WIDTH_IN,
    SMALL_PT,
    TEXT_PT,
    WARNING,
    literal,
    network_sizes,
    new_figure,
)
from sas_fidelity.report.wording import failed_controls, source_note

_LETTERS_IN, _LINE_IN = 17, 0.13  # of the small type
_HANDLE_IN = 0.3


@dataclass(frozen=True)
class Frame:
    """What a figure is drawn in, whatever its runs."""

    controls: Sequence[Control] = ()
    footnotes: Sequence[str] = ()
    width_in: float = PAGE_WIDTH_IN

    @property
    def is_narrow(self) -> bool:
        return self.width_in < PAGE_WIDTH_IN

    def empty(self, words: str) -> Figure:
        lines = self._lines([words, *self.footnotes])
        figure = new_figure(0.6 + _LINE_IN * len(lines), self.width_in)
        figure.text(0.5, 0.5, "\n".join(lines), ha="center", va="center", fontsize=SMALL_PT, color=GREY)
        return figure

    def heading(self, axes: Axes, title: str, records: Sequence[RunRecord]) -> None:
        """The sources stand beside the title, or under it where there is no room."""
        sources = textwrap.wrap(source_note(records), 50, max_lines=2)
        under = "\n" * len(sources) * self.is_narrow
        axes.set_title(title + under, loc="left", fontsize=TEXT_PT + (not self.is_narrow), fontweight="bold")
        axes.set_title("\n".join(map(literal, sources)), loc="right", fontsize=SMALL_PT, fontstyle="italic")

    def finish(self, figure: Figure, records: Sequence[RunRecord], keys: Sequence[Artist], title: str = "") -> Figure:
        """The figure grows to make room for the failed controls that bear on the records, and for the legend."""
        warnings = self._lines([own.sentence for own in failed_controls(self.controls, records[0].condition)], 0.85)
        if warnings:
            figure.suptitle("\n".join(warnings), color=WARNING, fontweight="bold", fontsize=SMALL_PT)
        notes = self._lines([*self.footnotes, title])
        columns = _columns(keys, figure.get_figwidth())
        by_rows = [key for column in range(columns) for key in keys[column::columns]]  # legends fill column by column
        legend = figure.legend(
            by_rows,
            [str(key.get_label()) for key in by_rows],
            loc="outside lower center",
            ncols=columns,
            title="\n".join(notes),
            title_fontsize=SMALL_PT,
            fontsize=SMALL_PT,
            frameon=False,
            handlelength=1.2,
            handletextpad=0.4,
            columnspacing=1,
        )
        legend.get_title().set_multialignment("center")
        lines = len(warnings) + len(notes) + -(-len(keys) // columns)
        figure.set_figheight(figure.get_figheight() + _LINE_IN * lines)
        return figure

    def _lines(self, sentences: Sequence[str], share: float = 1) -> list[str]:
        letters = int(share * _LETTERS_IN * self.width_in)
        return [literal(line) for sentence in sentences for line in textwrap.wrap(sentence, letters)]


def _columns(keys: Sequence[Artist], width_in: float) -> int:
    """The most that fit, up to seven, when the keys fill them row by row."""
    widths_in = [_HANDLE_IN + len(str(key.get_label())) / _LETTERS_IN for key in keys]
    counts = range(1, min(len(keys), 7) + 1)
    return max((n for n in counts if sum(max(widths_in[i::n]) for i in range(n)) < width_in - 0.1), default=1)


def network_keys(records: Sequence[RunRecord], colours: Mapping[str, str]) -> list[Artist]:
    counts = parameter_counts(records)
    return [Patch(color=colours[name], label=f"{literal(name, 18)} ({count})") for name, count in counts.items()]


def parameter_counts(records: Sequence[RunRecord]) -> dict[str, str]:
    """As text. A tuned network's differs between conditions, so it is given as a bound."""
    counts = {}
    for network, most in network_sizes(records).items():
        varies = any(record.run.network == network and record.run.parameters < most for record in records)
        counts[network] = "≤" * varies + (f"{most:,}" if most < 1e6 else f"{most / 1e6:.1f} M")
    return counts
