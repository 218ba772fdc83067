"""The class of each chip, as text, and when two labels name one class."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.scene_names import plain

_WHOLE_NUMBER = re.compile(r"0*(\d+)([.,]0{1,2})?")


def label_key(label: str) -> str:
    """Mine is mine, and 1.0 and 01 are 1. Unlike scenes, two classes must never be taken for one."""
    text = " ".join(plain(label).split())
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def is_missing(label: str) -> bool:
    """As pandas, R, MATLAB and spreadsheets write an empty cell."""
    return label.casefold() in {"", "nan", "na", "<na>", "n/a", "#n/a", "<missing>", "<undefined>"}


def listed(labels: Iterable[str], most: int = 6) -> str:
    """The classes, for a message."""
    names = [repr(str(name)) for name in dict.fromkeys(labels)]
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def as_labels(name: str, labels: ArrayLike, n_chips: int) -> Array:
    """Text (chips,), from words or numbers. A row or a column will do, as MATLAB and pandas give them."""
    given = np.asarray(labels, object)
    if given.size != n_chips or (n_chips > 1 and n_chips not in given.shape):
        raise InputError(f"{name} must hold one label for each of the {n_chips} chips, but has shape {given.shape}")
    texts = [_text(label) for label in given.ravel()]
    if missing := [chip for chip, text in enumerate(texts) if is_missing(text)]:
        raise InputError(f"{name} gives no class for {len(missing)} of the chips, first at index {missing[0]}")
    return np.array(texts)


def _text(label: object) -> str:
    label = label.item() if isinstance(label, np.ndarray) and label.size == 1 else label  # a cell from loadmat
    if isinstance(label, float | np.floating) and label.is_integer():
        return str(int(label))
    return "" if label is None else (label.decode() if isinstance(label, bytes) else str(label)).strip()


def spelt_alike(sides: Sequence[Array]) -> list[Array]:
    """The labels of each side, with every class spelt as where it is first met."""
    first: dict[str, str] = {}
    spelling = {label: first.setdefault(label_key(label), label) for side in sides for label in dict.fromkeys(side)}
    return [np.array([spelling[label] for label in side]) for side in sides]
