"""Figures and chips as pictures that lie inside a page."""

import base64
import io
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from sas_fidelity.report.gallery import Row
from sas_fidelity.report.sections import Picture
from sas_fidelity.report.style import NARROW_WIDTH_IN, house_style

_DPI, _NARROW_DPI = 170, 200
_MOST_SHARP_BYTES = 80_000  # charts lie below this; speckle hardly compresses, and lies far above
_MOST_CHIP_PX = 150


class Embedded(NamedTuple):
    uri: str
    width: int
    height: int


def embed_picture(picture: Picture) -> tuple[Embedded, Embedded | None]:
    """For a wide screen, and for a narrow one if that differs."""
    wide, narrow = _chart(picture.figure, _DPI), picture.narrow
    if narrow is None and isinstance(figure := picture.figure, Figure) and figure.get_layout_engine():
        size_in = figure.get_size_inches()
        figure.set_figwidth(min(size_in[0], NARROW_WIDTH_IN))
        for text in _headings(figure):
            text.set_wrap(True)
        squeezed = _chart(figure, _NARROW_DPI)
        figure.set_size_inches(*size_in)
        return wide, squeezed
    return wide, None if narrow is None else _chart(narrow, _NARROW_DPI)


def _headings(figure: Figure) -> list[Text]:
    return [*figure.texts, *(text for axes in figure.axes for text in (axes.title, axes.xaxis.label))]


def embed_chips(row: Row) -> list[Embedded]:
    black, white = row.limits
    levels = np.clip((row.chips.astype(float) - black) / ((white - black) or 1), 0, 1)
    embedded = []
    for chip in levels if row.first_row_on_top else levels[:, ::-1]:
        image = Image.fromarray(np.round(255 * chip).astype(np.uint8))
        image.thumbnail((_MOST_CHIP_PX, _MOST_CHIP_PX))
        embedded.append(_embedded(image, _webp(image, lossless=False, quality=65)))
    return embedded


def _chart(figure: Figure | bytes, dpi: int) -> Embedded:
    """Sharp, with 16 levels a colour, where that is small; otherwise lossy. The page must be small enough to mail."""
    image = Image.open(io.BytesIO(_png(figure, dpi) if isinstance(figure, Figure) else figure)).convert("RGB")
    packed = _webp(image.point(lambda level: round(level / 17) * 17), lossless=True, quality=30)
    if len(packed) > _MOST_SHARP_BYTES:
        packed = min(packed, _webp(image, lossless=False, quality=80), key=len)
    return _embedded(image, packed)


@house_style()
def _png(figure: Figure, dpi: int) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=dpi, facecolor="white", pil_kwargs={"compress_level": 1})
    return file.getvalue()


def _webp(image: Image.Image, lossless: bool, quality: int) -> bytes:
    file = io.BytesIO()
    image.save(file, "WEBP", lossless=lossless, quality=quality, method=2)
    return file.getvalue()


def _embedded(image: Image.Image, webp: bytes) -> Embedded:
    return Embedded("data:image/webp;base64," + base64.b64encode(webp).decode(), *image.size)
