"""The one reader of users' chips: a folder or a file in, a `ChipSet` out."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from sas_fidelity.chip_files.chip_tables import names_scenes
from sas_fidelity.chip_files.classes import with_classes
from sas_fidelity.chip_files.cutting import Cut, into_tiles
from sas_fidelity.chip_files.formats.stored import Shape, Stack, Stored
from sas_fidelity.chip_files.groups import find_scenes
from sas_fidelity.chip_files.listing import Listing, check_alike, list_files
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet, RangeAxis, pixel_kind
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError, decoding
from sas_fidelity.core.labels import listed

MAX_DOUBLE_PIXELS = 2**26  # a larger side is rounded to single precision, to halve its memory


def read_chip_set(path: Path | str, **options: Any) -> ChipSet:
    """Read the chips in a file, or in a folder at every depth, with their scenes, names and labels.

    Each option is that of `sasfid score` of the same name: `scale`, `groups`, `group_pattern`, `variable`, `axes`,
    `tile`, `crop`, `range_axis`, `independent` and `labels`.

    `tile` cuts each image into chips of that side, and `crop` takes its centre. `range_axis` is the way in which range
    grows in the files; the chips come back turned so that it grows with y. `groups` is "folders", "files", "none" or a
    CSV file. The result's `scale` is the one given here or stated by the files, and otherwise None.
    """
    return load_chip_set(list_chip_set(path, **options))


def list_chip_set(
    path: Path | str,
    *,
    scale: str | None = None,
    groups: Path | str | None = None,
    group_pattern: str | None = None,
    variable: str | None = None,
    axes: str | None = None,
    tile: int | None = None,
    crop: int | None = None,
    range_axis: RangeAxis = "y",
    independent: bool = False,
    labels: Path | str | None = None,
) -> Listing:
    """The first step of `read_chip_set`: all that names and headers can show, and can refuse, with no values read."""
    declared = None if scale is None else str(scale).lower()
    if declared not in (None, *get_args(Scale)):
        raise InputError(f"--scale must be linear, db or display, not {scale!r}")
    listing = list_files(Path(path), variable, axes, Cut(tile, crop, range_axis))
    listing = with_classes(listing, None if labels is None else str(labels))
    if labels and not (groups or group_pattern) and Path(labels).is_file() and names_scenes(Path(labels)):
        groups = labels
    scenes, words = find_scenes(listing, None if groups is None else str(groups), group_pattern, independent)
    return replace(listing, scale=cast(Scale | None, declared), scenes=scenes, scene_words=words)


def load_chip_set(listing: Listing) -> ChipSet:
    """The second step of `read_chip_set`: every file is read into one array, a block at a time."""
    if listing.is_complex and listing.scale not in (None, "linear"):
        raise InputError(f"{listing.root}: complex chips are linear, not {listing.scale}; give each side's --scale")
    values, kind = _load(listing)
    kept = _usable(values, listing)
    for place, chip in enumerate(kept):  # in place, since a copy would double the memory
        if place != chip:
            values[place] = values[chip]
    chips_an_image = [math.prod(listing.cut.grid(stack.size)) for stack in listing.stacks for _ in range(stack.count)]
    images = np.repeat(np.arange(len(chips_an_image)), chips_an_image)[kept]  # that each chip is from
    scenes = None if listing.scenes is None else np.array(listing.scenes)[images]
    pixel_m = _pixel_m(listing)
    return ChipSet(
        values[: len(kept)],
        scenes=scenes,
        names=np.array([name for file in listing.files for name in _names(listing, file)])[kept],
        scale=listing.scale or _stated_scale(listing),
        source=listing.source,
        range_axis=listing.cut.range_axis,
        is_picture=all(file.is_picture for file in listing.files),
        pixel_m=None if pixel_m is None else pixel_m[images],
        kind=kind,
        compression=listing.compression,
        path=str(listing.root),
        summary=_summary(listing, kind, len(kept), scenes),
        labels=None if listing.labels is None else listing.labels[images],
    )


def _stated_scale(listing: Listing) -> Scale | None:
    stated = {stack.scale for stack in listing.stacks}
    return "linear" if listing.is_complex else stated.pop() if len(stated) == 1 else None


def _pixel_m(listing: Listing) -> Array | None:
    """(images, 2), along the turned y and x, if every file records it."""
    recorded = [np.broadcast_to(each.pixel_m, (each.count, 2)) for each in listing.stacks if each.pixel_m is not None]
    if len(recorded) < len(listing.stacks):
        return None
    pixel_m = np.concatenate(recorded)[:, :: -1 if listing.cut.turns % 2 else 1]
    return pixel_m if ((pixel_m > 0) & (pixel_m < np.inf)).all() else None


def _names(listing: Listing, file: Stored) -> list[str]:
    """Such as "line4.npy #3 y=96 x=0": the file, the image's number from 1, and the tile's first row and column."""
    name, is_stack = listing.relative(file).as_posix(), file.count > 1
    names, number = [], 0
    for stack in file.stacks:
        places = [f" y={y} x={x}" if listing.cut.tile else "" for y, x in listing.cut.corners(stack.size)]
        for _ in range(stack.count):
            number += 1
            names += [name + f" #{number}" * is_stack + place for place in places]
    return names


def _summary(listing: Listing, kind: str, n_chips: int, scenes: Array | None) -> str:
    (n_cut, height, width), n_files, cut = listing.shape, len(listing.files), listing.cut
    how = "tiled from" if cut.tile else "cropped from" if cut.crop else "in"
    groups = (
        listing.scene_words if scenes is None else f"{_counted(len(set(scenes)), 'group')} from {listing.scene_words}"
    )
    notes = [f"{n_chips} {kind} chips of {height} x {width} {how} {_counted(n_files, 'file')}, {groups}"]
    if listing.labels is not None:
        notes.append(f"labelled {listed(listing.labels)}")
    if listing.n_too_small:
        notes.append(f"{_counted(listing.n_too_small, 'file')} too small")
    if n_small := sum(stack.count for stack in listing.stacks if not cut.n_chips(stack)):
        notes.append(f"{_counted(n_small, 'image')} too small, in files with larger ones")
    methods = Counter(file.compression.partition(" (")[0] for file in listing.files)
    if len(methods) > 1:
        notes.append(" and ".join(f"{count} {method}" for method, count in methods.items()) + " files")
    if n_cut > n_chips:
        notes.append(f"{_counted(n_cut - n_chips, 'tile')} dropped as blank or holding no-data")
    if listing.skipped:
        notes.append("passed over " + ", ".join(f"{n} x {suffix}" for suffix, n in listing.skipped.most_common(5)))
    return "; ".join(notes)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _load(listing: Listing) -> tuple[Array, str]:
    """The chips in the precision that `sf.score` would work in, and how the files hold a pixel."""
    dtype = np.result_type(np.float32, *{stack.dtype for stack in listing.stacks})
    if math.prod(listing.shape) > MAX_DOUBLE_PIXELS or np.finfo(dtype).bits == 32:
        dtype = np.dtype(np.complex64 if listing.is_complex else np.float32)
    else:
        dtype = np.dtype(np.complex128 if listing.is_complex else np.float64)
    try:
        values = np.empty(listing.shape, dtype)
    except MemoryError:
        raise InputError(f"{listing.root}: {listing.shape} chips do not fit in memory; score a sample") from None
    parts = iter(np.split(values, np.cumsum([listing.cut.n_chips(stack) for stack in listing.stacks])[:-1]))
    kinds = [
        (file, kind)
        for file in listing.files
        for kind in _read_into([next(parts) for _ in file.stacks], file, listing.cut)
    ]
    check_alike(kinds)
    return values, kinds[0][1]


def _read_into(parts: list[Array], file: Stored, cut: Cut) -> list[str]:
    """Fill each stack's chips (n, y, x) from a file, with NaN for no data, and return the kinds of pixel in it."""
    targets = [_as_stored(chips, stack, cut) for chips, stack in zip(parts, file.stacks, strict=True)]
    kinds = set()
    # An overflow is reported later, as infinity.
    with decoding(file.path, file.suffix), np.errstate(over="ignore"):
        for number, first, block in file.blocks():
            kinds.add(pixel_kind(block.dtype))
            _put(block, first, *targets[number])
    for chips, stack in zip(parts, file.stacks, strict=True):
        if (n_columns := cut.grid(stack.size)[1]) > 1:
            into_tiles(chips, n_columns)
    return sorted(kinds)


