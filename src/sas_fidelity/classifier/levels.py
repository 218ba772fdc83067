"""Bring two sides to the same grey levels: one rounding and one monotone map, both fitted on training chips.

The rounding lets neither side keep detail that the other has lost to few bits or to clipping. With F the share of a
side's pixels at or below a value, it cuts the levels only where both sides' F have a step.

The map takes a pixel's rank within its chip to the level of that rank in a typical measured chip. So every chip ends
with one histogram, whatever gain or tone curve it had, and no comb or gap is left. A map of the values themselves would
also absorb what the two sides' training scenes happen to differ in, and plant that in the test scenes as a difference.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter

from sas_fidelity.classifier.normalisation import evenly, magnitudes, some_pixels
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale

_FITTED_CHIPS, _FITTED_PIXELS, _PIXELS_A_CHIP = 256, 1 << 24, 1 << 12
_LOGITS = np.linspace(-14, 14, 2801)  # of the shares at which levels may be cut: fine in the tails, which hold peaks
_WIDEST_TIE = 0.25  # a simulated level that holds more of the pixels is a fault, and no rounding
_SHARES = [0.02, 0.1, 0.5, 0.9, 0.98, 1.0]


@dataclass(frozen=True, eq=False)
class Rounding:
    """For each side, `cuts` (levels - 1,) are the highest values of all but the last of the shared levels."""

    scales: tuple[Scale, Scale]
    from_peak: bool  # whether each chip's gain is first taken out
    cuts: tuple[Array, Array]

    def __call__(self, side: int, chip: Array) -> Array:
        """The number of each pixel's level, for a chip of side 0 (measured) or 1 (simulated)."""
        return np.searchsorted(self.cuts[side], _values(chip, self.scales[side], self.from_peak))


@dataclass(frozen=True, eq=False)
class LevelMap:
    rounding: Rounding
    levels: Array  # (pixels of a chip,), ascending, on the measured side's scale
    shares: Array  # of the simulated pixels, at or below each of their cuts

    def __call__(self, side: int, chips: Array) -> Array:
        """Chips (chips, y, x) of side 0 (measured) or 1 (simulated), at the measured levels."""
        matched = np.empty(chips.shape, self.levels.dtype)
        for chip, own in zip(chips, matched, strict=True):
            own[...] = by_rank(self.rounding(side, chip), self.levels)
        return matched

    def for_other(self, chips: Array) -> "LevelMap":
        """For other simulated chips (chips, y, x), whose gain may differ: they are cut at the same shares."""
        rounding = self.rounding
        if rounding.scales[1] == "display":  # their steps stay where they are
            return self
        sample = _sample(chips[_fitted(len(chips), chips[0].size)], rounding.scales[1], rounding.from_peak)
        cuts = np.quantile(sample, self.shares, method="inverted_cdf")
        return replace(self, rounding=replace(rounding, cuts=(rounding.cuts[0], cuts)))


def by_rank(chip: Array, levels: Array) -> Array:
    """A chip (y, x) with the ascending `levels` (pixels,) in the order of its own values.

    Of equal pixels, the one with the brighter neighbours ranks higher.
    """
    values, ranked = chip.astype(float), np.empty(chip.shape, levels.dtype)
    ranked.flat[np.lexsort((gaussian_filter(values, 1).ravel(), values.ravel()))] = levels
    return ranked


def typical_levels(chips: Array) -> Array:
    """(pixels,): for each rank within a chip, the median over the chips (chips, y, x) of the value there."""
    some = magnitudes(chips[_fitted(len(chips), chips[0].size)])
    return np.asarray(np.sort(np.sort(some.reshape(len(some), -1), axis=1), axis=0)[len(some) // 2])


def _fitted(count: int, pixels_a_chip: int) -> Array:
    return evenly(count, min(_FITTED_CHIPS, _FITTED_PIXELS // pixels_a_chip))


def fit_levels(stacks: Sequence[Array], training: Sequence[Array], scales: tuple[Scale, Scale]) -> LevelMap:
    """From the chips whose indices are `training`, of each side's stack (chips, y, x)."""
    chips = [stack[own[_fitted(len(own), stack[0].size)]] for stack, own in zip(stacks, training, strict=True)]

    def rounded(from_peak: bool) -> tuple[float, Rounding]:
        first, second = (_sample(own, scale, from_peak) for own, scale in zip(chips, scales, strict=True))
        return _misfit(first, second), Rounding(scales, from_peak, _shared_cuts(first, second))

    _, rounding = min(rounded(False), rounded(True), key=lambda each: each[0])
    simulated = np.sort(_sample(chips[1], scales[1], rounding.from_peak), axis=None)
    shares = np.searchsorted(simulated, rounding.cuts[1], "right") / simulated.size
    return LevelMap(rounding, typical_levels(chips[0]), shares)


def _sample(chips: Array, scale: Scale, from_peak: bool) -> Array:
    return np.array([some_pixels(_values(chip, scale, from_peak), _PIXELS_A_CHIP) for chip in chips])


def _values(chip: Array, scale: Scale, from_peak: bool) -> Array:
    values = magnitudes(chip)
    if not from_peak:
        return values
    return np.asarray(values / values.max() if scale == "linear" else values - values.max())


def _shared_cuts(measured: Array, simulated: Array) -> tuple[Array, Array]:
    """The values, on each side, of the steps that are each other's nearest."""
    (first_values, first), (second_values, second) = _steps(measured), _steps(simulated)
    partner = _nearest(second, first)
    is_shared = _nearest(first, second)[partner] == np.arange(first.size)
    # Inside too wide a tie, the measured side keeps its own levels.
    in_wide_tie = np.diff(second, prepend=0)[np.searchsorted(second, first)] > _WIDEST_TIE
    kept = np.flatnonzero((is_shared | in_wide_tie)[:-1])
    return first_values[kept], second_values[partner[kept]]


def _steps(sample: Array) -> tuple[Array, Array]:
    """Distinct values, and the share of the sample at or below each; thinned to about as many as _LOGITS."""
    values, counts = np.unique(sample, return_counts=True)
    shares = counts.cumsum() / sample.size
    if values.size <= _LOGITS.size:
        return values, shares
    kept = np.unique(np.append(np.searchsorted(shares, 1 / (1 + np.exp(-_LOGITS))), values.size - 1))
    return values[kept], shares[kept]


def _nearest(ascending: Array, wanted: Array) -> Array:
    return np.searchsorted((ascending[1:] + ascending[:-1]) / 2, wanted)


def _misfit(measured: Array, simulated: Array) -> float:
    """How unlike the sides (chips, pixels) are in how much each chip's quantiles vary, as shares of their side."""

    def spreads(side: Array) -> Array:
        quantiles = np.quantile(side, _SHARES, axis=1, method="inverted_cdf")
        return np.asarray((np.searchsorted(np.sort(side, axis=None), quantiles, "right") / side.size).std(axis=1))

    return float(np.abs(np.log((spreads(measured) + 1e-3) / (spreads(simulated) + 1e-3))).sum())
