"""Checks that run before any kernel does, since kernels trust their input."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sas_fidelity.core.errors import InputError, ShapeError

Array = NDArray[Any]


def finite_array(name: str, value: ArrayLike, shape: tuple[int | str, ...], *, real: bool = True) -> Array:
    """`value` as an array of finite numbers. In `shape`, a word names an axis of any length."""
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values: fill them")
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths") from None
    if array.dtype.kind not in ("iuf" if real else "iufc"):
        raise InputError(f"{name} must hold {'real ' if real else ''}numbers, not {array.dtype}")
    if array.ndim != len(shape) or any(
        isinstance(wanted, int) and wanted != length for wanted, length in zip(shape, array.shape, strict=True)
    ):
        expected = f"have shape ({', '.join(map(str, shape))})" if shape else "be one number"
        raise ShapeError(f"{name} must {expected}, but has shape {array.shape}")
    finite = np.isfinite(array)
    if not finite.all():
        where = tuple(int(i) for i in np.unravel_index(finite.argmin(), array.shape))
        raise InputError(f"{name} holds NaN or infinity" + (f", first at index {where}" if where else ""))
    return array


def has_rows(value: ArrayLike) -> bool:
    """Whether it has two axes or more. Ragged lists have not, and are left for `finite_array` to refuse."""
    return np.asarray(value, object if isinstance(value, list | tuple) else None).ndim > 1


def finite_number(name: str, value: ArrayLike) -> float:
    """`value` as a finite float."""
    return float(finite_array(name, value, ()))


def positive_number(name: str, value: ArrayLike) -> float:
    """`value` as a finite float above zero."""
    number = finite_number(name, value)
    if number <= 0:
        raise InputError(f"{name} must be positive, not {number:g}")
    return number


def non_negative_number(name: str, value: ArrayLike) -> float:
    """`value` as a finite float of zero or more."""
    number = finite_number(name, value)
    if number < 0:
        raise InputError(f"{name} must not be negative, but is {number:g}")
    return number


def positive_count(name: str, value: ArrayLike) -> int:
    """`value` as a whole number above zero. It may be given as a float, as MATLAB stores it."""
    number = positive_number(name, value)
    if number % 1:
        raise InputError(f"{name} must be a whole number, not {number:g}")
    return int(number)


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
