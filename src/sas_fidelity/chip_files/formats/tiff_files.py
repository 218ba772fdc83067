"""Chips in TIFF files. The pages are the first axis of a stack, as they are for a NumPy array that tifffile saves."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from sas_fidelity.chip_files.formats import tiff_tags
from sas_fidelity.chip_files.formats.packing import stated_scale
from sas_fidelity.chip_files.formats.pixels import (
    ORIENTATION_TAG,
    grey,
    logged_errors,
    swaps_axes,
    upright,
    upright_size,
)
from sas_fidelity.chip_files.formats.stored import Blocks, Stack, Stored, name_axes, slabs
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

_COLOUR_SPACES = {PHOTOMETRIC[name] for name in ("MINISWHITE", "MINISBLACK", "RGB", "PALETTE", "YCBCR")}


@dataclass
class _Image:
    page: TiffPage
    mask: TiffPage | None = None
    count: int = 1  # above 1 where the slices of a stack lie behind the one page that has a directory

    @property
    def orientation(self) -> int:
        return int(self.page.tags.valueof(ORIENTATION_TAG, 1))


@contextmanager
def _images(path: Path) -> Iterator[list[_Image]]:
    """The full-size pages. Of a truncated stack tifffile only logs an error, and returns the pages before the cut."""
    with logged_errors("tifffile") as errors, TiffFile(path) as file:
        images: list[_Image] = []
        seen = set()
        for page in (frame.aspage() for frame in file.pages):
            if page.offset in seen:  # tifffile would go round for ever
                raise ValueError("its pages lead back to an earlier one")
            seen.add(page.offset)
            if page.is_mask and images and not page.is_reduced:
                images[-1].mask = page
            elif not page.is_reduced:
                images.append(_Image(page))
        if images and _may_hide_slices(file):
            by_offset = {image.page.offset: image for image in images}
            for series in (series for series in file.series if series.is_truncated):
                by_offset[series.keyframe.offset].count = series.size // series.keyframe.size
        if errors or not images:
            raise ValueError(errors[0] if errors else "it has no pages")
        yield images


def _may_hide_slices(file: TiffFile) -> bool:
    """Only then are the descriptions believed, since editors copy them onto files that they no longer fit."""
    first = file.pages.first
    is_lone = (file.is_imagej or file.is_stk) and len(file.pages) == 1 and first.is_contiguous
    return is_lone or '"truncated": true' in first.description


def probe_tiff(path: Path, variable: str | None, axes: str | None) -> Stored:
    with _images(path) as images:
        file = images[0].page.parent
        tiff_tags.check_one_channel(file)
        pixel_m = tiff_tags.pixel_m_of(file)
        stacks = [_stack(image, pixel_m) for image in images]
        methods = {image.page.compression: image.page for image in images}
        compression = max(map(tiff_tags.compression_of, methods.values()))  # a lossy one, if there is any
    if len({(stack.size, stack.dtype, stack.scale) for stack in stacks}) == 1:
        stacks = [replace(stacks[0], shape=(sum(stack.count for stack in stacks), *stacks[0].size))]

    def blocks() -> Blocks:
        places = ((number, index) for number, stack in enumerate(stacks) for index in range(stack.count))
        with _images(path) as images:
            slices = ((image.page, levels) for image in images for levels in _slices(image))
            for (number, index), (page, levels) in zip(places, slices, strict=True):
                packing, _ = tiff_tags.packing_of(page)
                for rows in slabs(levels.shape):
                    block = np.ma.masked_array(packing.scaled(levels.data[rows]), levels[rows].mask)
                    if stacks[number].count == 1:
                        yield number, (rows.start,), block
                    else:
                        yield number, (index, rows.start), block[None]

    return Stored(path, ".tif", [_named(stack, axes) for stack in stacks], blocks, compression, is_picture=True)


def _stack(image: _Image, pixel_m: Array | None) -> Stack:
    page = image.page
    if page.samplesperpixel > 4 or page.imagedepth > 1:
        raise InputError(f"has {page.samplesperpixel * page.imagedepth} bands; save each chip as a page or a file")
    if page.photometric not in _COLOUR_SPACES:
        raise InputError(
            f"is in the colour space {getattr(page.photometric, 'name', page.photometric)}; save it in grey"
        )
    if page.dtype is None:
        raise InputError(f"has samples of {page.bitspersample} bits, which cannot be read; save it with 8, 16 or 32")
    packing, unit = tiff_tags.packing_of(page)
    shape = (image.count, *upright_size(page.imagelength, page.imagewidth, image.orientation))
    if pixel_m is not None and swaps_axes(image.orientation):
        pixel_m = pixel_m[::-1]
    scale = "display" if _is_inverted(page) else stated_scale(unit)
    return Stack(shape, "nyx", packing.dtype(page.dtype), scale, pixel_m)


def _is_inverted(page: TiffPage) -> bool:
    """tifffile also says that white is zero where the file says nothing."""
    return page.photometric == PHOTOMETRIC.MINISWHITE and "PhotometricInterpretation" in page.tags


def _named(stack: Stack, axes: str | None) -> Stack:
    """A stack of (pages, rows, columns), with the axes that the user or its shape gives it."""
    shape = stack.shape[1:] if stack.count == 1 else stack.shape
    named = (axes or "yx").replace("n", "") if stack.count == 1 else axes or name_axes(shape, None, matlab=False)
    return replace(stack, shape=shape, axes=named, pixel_m=stack.pixel_m if named in ("yx", "nyx") else None)


def _slices(image: _Image) -> Iterator[np.ma.MaskedArray]:
    """Each slice (y, x) as a viewer shows it."""
    page, file = image.page, image.page.parent
    hidden = image.mask.asarray(maxworkers=1) == 0 if image.mask else np.ma.nomask
    for index in range(image.count):
        if index == 0:
            samples = page.asarray(maxworkers=1)
        else:
            file.filehandle.seek(page.dataoffsets[0] + index * page.nbytes)
            samples = file.filehandle.read_array(np.dtype(page.dtype).newbyteorder(file.byteorder), page.size)
        planes, _, rows, columns, _ = page.shaped
        channels = np.moveaxis(samples.reshape(planes, rows, columns, -1), 0, 2).reshape(rows, columns, -1)
        yield np.ma.asarray(upright(_levels(page, channels, hidden | _lerc_gaps(page)), image.orientation))


def _levels(page: TiffPage, channels: Array, gaps: Array | np.bool_) -> Array:
    """Grey levels (y, x) from a page's samples (y, x, channels)."""
    has_alpha = channels.shape[2] in (2, 4)
    if has_alpha and page.extrasamples[-1:] in ((), (EXTRASAMPLE.UNSPECIFIED,)):
        if (channels[..., -1] != channels[0, 0, -1]).any():
            raise InputError("has a second band; save one value a pixel, or one complex value")
        channels, has_alpha = channels[..., :-1], False
    marked = tiff_tags.packing_of(page)[0].gaps(channels[..., :-1] if has_alpha else channels)
    gaps = gaps | np.atleast_3d(marked).all(axis=2)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette = page.colormap.T
        if page.bitspersample <= 8:  # its entries should have 16 bits, but some programs write 8
            palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        indices = grey(channels, gaps)
        return grey(palette[np.asarray(indices).astype(np.uint16)], np.ma.getmask(indices))
    levels, white = grey(channels, gaps), 2**page.bitspersample - 1
    if page.bitspersample < 8:
        levels, white = (levels.astype(np.uint16) * 255 // white).astype(np.uint8), 255
    if not _is_inverted(page):
        return levels
    if levels.dtype.kind == "f":  # which has no largest value, so viewers use the picture's own range
        levels = np.ma.masked_invalid(levels)
        return levels.max() - levels + levels.min()
    return levels.dtype.type(white) - levels if levels.dtype.kind == "u" else ~levels


def _lerc_gaps(page: TiffPage) -> Array | np.bool_:
    """LERC keeps NaN as a mask of its own, which tifffile leaves out."""
    if page.compression != COMPRESSION.LERC or np.dtype(page.dtype).kind != "f":
        return np.ma.nomask
    gaps = np.zeros((page.imagelength, page.imagewidth), bool)
    height, width = (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, page.imagewidth)
    down, across = math.ceil(page.imagelength / height), math.ceil(page.imagewidth / width)
    for index, data in tiff_tags.segments(page):
        _, valid = imagecodecs.lerc_decode(tiff_tags.lerc_blob(data), masks=True)
        if valid is not None:
            row, column = divmod(index % (down * across), across)
            part = gaps[row * height :, column * width :][:height, :width]
            part |= ~valid[: part.shape[0], : part.shape[1]]
    return gaps
