"""The scenes that each test needs to find a subtle difference four times in five."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from benchmarks.calibration.rivals import mlp_p_value, mmd_p_value
from benchmarks.calibration.scenes import Gap
from benchmarks.calibration.trials import Trial, each, finding, series, train
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB
from sas_fidelity.classifier.pools import make_pools
from sas_fidelity.classifier.speckle import speckle_scores
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.fidelity.evaluation import judge
from sas_fidelity.fidelity.relabelling import LEVEL, relabel
from sas_fidelity.fidelity.verdict import POWER
from sas_fidelity.statistics.bank import chip_statistics

SCENES = (8, 16, 32, 64, 128, 256)  # of each class


def _speckle_finds(trial: Trial) -> bool:
    measured, simulated, first, second = trial.sides()
    split = split_chips(measured, simulated, first, second, trial.seed)
    statistics = [chip_statistics(side, PAPERS_RANGE_DB) for side in (measured, simulated)]
    scores = speckle_scores(statistics, make_pools(measured, simulated, split))
    return bool(relabel(scores[None], split.labels[split.is_test], split.groups[split.is_test]).p_values()[0] <= LEVEL)


TESTS: dict[str, Callable[[Trial], bool]] = {
    "verdict": lambda trial: finding(trial) == "told apart",
    "networks alone": lambda trial: judge(train(trial), True, {})[0].finding == "told apart",
    "speckle statistics": _speckle_finds,
    "pixel MLP": lambda trial: mlp_p_value(trial.sides(), trial.seed) <= LEVEL,
    "kernel MMD": lambda trial: mmd_p_value(trial.sides(), trial.seed) <= LEVEL,
}


def power_curve(test: str, gap: Gap, trials: int, ladder: Sequence[int] = SCENES) -> dict[int, float]:
    """The power at each number of scenes, up to the first that is enough. Every test sees the same chips."""
    curve = {}
    for scenes in ladder:
        curve[scenes] = float(np.mean(each(TESTS[test], series(gap, 100_000 + 1000 * scenes, trials, scenes=scenes))))
        if curve[scenes] >= POWER:
            break
    return curve


def scenes_needed(curve: Mapping[int, float]) -> float:
    """Between the last two rungs, linear in log scenes. Infinite where the ladder was too short."""
    scenes, powers = list(curve)[-2:], list(curve.values())[-2:]
    return float(np.exp(np.interp(POWER, powers, np.log(scenes), right=np.inf)))
