"""Train each turn's classifier, and note what it takes each held-out chip for."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from sas_fidelity.classifier.architecture import OwnModel
from sas_fidelity.classifier.backends import choose_backend
from sas_fidelity.classifier.devices import DeviceChips, one_torch_thread, own_stream, takes_the_gpu
from sas_fidelity.classifier.pools import labelled_pools
from sas_fidelity.classifier.race import Start, race
from sas_fidelity.classifier.verdicts import log_chances
from sas_fidelity.core.checks import Array
from sas_fidelity.core.hdf5 import reading, write_file
from sas_fidelity.runtime.cluster import distribute
from sas_fidelity.runtime.fingerprints import array_sha256, sha256, work_key
from sas_fidelity.runtime.parallel import parallel_map, progress
from sas_fidelity.sim_to_real.folds import Folds, Turn
from sas_fidelity.sim_to_real.learners import Learner
from sas_fidelity.sim_to_real.losses import Answers


def train_turns(
    zeta: tuple[Array, Array],
    folds: Folds,
    learner: Learner,
    turns: Sequence[Turn],
    store: Path | None,
    label: str | None,
) -> dict[Turn, Answers]:
    """Answers that are kept in `store` are not trained for again, and the rest may go to the cluster."""
    if isinstance(learner.design, OwnModel):
        zeta = _padded(zeta[0]), _padded(zeta[1])
    trainer = _Trainer(zeta, folds, learner)
    with torch.random.fork_rng(devices=[]), one_torch_thread():
        if store is not None:
            files = trainer.files(turns, store.absolute())
            distribute(trainer.keep, {path: (turn, path) for turn, path in files.items()}, label)
            return {turn: _read(path) for turn, path in files.items()}
        if learner.draws:
            return {turn: trainer.train(turn) for turn in progress(turns, len(turns), label)}
        return dict(zip(turns, parallel_map(trainer.train, turns, label), strict=True))


def _padded(zeta: Array) -> Array:
    """So that the crops, 6/7 of each side, have the size that a user's model expects: that of the chips."""
    margins = [-(-side // 6) for side in zeta.shape[1:]]
    return np.pad(zeta, [(0, 0), *((margin // 2, margin - margin // 2) for margin in margins)], "symmetric")


@dataclass(frozen=True, eq=False)
class _Trainer:
    zeta: tuple[Array, Array]
    folds: Folds
    learner: Learner

    def train(self, turn: Turn) -> Answers:
        folds, (_, design, schedule, _) = self.folds, self.learner
        pools = labelled_pools(self.zeta, folds.labels, folds.is_training(turn), folds.is_test(turn))
        # A GPU is no faster than the kernels on networks as small as ours.
        may_gain = isinstance(design, OwnModel) or schedule.device == "cuda"
        on_gpu = may_gain and takes_the_gpu(design, schedule.device)
        chips = DeviceChips(pools, "cuda" if on_gpu else "cpu")
        rng = np.random.default_rng([folds.seed, turn.repeat, turn.fold, 1])
        with one_torch_thread(), own_stream() if on_gpu else nullcontext():
            backend = choose_backend(design, chips)
            raced = race(lambda: Start(design, backend, chips, schedule, rng.spawn(1)[0]), schedule.max_restarts)
            weights = raced.winner.weights[raced.winner.steps]
            tested, trained = (
                log_chances(np.nan_to_num(backend.scores(weights, crops))).argmax(1)
                for crops in (pools.test, pools.training)
            )
        return Answers(tested, float(np.average(trained == pools.training[:, 0], weights=pools.shares)))

    def files(self, turns: Sequence[Turn], store: Path) -> dict[Turn, Path]:
        """Named by all that decides the answers, so that every simulator finds the same measured classifiers."""
        folds, (measured, simulated) = self.folds, map(array_sha256, self.zeta)

        def name(turn: Turn) -> str:
            is_mixed = turn.measured_scenes is not None
            parts = (folds.labels, folds.is_training(turn), folds.is_test(turn))
            chosen = sha256(part[folds.is_measured | is_mixed].tobytes() for part in parts)
            return work_key(
                measured, is_mixed and simulated, self.zeta[0].shape, chosen, self.learner, folds.seed, turn
            )

        return {turn: store / f"{name(turn)}.h5" for turn in turns}

    def keep(self, task: tuple[Turn, Path]) -> None:
        write_file(task[1], "answers", self.train(task[0])._asdict())


def _read(path: Path) -> Answers:
    with reading(path, "answers") as file:
        return Answers(file.vector("taken_for"), file.number("training_accuracy"))
