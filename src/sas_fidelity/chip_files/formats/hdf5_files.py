"""Chips in HDF5 files, which include netCDF-4, MATLAB's v7.3 and the project's own."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401  (importing it gives h5py the Zstandard, Blosc, LZ4 and other filters)
import numpy as np

from sas_fidelity.chip_files.formats.hdf5_contents import Contents, Parts, files_behind
from sas_fidelity.chip_files.formats.packing import METRES_IN, Packing, cf_packing, stated_scale, text_of
from sas_fidelity.chip_files.formats.stored import (
    Blocks,
    NotChipsError,
    Stack,
    Stored,
    choose_variables,
    joined,
    number_type,
    part_fields,
    parts_of,
    slabs,
    stack_of,
)
from sas_fidelity.core.checks import Array
from sas_fidelity.core.hdf5 import kind_of, reading
from sas_fidelity.core.labels import as_labels

_SMALLEST_CHUNK = 1024  # pixels; below this, reading a chunk at a time costs more than it saves


def probe_hdf5(path: Path, variable: str | None, axes: str | None) -> Stored:
    kind = kind_of(path)
    if kind is None:
        with path.open("rb") as file:
            matlab = file.read(6) == b"MATLAB" or path.suffix.lower() == ".mat"
        return _probe_datasets(path, variable, axes, matlab=matlab)
    if kind != "chips":
        raise NotChipsError(
            f"{path}: holds {kind}, not chips" + "; image it with `sasfid beamform`" * (kind == "pings")
        )
    with reading(path, "chips") as fields:
        source, labels = fields.text("source", "user"), fields.words("labels")
    stored = _probe_datasets(path, "values", axes or "nyx", matlab=False)
    labels = None if labels is None else as_labels("labels", labels, stored.count)
    stack = replace(stored.stacks[0], scale="linear", pixel_m=_own_pixel_m(path, stored.stacks[0]))
    return replace(stored, stacks=[stack], source=source, labels=labels)


def _own_pixel_m(path: Path, stack: Stack) -> Array | None:
    """(chips, 2), from the pixel centres y_m and x_m."""
    with h5py.File(path, "r") as file:
        centres_m = [file.get(name) for name in ("y_m", "x_m")]
        if [getattr(each, "size", 0) for each in centres_m] != [stack.count * length for length in stack.size]:
            return None
        return np.column_stack([_step(each[()].reshape(stack.count, -1)) for each in centres_m])


def _step(centres: Array) -> Array:
    return np.abs(centres[..., -1].astype(float) - centres[..., 0]) / max(centres.shape[-1] - 1, 1)


def _probe_datasets(path: Path, variable: str | None, axes: str | None, *, matlab: bool) -> Stored:
    with h5py.File(path, "r") as file:
        chosen = _chosen(Contents(file, matlab=matlab), variable, matlab)
        stacks = [_stack(parts, axes, matlab) for parts in chosen]
        behind = dict.fromkeys(each for parts in chosen for dataset in parts for each in files_behind(dataset))

    def blocks() -> Blocks:
        with h5py.File(path, "r") as file:
            for number, parts in enumerate(_chosen(Contents(file, matlab=matlab), variable, matlab)):
                yield from _blocks(number, parts)

    linked = tuple(each for each in behind if each.resolve() != path.resolve())
    return Stored(path, ".mat" if matlab else ".h5", stacks, blocks, linked=linked)


def _chosen(contents: Contents, variable: str | None, matlab: bool) -> list[Parts]:
    asked = (variable or "").strip("/")
    arrays = contents.arrays | {name: each for name, each in contents.aliases.items() if name == asked}
    shapes = {name: [parts[0].shape[:: -1 if matlab else 1] for parts in each] for name, each in arrays.items()}
    names = choose_variables(shapes, variable, contents.unreadable, contents.in_cells)
    return [parts for name in names for parts in arrays[name]]


def _packing(dataset: h5py.Dataset) -> Packing:
    fields = part_fields(dataset.dtype)
    packing = cf_packing(dataset.attrs, dataset.dtype[fields[0]] if fields else dataset.dtype)
    # HDF5's own fill value marks what was never written. As in netCDF, every value of one byte is data.
    if not fields and dataset.dtype.itemsize > 1 and dataset.fillvalue != 0 and packing.read_as is None:
        return replace(packing, no_data=(*packing.no_data, dataset.fillvalue))
    return packing


def _stack(parts: Parts, axes: str | None, matlab: bool) -> Stack:
    dataset = parts[0]
    dtypes = [_packing(part).dtype(np.dtype(number_type(part.dtype))) for part in parts]
    dtype = np.result_type(*dtypes, np.complex64) if len(parts) > 1 else dtypes[0]
    stack = stack_of(dataset.shape[:: -1 if matlab else 1], dtype, axes, matlab=matlab, column_major=matlab)
    unit = next((text_of(dataset.attrs[name]) for name in dataset.attrs if name.lower() in ("units", "unit")), "")
    steps_m = dict(zip(stack.axes, (_step_m(dataset, axis) for axis in _long_axes(dataset)), strict=True))
    pixel_m = np.array([steps_m["y"], steps_m["x"]]) if steps_m["y"] and steps_m["x"] else None
    return replace(stack, scale=stated_scale(unit), pixel_m=pixel_m)


def _step_m(dataset: h5py.Dataset, axis: int) -> float | None:
    """The spacing of a coordinate that is attached to this axis, in a unit of length."""
    try:
        attached = dataset.dims[axis].values() if "DIMENSION_LIST" in dataset.attrs else []
    except (KeyError, RuntimeError):  # a data set that was copied without its coordinates
        return None
    for centres in attached:
        unit_m = METRES_IN.get(text_of(centres.attrs.get("units", "")))
        if unit_m and centres.shape == (dataset.shape[axis],):
            return unit_m * float(_step(_packing(centres).scaled(centres[()])))
    return None


def _long_axes(dataset: h5py.Dataset) -> list[int]:
    return [axis for axis, length in enumerate(dataset.shape) if length != 1]


def _blocks(number: int, datasets: Parts) -> Blocks:
    long_axes, packings = _long_axes(datasets[0]), list(map(_packing, datasets))
    for where in _pieces(datasets[0], long_axes[0]):
        pieces = zip(packings, (dataset[where] for dataset in datasets), strict=True)
        values = joined([packing.unpacked(part) for packing, piece in pieces for part in parts_of(piece)])
        first = tuple(where[axis].start or 0 for axis in long_axes)
        yield number, first, values.reshape([values.shape[axis] for axis in long_axes])


def _pieces(dataset: h5py.Dataset, first_axis: int) -> Iterator[tuple[slice, ...]]:
    """Selections that cover a data set, and unpack each of its chunks once."""
    if dataset.chunks and math.prod(dataset.chunks) >= _SMALLEST_CHUNK:
        yield from dataset.iter_chunks()
        return
    for rows in slabs(dataset.shape[first_axis:]):
        yield tuple(rows if axis == first_axis else slice(None) for axis in range(dataset.ndim))
