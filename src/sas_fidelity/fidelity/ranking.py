"""`gap` and `compare`: how far one simulator lies from the measurements, and which of several lies closest."""

from numpy.typing import ArrayLike

from sas_fidelity.fidelity import gap as gaps
from sas_fidelity.fidelity.arguments import (
    AnyChips,
    RangeAxes,
    Scales,
    checked_count,
    checked_sides,
    comparison_maker,
)
from sas_fidelity.fidelity.gap import Gap


def gap(
    measured: AnyChips,
    simulated: AnyChips,
    measured_groups: ArrayLike | None = None,
    simulated_groups: ArrayLike | None = None,
    independent: bool = False,
    seed: int = 0,
    *,
    scale: Scales = None,
    range_axis: RangeAxes = None,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
) -> Gap:
    """How much farther a simulated chip lies from a measured one than chips lie from their own kind.

    The unit is the distance between two measured chips, so 0 is no difference and 1 is twice as far. It trains
    nothing. The arguments are those of `score`; with labels on both sides, it is the mean of the classes' gaps.
    """
    sides = checked_sides((measured, simulated), (measured_groups, simulated_groups), scale, range_axis)
    seed = checked_count("seed", seed)
    comparison = comparison_maker(sides, independent, match_levels, dynamic_range_db, range_axis)(seed)
    return gaps.gap_between(*gaps.samples_of(comparison), seed, comparison.grouped)
