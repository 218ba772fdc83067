"""Sections to one HTML file, which needs no script and loads nothing."""

import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from sas_fidelity.core.errors import printable
from sas_fidelity.report.embedding import embed_chips, embed_picture
from sas_fidelity.report.sections import Answer, Cell, Section, Table
from sas_fidelity.runtime.atomic import write_text

_NUMBER = re.compile(r"[-+−≤<]?\s?[\d.,]+(e-\d+)?( ?\S{1,2})?( \(.*\))?|[-–]?")
_INTERVAL = re.compile(r"\(\S+ to \S+\)$")
_LONG_WORD = re.compile(r"\S{20}")


def write_page(path: Path, title: str, lead: str, source: str, sections: Sequence[Section], answer: Answer) -> None:
    """The answer comes first. `lead` explains the page, a paragraph a line, and follows the first section.

    `source` says where the chips came from, and stays in view. The same arguments give the same bytes.
    """
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"picture": embed_picture, "chips": embed_chips, "styles": _column_styles, "kind": _kind}
    environment.filters["number_and_interval"] = _number_and_interval
    text = environment.get_template("page.html.jinja").render(
        title=title, answer=answer, lead=lead, source=source, stand_in="stand-in" in source, sections=sections
    )
    write_text(path, text + "\n")


def _visible(value: object) -> object:
    """Spell out what a browser would hide or obey, such as a file name's undecodable bytes or a change of direction."""
    if not isinstance(value, str) or isinstance(value, Markup) or value.isprintable():
        return value
    return "".join(each if each.isspace() else printable(each) for each in value)


def _kind(block: object) -> str:
    return type(block).__name__


def _number_and_interval(text: str) -> tuple[str, str]:
    """An interval is kept whole, on a line of its own if need be."""
    interval = _INTERVAL.search(text)
    return (text[: interval.start()], interval[0]) if interval else (text, "")


def _column_styles(table: Table) -> list[str]:
    return [_style(title, [row[index] for row in table.rows]) for index, title in enumerate(table.columns)]


def _style(title: str, cells: Sequence[Cell]) -> str:
    """Numbers align on the right. A long word, such as a path, may break anywhere, which would mangle short ones."""
    texts = [cell if isinstance(cell, str) else cell.text for cell in cells]
    if any(map(_LONG_WORD.search, [title, *texts])):
        return "long"
    if all(isinstance(cell, str) and _NUMBER.fullmatch(cell) for cell in cells):
        return "number"
    return "prose" if max(map(len, texts)) > 30 else "words"
