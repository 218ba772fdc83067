"""Sets of scenes in memory, and the ζ of their composites."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Chips, read_chips
from sas_fidelity.imaging.composites import calibration_gain_db, composite, mean_intensity
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.stages.project import scene_paths

Scenes = Sequence[Chips]


def read_set(folder: Path) -> Scenes:
    return parallel_map(read_chips, scene_paths(folder))


def level_gain_db(measured: Scenes, simulated: Scenes) -> float:
    return calibration_gain_db(parallel_map(mean_intensity, measured), parallel_map(mean_intensity, simulated))


def zeta(scenes: Scenes, added: Scenes | None = None, gain_db: float = 0.0) -> Array:
    """ζ (chips, y, x) of the scenes, or of their composites with `added`."""

    def one(index: int) -> Array:
        return normalise((scenes[index] if added is None else composite(scenes[index], added[index], gain_db)).values)

    return np.concatenate(parallel_map(one, range(len(scenes))))
