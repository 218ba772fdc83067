"""The one reader of users' chips: a folder or a file in, a `ChipSet` out."""

import math
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet, RangeAxis, pixel_kind
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError, decoding
from sas_fidelity.measured.cutting import Cut, into_tiles
from sas_fidelity.measured.groups import find_scenes
from sas_fidelity.measured.listing import Listing, check_alike, list_files
from sas_fidelity.measured.stored import Stored

MAX_DOUBLE_PIXELS = 2**26  # a larger side is rounded to single precision, to halve its memory


def read_chip_set(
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
) -> ChipSet:
    """The chips in a file, or in a folder at every depth. Each option is that of `sasfid score` of the same name.

    `tile` cuts each image into chips of that side, and `crop` takes its centre. `range_axis` is the way in which range
    grows in the files; the chips come back turned so that it grows with y. `groups` is "folders", "files", "none" or
    a CSV file. The result's `scale` is the one given here or stated by the files, and otherwise None.
    """
    listing = list_chip_set(
        path,
        scale=scale,
        groups=groups,
        group_pattern=group_pattern,
        variable=variable,
        axes=axes,
        tile=tile,
        crop=crop,
        range_axis=range_axis,
        independent=independent,
    )
    return load_chip_set(listing)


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
) -> Listing:
    """The first step of `read_chip_set`: all that names and headers can show, and can refuse, with no values read."""
    declared = None if scale is None else str(scale).lower()
    if declared not in (None, *get_args(Scale)):
        raise InputError(f"--scale must be linear, db or display, not {scale!r}")
    listing = list_files(Path(path), variable, axes, Cut(tile, crop, range_axis))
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
    images = np.repeat(np.arange(sum(listing.counts)), _chips_an_image(listing))[kept]
    scenes = None if listing.scenes is None else np.array(listing.scenes)[images]
    return ChipSet(
        values[: len(kept)],
        scenes=scenes,
        names=np.array([name for file in listing.files for name in _names(listing, file)])[kept],
        scale=listing.scale or ("linear" if listing.is_complex else None),
        source=listing.source,
        range_axis=listing.cut.range_axis,
        is_picture=all(file.is_picture for file in listing.files),
        kind=kind,
        compression=listing.compression,
        formats=frozenset(file.path.suffix.lower() for file in listing.files),
        path=str(listing.root),
        summary=_summary(listing, kind, len(kept), scenes),
    )


def _chips_an_image(listing: Listing) -> Array:
    return np.repeat(np.array(listing.chip_counts) // listing.counts, listing.counts)


def _names(listing: Listing, file: Stored) -> list[str]:
    name, count = listing.relative(file).as_posix(), file.length("n")
    images = [f"{name} #{number + 1}" for number in range(count)] if count > 1 else [name]
    places = [f" y={y} x={x}" for y, x in listing.cut.corners(file.size)] if listing.cut.tile else [""]
    return [image + place for image in images for place in places]


def _summary(listing: Listing, kind: str, n_chips: int, scenes: Array | None) -> str:
    (n_cut, height, width), n_files, cut = listing.shape, len(listing.files), listing.cut
    how = "tiled from" if cut.tile else "cropped from" if cut.crop else "in"
    groups = listing.scene_words if scenes is None else f"{len(set(scenes))} groups from {listing.scene_words}"
    notes = [f"{n_chips} {kind} chips of {height} x {width} {how} {_counted(n_files, 'file')}, {groups}"]
    if listing.n_too_small:
        notes.append(f"{_counted(listing.n_too_small, 'file')} too small")
    if n_cut > n_chips:
        notes.append(f"{_counted(n_cut - n_chips, 'tile')} dropped as blank or holding no-data")
    if listing.skipped:
        notes.append("passed over " + ", ".join(f"{n} x {suffix}" for suffix, n in listing.skipped.most_common(5)))
    return "; ".join(notes)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _load(listing: Listing) -> tuple[Array, str]:
    """The chips in the precision that `sf.score` would work in, and how the files hold a pixel."""
    single, double = (np.complex64, np.complex128) if listing.is_complex else (np.float32, np.float64)
    try:
        values = np.empty(listing.shape, double if math.prod(listing.shape) <= MAX_DOUBLE_PIXELS else single)
    except MemoryError:
        raise InputError(f"{listing.root}: {listing.shape} chips do not fit in memory; score a sample") from None
    parts = np.split(values, np.cumsum(listing.chip_counts)[:-1])
    dtypes = [_read_into(part, file, listing.cut) for part, file in zip(parts, listing.files, strict=True)]
    kinds = list(map(pixel_kind, dtypes))
    check_alike(listing.files, kinds)
    is_single = np.finfo(np.result_type(np.float32, *set(dtypes))).bits == 32
    return values.astype(single, copy=False) if is_single else values, kinds[0]


def _read_into(chips: Array, file: Stored, cut: Cut) -> np.dtype:
    """Fill chips (n, y, x) from a file, and return the type that the file holds."""
    n_rows, n_columns = cut.grid(file.size)
    images = chips.reshape(file.length("n"), n_rows * chips.shape[1], n_columns * chips.shape[2])
    view = np.rot90(images, cut.turns, axes=(1, 2))
    view = view if "n" in file.axes else view[0]
    view = view.transpose(["nyx"[-view.ndim :].index(axis) for axis in file.axes])
    kept = cut.window(file.size) | {"n": slice(0, file.length("n"))}
    window = [kept[axis] for axis in file.axes]
    dtypes = set()
    # An overflow is reported later, as infinity.
    with decoding(file.path, file.path.suffix.lower()), np.errstate(over="ignore"):
        for where, block in file.blocks():
            dtypes.add(block.dtype)
            firsts = [part.start or 0 for part in where] + [0] * (block.ndim - len(where))
            target, source = zip(*map(_overlap, window, firsts, block.shape), strict=True)
            view[target] = block[source] if np.iscomplexobj(view) else block[source].real
        if len(dtypes) > 1:
            raise InputError(f"mixes {' and '.join(sorted(map(str, dtypes)))} chips; save all chips alike")
    if n_columns > 1:
        into_tiles(chips, n_columns)
    return dtypes.pop()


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
    for fault, faulty in {"holds NaN or infinity": has_gaps, "is blank, with one value throughout": is_blank}.items():
        if faulty.any():
            others = f", like {faulty.sum() - 1} more chips" if faulty.sum() > 1 else ""
            raise InputError(f"{listing.describe(int(faulty.argmax()))}: {fault}{others}; mend or remove it")
    return np.arange(len(values))
