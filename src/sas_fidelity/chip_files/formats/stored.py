"""What every format's reader returns: the arrays in a file, known by their headers and read in blocks."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError

MIN_SIDE = 8  # of a chip, in pixels
MAX_PICTURE_PIXELS = 2**28  # of one picture or TIFF page, which is decoded whole
MAX_CELLS = 2**20  # of a MATLAB cell array or struct array
BLOCK_PIXELS = 2**21
PART_NAMES = (("real", "imag"), ("real", "imaginary"), ("re", "im"), ("r", "i"), ("i", "q"))

Shape = tuple[int, ...]
Blocks = Iterator[tuple[int, Shape, Array]]


@dataclass(frozen=True, eq=False)
class Stack:
    """One image, or several of one size.

    `shape` is in the order of storage, slowest axis first, and `axes` names each axis: n (images), y or x.
    """

    shape: Shape
    axes: str
    dtype: np.dtype  # wide enough for the values, and complex only if they are
    scale: Scale | None = None  # where the file states it
    pixel_m: Array | None = None  # along y and x, (2,) or (images, 2)

    @property
    def count(self) -> int:
        return self.shape[self.axes.index("n")] if "n" in self.axes else 1

    @property
    def size(self) -> tuple[int, int]:
        return self.shape[self.axes.index("y")], self.shape[self.axes.index("x")]


@dataclass(frozen=True, eq=False)
class Stored:
    """`blocks()` yields (a stack's number, the block's first index, its values) until every stack is covered.

    So no file need be held in memory whole. Pixels that the file declares to hold no data are masked.
    """

    path: Path
    suffix: str  # the usual one for what the file holds, whatever its name
    stacks: list[Stack]
    blocks: Callable[[], Blocks]
    compression: str = "lossless"
    is_picture: bool = False
    source: str | None = None  # only the project's own chips files say where they came from
    linked: tuple[Path, ...] = ()  # other files in which the values lie
    labels: Array | None = None  # (images,): the classes, which only the project's own files state

    @property
    def count(self) -> int:
        return sum(stack.count for stack in self.stacks)

    @property
    def size(self) -> tuple[int, int]:
        """Of the largest image."""
        return max((stack.size for stack in self.stacks), key=math.prod)


class NotChipsError(InputError):
    """One of the project's own files of another kind, which may lie beside chips."""


def stack_of(shape: Shape, dtype: np.dtype, axes: str | None, *, matlab: bool, column_major: bool) -> Stack:
    """The stack for an array whose `shape` is as the program that saved it shows it."""
    order = -1 if column_major else 1
    return Stack(squeezed(shape)[::order], name_axes(shape, axes, matlab=matlab)[::order], dtype)


def squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def slabs(shape: Shape) -> Iterator[slice]:
    """Runs along the first axis, of about `BLOCK_PIXELS` each."""
    step = max(1, BLOCK_PIXELS // math.prod(shape[1:]))
    return (slice(first, min(first + step, shape[0])) for first in range(0, shape[0], step))


def natural_key(name: str) -> list[int | str]:
    """Puts chip2 before chip10, since neighbours in the order are taken to be neighbours."""
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"(\d+)", name.casefold()))]


def holds_a_chip(shape: Shape) -> bool:
    return sum(length >= MIN_SIDE for length in shape) >= 2


def n_images(shapes: Iterable[Shape]) -> int:
    """About how many images these arrays hold: one for a matrix that is large enough, and more for a stack."""
    return sum(math.prod(sorted(shape)[:-2]) for shape in shapes if holds_a_chip(shape))


def part_fields(dtype: np.dtype) -> list[str]:
    """The names of the real and the imaginary part in a compound type, or none if it is no such pair."""
    fields = {name.lower(): name for name in dtype.names or () if dtype[name].kind in "iuf"}
    pairs = (pair for pair in PART_NAMES if len(dtype.names or ()) == 2 and set(pair) == set(fields))
    return [fields[part] for part in next(pairs, ())]


def number_type(dtype: np.dtype) -> np.dtype | None:
    """The type of the numbers that `dtype` holds, if it holds numbers."""
    if fields := part_fields(dtype):
        return np.result_type(*(dtype[field] for field in fields), np.complex64)
    return dtype if dtype.kind in "iufc" else None


def parts_of(values: Array) -> list[Array]:
    return [values[field] for field in part_fields(values.dtype)] or [values]


def joined(parts: list[Array]) -> Array:
    """One array from itself, or from its real and imaginary parts."""
    if len(parts) == 1:
        return parts[0]
    values = np.empty(parts[0].shape, np.result_type(*parts, np.complex64))
    values.real, values.imag = parts
    return np.ma.masked_array(values, np.ma.getmask(parts[0]) | np.ma.getmask(parts[1]))


def choose_variables(
    shapes: Mapping[str, Sequence[Shape]],
    variable: str | None,
    unreadable: Mapping[str, str],
    nested: Collection[str] = (),
) -> list[str]:
    """The arrays that were asked for, by name or with wildcards, or else the only one that can hold a chip.

    A MATLAB cell array has several shapes. `unreadable` says, of other things in the file, what they are.
    MATLAB's cells and structs are `nested`, and are not taken unasked over a stack, nor singly over one image.
    """
    if variable is None:
        plain = {name: own for name, own in shapes.items() if name not in nested}
        n_plain = n_images(shape for [shape] in plain.values())
        shapes = plain | {name: own for name, own in shapes.items() if n_plain == 0 or n_plain == 1 < n_images(own)}
    fitting = [name for name in shapes if any(map(holds_a_chip, shapes[name]))]
    found = [f"{name!r} {shapes[name][0]}" for name in fitting or shapes]
    others = [f"{name!r}, {what}" for name, what in unreadable.items()]
    listing = "; ".join((others + found if not fitting else found)[:8]) or "none"
    if variable is not None:
        spellings = variable.strip("/"), variable.replace(".", "/")  # the second for MATLAB's struct.field
        named = [name for name in spellings if name in shapes][:1]
        named = named or [name for name in fitting if any(fnmatchcase(name, spelling) for spelling in spellings)]
        if not named and spellings[0] in unreadable:
            raise InputError(f"{variable!r} is {unreadable[spellings[0]]}")
        if not named:
            raise InputError(f"holds no numeric array {variable!r} (it has: {listing})")
        return sorted(named, key=natural_key)
    if not fitting:
        raise InputError(f"holds no numeric array of {MIN_SIDE} x {MIN_SIDE} or more (it has: {listing})")
    if len(fitting) > 1:
        raise InputError(f"holds several arrays ({listing}); choose with --variable, in which * matches many")
    return fitting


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
