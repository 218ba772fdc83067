"""How far a study's α moves with the training seed alone, and with four times the effort."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.calibration.trials import train_networks
from sas_fidelity.classifier.architecture import NETWORKS
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.records import Run
from sas_fidelity.study.conditions import make_plan
from sas_fidelity.study.runs.sides import Levels, load_comparison

CONDITIONS = {  # each one's networks
    "targets_on_background": "ABCDEFGHIJKLMN",
    "background_with_targets-128": "ABCDEFGHIJKLMN",
    "dense_limit-512": "HIJKLMN",
}
_PAIRINGS = {pairing.name: pairing for pairing in make_plan([128, 512], 128).pairings}


class Settling(NamedTuple):
    runs: list[Run]  # one for each training seed
    longer: Run  # the seed with the highest α again, with four times the effort


def settling(study: Path, condition: str, seeds: int = 6, schedule: Schedule | None = None) -> dict[str, Settling]:
    """For each network, on the split of seed 0. A network's name seeds its weights and batches, so the names vary."""
    pairing, networks = _PAIRINGS[condition], CONDITIONS[condition]
    folders = [study / side.folder for side in (pairing.measured, pairing.simulated)]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise InputError(f"settling needs a finished study with the default densities, and {missing[0]} is missing")
    chips = load_comparison(folders, Levels(match=False, dynamic_range_db=40), seed=0, overwrite=True).stacks
    usual = schedule or Schedule()

    def train(names: list[str], own: Schedule) -> list[Run]:
        return evaluate(train_networks(chips, {name: NETWORKS[name[0]] for name in names}, own, 0)).runs

    runs = train([f"{network} seed {seed}" for network in networks for seed in range(seeds)], usual)
    by_network = {network: [run for run in runs if run.network[0] == network] for network in networks}
    highest = [max(own, key=lambda run: run.alpha or 0).network for own in by_network.values()]
    longer = train(
        highest, usual.model_copy(update={"min_steps": 4 * usual.min_steps, "max_steps": 4 * usual.max_steps})
    )
    return {network: Settling(by_network[network], run) for network, run in zip(networks, longer, strict=True)}
