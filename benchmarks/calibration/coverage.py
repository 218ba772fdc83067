"""Whether the 95 % interval from a few test scenes covers the trained network's AUC on a large fresh sample."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.calibration.scenes import Gap, draw_sides
from benchmarks.calibration.trials import Trial, each, series, train
from sas_fidelity.classifier.backends import choose_backend
from sas_fidelity.classifier.devices import DeviceChips
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.pools import make_pools
from sas_fidelity.classifier.split import Split
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.intervals import auc_interval

TEXTURES_DB = {0.5: 0.5, 0.8: 2.1, 0.98: 3.6}  # that bring network H near each AUC
DESIGNS = {"16 paired": (16, True), "16 + 16 unpaired": (16, False), "8 + 8 unpaired": (8, False)}


class Coverage(NamedTuple):
    trials: int  # whose network lived
    true_auc: float  # the mean over trials
    covered: float
    width: float
    auc_range: float  # the central 95 % of the trials' AUCs
    error_range: float  # the same, of each AUC less its own truth


class _Sample:
    """Chips that no network was trained on."""

    def __init__(self, gap: Gap, scenes: int, seed: list[int], paired: bool = False) -> None:
        measured, simulated, *groups = draw_sides(gap, scenes, np.random.default_rng(seed), paired)
        self.labels, self.scenes = np.repeat([0, 1], len(measured)), np.concatenate(groups)
        pools = make_pools(measured, simulated, Split(self.labels, self.scenes, self.labels < 0, self.labels >= 0))
        self._chips = DeviceChips(replace(pools, mean=0, spread=1), "cpu")  # an outcome's weights take ζ as it is

    def scores(self, outcome: Outcome) -> Array:
        backend = choose_backend(outcome.architecture, self._chips)
        return backend.scores(torch.tensor(outcome.weights), self._chips.pools.training)


def coverage(near_auc: float, trials: int, fresh_scenes: int = 2000) -> dict[str, Coverage]:
    """For each design of the test scenes. One training serves them all."""
    gap, first_seed = Gap(texture_db=TEXTURES_DB[near_auc]), round(100_000 * near_auc)
    fresh = _Sample(gap, fresh_scenes, [first_seed, 0, 1])

    def measure(trial: Trial) -> list[tuple[float, float, float, float]]:
        (outcome,) = train(trial)
        if outcome.status == "failed":
            return []
        truth, rows = pool_auc(fresh.scores(outcome), fresh.labels), []
        for stream, (scenes, paired) in enumerate(DESIGNS.values(), 1):
            sample = _Sample(gap, scenes, [trial.seed, stream], paired)
            scores = sample.scores(outcome)
            rows.append((truth, pool_auc(scores, sample.labels), *auc_interval(scores, sample.labels, sample.scenes)))
        return rows

    rows = np.array([own for own in each(measure, series(gap, first_seed, trials, networks=("H",))) if own])
    return {design: _summary(*columns) for design, columns in zip(DESIGNS, rows.transpose(1, 2, 0), strict=True)}


def _summary(truth: Array, auc: Array, low: Array, high: Array) -> Coverage:
    ranges = (np.ptp(np.quantile(values, [0.025, 0.975])) for values in (auc, auc - truth))
    covered = (low <= truth) & (truth <= high)
    return Coverage(truth.size, truth.mean(), covered.mean(), (high - low).mean(), *ranges)
