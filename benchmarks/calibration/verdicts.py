"""How often the headline verdict tells two sides apart, when they are the same and when they differ a little."""

from collections import Counter
from pathlib import Path

import numpy as np

import sas_fidelity as sf
from benchmarks.calibration.trials import SAME_AND_SUBTLE, each, finding, series


def findings(task: str, trials: int, by_chip: bool = False) -> Counter[str]:
    """How many trials ended in each finding."""
    chosen = series(*SAME_AND_SUBTLE[task], trials, by_chip=by_chip)
    return Counter(each(finding, chosen))


def findings_on_halves(pictures: Path, trials: int, networks: str = "K,M") -> Counter[str]:
    """The same for random halves of a folder's real images, each a scene, in tiles of 96 pixels."""
    real = sf.read_chip_set(pictures, tile=96)
    names = np.unique(np.asarray(real.scenes))

    def finding(seed: int) -> str:
        is_first = np.isin(real.scenes, np.random.default_rng([1, seed]).permutation(names)[: names.size // 2])
        halves = [sf.ChipSet(real.values[own], real.scenes[own], kind=real.kind) for own in (is_first, ~is_first)]
        return sf.score(*halves, networks=networks, seed=seed, controls=False).verdict.finding

    return Counter(each(finding, range(trials)))
