"""Chips in MATLAB's files older than v7.3: in an array, a cell array, or a field of a struct or struct array."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from sas_fidelity.chip_files.formats.mat_tags import check_tags
from sas_fidelity.chip_files.formats.stored import (
    MAX_CELLS,
    Blocks,
    Shape,
    Stored,
    choose_variables,
    holds_a_chip,
    n_images,
    slabs,
    stack_of,
)
from sas_fidelity.core.checks import Array

_NUMBERS = re.compile(r"(complex )?(double|single|u?int\d+)")


@cache
def _matio() -> ModuleType:
    """Imported late, because it loads pandas; and it sets an option of pandas, which is put back."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", True):
        return import_module("matio")


def probe_mat(path: Path, variable: str | None, axes: str | None) -> Stored:
    headers: dict[str, list[tuple[Shape, np.dtype]]] = {}
    containers, unreadable = [], {}
    for name, (shape, matlab_class) in _matio().whosmat(path).items():
        if numbers := _NUMBERS.fullmatch(matlab_class):
            dtype = np.result_type(numbers[2], np.complex64) if numbers[1] else np.dtype(numbers[2])
            headers[name] = [(tuple(map(int, shape)), dtype)]
        elif matlab_class in ("cell", "struct") and math.prod(shape) <= MAX_CELLS:
            containers.append(name)
        else:
            unreadable[name] = f"a MATLAB {matlab_class}"
    n_plain = n_images(shape for [(shape, _)] in headers.values())
    nested: dict[str, list[tuple[Shape, np.dtype]]] = {}
    if variable not in headers and (variable is not None or n_plain <= 1):  # only loading shows what they hold
        for name in containers:
            try:
                loaded = _loaded(path, name, is_container=True)
            except UnicodeDecodeError:
                unreadable[name] = "a cell array or a struct that holds broken text"
            else:
                nested |= {key: [(each.shape, each.dtype) for each in arrays] for key, arrays in loaded.items()}
    shapes = {name: [shape for shape, _ in each] for name, each in (headers | nested).items()}
    names = choose_variables(shapes, variable, unreadable, nested)
    headers |= nested
    stacks = [stack_of(*header, axes, matlab=True, column_major=True) for name in names for header in headers[name]]

    def blocks() -> Blocks:
        loaded: dict[str, list[Array]] = {}
        for top in dict.fromkeys(name.partition("/")[0] for name in names):
            loaded |= _loaded(path, top, is_container=top in containers)
        for number, array in enumerate(array for name in names for array in loaded[name]):
            values = array.squeeze().T
            for rows in slabs(values.shape):
                yield number, (rows.start,), values[rows].astype(stacks[number].dtype, copy=False)

    return Stored(path, ".mat", stacks, blocks)


def _loaded(path: Path, name: str, *, is_container: bool) -> dict[str, list[Array]]:
    """The arrays in one variable, which this format gives only whole."""
    matio = _matio()
    _, version, order = matio.utils.matheaders.read_mat_header(path)
    with warnings.catch_warnings(action="ignore"):  # of text and objects, which are not used
        if version == 0:
            value = matio.load_from_mat(path, variable_names=[name])[name]
        else:
            check_tags(path, order, checksums=is_container)
            # The offset of 0 leaves out the store of strings, tables and other objects, which holds no chips.
            value = matio.v5.loadmat5(path, 0, order, [name], raw_data=True, add_table_attrs=False)[name]
    arrays = defaultdict(list)
    for key, array in _arrays(name, value):
        if holds_a_chip(array.shape) or not is_container:
            arrays[key].append(array)
    return arrays


def _arrays(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """Every numeric array within a value, in MATLAB's order. A field is named struct/field."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names:
        for field in value.dtype.names:
            yield from _arrays(f"{name}/{field}", value[field])
    elif value.dtype.hasobject:
        for element in value.ravel(order="F"):
            yield from _arrays(name, element)
    elif value.dtype.kind in "iufc":
        yield name, value
