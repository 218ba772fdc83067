"""What every format's reader returns: an array in a file, known by its header and read in blocks."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

MIN_SIDE = 8  # of a chip, in pixels
BLOCK_PIXELS = 2**21
STACK_THEM = "save the chips as one array, with np.stack(chips) or MATLAB's cat(3, chips{:})"

Shape = tuple[int, ...]
Blocks = Iterator[tuple[tuple[slice, ...], Array]]


@dataclass(frozen=True)
class Stored:
    """`shape` is in the order of storage, slowest axis first, and `axes` names each axis: n (chips), y or x.

    `blocks()` yields (where, values) until all of `shape` is covered, so no file need be held in memory whole.
    """

    path: Path
    shape: Shape
    axes: str
    blocks: Callable[[], Blocks]
    compression: str = "lossless"
    source: str | None = None  # only the project's own chips files say where they came from
    is_picture: bool = False

    @property
    def size(self) -> tuple[int, int]:
        """Of one image, along y and x."""
        return self.length("y"), self.length("x")

    def length(self, axis: str) -> int:
        return self.shape[self.axes.index(axis)] if axis in self.axes else 1


def squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def slabs(shape: Shape) -> Iterator[slice]:
    """Runs along the first axis, of about `BLOCK_PIXELS` each."""
    step = max(1, BLOCK_PIXELS // math.prod(shape[1:]))
    return (slice(first, min(first + step, shape[0])) for first in range(0, shape[0], step))


def choose_variable(shapes: Mapping[str, Shape], variable: str | None) -> str:
    """The numeric array that was asked for, or else the only one that is large enough to hold a chip."""
    fitting = [name for name, shape in shapes.items() if sum(length >= MIN_SIDE for length in shape) >= 2]
    listing = ", ".join(f"{name!r} {shapes[name]}" for name in (fitting or list(shapes))[:8]) or "none"
    if variable is not None:
        if variable.strip("/") not in shapes:
            raise InputError(f"holds no numeric array {variable!r} (it has: {listing})")
        return variable.strip("/")
    if not fitting:
        raise InputError(
            f"holds no numeric array of {MIN_SIDE} x {MIN_SIDE} or more (it has: {listing}); "
            f"cells, structs and object arrays are not read, so {STACK_THEM}"
        )
    if len(fitting) > 1:
        raise InputError(f"holds several arrays ({listing}); choose one with --variable, or {STACK_THEM}")
    return fitting[0]


def name_axes(shape: Shape, axes: str | None, *, matlab: bool) -> str:
    """What each axis means, for a shape as the program that saved it shows it; axes of length one are left out.

    NumPy's stacks are (n, y, x). MATLAB's are (y, x, n), but SciPy writes .mat files too, so there only square
    chips settle the matter. Where the shape speaks against the convention, the user decides.
    """
    lengths = squeezed(shape)
    if len(lengths) not in (2, 3) or 0 in lengths:
        remedy = "keep one channel, or join real and imaginary parts" if len(lengths) > 3 else "mend or remove it"
        raise InputError(f"has shape {shape}, but must hold one chip (y, x) or a stack of them; {remedy}")
    if len(lengths) == 2:
        return (axes or "yx").replace("n", "")
    if axes:
        return axes
    first, middle, last = lengths
    square_ahead, square_behind = first == middle != last, first != middle == last
    if matlab and square_ahead and last > 4:
        return "yxn"
    if square_behind or not (matlab or square_ahead or last < MIN_SIDE):
        return "nyx"
    other = "; if the last axis holds colours, or real and imaginary parts, save one value a pixel" if last <= 4 else ""
    raise InputError(f"shape {shape} leaves open which axis counts the chips; pass --axes nyx or --axes yxn{other}")
