"""Whether two sides can be compared, and on which scales.

A network learns any difference of format as readily as a fault of the simulator, and would report α = 0 for it.
"""

from dataclasses import dataclass, replace

import numpy as np

from sas_fidelity.classifier.normalisation import check_values, evenly, magnitudes, some_pixels
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet, pixel_kind
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError

SCALE_WORDS: dict[Scale, str] = {"linear": "linear amplitudes", "db": "decibels", "display": "display levels"}

_SAMPLED_CHIPS, _SAMPLED_PIXELS = 64, 2**14  # pixels of each chip
_MASK_LEVELS, _FEW_LEVELS = 8, 256  # fewer than the first are no rounding of an image, but a simulator's fault
_GRAIN_SIDE, _CLEAR_GRAIN = 128, 0.1
_SAME_SPACING = 1.02
_OR_MATCH = "or pass --match-levels (match_levels=True) to compare all but the levels"

ChipSets = tuple[ChipSet, ChipSet]  # measured, simulated


def check_sizes(measured: tuple[int, ...], simulated: tuple[int, ...]) -> None:
    """Of the shapes (chips, y, x)."""
    if measured[1:] != simulated[1:]:
        remedy = "cut them to one size, at one pixel spacing; --crop and --tile cut them alike"
        if measured[1:] == simulated[:0:-1]:
            remedy = "if one side is turned or transposed, give each side's --range-axis (range_axis) or --axes"
        sizes = ["{} x {}".format(*shape[1:]) for shape in (measured, simulated)]
        raise InputError(f"the measured chips are {sizes[0]} pixels, and the simulated {sizes[1]}; {remedy}")


def check_compression(measured: str | None, simulated: str | None) -> None:
    if measured and simulated and measured != simulated:
        raise InputError(
            f"the measured chips are {measured}, and the simulated {simulated}; a network would learn the compression,"
            " so save both losslessly, or both with the same encoder and quality"
        )


def check_spacing(sides: ChipSets) -> None:
    """All the chips that record a pixel spacing, on either side, must record the same one."""
    known = [(name, side) for name, side in zip(CLASSES, sides, strict=True) if side.pixel_m is not None]
    if not known:
        return
    pixel_m = np.abs(np.concatenate([np.asarray(side.pixel_m) for _, side in known]))
    recorded = np.flatnonzero((pixel_m > 0).all(1))
    ratios = pixel_m[recorded] / pixel_m[recorded[:1]]
    odd = recorded[(np.maximum(ratios, 1 / ratios) > _SAME_SPACING).any(1)]
    if odd.size:
        chips = [f"{name} {chip}" for name, side in known for chip in chip_names(side)]
        first, other = (
            "{:.3g} x {:.3g} mm in ".format(*1000 * pixel_m[chip]) + chips[chip] for chip in (recorded[0], odd[0])
        )
        raise InputError(
            f"the pixel spacing is {first}, but {other}; a network would learn the spacing, so image every scene"
            " with one pixel size"
        )


def chip_names(side: ChipSet) -> Array:
    return np.array([f"chip {chip}" for chip in range(len(side.values))]) if side.names is None else side.names


def _grain(side: ChipSet) -> float:
    """ln(mean |step along y| / mean |step along x|), the chips' median: above 0, speckle is drawn out along x."""
    chips = side.values[evenly(len(side.values), _SAMPLED_CHIPS), :_GRAIN_SIDE, :_GRAIN_SIDE]
    chips = _finite(magnitudes(chips))
    along_y, along_x = (np.abs(np.diff(chips, axis=axis)).mean(axis=(1, 2)) + 1e-300 for axis in (1, 2))
    return float(np.median(np.log(along_y) - np.log(along_x)))


