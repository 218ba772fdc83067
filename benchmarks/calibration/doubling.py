"""How far a study's α moves when its training is doubled, beside its spread over seeds."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sas_fidelity.classifier.architecture import NETWORKS
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.training import train_networks
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.stages.chip_sets import Levels, load_zeta
from sas_fidelity.stages.conditions import chip_folders, models_name

CONDITIONS = {
    models_name(name, density): chip_folders(name, density)
    for name, density in (
        ("targets_on_background", 128),
        ("background_with_targets", 128),
        ("dense_limit", 128),
        ("dense_limit", 512),
    )
}
SATURATED_AUC = 0.99


class Doubled(NamedTuple):
    """One run."""

    network: str
    alpha: float
    change: float  # in α, after twice the steps
    spread: float  # the standard deviation of α over the seeds, each with its own split
    marked: bool  # as still learning


def doubled_runs(
    study: Path, condition: str, networks: Sequence[str] = "KLMN", seeds: int = 3, schedule: Schedule | None = None
) -> list[Doubled]:
    """The condition's unsaturated runs. The longer run starts as the shorter did, and sees the same first batches."""
    folders = [study / folder for folder in CONDITIONS[condition]]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise InputError(f"doubling needs a finished study with the default densities, and {missing[0]} is missing")
    chips = load_zeta(folders, Levels(match=False, dynamic_range_db=40), seed=0)

    def train(names: Sequence[str], own: Schedule, seed: int) -> list[Outcome]:
        chosen = {name: NETWORKS[name] for name in names}
        outcomes = train_networks(*chips, chosen, own, seed)
        return [outcome for outcome in outcomes if outcome.status != "failed"]

    usual = schedule or Schedule()
    runs, rows = [(seed, run) for seed in range(seeds) for run in train(networks, usual, seed)], []
    for seed, run in runs:
        if _auc(run) < SATURATED_AUC:
            spread = float(np.std([alpha(_auc(other)) for _, other in runs if other.network == run.network], ddof=1))
            twice = usual.model_copy(update=dict.fromkeys(("min_steps", "max_steps"), 2 * run.steps))
            for longer in train([run.network], twice, seed):
                before, after = alpha(_auc(run)), alpha(_auc(longer))
                rows.append(Doubled(run.network, before, after - before, spread, run.status == "still learning"))
    return rows


def _auc(outcome: Outcome) -> float:
    return pool_auc(outcome.test_scores[-1], outcome.test_labels)
