"""A training set at a glance: a row of chips for each class, which ends with the masks of the last."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sas_fidelity.report.gallery import Row, draw_gallery

CHIPS_A_CLASS, MOST_ROWS = 5, 12
_LIMITS_DB = (-18, 18)

Item = Mapping[str, Any]  # of a `TrainingSet`


def draw_contact_sheet(classes: Iterable[tuple[str, Sequence[Item]]], span_db: float, path: Path, title: str) -> None:
    draw_gallery({label: _row(items, span_db) for label, items in classes}, path, title)


def _row(items: Sequence[Item], span_db: float) -> Row:
    masks_db = np.select([items[-1]["shadow"], items[-1]["highlight"]], _LIMITS_DB, 0)
    chips = np.stack([*(span_db * item["image"][0] for item in items), masks_db])
    return Row(chips, "dB from the chip's median", _LIMITS_DB, captions=[*map(_caption, items), "its masks"])


def _caption(item: Item) -> str:
    heading = "" if np.isnan(item["heading_deg"]) else f", {item['heading_deg']:.0f}°"
    return f"{item['scene']}\n{item['range_m']:.3g} m{heading}"
