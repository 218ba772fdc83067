"""Bring two sides to the same grey levels: one monotone map, and one rounding that both share.

With F the share of a side's training pixels at or below a value, the map takes a simulated x to the measured y with
F(y) = F(x). Where both sides are already rounded, that alone would leave combs and gaps in one histogram. So the levels
are cut only at shares where both sides have a step, and both are rounded to the levels that are left.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from sas_fidelity.classifier.normalisation import evenly, magnitudes, some_pixels
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale

# What the map is applied to. Pictures are often exposed one by one, which no single map of their values can undo.
Basis = Literal["values", "values from each chip's peak", "ranks within each chip"]

_FITTED_CHIPS, _FITTED_PIXELS = 256, 1 << 12  # pixels of each chip
_LOGITS = np.linspace(-14, 14, 2801)  # of the shares at which levels may be cut: fine in the tails, which hold peaks
_WIDEST_TIE = 0.25  # a simulated level that holds more of the pixels is a fault, and no rounding
_SHARES = [0.02, 0.1, 0.5, 0.9, 0.98, 1.0]
_SAME_CHIPS = 0.25


@dataclass(frozen=True, eq=False)
class LevelMap:
    """For each side, `cuts` (levels - 1,) are the highest values of all but the last of the shared `levels`."""

    basis: Basis
    scales: tuple[Scale, Scale]
    cuts: tuple[Array, Array]
    levels: Array  # (levels,), on the measured side's scale

    def __call__(self, side: int, chips: Array) -> Array:
        """Chips (chips, y, x) of side 0 (measured) or 1 (simulated), at the shared levels."""
        based = np.array([_on_basis(chip, self.scales[side], self.basis) for chip in chips])
        return np.asarray(self.levels[np.searchsorted(self.cuts[side], based)])


def fit_levels(stacks: Sequence[Array], training: Sequence[Array], scales: tuple[Scale, Scale]) -> LevelMap:
    """From the chips whose indices are `training`, of each side's stack (chips, y, x)."""
    chosen = [indices[evenly(len(indices), _FITTED_CHIPS)] for indices in training]

    def sample(side: int, basis: Basis) -> Array:
        based = (_on_basis(stacks[side][index], scales[side], basis) for index in chosen[side])
        return np.array([np.append(some_pixels(chip, _FITTED_PIXELS), chip.max()) for chip in based])

    for basis in get_args(Basis):
        samples = [sample(side, basis) for side in (0, 1)]
        target = sample(0, "values from each chip's peak") if basis == "ranks within each chip" else samples[0]
        cuts, levels = _shared_levels(samples[0], samples[1], target)
        if _look_alike(*map(np.searchsorted, cuts, samples)):
            break
    return LevelMap(basis, scales, cuts, levels)


def _on_basis(chip: Array, scale: Scale, basis: Basis) -> Array:
    values = magnitudes(chip)
    if basis == "values":
        return values
    if basis == "values from each chip's peak":
        return np.asarray(values / values.max() if scale == "linear" else values - values.max())
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    shares = (counts.cumsum() - counts / 2) / values.size
    shares[0], shares[-1] = 0, 1  # so that a clipped end is one level in every chip
    return np.asarray(shares[level].reshape(values.shape))


def _shared_levels(measured: Array, simulated: Array, target: Array) -> tuple[tuple[Array, Array], Array]:
    """Each side's cuts, and the value that `target` has in the middle of each level."""
    (first_values, first), (second_values, second) = _steps(measured), _steps(simulated)
    partner = _nearest(second, first)
    is_shared = _nearest(first, second)[partner] == np.arange(first.size)
    # Inside too wide a tie, the measured side keeps its own levels, and the simulated stays at one.
    above = np.searchsorted(second, first)
    in_tie = np.diff(second, prepend=0)[above] > _WIDEST_TIE
    kept = np.flatnonzero((is_shared | in_tie)[:-1])
    edges = np.concatenate([[0], first[kept], [1]])
    levels = np.quantile(target, (edges[1:] + edges[:-1]) / 2, method="inverted_cdf")
    return (first_values[kept], second_values[partner[kept]]), levels.astype(np.float32)


def _steps(sample: Array) -> tuple[Array, Array]:
    """Distinct values, and the share of the sample at or below each; thinned to about as many as _LOGITS."""
    values, counts = np.unique(sample, return_counts=True)
    shares = counts.cumsum() / sample.size
    if values.size <= _LOGITS.size:
        return values, shares
    reached = np.searchsorted(shares, 1 / (1 + np.exp(-_LOGITS)))
    kept = np.unique(np.append(reached, values.size - 1))
    return values[kept], shares[kept]


def _nearest(ascending: Array, wanted: Array) -> Array:
    return np.searchsorted((ascending[1:] + ascending[:-1]) / 2, wanted)


def _look_alike(measured: Array, simulated: Array) -> bool:
    """Whether each chip's quantiles vary as much from chip to chip on both sides; of level numbers (chips, pixels)."""
    first, second = (np.quantile(side, _SHARES, axis=1).std(axis=1) + 1 for side in (measured, simulated))
    return bool(np.abs(np.log(first / second)).max() < _SAME_CHIPS)
