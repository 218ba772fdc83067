"""Whether two sides can be compared, and on which scale.

A network learns any difference of format as readily as a fault of the simulator, and would report α = 0 for it.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError
from sas_fidelity.measured.chip_files import Side
from sas_fidelity.measured.listing import HDF5_SUFFIXES, Listing

SCALE_WORDS: dict[Scale, str] = {"linear": "linear amplitudes", "db": "decibels", "display": "display levels"}

_SAMPLED_CHIPS, _SAMPLED_PIXELS = 64, 2**14  # pixels of each chip
_FEW_LEVELS = 256
_GRAIN_SIDE, _CLEAR_GRAIN = 128, 0.1


@dataclass(frozen=True)
class _Look:
    """How a side's values are distributed. Speckle's skewness is +0.63 as amplitudes and -1.14 in decibels."""

    low: float
    high: float
    median: float
    spread: float
    skewness: float  # the median over the chips, so that differences of gain do not count
    clipped: bool  # many pixels sit at their chip's lowest or highest value
    about_zero: bool  # the values lie alike on either side of zero, as a waveform's do
    levels: int

    @property
    def is_linear(self) -> bool:
        return 0 <= self.low < self.median / 4 and self.skewness > 0.3 and not self.clipped

    @property
    def is_logarithmic(self) -> bool:
        return self.skewness < -0.3


def _look(side: Side) -> _Look:
    chips = side.sample(_SAMPLED_CHIPS)
    pixels = chips.reshape(len(chips), -1)
    pixels = pixels[:, :: -(-pixels.shape[1] // _SAMPLED_PIXELS) | 1].astype(float)
    pixels = np.maximum(pixels, pixels[np.isfinite(pixels)].min(initial=0))
    centred = pixels - pixels.mean(axis=1, keepdims=True)
    spreads = centred.std(axis=1, keepdims=True)
    at_ends = (pixels == pixels.min(axis=1, keepdims=True)) | (pixels == pixels.max(axis=1, keepdims=True))
    quantiles = np.quantile(pixels, [0.1, 0.25, 0.5, 0.75, 0.9])
    return _Look(
        low=float(side.lowest.min()),
        high=float(side.highest.max()),
        median=float(quantiles[2]),
        spread=float(np.median(spreads)),
        skewness=float(np.median(((centred / np.where(spreads > 0, spreads, 1)) ** 3).mean(axis=1))),
        clipped=bool(at_ends.mean() > 0.01 + 2 / pixels.shape[1]),
        about_zero=bool(np.abs(quantiles + quantiles[::-1]).max() <= np.ptp(quantiles) / 20),
        levels=np.unique(pixels).size,
    )


def _evident_scale(side: Side, look: _Look) -> Scale | None:
    """The scale that the values leave no doubt about, if there is one."""
    if side.kind == "complex":
        return "linear"
    if look.low >= 0 and side.kind in ("8-bit", "16-bit"):
        # Sixteen bits are as often used for amplitudes as for a picture.
        return None if side.kind == "16-bit" and look.is_linear else "display"
    if look.low >= 0:
        return "linear" if look.is_linear else None
    # Negative values are decibels, unless they swing about zero like a waveform, or have the spread of no image.
    mixed = ((side.lowest >= 0) & (side.highest <= 1)).any()
    return "db" if 1.5 < look.spread < 60 and not (look.about_zero or mixed) else None


def check_formats(measured: Listing, simulated: Listing) -> None:
    """Refuse what the headers alone show, before anything is loaded."""
    sizes = ["{} x {}".format(*listing.shape[1:]) for listing in (measured, simulated)]
    if sizes[0] != sizes[1]:
        swapped = measured.shape[1:] == simulated.shape[:0:-1]
        remedy = "if one side is transposed, say so with --axes" if swapped else "cut them alike, at one pixel spacing"
        raise InputError(f"the measured chips are {sizes[0]} pixels, and the simulated {sizes[1]}; {remedy}")
    compressions = measured.files[0].compression, simulated.files[0].compression
    if compressions[0] != compressions[1]:
        raise InputError(
            f"the measured chips are {compressions[0]}, and the simulated {compressions[1]}; a network would learn "
            "the compression, so save both losslessly, or both with the same encoder and quality"
        )


def _grain(side: Side) -> float:
    """ln(mean |step along y| / mean |step along x|), the chips' median: above 0, speckle is drawn out along x."""
    chips = side.sample(_SAMPLED_CHIPS)[:, :_GRAIN_SIDE, :_GRAIN_SIDE].astype(float)
    chips = np.maximum(chips, chips[np.isfinite(chips)].min(initial=0))
    along_y, along_x = (np.abs(np.diff(chips, axis=axis)).mean(axis=(1, 2)) + 1e-300 for axis in (1, 2))
    return float(np.median(np.log(along_y) - np.log(along_x)))


