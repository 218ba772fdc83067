"""The paper's normalisation: the top decibels of each chip, mapped to [-1, 1]; and how many decibels that takes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError

PAPERS_RANGE_DB = 40.0
LEAST_RANGE_DB, MOST_RANGE_DB = 1.0, 140.0  # below that depth, single precision holds only rounding

_CHUNK_PIXELS, _SAMPLED_PIXELS = 1 << 18, 1 << 12
_DARKEST_SHARE, _DEEPEST_SHARE = 0.02, 0.01  # of a chip's pixels, and of the chips, that may lie below the range


def normalise(
    chips: Array, scale: Scale = "linear", name: str = "chips", dynamic_range_db: float = PAPERS_RANGE_DB
) -> Array:
    """ζ = max(-1, 1 + 2 (η - max η) / dynamic_range_db), with each chip's maximum; (chips, y, x) to float32.

    η is 20 log10 |chips| on the scale "linear", and the values themselves on "db". On "display" the values are
    log-like with no known unit, so each chip's own range is mapped to [-1, 1]. Errors call the chips `name`.
    """
    check_values(chips, scale, name)
    zeta = np.empty(chips.shape, np.float32)
    for chunk in chunks(chips):
        zeta[chunk] = zeta_of(chips[chunk], scale, dynamic_range_db)
    return zeta


def zeta_of(chips: Array, scale: Scale, dynamic_range_db: float) -> Array:
    """As `normalise`, for a few chips that have passed `check_values`."""
    chips = magnitudes(chips)
    peak = chips.max((1, 2), keepdims=True)
    if scale == "display":
        lowest = chips.min((1, 2), keepdims=True)
        zeta = 2 * np.divide(chips - lowest, peak - lowest, out=np.ones_like(chips), where=peak > lowest) - 1
    elif scale == "db":
        zeta = 1 + (chips - peak) / (dynamic_range_db / 2)
    else:
        decades = dynamic_range_db / 20
        zeta = 1 + np.log10(np.maximum(chips / peak, 10 ** -(decades + 1))) * (2 / decades)
    return np.asarray(np.maximum(-1, zeta), np.float32)


def magnitudes(chips: Array) -> Array:
    """Real floats, in the precision of the chips. Real chips keep their sign."""
    floats = np.asarray(chips, np.result_type(chips.dtype, np.float32))
    return np.abs(floats) if np.iscomplexobj(floats) else floats


def chunks(chips: Array) -> Iterator[slice]:
    """Runs of chips, each small enough to copy."""
    count = max(1, _CHUNK_PIXELS // (chips.shape[1] * chips.shape[2]))
    return (slice(first, first + count) for first in range(0, len(chips), count))


def evenly(count: int, most: int) -> Array:
    """Up to `most` indices, spread from the first of `count` to the last."""
    return np.unique(np.linspace(0, count - 1, most).astype(int))


def some_pixels(chip: Array, most: int) -> Array:
    """Up to `most` pixels of one chip, at a stride that meets every column."""
    stride = -(-chip.size // most)
    while math.gcd(stride, chip.shape[1]) > 1:
        stride += 1
    return np.asarray(chip.flat[::stride])


def needed_range_db(chips: Array, scale: Scale) -> float:
    """The paper's 40 dB, or as many more tens as it takes to reach the shadows of the chips (chips, y, x).

    A chip's depth is from its peak to its darkest 2 %. Its lowest value does not count: that is where zeros, -inf,
    padding and any floor lie.
    """

    def depth_db(chip: Array) -> float:
        values = magnitudes(chip)
        ends = np.append(some_pixels(values, _SAMPLED_PIXELS), values.max()).astype(float)
        with np.errstate(divide="ignore"):
            level_db = 20 * np.log10(ends) if scale == "linear" else ends
        depths_db = level_db.max() - level_db[level_db > level_db.min()]
        depths_db = depths_db[depths_db < MOST_RANGE_DB]
        return float(np.quantile(depths_db, 1 - _DARKEST_SHARE)) if depths_db.size else 0.0

    deep_db = np.quantile([depth_db(chips[index]) for index in evenly(len(chips), 1000)], 1 - _DEEPEST_SHARE)
    return max(PAPERS_RANGE_DB, 10.0 * math.ceil(deep_db / 10))


def check_values(chips: Array, scale: Scale, name: str, chip_names: Array | None = None) -> None:
    """Refuse the first chip that has no ζ, by its name if it has one."""
    if scale not in ("linear", "db", "display"):
        raise InputError(f"scale must be 'linear', 'db' or 'display', not {scale!r}")
    if scale != "linear" and np.iscomplexobj(chips):
        raise InputError(f"{name} is complex, which scale={scale!r} cannot be; use scale='linear'")
    for chunk in chunks(chips):
        for fault, faulty in _faults(chips[chunk], scale).items():
            if faulty.any():
                chip = chunk.start + faulty.argmax()
                raise InputError(f"{name}: {f'chip {chip}' if chip_names is None else chip_names[chip]} {fault}")


def _faults(chips: Array, scale: Scale) -> dict[str, Any]:
    """What can be wrong with a chip, and which chips have it."""
    pixels = chips.reshape(len(chips), -1)
    silent: Any = np.isneginf(pixels) if scale == "db" else False  # the level of a zero amplitude
    faults = {"holds NaN or infinity; fill those pixels or drop it": ~(np.isfinite(pixels) | silent).all(1)}
    if scale == "display":
        return faults | {"has one value throughout, so it has no range; drop it": (pixels == pixels[:, :1]).all(1)}
    if scale == "db":
        return faults | {"is -inf dB throughout, so it has no peak; drop it": silent.all(1)}
    if not np.iscomplexobj(pixels):
        negative = "has negative values, which linear amplitudes cannot; for decibels pass --scale db (scale='db')"
        faults[negative] = (pixels < 0).any(1)
    return faults | {"is all zero, so it has no peak; drop it": ~pixels.any(1)}
