"""From two stacks of ζ to each network's outcome."""

import hashlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike

from sas_fidelity.classifier.architecture import PAPERS_CROP, Design
from sas_fidelity.classifier.backends import choose_backend
from sas_fidelity.classifier.devices import DeviceChips, one_torch_thread, own_stream, takes_the_gpu, warn_of_the_cpu
from sas_fidelity.classifier.network import absorb_standardisation
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.pools import make_pools
from sas_fidelity.classifier.race import Start, race
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.screening import screen_chips
from sas_fidelity.classifier.speckle import chip_statistics, speckle_scores
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.parallel import parallel_map

_SETTLED_AUC = 0.99  # α is then under 0.08, and no other start could lower it by much


def train_networks(
    measured_zeta: Array,
    simulated_zeta: Array,
    measured_groups: ArrayLike | None,
    simulated_groups: ArrayLike | None,
    networks: Mapping[str, Design],
    schedule: Schedule,
    seed: int,
    label: str | None = None,
) -> list[Outcome]:
    """Train each network to tell two stacks of ζ (chips, y, x) apart; outcomes are in the order of `networks`.

    A network's random stream depends on the seed and its name alone. A label shows a progress bar.
    """
    train = make_trainer(measured_zeta, simulated_zeta, measured_groups, simulated_groups, schedule, [seed])
    order = costliest_first(networks)
    with one_torch_thread():
        outcomes = parallel_map(lambda name: train(seed, name, networks[name]), order, label)
    return [outcomes[order.index(name)] for name in networks]


def costliest_first(networks: Mapping[str, Design]) -> list[str]:
    """The cheap ones then fill the gaps at the end, so that no core waits long."""
    return sorted(networks, key=lambda name: -networks[name].flop_per_sample(PAPERS_CROP))


def make_trainer(
    measured_zeta: Array,
    simulated_zeta: Array,
    measured_groups: ArrayLike | None,
    simulated_groups: ArrayLike | None,
    schedule: Schedule,
    seeds: Sequence[int],
) -> Callable[[int, str, Design], Outcome]:
    """Split the chips once for each seed, and return the function that trains one named network with one of them."""
    # The kernels trust that every crop lies inside its chip.
    shape = measured_zeta.shape[1:]
    if len(shape) != 2 or simulated_zeta.shape[1:] != shape:
        raise InputError(
            f"measured {measured_zeta.shape} and simulated {simulated_zeta.shape} must be (chips, y, x) of one size"
        )
    splits = [split_chips(measured_zeta, simulated_zeta, measured_groups, simulated_groups, seed) for seed in seeds]
    all_pools = [make_pools(measured_zeta, simulated_zeta, split) for split in splits]
    zeta = all_pools[0].zeta
    statistics = chip_statistics(zeta)
    screen = screen_chips(zeta, statistics, np.split(splits[0].scenes, [len(measured_zeta)]))
    by_seed = {
        seed: (split, pools, speckle_scores(statistics, pools))
        for seed, split, pools in zip(seeds, splits, all_pools, strict=True)
    }
    on_gpu = DeviceChips(all_pools[0], "cuda")  # sent on first use
    chip_means = np.array([chip.mean() for side in zeta for chip in side])

    def train_on(chips: DeviceChips, seed: int, name: str, architecture: Design) -> Outcome:
        split, pools, test_speckle_scores = by_seed[seed]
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
            test_speckle_scores=test_speckle_scores,
            short_test_scores=scores_of([start for start in starts if start.aucs], schedule.short_steps),
            runner_up_test_scores=scores_of([start for start in shown if start.is_alive], None),
            screen=screen,
            device=chips.device,
        )

    def train(seed: int, name: str, architecture: Design) -> Outcome:
        if not architecture.fits(shape):
            raise InputError(f"networks: chips of {shape} pixels are too small for {name}")
        pools = by_seed[seed][1]
        with one_torch_thread():  # here too, because this may be a cluster's worker
            if takes_the_gpu(architecture, schedule.device):
                try:
                    with own_stream():
                        return train_on(on_gpu.split_as(pools), seed, name, architecture)
                except torch.cuda.OutOfMemoryError as error:
                    warn_of_the_cpu(error)
            return train_on(DeviceChips(pools, "cpu"), seed, name, architecture)

    return train
