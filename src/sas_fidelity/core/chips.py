"""Images cut from one scene, and their file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sas_fidelity.core.checks import Array, finite_array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import reading, write_file
from sas_fidelity.core.labels import as_labels

Scale = Literal["linear", "db", "display"]
MAX_SIDE = 2048  # of a chip that is scored, in pixels


@dataclass(frozen=True, eq=False)
class Chips:
    """One scene's chips, as a chip file holds them.

    values (chips, y, x), linear amplitudes, real or complex; pixel centres x_m (chips, x), y_m (chips, y).

    labels (chips,) name each chip's class.
    """

    values: Array
    source: str = "user"
    x_m: Array | None = None
    y_m: Array | None = None
    labels: Array | None = None

    def __post_init__(self) -> None:
        vars(self)["values"] = finite_array("values", self.values, ("chips", "y", "x"), real=False)
        count, rows, columns = self.values.shape
        if count * rows * columns == 0:
            raise InputError(f"values is empty: it has shape {(count, rows, columns)}")
        for name, pixels in (("x_m", columns), ("y_m", rows)):
            if getattr(self, name) is not None:
                vars(self)[name] = finite_array(name, getattr(self, name), (count, pixels))
        if self.labels is not None:
            vars(self)["labels"] = as_labels("labels", self.labels, count)

    @property
    def pixel_m(self) -> Array | None:
        """(chips, 2): the mean spacing along y and x, where both are recorded."""
        if self.x_m is None or self.y_m is None:
            return None
        return np.column_stack(
            [np.ptp(axis_m, axis=1) / max(axis_m.shape[1] - 1, 1) for axis_m in (self.y_m, self.x_m)]
        )


def write_chips(path: Path | str, chips: Chips) -> None:
    """Write one scene's chips as an HDF5 chip file, which is replaced whole or not at all."""
    write_file(path, "chips", vars(chips))


def read_chips(path: Path | str) -> Chips:
    """Read one HDF5 chip file. For a folder, or any other format, use `read_chip_set`."""
    with reading(path, "chips") as file:
        values = file.array("values")
        values = values[None] if values.ndim == 2 else values  # MATLAB drops the last axis of a stack of one
        read_axis = file.rows if values.shape[:1] != (1,) else lambda name: file.vector(name)[None]
        x_m, y_m = (read_axis(name) if name in file else None for name in ("x_m", "y_m"))
        return Chips(values, file.text("source", "user"), x_m, y_m, file.words("labels"))
