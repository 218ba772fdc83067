"""Chips in PNG, JPEG and TIFF files. The first row of a picture is the first y."""

import logging
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import MAX_SIDE
from sas_fidelity.core.errors import InputError
from sas_fidelity.measured.stored import Blocks, Stored, name_axes

_LOSSY_TIFF = ("JPEG", "WEBP", "JP2000", "LERC")


def _grey(pixels: Array) -> Array:
    """(y, x) from (y, x) or (y, x, channels), where the channels are grey or equal RGB, with or without alpha."""
    if pixels.ndim == 2:
        return pixels
    n_channels = pixels.shape[2]
    colours = pixels[..., : n_channels - 1] if n_channels in (2, 4) else pixels
    if (colours != colours[..., :1]).any():
        raise InputError("is in colour, and a colour map hides the values; save the chips in grey, or as arrays")
    if n_channels in (2, 4) and (pixels[..., -1] != pixels[0, 0, -1]).any():
        raise InputError("is partly transparent, or has a second band; save one value a pixel, with no alpha channel")
    return colours[..., 0]


def _open_picture(path: Path) -> Image.Image:
    """Pillow has its own words for a huge size, which would make the file sound damaged."""
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            return Image.open(path, formats=["PNG", "JPEG"])
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        raise InputError(f"is far larger than {MAX_SIDE} x {MAX_SIDE}, which is the limit; cut it into chips") from None


def probe_picture(path: Path, variable: str | None, axes: str | None) -> Stored:
    """A PNG or a JPEG, whichever its content is."""
    with _open_picture(path) as image:
        width, height = image.size
        tables = getattr(image, "quantization", None)
        if tables is None and getattr(image, "n_frames", 1) > 1:
            raise InputError("is an animation; save each chip as a file, or as a page of a TIFF file")
    shape = (height, width)

    def blocks() -> Blocks:
        if tables is None:
            pixels = imagecodecs.png_decode(path.read_bytes())  # Pillow would cut 16-bit RGB down to 8 bits
        else:
            with Image.open(path) as image:
                pixels = np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)
        yield (), _grey(pixels)

    if tables is None:
        return Stored(path, shape, name_axes(shape, axes, matlab=False), blocks, is_picture=True)
    brightness = np.array(tables[min(tables)], np.uint16)
    quality = f"mean quantisation step {brightness.mean():.1f}, table {zlib.crc32(brightness.tobytes()):08x}"
    return Stored(path, shape, name_axes(shape, axes, matlab=False), blocks, f"lossy JPEG ({quality})", is_picture=True)


@contextmanager
def _tiff_pages(path: Path) -> Iterator[list[tifffile.TiffPage]]:
    """The full-size pages. Of a truncated stack tifffile only logs an error, and returns the pages before the cut."""
    log, heard = logging.getLogger("tifffile"), BufferingHandler(capacity=2**30)
    log.addHandler(heard)
    try:
        with tifffile.TiffFile(path) as file:
            pages = [page for page in (frame.aspage() for frame in file.pages) if not page.is_reduced]
            errors = [record.getMessage() for record in heard.buffer if record.levelno >= logging.ERROR]
            if errors or not pages:
                raise ValueError(errors[0] if errors else "it has no pages")
            yield pages
    finally:
        log.removeHandler(heard)


def _tiff_pixels(page: tifffile.TiffPage) -> Array:
    pixels = page.asarray(maxworkers=1)
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
        return _grey(page.colormap.T[pixels] >> 8).astype(np.uint8)
    pixels = _grey(np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels)
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        return np.asarray(2**page.bitspersample - 1 - pixels)
    return pixels


def probe_tiff(path: Path, variable: str | None, axes: str | None) -> Stored:
    """The pages are the first axis of a stack, as they are for a NumPy array that tifffile saves."""
    with _tiff_pages(path) as pages:
        sizes = {(page.imagelength, page.imagewidth) for page in pages}
        if len(sizes) > 1:
            raise InputError(f"its pages differ in size: {' and '.join(map(str, sorted(sizes)[:2]))}")
        if (n_bands := max(page.samplesperpixel * page.imagedepth for page in pages)) > 4:
            raise InputError(f"has {n_bands} bands; save each chip as a page or a file of its own")
        methods = {tifffile.COMPRESSION(page.compression).name for page in pages}
        shape = (len(pages), *sizes.pop()) if len(pages) > 1 else sizes.pop()

    def blocks() -> Blocks:
        with _tiff_pages(path) as pages:
            for number, page in enumerate(pages):
                pixels = _tiff_pixels(page)
                yield ((slice(number, number + 1),), pixels[None]) if len(pages) > 1 else ((), pixels)

    lossy = sorted(method for method in methods if any(name in method for name in _LOSSY_TIFF))
    compression = f"lossy TIFF ({lossy[0]})" if lossy else "lossless"
    return Stored(path, shape, name_axes(shape, axes, matlab=False), blocks, compression, is_picture=True)
