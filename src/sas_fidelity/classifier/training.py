"""From two stacks of ζ to each network's outcome."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np
import torch

from sas_fidelity.classifier.architecture import Design
from sas_fidelity.classifier.backends import choose_backend
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.devices import DeviceChips, one_torch_thread, own_stream, takes_the_gpu, warn_of_the_cpu
from sas_fidelity.classifier.network import absorb_standardisation
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.pools import make_pools
from sas_fidelity.classifier.race import Start, race
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.speckle import speckle_scores
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

_SETTLED_AUC = 0.99  # α is then under 0.08, and no other start could lower it by much
Trainer = Callable[[int, str, Design, Schedule], Outcome]


def make_trainer(stacks: Stacks, statistics: Sequence[Array], seeds: Sequence[int]) -> Trainer:
    """Split the chips once for each seed, and return the function that trains one named network with one of them.

    `statistics` are each side's (chips, features). A network's random stream depends on the seed and its name alone.
    """
    # The kernels trust that every crop lies inside its chip.
    measured, simulated, shape = stacks.measured, stacks.simulated, stacks.measured.shape[1:]
    if len(shape) != 2 or simulated.shape[1:] != shape:
        raise InputError(f"measured {measured.shape} and simulated {simulated.shape} must be (chips, y, x) of one size")
    splits = {seed: stacks.split(seed) for seed in seeds}
    pools_of = {seed: make_pools(measured, simulated, split) for seed, split in splits.items()}
    speckle_of = {seed: speckle_scores(statistics, pools) for seed, pools in pools_of.items()}
    on_gpu = DeviceChips(pools_of[seeds[0]], "cuda")  # sent on first use
    chip_means = np.array([chip.mean() for side in on_gpu.pools.zeta for chip in side])

    def train_on(chips: DeviceChips, seed: int, name: str, architecture: Design, schedule: Schedule) -> Outcome:
        split, pools = splits[seed], chips.pools
        backend, labels = choose_backend(architecture, chips), split.labels[split.is_test]
        rng = np.random.default_rng([seed, int.from_bytes(hashlib.sha256(name.encode()).digest())])
        starts, winner, runner_up, restarts = race(
            lambda: Start(architecture, backend, chips, schedule, rng.spawn(1)[0]), schedule.max_restarts
        )
        test_scores = np.array([winner.test_scores(step) for step in winner.weights])
        # The winner is chosen by now. The runner-up only shows how much of its α is the seed's.
        shown = [runner_up.run()] if runner_up and pool_auc(test_scores[-1], labels) < _SETTLED_AUC else []

        def scores_of(living: list[Start], step: int | None) -> Array:
            return np.array([start.test_scores(step) for start in living], np.float32).reshape(-1, labels.size)

        return Outcome(
            network=name,
            architecture=architecture,
            status=winner.status,
            restarts=restarts,
            abandoned_steps=sum(start.steps for start in starts) - winner.steps,
            weights=absorb_standardisation(architecture, winner.weights[winner.steps], pools.mean, pools.spread),
            training_loss=winner.losses,
            checkpoints=np.array(list(winner.weights)),
            test_scores=test_scores,
            test_labels=labels,
            test_groups=split.groups[split.is_test],
            test_chip_means=chip_means[split.is_test],
            test_speckle_scores=speckle_of[seed],
            short_test_scores=scores_of([start for start in starts if start.aucs], schedule.short_steps),
            runner_up_test_scores=scores_of([start for start in shown if start.is_alive], None),
            device=chips.device,
        )

    def train(seed: int, name: str, architecture: Design, schedule: Schedule) -> Outcome:
        if not architecture.fits(shape):
            raise InputError(f"networks: chips of {shape} pixels are too small for {name}")
        with one_torch_thread():  # here too, because this may be a cluster's worker
            if takes_the_gpu(architecture, schedule.device):
                try:
                    with own_stream():
                        return train_on(on_gpu.split_as(pools_of[seed]), seed, name, architecture, schedule)
                except torch.cuda.OutOfMemoryError as error:
                    warn_of_the_cpu(error)
            return train_on(DeviceChips(pools_of[seed], "cpu"), seed, name, architecture, schedule)

    return train