def _as_stored(chips: Array, stack: Stack, cut: Cut) -> tuple[Array, list[slice]]:
    """The chips' memory as a view with the stored array's axes, and the window of that array which belongs in it."""
    n_rows, n_columns = cut.grid(stack.size)
    images = chips.reshape(stack.count, n_rows * chips.shape[1], n_columns * chips.shape[2])
    view = np.rot90(images, cut.turns, axes=(1, 2))
    view = view if "n" in stack.axes else view[0]
    window = cut.window(stack.size) | {"n": slice(0, stack.count)}
    return view.transpose(["nyx"[-view.ndim :].index(axis) for axis in stack.axes]), [window[a] for a in stack.axes]


def _put(block: Array, first: Shape, view: Array, window: list[slice]) -> None:
    first = first + (0,) * (block.ndim - len(first))
    target, source = zip(*map(_overlap, window, first, block.shape), strict=True)
    view[target] = np.ma.getdata(block)[source]
    if np.ma.is_masked(block):
        view[target][np.ma.getmaskarray(block)[source]] = np.nan


def _overlap(window: slice, first: int, length: int) -> tuple[slice, slice]:
    """The part of one axis that a window and a block share, counted from the start of each."""
    start, stop = max(window.start, first), min(window.stop, first + length)
    if stop <= start:
        return slice(0), slice(0)
    return slice(start - window.start, stop - window.start), slice(start - first, stop - first)


def _usable(values: Array, listing: Listing) -> Array:
    """The numbers of the chips to keep. An empty tile is dropped, and any other empty chip is refused."""
    if np.iscomplexobj(values):
        has_gaps = np.array([not np.isfinite(chip).all() for chip in values])
    else:
        has_gaps = ~(values.max(axis=(1, 2)) < np.inf)  # -inf may stay: it is the level in dB of a zero amplitude
    is_blank = np.array([(chip == chip[0, 0]).all() for chip in values])
    is_blank &= not is_blank.all()  # a simulator that gives nothing else is to be scored
    if listing.cut.tile:
        if (has_gaps | is_blank).all():
            raise InputError(f"{listing.root}: every tile is blank, or holds NaN or no-data; try a smaller --tile")
        return np.flatnonzero(~(has_gaps | is_blank))
    faults = {
        "holds NaN, infinity, or pixels that are transparent or marked as no-data": has_gaps,
        "is blank, with one value throughout": is_blank,
    }
    for fault, faulty in faults.items():
        if faulty.any():
            others = f", like {faulty.sum() - 1} more chips" if faulty.sum() > 1 else ""
            where = listing.describe(int(faulty.argmax()))
            raise InputError(f"{where}: {fault}{others}; mend or remove it, or use --tile, which drops such chips")
    return np.arange(len(values))
