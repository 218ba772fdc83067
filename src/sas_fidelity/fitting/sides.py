"""The two sides of a fit: the measured scenes that are held out, and each call's chips as statistics."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.guards import check_sizes
from sas_fidelity.classifier.normalisation import check_values, evenly
from sas_fidelity.classifier.split import group_names, split_chips
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.labels import as_labels, spelt_alike
from sas_fidelity.fidelity.arguments import RangeAxes, Scales, checked_side
from sas_fidelity.fidelity.gap import FEWEST_SCENES, Sample
from sas_fidelity.statistics.bank import chip_statistics

MIN_SCENES = 2 * FEWEST_SCENES


def simulated_side(scale: Scales, range_axis: RangeAxes, returned: Any) -> ChipSet:
    if returned is None or (isinstance(returned, tuple) and len(returned) != 2):
        raise InputError("simulate must return chips, or (chips, groups)")
    chips, groups = returned if isinstance(returned, tuple) else (returned, None)
    return labelled("simulated", checked_side(1, chips, groups, scale, range_axis))


def labelled(name: str, side: ChipSet, given: ArrayLike | None = None) -> ChipSet:
    """With the given labels, or else its own, as text."""
    labels = side.labels if given is None else given
    return side if labels is None else replace(side, labels=as_labels(f"{name}_labels", labels, len(side.values)))


def check_not_blank(side: ChipSet) -> None:
    """Other starting values may mend these faults. A fault of format would recur, so that ends the fit at once."""
    values = side.values
    if np.isnan(values).any() or np.isposinf(values.real).any() or (values == values[:, :1, :1]).all():
        raise InputError("its chips are blank, or hold NaN or infinity")


def hold_out(alone: Comparison, seed: int) -> tuple[Array, Array]:
    """Each measured chip's scene, where scenes that share a chip count as one; and whether it is held out."""
    zeta, named = alone.zeta_of(0, slice(None)), alone.scenes[0]
    scenes = split_chips(zeta, zeta, named, named, seed).groups[: len(named)]
    shuffled = np.random.default_rng(seed).permutation(np.unique(scenes))
    if len(shuffled) < MIN_SCENES:
        raise InputError(f"measured has {len(shuffled)} scenes, and a fit needs {MIN_SCENES}; add scenes")
    return scenes, np.isin(scenes, shuffled[: max(FEWEST_SCENES, len(shuffled) // 3)])


def statistics_of(comparison: Comparison, side: int, which: Array | slice = slice(None)) -> Array:
    return chip_statistics(comparison.zeta_of(side, which), comparison.dynamic_range_db)


def with_simulated(comparison: Comparison, side: ChipSet, independent: bool) -> Comparison:
    """Another call's chips, seen as the first one's were."""
    check_sizes(comparison.sides[0].values.shape, side.values.shape)
    check_values(side.values, comparison.scales[1], "simulated", side.names)
    count = len(side.values)
    groups = range(count) if independent and side.scenes is None else side.scenes
    scenes = np.array([f"simulated {name}" for name in group_names("simulated_groups", groups, count)])
    level_map = comparison.level_map and comparison.level_map.for_other(side.values)
    sides = comparison.sides[0], side
    return replace(comparison, sides=sides, scenes=(comparison.scenes[0], scenes), level_map=level_map)


@dataclass(frozen=True)
class Describer:
    """From a call's chips to their statistics. It travels to a cluster's workers, so it holds one measured chip."""

    comparison: Comparison
    independent: bool
    fitted_labels: Array | None

    @classmethod
    def of(cls, first: Comparison, independent: bool, is_fitted: Array) -> Self:
        measured = first.sides[0]
        light = replace(first, sides=(ChipSet(measured.values[:1].copy()),) * 2)
        return cls(light, independent, None if measured.labels is None else measured.labels[is_fitted])

    def __call__(self, side: ChipSet) -> Sample:
        own, kept = with_simulated(self.comparison, side, self.independent), self._in_measured_mix(side.labels)
        if len(np.unique(own.scenes[1][kept])) < FEWEST_SCENES:
            raise InputError(f"each call must give at least {FEWEST_SCENES} scenes, to show how they differ")
        return Sample(statistics_of(own, 1, kept), own.scenes[1][kept])

    def _in_measured_mix(self, labels: Array | None) -> Array | slice:
        """As many chips as can have the measured mix of classes, or the parameters would make up for another."""
        if labels is None or self.fitted_labels is None:
            return slice(None)
        measured, simulated = spelt_alike([self.fitted_labels, labels])
        classes, counts = np.unique(measured, return_counts=True)
        members = [np.flatnonzero(simulated == label) for label in classes]
        if lacking := [str(label) for label, own in zip(classes, members, strict=True) if not own.size]:
            raise InputError(f"the call gave no chip of the measured class {lacking[0]!r}")
        wanted = (counts * min(own.size / count for own, count in zip(members, counts, strict=True))).round()
        kept = [own[evenly(own.size, int(count))] for own, count in zip(members, wanted, strict=True)]
        return np.sort(np.concatenate(kept))
