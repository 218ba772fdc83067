"""A picture's pixels as a viewer shows them: one grey level each, the right way up, and masked where none is shown."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from sas_fidelity.chip_files.formats.stored import MAX_PICTURE_PIXELS
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

ORIENTATION_TAG = 274  # of TIFF and EXIF

# For each of its values: whether the stored rows and columns swap, and then the steps along y and x.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def swaps_axes(orientation: int) -> bool:
    return orientation in _ORIENTATIONS and _ORIENTATIONS[orientation][0]


def upright(pixels: Array, orientation: int) -> Array:
    swap, step_y, step_x = _ORIENTATIONS.get(orientation, (False, 1, 1))
    return (pixels.T if swap else pixels)[::step_y, ::step_x]


def upright_size(height: int, width: int, orientation: int) -> tuple[int, int]:
    if height * width > MAX_PICTURE_PIXELS:
        raise InputError(f"is {height} x {width}, but the limit for a picture is {MAX_PICTURE_PIXELS:,} pixels")
    return (width, height) if swaps_axes(orientation) else (height, width)


def grey(channels: Array, gaps: Array | np.bool_ = np.ma.nomask) -> Array:
    """(y, x) from (y, x, channels), which are grey or equal RGB, with or without alpha."""
    if channels.shape[2] in (2, 4):
        channels, alpha = channels[..., :-1], channels[..., -1]
        gaps = gaps | (alpha < alpha.max()) | (alpha == 0)
    first = channels[..., 0]
    for other in np.moveaxis(channels, 2, 0)[1:]:
        if ((other != first) & (first == first) & ~gaps).any():  # NaN equals nothing
            raise InputError("is in colour, and a colour map hides the values; save the chips in grey, or as arrays")
    return np.ma.masked_array(first, np.broadcast_to(gaps, first.shape) if gaps.any() else np.ma.nomask)


@contextmanager
def logged_errors(library: str) -> Iterator[list[str]]:
    """Keep a decoder's remarks off the screen, and collect the errors that it logs rather than raises."""
    errors: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return False

    logging.getLogger(library).addFilter(collect)
    try:
        yield errors
    finally:
        logging.getLogger(library).removeFilter(collect)
