"""What a page is made of. All text is plain, and is escaped when the page is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from matplotlib.figure import Figure

from sas_fidelity.report.gallery import Row
from sas_fidelity.report.style import NARROW_WIDTH_IN, PAGE_WIDTH_IN

Mark = Literal["passed", "failed", "undecided", "warning"]  # each has a sign and a border as well as a colour


@dataclass(frozen=True)
class Gauge:
    """A value between 0 and 1 and its interval, drawn beside the words for them."""

    text: str
    value: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Marked:
    """A table's cell that says how something turned out."""

    text: str
    mark: Mark


Cell = str | Gauge | Marked


@dataclass(frozen=True)
class Table:
    """On a narrow screen, one of more than three columns becomes a card a row, headed by the row's first cell."""

    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Picture:
    """A figure, or the bytes of a PNG file. The caption also serves those who cannot see it.

    A narrow screen shows `narrow`, drawn NARROW_WIDTH_IN wide. Without it, a figure is laid out afresh at that width.
    """

    caption: str
    figure: Figure | bytes
    narrow: Figure | bytes | None = None

    @classmethod
    def at_both_widths(cls, caption: str, draw: Callable[..., Figure], *arguments: object) -> Self:
        """`draw` takes the arguments, and then the width in inches."""
        return cls(caption, draw(*arguments, PAGE_WIDTH_IN), draw(*arguments, NARROW_WIDTH_IN))


@dataclass(frozen=True)
class Gallery:
    """Rows of chips by their titles. Each chip is a picture of its own, so a row wraps and its names stay text."""

    caption: str
    rows: Mapping[str, Row]


@dataclass(frozen=True)
class Statement:
    """A sentence set apart to be quoted, under a label."""

    label: str
    text: str
    mark: Mark | None = None


@dataclass(frozen=True)
class Folded:
    """Blocks that the reader opens by their summary."""

    summary: str
    blocks: "Sequence[Block]"


Block = str | Table | Picture | Gallery | Statement | Folded


@dataclass(frozen=True)
class Section:
    """Paragraphs, tables and pictures; then the parameters and the data behind them."""

    title: str
    blocks: Sequence[Block]
    provenance: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """A headline number, and in a few words which way it runs."""

    name: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Answer:
    """A page's first screen, so each part is a short sentence or two."""

    mark: Mark
    headline: str
    readings: Sequence[Reading]
    data: str  # what was compared with what
    next_step: str
    warnings: Sequence[str] = ()
