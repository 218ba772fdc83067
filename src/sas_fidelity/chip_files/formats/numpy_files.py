"""Chips in NumPy's files. Nothing is ever unpickled."""

import math
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from sas_fidelity.chip_files.formats.stored import (
    Blocks,
    Shape,
    Stack,
    Stored,
    choose_variables,
    joined,
    number_type,
    parts_of,
    slabs,
    stack_of,
)
from sas_fidelity.core.errors import InputError

_OBJECTS = "Python objects, which are unsafe to load; save np.stack(chips), or np.savez(path, *chips)"

Header = tuple[Shape, bool, np.dtype]  # the shape, whether the order is column-major, and the type


def _header(file: IO[bytes]) -> Header:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    return read(file)


def _stack(header: Header, axes: str | None) -> Stack:
    shape, column_major, dtype = header
    numbers = number_type(dtype)
    if numbers is None:
        raise InputError(f"holds {_OBJECTS}" if dtype.hasobject else f"holds values of type {dtype}, not numbers")
    return stack_of(shape, numbers, axes, matlab=False, column_major=column_major)


def _blocks(file: IO[bytes], number: int, stack: Stack) -> Blocks:
    shape, _, dtype = _header(file)
    for rows in slabs(stack.shape):
        block_shape = (rows.stop - rows.start, *stack.shape[1:])
        data = file.read(n_bytes := math.prod(block_shape) * dtype.itemsize)
        if len(data) < n_bytes:
            raise InputError(f"is truncated: it ends before the {shape} values that its header promises")
        yield number, (rows.start,), joined(parts_of(np.frombuffer(data, dtype).reshape(block_shape)))


def probe_npy(path: Path, variable: str | None, axes: str | None) -> Stored:
    with path.open("rb") as file:
        stack = _stack(_header(file), axes)

    def blocks() -> Blocks:
        with path.open("rb") as file:
            yield from _blocks(file, 0, stack)

    return Stored(path, ".npy", [stack], blocks)


def probe_npz(path: Path, variable: str | None, axes: str | None) -> Stored:
    headers = {}
    with ZipFile(path) as archive:
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as file:
                headers[member.removesuffix(".npy")] = _header(file)
    if not headers:
        raise InputError("is a zip archive with no NumPy arrays in it; unpack it")
    shapes = {name: [shape] for name, (shape, _, dtype) in headers.items() if number_type(dtype) is not None}
    objects = {name: _OBJECTS for name, (_, _, dtype) in headers.items() if dtype.hasobject}
    names = choose_variables(shapes, variable, objects)
    stacks = [_stack(headers[name], axes) for name in names]

    def blocks() -> Blocks:
        with ZipFile(path) as archive:
            for number, name in enumerate(names):
                with archive.open(f"{name}.npy") as file:
                    yield from _blocks(file, number, stacks[number])

    return Stored(path, ".npz", stacks, blocks)
