"""One side of a comparison: chips, and all that is known of where they came from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale

RangeAxis = Literal["y", "x", "-y", "-x"]  # the way in which range grows, in the array as it was stored
Phase = Literal["uniform", "not uniform", "all zero"]

# np.rot90(chip, turns) takes a chip whose range grows with y to one whose range grows this way.
QUARTER_TURNS: dict[RangeAxis, int] = {"y": 0, "x": 1, "-y": 2, "-x": 3}


def pixel_kind(dtype: np.dtype) -> str:
    if dtype.kind in "iub":
        return f"{8 * dtype.itemsize}-bit"
    return "complex" if dtype.kind == "c" else "half-precision" if dtype.itemsize == 2 else "floating-point"


@dataclass(frozen=True, eq=False)
class ChipSet:
    """Chips with all that is known of them, which is None where it is not. It serves wherever chips are asked for.

    values (chips, y, x) are real or complex, and turned so that range grows with y.
    """

    values: Array  # (chips, y, x)
    scenes: Array | None = None  # (chips,), text
    names: Array | None = None  # (chips,), text: the file, and the place in it
    scale: Scale | None = None  # "linear", "db" or "display"
    source: str = "user"  # a label that follows the chips into results and pictures
    range_axis: RangeAxis = "y"  # before the chips were turned, so that a picture can be shown as its viewer shows it
    is_picture: bool = False  # a viewer puts the first row at the top
    pixel_m: Array | None = None  # (chips, 2): the recorded spacing along y and x
    kind: str | None = None  # how the files hold a pixel: "complex", "floating-point", "8-bit", ...
    compression: str | None = None  # "lossless", or the lossy method and its quality
    phase: Phase | None = None  # of complex chips that are held as magnitudes
    path: str | None = None  # the file or folder that was read
    summary: str = ""  # what was read, how the scenes were found, and what was left out
    labels: Array | None = None  # (chips,), text: each chip's class

    def turned_back(self, chips: Array) -> Array:
        """Any chips (..., y, x) that are turned as `values` is, lying as they do in their files."""
        return np.rot90(chips, QUARTER_TURNS[self.range_axis], axes=(-2, -1))
