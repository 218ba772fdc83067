"""A generated folder as a data set for PyTorch."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sas_fidelity.core.checks import Array, positive_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import reading
from sas_fidelity.generating.folder import Record, chip_name, read_row
from sas_fidelity.rendering.recipe import scene_name

_POSE = ("range_m", "x_m", "y_m", "heading_deg", "pitch_deg", "roll_deg", "burial_m")


class TrainingSet:
    """A folder that `generate` wrote, as a data set for PyTorch.

    Chips are read one at a time and no file stays open, so a `DataLoader` may have any number of workers.

    An item is a dict. `image`, float32 (1, y, x), runs from -1 to 1 over ±span_db about the chip's median level.
    `values` is the complex chip, `highlight` and `shadow` are boolean, each (y, x). `label` is a place in `classes`.
    `scene` is its name, and the rest are the pose, which is NaN for bare seabed.
    """

    def __init__(self, folder: Path | str, span_db: float = 30.0) -> None:
        self.folder, self.span_db = Path(folder).absolute(), positive_number("span_db", span_db)
        self._record = Record.read(Path(folder))
        if not self._record.count:
            raise InputError(f"{folder}: is unfinished; run the same `sasfid generate` again to resume")
        self.classes = self._record.origin.classes

    def __len__(self) -> int:
        return self._record.count

    def __repr__(self) -> str:
        return f"TrainingSet({str(self.folder)!r}): {len(self):,} chips of {', '.join(self.classes)}"

    def __getitem__(self, index: int) -> dict[str, Any]:
        number = range(len(self))[index]
        with reading(self.folder / chip_name(number), "chips") as file:
            values, highlight, shadow = (file.array(name)[0] for name in ("values", "highlight", "shadow"))
            row = json.loads(file.text("drawn"))
        return {
            "image": np.clip(_level_db(values) / self.span_db, -1, 1)[None],
            "values": values,
            "highlight": highlight != 0,
            "shadow": shadow != 0,
            "label": self.classes.index(row["label"]),
            "scene": scene_name(number),
            **{name: np.float32(row.get(name, np.nan)) for name in _POSE},
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each chip, as in chips.csv."""
        return table_of(self.folder, len(self), self._record.mark)


def table_of(folder: Path, count: int, mark: str) -> pd.DataFrame:
    """Plain columns come first, and then those of the targets, the seabed and the sonar."""
    runs = (range(count)[first : first + 1000] for first in range(0, count, 1000))  # dicts are larger than columns
    table = pd.concat(pd.DataFrame([read_row(folder, number, mark) for number in run], run) for run in runs)
    blocks = {"target": 1, "seabed": 2, "sonar": 3}
    return table[sorted(table, key=lambda name: (blocks.get(name.partition(".")[0], 0), name * ("." in name)))]


def _level_db(values: Array) -> Array:
    level_db = 20 * np.log10(np.abs(values) + np.float32(1e-30))
    return np.asarray(level_db - np.median(level_db))
