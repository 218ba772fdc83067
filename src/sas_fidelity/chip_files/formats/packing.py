"""What a file says about its stored numbers: value = gain · number + offset, except where there is no data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError

METRES_IN = {
    **dict.fromkeys(("m", "metre", "meter", "metres", "meters"), 1.0),
    **dict.fromkeys(("µm", "μm", "um", "micron", "microns", r"\u00B5m"), 1e-6),
    **{"km": 1e3, "cm": 1e-2, "mm": 1e-3},
}


@dataclass(frozen=True)
class Packing:
    gain: float | np.number = 1
    offset: float | np.number = 0
    no_data: tuple[Any, ...] = ()
    valid: tuple[Any, Any] | None = None  # the least and the greatest stored number that is data
    read_as: np.dtype | None = None  # where the stored integers have the wrong signedness

    @property
    def is_scaled(self) -> bool:
        return bool(self.gain != 1 or self.offset != 0)

    def dtype(self, stored: np.dtype) -> np.dtype:
        if self.is_scaled:
            return np.result_type(stored, self.gain, self.offset, np.float32)
        return self.read_as if self.read_as is not None and stored.kind in "iu" else stored

    def gaps(self, numbers: Array) -> Array | np.bool_:
        gaps: Array | np.bool_ = np.ma.nomask
        for value in self.no_data:
            gaps = gaps | (numbers == value)
        if self.valid:
            gaps = gaps | (numbers.real < self.valid[0]) | (numbers.real > self.valid[1])
        return gaps

    def scaled(self, numbers: Array) -> Array:
        return numbers.astype(self.dtype(numbers.dtype)) * self.gain + self.offset if self.is_scaled else numbers

    def unpacked(self, numbers: Array) -> Array:
        numbers = numbers.astype(self.read_as) if self.read_as is not None else numbers
        return np.ma.masked_array(self.scaled(numbers), self.gaps(numbers))


def text_of(attribute: Any) -> str:
    """An HDF5 attribute's text, which may be stored as bytes, or as an array of one."""
    value = np.asarray(attribute).item() if np.size(attribute) == 1 else ""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def stated_scale(unit: str) -> Scale | None:
    """No unit tells amplitudes from intensities, so only decibels are taken at their word."""
    return "db" if re.match(r"db|decibel", unit, re.IGNORECASE) else None


def cf_packing(attributes: Mapping[str, Any], stored: np.dtype) -> Packing:
    """The attributes of the netCDF and CF conventions."""

    def numbers(name: str) -> Array:
        values = np.ravel(attributes.get(name, []))
        try:
            return values if values.dtype.kind in "iufc" else values.astype(float)
        except (TypeError, ValueError):
            raise InputError(f"its attribute {name} is {values.tolist()}, not a number") from None

    def number(name: str, default: float) -> Any:
        values = numbers(name)
        if values.size > 1:
            raise InputError(f"its attribute {name} must be one number, not {values.size}")
        return values[0] if values.size else default

    gain, offset = number("scale_factor", 1), number("add_offset", 0)
    sign = {"true": "u", "false": "i"}.get(text_of(attributes.get("_Unsigned", "")).lower())
    read_as = np.dtype(f"{sign}{stored.itemsize}") if sign and stored.kind in "iu" else None

    def as_stored(value: Any) -> Any:
        """A double that marks single-precision values was rounded with them, and a signed one wraps as they do."""
        if stored.kind == "f":
            return stored.type(value)
        return (
            np.asarray(value).astype(read_as)[()] if read_as is not None and value < 0 and np.isfinite(value) else value
        )

    least, greatest = (
        numbers("valid_range")
        if numbers("valid_range").size == 2
        else (number("valid_min", -np.inf), number("valid_max", np.inf))
    )
    limits = [numbers(name) for name in ("valid_range", "valid_min", "valid_max") if name in attributes]
    if stored.kind in "iu" and any(limit.dtype.kind == "f" for limit in limits):  # given in unpacked units
        least, greatest = sorted((limit - offset) / gain for limit in (least, greatest))
        least, greatest = least - 0.01, greatest + 0.01  # for the division's rounding
    with np.errstate(over="ignore"):
        no_data = tuple(as_stored(value) for name in ("_FillValue", "missing_value") for value in numbers(name))
        return Packing(gain, offset, no_data, (as_stored(least), as_stored(greatest)) if limits else None, read_as)
