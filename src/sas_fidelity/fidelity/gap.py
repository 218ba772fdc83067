"""The gap: an energy distance between the two sides' statistics."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.statistics.bank import chip_statistics
from sas_fidelity.statistics.ruler import Ruler as Ruler
from sas_fidelity.statistics.ruler import Sample as Sample


class Gap(NamedTuple):
    value: float
    low: float
    high: float
    p_value: float


def samples_of(comparison: Comparison) -> tuple[Sample, Sample]:
    measured, simulated = (chip_statistics(zeta, comparison.dynamic_range_db) for zeta in comparison.zeta)
    return Sample(measured, comparison.scenes[0]), Sample(simulated, comparison.scenes[1])


def gap_between(measured: Sample, simulated: Sample, seed: int = 0) -> Gap:
    """The value alone, so far: the interval and the p-value are NaN."""
    ruler = Ruler.of(measured)

    def apart(one: Sample, other: Sample) -> float:
        distances = cdist(ruler.whiten(one.statistics), ruler.whiten(other.statistics))
        return float(distances.mean(where=one.scenes[:, None] != other.scenes))

    own = apart(measured, measured)
    return Gap((apart(measured, simulated) - (own + apart(simulated, simulated)) / 2) / own, np.nan, np.nan, np.nan)
