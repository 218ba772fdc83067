"""Train and evaluate the tuned network and ResNet-18. Finished work is kept beside DVC's outputs, to outlive a kill."""

import shutil
from itertools import product
from pathlib import Path
from typing import NamedTuple

import torch
from pydantic import TypeAdapter

from sas_fidelity.classifier.architecture import RESNET, TUNED, ResNet18
from sas_fidelity.classifier.devices import training_device
from sas_fidelity.classifier.outcome import read_outcome, write_outcome
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.training import train_networks
from sas_fidelity.fidelity.provenance import as_tuned
from sas_fidelity.fidelity.records import RunRecord, Trial, write_records
from sas_fidelity.fidelity.tuning import train_tuned
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.cluster import distribute
from sas_fidelity.runtime.fingerprints import work_key
from sas_fidelity.stages.chip_sets import Levels, load_zeta
from sas_fidelity.stages.evaluate import records_of
from sas_fidelity.stages.model_files import chip_hashes, repeat_folder, write_model, write_note
from sas_fidelity.stages.networks import training_seeds
from sas_fidelity.stages.project import About, Params, real_root
from sas_fidelity.stages.trained import COMPARED
from sas_fidelity.stages.tuning import Tuning

STORE = ".tuning"
_TRIALS = TypeAdapter(list[Trial])


class _Task(NamedTuple):
    """One condition with one seed. Its outcome goes to `path`, and a search's trials beside it."""

    condition: str
    chips: list[Path]
    seed: int
    path: Path


def train_extra_networks(tuning: Tuning, comparisons: dict[str, tuple[str, str]], models: Path, out: Path) -> None:
    params, store, cap = Params(), real_root() / STORE, tuning.most_parameters
    schedule, seeds = params.read("training", Schedule), training_seeds(params)
    levels, device = Levels.read(params), training_device()
    hashes = {condition: chip_hashes(folders) for condition, folders in comparisons.items()}

    def task(network: str, condition: str, seed: int) -> _Task:
        own = (tuning.trials, cap) if network == TUNED else ()
        chips = [Path(folder).absolute() for folder in comparisons[condition]]
        origins = [About.read(folder).origin for folder in chips]
        key = work_key(hashes[condition], origins, levels, schedule, seed, device, *own)
        return _Task(condition, chips, seed, store / key / f"{network}.h5")

    def files(network: str) -> dict[Path, _Task]:
        tasks = (task(network, condition, seed) for condition in hashes for seed in seeds)
        return {own.path: own for own in tasks}

    def train_resnet(own: _Task) -> None:
        torch.set_num_threads(1)  # for good, or a task that ends would give its neighbours more
        chips = load_zeta(own.chips, levels, own.seed, own.path.with_name(COMPARED))
        write_outcome(own.path, *train_networks(*chips, {RESNET: ResNet18()}, schedule, own.seed))

    def search(own: _Task) -> None:
        """Afresh for each seed, whose test pool holds scenes that another seed tuned on."""
        torch.set_num_threads(1)
        chips = load_zeta(own.chips, levels, own.seed, own.path.with_name(COMPARED))
        tuned = train_tuned(*chips, tuning.trials, schedule, own.seed, cap, store, own.condition)
        write_text(own.path.with_suffix(".json"), _TRIALS.dump_json(tuned.trials).decode())
        write_outcome(own.path, tuned.outcome)

    def as_found(record: RunRecord, condition: str) -> RunRecord:
        if record.run.network != TUNED:
            return record
        trials = task(TUNED, condition, seeds[0]).path.with_suffix(".json")
        return as_tuned(record, _TRIALS.validate_json(trials.read_bytes()), cap)

    networks = [name for name, wanted in ((TUNED, tuning.trials), (RESNET, tuning.resnet18)) if wanted]
    if RESNET in networks:
        distribute(lambda: train_resnet, files(RESNET), RESNET)
    if TUNED in networks:
        distribute(lambda: search, files(TUNED), TUNED, in_turn=True)

    records = []
    for condition, chips in comparisons.items():
        folder = models / condition
        for network, (repeat, seed) in product(networks, enumerate(seeds)):
            write_model(repeat_folder(folder, repeat), read_outcome(task(network, condition, seed).path))
        shutil.copyfile(task(networks[0], condition, seeds[0]).path.with_name(COMPARED), folder / COMPARED)
        write_note(folder, networks, chips, hashes[condition], params.used)
        records += [as_found(record, condition) for record in records_of(folder)]
    write_records(out, records)