def check_orientation(measured: Side, simulated: Side) -> None:
    """Refuse square chips that are transposed on one side, which only their speckle can show.

    Sides in one format share its order of axes, except in HDF5, where MATLAB's arrays arrive reversed.
    """
    suffixes = {side.listing.files[0].path.suffix.lower() for side in (measured, simulated)}
    _, rows, columns = measured.values.shape
    if rows != columns or (len(suffixes) == 1 and suffixes.isdisjoint(HDF5_SUFFIXES)):
        return
    first, second = _grain(measured), _grain(simulated)
    if min(abs(first), abs(second)) > max(_CLEAR_GRAIN, 2 * abs(first + second)):
        along = "xy" if first > 0 else "yx"
        raise InputError(
            f"the measured speckle is drawn out along {along[0]}, and the simulated as much along {along[1]}, so one "
            "side seems transposed, as MATLAB's h5write leaves it; give each side's order, as in --axes nyx --axes nxy"
        )


def _scale_of(side: Side, look: _Look, declared: Scale | None) -> Scale:
    root, scale = side.listing.root, declared or _evident_scale(side, look)
    if scale is None:
        raise InputError(
            f"{root}: the scale cannot be told from the values ({side.kind}, {look.low:.4g} to {look.high:.4g}); "
            "pass --scale linear, db or display"
        )
    if scale != "linear" and side.kind == "complex":
        raise InputError(f"{root}: complex chips are linear, not {scale}; give --scale once for each side")
    impossible = side.lowest < 0 if scale == "linear" else np.isneginf(side.lowest) & (scale == "display")
    if impossible.any():
        chip = int(impossible.argmax())
        raise InputError(
            f"{side.listing.describe(chip)}: holds {side.lowest[chip]:.4g}, which {SCALE_WORDS[scale]} cannot; "
            "for decibels pass --scale db"
        )
    return scale


def _check_kinds(sides: tuple[Side, Side], looks: list[_Look], declared: tuple[Scale | None, ...]) -> None:
    kinds = [side.kind for side in sides]
    differ = f"the measured chips are {kinds[0]}, and the simulated {kinds[1]}"
    if set(kinds) == {"complex", "floating-point"}:
        if declared[kinds.index("floating-point")] is None:
            raise InputError(f"{differ}; save both alike, or, if the real ones are magnitudes, pass --scale linear")
    elif kinds[0] != kinds[1]:
        raise InputError(f"{differ}; a network would learn the rounding, so save both with the same type and depth")
    levels = [look.levels for look in looks]
    if min(levels) <= _FEW_LEVELS and max(levels) > 4 * _FEW_LEVELS:
        raise InputError(
            f"the measured chips take {levels[0]} distinct values, and the simulated {levels[1]}, so one side was "
            "rounded to 8 bits; a network would learn that, so round both alike"
        )


def _as_amplitudes(side: Side) -> None:
    """10^((η - max η) / 20), in place. Each chip is later scaled to its own peak, so nothing is lost."""
    for chip, peak_db in zip(side.values, side.highest, strict=True):
        chip[...] = 10 ** ((chip - peak_db) / 20)


def checked_scale(name: str | None) -> Scale | None:
    if name is not None and name.lower() not in SCALE_WORDS:
        raise InputError(f"--scale must be linear, db or display, not {name!r}")
    return cast(Scale, name.lower()) if name else None


def common_scale(measured: Side, simulated: Side, declared: tuple[Scale | None, ...] = (None, None)) -> Scale:
    """The scale of both sides. Where one is declared as decibels and the other as linear, the first is converted."""
    sides, looks = (measured, simulated), [_look(measured), _look(simulated)]
    _check_kinds(sides, looks, declared)
    scales = [_scale_of(*each) for each in zip(sides, looks, declared, strict=True)]
    if set(declared) == {"db", "linear"}:
        _as_amplitudes(sides[declared.index("db")])
        return "linear"

    evident = [_evident_scale(*each) for each in zip(sides, looks, strict=True)]
    if scales[0] == scales[1] and set(evident) == {"db", "linear"}:
        scales = cast(list[Scale], evident)
    if scales[0] != scales[1]:
        convertible = f", or pass --scale {scales[0]} --scale {scales[1]}" if "display" not in scales else ""
        raise InputError(
            f"the measured chips are {SCALE_WORDS[scales[0]]}, and the simulated {SCALE_WORDS[scales[1]]}; "
            f"save both on one scale{convertible}"
        )
    if None in declared and any(look.is_linear for look in looks) and any(look.is_logarithmic for look in looks):
        words = ["linear" if look.is_linear else "logarithmic" for look in looks]
        raise InputError(
            f"the measured chips look {words[0]}, and the simulated {words[1]}; save both on one scale, "
            f"or pass --scale {scales[0]} if they are"
        )
    return scales[0]