def check_orientation(sides: ChipSets) -> None:
    """Refuse square chips that are turned or transposed on one side, which only their speckle can show."""
    _, rows, columns = sides[0].values.shape
    if rows != columns or rows < 2:
        return
    first, second = map(_grain, sides)
    if min(abs(first), abs(second)) > max(_CLEAR_GRAIN, 2 * abs(first + second)):
        along = "xy" if first > 0 else "yx"
        raise InputError(
            f"the measured speckle is drawn out along {along[0]}, and the simulated as much along {along[1]}, so one"
            " side seems turned or transposed; give each side's --range-axis (range_axis), or after MATLAB's h5write"
            " its order, as in --axes nyx --axes nxy"
        )


def _finite(values: Array) -> Array:
    """In double precision, with -inf at the lowest other value. NaN and infinity are refused elsewhere."""
    is_finite = np.isfinite(values)
    return np.where(is_finite, values, values[is_finite].min(initial=0)).astype(float)


@dataclass(frozen=True)
class _Look:
    """How a side's values are distributed. Speckle's skewness is +0.63 as amplitudes and -1.14 in decibels."""

    kind: str
    low: float
    high: float
    median: float
    spread: float
    skewness: float  # the median over the chips, so that differences of gain do not count
    clipped: bool  # many pixels sit at their chip's lowest or highest value
    about_zero: bool  # the values lie alike on either side of zero, as a waveform's do
    has_unit_chips: bool  # some chip lies wholly between 0 and 1
    levels: int

    @property
    def is_linear(self) -> bool:
        return 0 <= self.low < self.median / 4 and self.skewness > 0.3 and not self.clipped

    @property
    def is_logarithmic(self) -> bool:
        return self.skewness < -0.3

    @property
    def is_even(self) -> bool:
        """Like uniform noise, and unlike speckle on any scale."""
        return self.low >= 0 and abs(self.skewness) < 0.1

    @property
    def spreads_as_decibels(self) -> bool:
        return 1.5 < self.spread < 60 and not (self.about_zero or self.has_unit_chips)

    @property
    def evident_scale(self) -> Scale | None:
        """The scale that the values leave no doubt about, if there is one."""
        if self.kind == "complex":
            return "linear"
        if self.low >= 0 and self.kind in ("8-bit", "16-bit"):
            # Sixteen bits are as often used for amplitudes as for a picture.
            return None if self.kind == "16-bit" and self.is_linear else "display"
        if self.low >= 0:
            return "linear" if self.is_linear else None
        return "db" if self.spreads_as_decibels else None

    def could_be(self, scale: Scale) -> bool:
        """A bad simulator looks like no scale, and is taken to be on the measured side's unless it shows another."""
        if scale == "db":
            return self.spreads_as_decibels
        return scale == "display" or (self.low >= 0 and not self.is_logarithmic)


def _look(side: ChipSet) -> _Look:
    sample = (side.values[index] for index in evenly(len(side.values), _SAMPLED_CHIPS))
    pixels = _finite(np.array([magnitudes(some_pixels(chip, _SAMPLED_PIXELS)) for chip in sample]))
    lowest, highest = pixels.min(axis=1, keepdims=True), pixels.max(axis=1, keepdims=True)
    centred = pixels - pixels.mean(axis=1, keepdims=True)
    spreads = centred.std(axis=1, keepdims=True)
    quantiles = np.quantile(pixels, [0.1, 0.25, 0.5, 0.75, 0.9])
    return _Look(
        kind=side.kind or pixel_kind(side.values.dtype),
        low=float(lowest.min()),
        high=float(highest.max()),
        median=float(quantiles[2]),
        spread=float(np.median(spreads)),
        skewness=float(np.median(((centred / np.where(spreads > 0, spreads, 1)) ** 3).mean(axis=1))),
        clipped=bool(((pixels == lowest) | (pixels == highest)).mean() > 0.01 + 2 / pixels.shape[1]),
        about_zero=bool(np.abs(quantiles + quantiles[::-1]).max() <= np.ptp(quantiles) / 20),
        has_unit_chips=bool(((lowest >= 0) & (highest <= 1)).any()),
        levels=np.unique(pixels).size,
    )


