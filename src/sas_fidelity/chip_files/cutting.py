"""How images become chips: whole, by their centres, or as tiles.

An image is first turned so that range grows with y, and only then cut. So an image and any rotation of it, each with
its own range axis, give the same chips in the same order, whatever is left over at the edges.
"""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from sas_fidelity.chip_files.formats.stored import MIN_SIDE, Stack
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import QUARTER_TURNS, RangeAxis
from sas_fidelity.core.chips import MAX_SIDE
from sas_fidelity.core.errors import InputError

Size = tuple[int, int]  # along y and x


@dataclass(frozen=True)
class Cut:
    """An image's `size` is as it is stored."""

    tile: int | None = None
    crop: int | None = None
    range_axis: RangeAxis = "y"

    def __post_init__(self) -> None:
        if self.tile is not None and self.crop is not None:
            raise InputError("give --tile or --crop, not both")
        for option, side in (("--tile", self.tile), ("--crop", self.crop)):
            if side is not None and not (isinstance(side, Integral) and MIN_SIDE <= side <= MAX_SIDE):
                raise InputError(f"{option} must be a whole number of pixels, {MIN_SIDE} to {MAX_SIDE}, not {side!r}")
        if self.range_axis not in list(QUARTER_TURNS):
            raise InputError(f"--range-axis must be x, y, -x or -y, not {self.range_axis!r}")

    @property
    def side(self) -> int | None:
        return self.tile or self.crop

    @property
    def turns(self) -> int:
        return QUARTER_TURNS[self.range_axis]

    def turned(self, size: Size) -> Size:
        return size[::-1] if self.turns % 2 else size

    def chip_size(self, size: Size) -> Size:
        return (self.side, self.side) if self.side else self.turned(size)

    def grid(self, size: Size) -> Size:
        """How many chips an image gives along range and across it. One that is too small gives none."""
        rows, columns = (length // side for length, side in zip(self.turned(size), self.chip_size(size), strict=True))
        return (rows, columns) if self.tile else (min(rows, 1), min(columns, 1))

    def n_chips(self, stack: Stack) -> int:
        return stack.count * math.prod(self.grid(stack.size))

    def window(self, size: Size) -> dict[str, slice]:
        """The stored rows and columns that are kept. Tiles start at the nearest range; a crop lies in the middle."""
        kept = np.multiply(self.grid(size), self.chip_size(size))
        first = (self.turned(size) - kept) // 2 if self.crop else np.zeros(2, int)
        (y, x), (height, width) = self._stored_corner(size, first, kept), self.turned(tuple(kept))
        return {"y": slice(y, y + height), "x": slice(x, x + width)}

    def corners(self, size: Size) -> list[Size]:
        """Each tile's first row and column, as stored."""
        chip = np.array(self.chip_size(size))
        return [self._stored_corner(size, chip * place, chip) for place in np.ndindex(self.grid(size))]

    def _stored_corner(self, size: Size, first: Array, extent: Array) -> Size:
        """The first stored row and column of a box that is given in the turned image."""
        y, x = first.tolist()
        y_from_end, x_from_end = (self.turned(size) - first - extent).tolist()
        return [(y, x), (x_from_end, y), (y_from_end, x_from_end), (x, y_from_end)][self.turns]


def tiles(image: Array, side: int) -> Array:
    """(tiles, side, side) of an image (y, x), row by row from the nearest range. What is left over is dropped."""
    rows, columns = (length // side for length in image.shape)
    grid = image[: rows * side, : columns * side].reshape(rows, side, columns, side)
    return grid.swapaxes(1, 2).reshape(-1, side, side)


def into_tiles(chips: Array, n_columns: int) -> None:
    """Reorder in place the memory of chips (n, side, side), which holds images `n_columns` tiles wide, row by row."""
    side = chips.shape[1]
    for band in chips.reshape(-1, n_columns, side, side):
        band[...] = tiles(band.reshape(side, -1), side).copy()
