"""Whether a dead network ever gets an α, and how often a run fails."""

import numpy as np
import torch

from benchmarks.calibration.trials import SAME_AND_SUBTLE, Trial, each, series, train
from sas_fidelity.classifier.architecture import crop_shape
from sas_fidelity.classifier.network import trained_network
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.evaluation import evaluate

EVENTS = ("restarted", "failed", "dead", "dead with an α")
_SILENT_SHARE = 0.9


def has_silent_layer(outcome: Outcome, zeta: Array) -> bool:
    """Whether some layer's ReLUs are all off for nine in ten of the chips (chips, y, x).

    The product judges its kernels' output on the training pool. This looks inside the saved module, on other chips.
    """
    rows, columns = crop_shape(zeta.shape[1:])
    maps, shares = torch.tensor(zeta[:, None, :rows, :columns]), []
    with torch.no_grad():
        for layer in trained_network(outcome.architecture, outcome.weights):
            maps = layer(maps)
            shares.append((~(maps.abs() > 0).flatten(1).any(1)).float().mean())
    return bool(max(shares) >= _SILENT_SHARE)


def starts(task: str, trials: int, networks: tuple[str, ...]) -> dict[str, dict[str, int]]:
    """For each network, how many runs met each of the events."""

    def measure(trial: Trial) -> list[tuple[bool, ...]]:
        outcomes = train(trial)
        fresh = np.concatenate(Trial(trial.gap, 500_000 + trial.seed, 16).sides()[:2])
        dead = [has_silent_layer(outcome, fresh) for outcome in outcomes]
        return [
            (run.restarts > 0, run.status == "failed", silent, silent and run.alpha is not None)
            for run, silent in zip(evaluate(outcomes).runs, dead, strict=True)
        ]

    counts = np.sum(each(measure, series(*SAME_AND_SUBTLE[task], trials, networks=networks)), axis=0).tolist()
    return {name: dict(zip(EVENTS, own, strict=True)) for name, own in zip(networks, counts, strict=True)}
