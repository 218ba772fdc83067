"""A condition's folder of models: for each network its weights and its outcome, and one note on them all."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path

import torch

from sas_fidelity.classifier.architecture import Design
from sas_fidelity.classifier.network import save_weights
from sas_fidelity.classifier.outcome import Outcome, write_outcome
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.classifier.training import Comparison, costliest_first, make_trainer
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.cluster import distribute
from sas_fidelity.runtime.fingerprints import files_sha256, source_sha256
from sas_fidelity.stages.project import About, scene_paths
from sas_fidelity.stages.trained import NOTE, Trained


def train_into(
    folder: Path,
    load: Callable[[], Comparison],
    networks: Mapping[str, Design],
    schedule: Schedule,
    seeds: Sequence[int],
    label: str,
) -> None:
    """Train the networks that the folder lacks, once with each seed, and keep each as it finishes."""

    def place(seed: int) -> Path:
        return repeat_folder(folder, seeds.index(seed))

    def prepare() -> Callable[[tuple[str, int]], None]:
        train = make_trainer(*load(), schedule, seeds)

        def keep(task: tuple[str, int]) -> None:
            name, seed = task
            torch.set_num_threads(1)  # here, because this may be a cluster's worker
            write_model(place(seed), train(seed, name, networks[name]))

        return keep

    tasks = product(costliest_first(networks), seeds)
    distribute(prepare, {place(seed) / f"{name}.h5": (name, seed) for name, seed in tasks}, label)


def repeat_folder(folder: Path, repeat: int) -> Path:
    return folder / f"repeat_{repeat}" if repeat else folder


def write_model(folder: Path, outcome: Outcome) -> None:
    """The outcome comes last, so that it marks a whole model."""
    save_weights(folder / f"{outcome.network}.pt", outcome)
    write_outcome(folder / f"{outcome.network}.h5", outcome)


def chip_hashes(folders: Sequence[Path | str]) -> dict[str, str]:
    """Of the measured and the simulated chips."""
    return {side: files_sha256(*scene_paths(chips)) for side, chips in zip(CLASSES, folders, strict=True)}


def write_note(
    folder: Path, networks: list[str], chips: Sequence[Path | str], hashes: dict[str, str], settings: dict[str, str]
) -> None:
    measured, simulated = map(About.read, chips)
    hashes = hashes | {"code": source_sha256("classifier")}
    note = Trained(networks=networks, measured=measured, simulated=simulated, settings=settings, hashes=hashes)
    write_text(folder / NOTE, note.model_dump_json(indent=2) + "\n")