def lone_scale(name: str, side: ChipSet, *, matched: bool) -> Scale:
    """The scale of a side that need not agree with the other's. Levels that are to be matched need no known unit."""
    look = _look(side)
    likely: Scale = look.evident_scale or ("linear" if look.low >= 0 and look.skewness > 0.3 else "display")
    if matched and (side.scale is None or look.kind == "complex"):
        side = replace(side, scale=likely)
    return _scale(name, side, look)


def _scale(name: str, side: ChipSet, look: _Look, otherwise: Scale | None = None) -> Scale:
    """As declared. Otherwise arrays are linear, and files are on the scale that their values show.

    Values that the scale cannot hold are refused.
    """
    scale = side.scale or ("linear" if side.path is None else look.evident_scale) or otherwise
    if scale is None:
        raise InputError(
            f"{side.path}: the scale cannot be told from the values ({look.kind}, {look.low:.4g} to"
            f" {look.high:.4g}); pass --scale linear, db or display, {_OR_MATCH}"
        )
    check_values(side.values, scale, side.path or name, side.names)
    return scale


def common_scales(sides: ChipSets) -> tuple[Scale, Scale]:
    """Each side's scale. They are the same, unless one is declared as decibels and the other as linear."""
    looks, declared = [_look(side) for side in sides], [side.scale for side in sides]
    _check_kinds(looks, declared)
    first = _scale(CLASSES[0], sides[0], looks[0])
    second = _scale(CLASSES[1], sides[1], looks[1], first if looks[1].could_be(first) else None)
    if set(declared) == {"db", "linear"}:
        return first, second

    evident = [look.evident_scale for look in looks]
    if first == second and set(evident) == {"db", "linear"}:
        first, second = ("db", "linear") if evident[0] == "db" else ("linear", "db")
    if first != second:
        convertible = f" pass --scale {first} --scale {second} (scale={first, second})," * (
            "display" not in (first, second)
        )
        raise InputError(
            f"the measured chips are {SCALE_WORDS[first]}, and the simulated {SCALE_WORDS[second]}; "
            f"save both on one scale,{convertible} {_OR_MATCH}"
        )
    if None in declared and any(look.is_linear for look in looks) and any(look.is_logarithmic for look in looks):
        words = ["linear" if look.is_linear else "logarithmic" for look in looks]
        raise InputError(
            f"the measured chips look {words[0]}, and the simulated {words[1]}; save both on one scale, "
            f"pass --scale {first} (scale={first!r}) if they are, {_OR_MATCH}"
        )
    return first, second


def _check_kinds(looks: list[_Look], declared: list[Scale | None]) -> None:
    kinds, levels = [look.kind for look in looks], [look.levels for look in looks]
    if set(kinds) == {"complex", "floating-point"}:
        real = kinds.index("floating-point")
        if declared[real] is None and not (real == 1 and looks[1].is_even):
            raise InputError(
                f"{CLASSES[1 - real]} is complex and {CLASSES[real]} is real (floating-point), so their scales may"
                f" differ; if the real chips are magnitudes, pass --scale linear (scale='linear'), {_OR_MATCH}"
            )
    elif kinds[0] != kinds[1] and max(levels) > max(_FEW_LEVELS, 2 * min(levels)):  # else only the container differs
        raise InputError(
            f"the measured chips are {kinds[0]}, and the simulated {kinds[1]}; a network would learn the rounding, so"
            f" save both with the same type and depth, {_OR_MATCH}"
        )
    if _MASK_LEVELS < min(levels) <= _FEW_LEVELS and max(levels) > 4 * _FEW_LEVELS:
        raise InputError(
            f"the measured chips take {levels[0]} distinct values, and the simulated {levels[1]}, so one side was "
            f"rounded to 8 bits; a network would learn that, so round both alike, {_OR_MATCH}"
        )
