"""Sets of scenes in memory, and the magnitudes of their composites."""

from collections.abc import Sequence

import numpy as np

from sas_fidelity.classifier.normalisation import magnitudes
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Chips
from sas_fidelity.imaging.composites import calibration_gain_db, composite, mean_intensity
from sas_fidelity.runtime.parallel import parallel_map

Scenes = Sequence[Chips]


def level_gain_db(measured: Scenes, simulated: Scenes) -> float:
    return calibration_gain_db(parallel_map(mean_intensity, measured), parallel_map(mean_intensity, simulated))


def amplitudes(scenes: Scenes, added: Scenes | None = None, gain_db: float = 0.0) -> Array:
    """|γ| (chips, y, x) of the scenes, or of their composites with `added`."""

    def one(index: int) -> Array:
        chips = scenes[index] if added is None else composite(scenes[index], added[index], gain_db)
        return np.asarray(magnitudes(chips.values), np.float32)

    return np.concatenate(parallel_map(one, range(len(scenes))))
