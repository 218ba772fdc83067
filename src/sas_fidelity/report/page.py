"""Sections to one HTML file, which needs no script and loads nothing."""

import base64
import io
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure
from PIL import Image

from sas_fidelity.core.errors import printable
from sas_fidelity.report.sections import Picture, Section, Table
from sas_fidelity.report.style import house_style
from sas_fidelity.runtime.atomic import write_text

_TEMPLATE = Path(__file__).with_name("page.html.jinja")
_DPI = 170
_MOST_EXACT_BYTES = 120_000  # charts lie below this; speckle hardly compresses, and lies far above
_NUMBER = re.compile(r"[-+−≤<]?\s?[\d.,]+(e-\d+)?( ?\S{1,2})?( \(.*\))?|[-–]?")


def write_page(path: Path, title: str, lead: str, source: str, sections: Sequence[Section]) -> None:
    """`source` says where the chips came from, and stays in view. The same arguments give the same bytes."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=_visible, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"embedded": _embedded, "numeric_columns": _numeric_columns, "kind": _kind}
    text = environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        title=title, lead=lead, source=source, stand_in="stand-in" in source, sections=sections
    )
    write_text(path, text + "\n")


def _visible(value: object) -> object:
    """Spell out what a browser would hide or obey, such as a file name's undecodable bytes or a change of direction."""
    if not isinstance(value, str) or isinstance(value, Markup) or value.isprintable():
        return value
    return "".join(each if each.isspace() else printable(each) for each in value)


def _kind(block: object) -> str:
    return type(block).__name__


def _numeric_columns(table: Table) -> list[bool]:
    """Which columns to align on the right."""
    return [
        all(isinstance(row[index], str) and _NUMBER.fullmatch(str(row[index])) for row in table.rows)
        for index in range(len(table.columns))
    ]


def _embedded(picture: Picture) -> dict[str, object]:
    """As WebP: exact where that is small, and otherwise lossy, so that the page is small enough to commit."""
    png = _png(picture.figure) if isinstance(picture.figure, Figure) else picture.figure
    image = Image.open(io.BytesIO(png)).convert("RGB")
    packed = _webp(image, lossless=True, quality=30)
    if len(packed) > _MOST_EXACT_BYTES:
        packed = min(packed, _webp(image, lossless=False, quality=80), key=len)
    uri = "data:image/webp;base64," + base64.b64encode(packed).decode()
    return {"uri": uri, "width": image.width, "height": image.height}


@house_style()
def _png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=_DPI, facecolor="white", pil_kwargs={"compress_level": 1})
    return file.getvalue()


def _webp(image: Image.Image, lossless: bool, quality: int) -> bytes:
    file = io.BytesIO()
    image.save(file, "WEBP", lossless=lossless, quality=quality, method=2)
    return file.getvalue()
