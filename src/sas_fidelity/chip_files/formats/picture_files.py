"""Chips in PNG, JPEG and BMP files. The top row of a picture is the first y."""

import struct
import warnings
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from sas_fidelity.chip_files.formats.pixels import ORIENTATION_TAG, grey, logged_errors, upright, upright_size
from sas_fidelity.chip_files.formats.stored import Blocks, Stack, Stored
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

# Pillow's classes are used directly, because Image.open has a limit on size that can only be lifted for everyone.
_quietly = partial(warnings.catch_warnings, action="ignore")  # Pillow warns of damaged notes, which hold no pixels


def probe_png(path: Path, variable: str | None, axes: str | None) -> Stored:
    def decode() -> Array:
        with logged_errors("imagecodecs"):
            return imagecodecs.png_decode(path.read_bytes())  # Pillow would cut 16-bit RGB down to 8 bits

    with _quietly(), PngImageFile(path) as image:
        if image.n_frames > 1:
            raise InputError("is an animation; save each chip as a file, or as a page of a TIFF file")
        return _stored(path, ".png", image, axes, decode)


def probe_jpeg(path: Path, variable: str | None, axes: str | None) -> Stored:
    with _quietly(), JpegImageFile(path) as image:
        steps = np.array(image.quantization[min(image.quantization)], np.uint16)  # for the brightness
        quality = f"mean quantisation step {steps.mean():.1f}, table {zlib.crc32(steps.tobytes()):08x}"
        return _stored(path, ".jpg", image, axes, lambda: _decoded(JpegImageFile, path), f"lossy JPEG ({quality})")


def probe_bmp(path: Path, variable: str | None, axes: str | None) -> Stored:
    with BmpImageFile(path) as image:
        return _stored(path, ".bmp", image, axes, lambda: _decoded(BmpImageFile, path))


def _decoded(reader: Callable[[Path], Image.Image], path: Path) -> Array:
    with _quietly(), reader(path) as image:
        return np.asarray(image if image.mode in ("L", "RGB", "RGBA") else image.convert("RGB"))


def _stored(
    path: Path,
    suffix: str,
    image: Image.Image,
    axes: str | None,
    decode: Callable[[], Array],
    compression: str = "lossless",
) -> Stored:
    try:
        orientation = Image.Image.getexif(image).get(ORIENTATION_TAG, 1)  # PNG's own method decodes the pixels
    except (SyntaxError, ValueError, struct.error):  # viewers pass over damaged EXIF too
        orientation = 1
    size = upright_size(image.height, image.width, orientation)

    def blocks() -> Blocks:
        yield 0, (), upright(grey(np.atleast_3d(decode())), orientation)

    stack = Stack(size, (axes or "yx").replace("n", ""), np.dtype(np.uint16))
    return Stored(path, suffix, [stack], blocks, compression, is_picture=True)
