"""The training loop: one for every back end."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.optim.adam import adam

from sas_fidelity.classifier.architecture import Design, ResNet18
from sas_fidelity.classifier.backends import Backend, DeviceChips, choose_backend
from sas_fidelity.classifier.network import absorb_standardisation, initial_weights
from sas_fidelity.classifier.outcome import Outcome, Status
from sas_fidelity.classifier.pools import make_pools
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.speckle import speckle_scores
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.classifier.verdicts import is_dead, is_still_learning, pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.parallel import parallel_map

Comparison = tuple[Array, Array, Array, Array]  # ζ of each class, then the scenes of each
_PAPERS_CROP = (300, 300)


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
    return sorted(networks, key=lambda name: -networks[name].flop_per_sample(_PAPERS_CROP))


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
    by_seed = dict(zip(seeds, zip(splits, all_pools, speckle_scores(*all_pools), strict=True), strict=True))
    on_device = DeviceChips(all_pools[0], training_device())
    chip_means = np.array([chip.mean() for side in all_pools[0].zeta for chip in side])

    def train(seed: int, name: str, architecture: Design) -> Outcome:
        if not architecture.fits(shape):
            raise InputError(f"networks: chips of {shape} pixels are too small for {name}")
        split, pools, test_speckle_scores = by_seed[seed]
        chips = on_device.split_as(pools)
        backend = choose_backend(architecture, chips)
        rng = np.random.default_rng([seed, int.from_bytes(hashlib.sha256(name.encode()).digest())])
        starts = [train_once(architecture, backend, chips, schedule, rng)]
        while starts[-1].status == "failed" and len(starts) <= schedule.max_restarts:
            starts.append(train_once(architecture, backend, chips, schedule, rng))
        *abandoned, last = starts
        return Outcome(
            network=name,
            architecture=architecture,
            status=last.status,
            restarts=len(abandoned),
            abandoned_steps=sum(len(start.losses) for start in abandoned),
            weights=absorb_standardisation(architecture, last.weights, pools.mean, pools.spread),
            training_loss=np.array(last.losses, np.float32),
            checkpoints=np.array(list(last.test_scores)),
            test_scores=np.array(list(last.test_scores.values())),
            test_labels=split.labels[split.is_test],
            test_groups=split.groups[split.is_test],
            test_chip_means=chip_means[split.is_test],
            test_speckle_scores=test_speckle_scores,
        )

    return train


def training_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def one_torch_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Learner:
    """Weights that take Adam steps. The functional Adam spares the seconds that its class spends importing."""

    def __init__(self, backend: Backend, weights: Tensor, learning_rate: float) -> None:
        self.weights, self._backend, self._learning_rate = weights, backend, learning_rate
        self._state = [torch.zeros_like(weights)], [torch.zeros_like(weights)], [], [weights.new_zeros(())]  # type: ignore[var-annotated]

    def step(self, crops: Array) -> float:
        """Learn from one batch, and return its loss."""
        loss, gradient = self._backend.gradient(self.weights, crops)
        adam(
            [self.weights],
            [gradient],
            *self._state,
            fused=True,
            lr=self._learning_rate,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            weight_decay=0.0,
            amsgrad=False,
            maximize=False,
        )
        return loss


class Start(NamedTuple):
    status: Status
    weights: Tensor
    losses: list[float]
    test_scores: dict[int, Array]


def train_once(
    architecture: Design,
    backend: Backend,
    chips: DeviceChips,
    schedule: Schedule,
    rng: np.random.Generator,
    is_hopeless: Callable[[int, Array], bool] | None = None,
) -> Start:
    """Train from fresh weights until the network separates its training pool, dies, or runs out of steps.

    Only tuning, whose `test` pool is cut from the training scenes, may end it by `is_hopeless(step, test scores)`.
    """
    pools, labels = chips.pools, chips.pools.training[:, 0]
    first_batch = chips.cut(pools.draw(rng, 1, schedule.batch_size)[0])
    factor = architecture.learning_rate_factor if isinstance(architecture, ResNet18) else 1
    learner = Learner(backend, initial_weights(architecture, first_batch, rng), factor * schedule.learning_rate)
    losses: list[float] = []
    training_auc, test_scores = {}, {}
    for step in schedule.checks:
        losses += map(learner.step, pools.draw(rng, step - len(losses), schedule.batch_size))
        test_scores[step] = backend.scores(learner.weights, pools.test)
        scores = backend.scores(learner.weights, pools.training)
        if is_dead(scores, labels):
            return Start("failed", learner.weights, losses, test_scores)
        training_auc[step] = pool_auc(scores, labels)
        if step >= schedule.min_steps and training_auc[step] == 1:
            break
        if is_hopeless and is_hopeless(step, test_scores[step]):
            break
    learning = is_still_learning(np.array(losses), training_auc)
    return Start("still learning" if learning else "trained", learner.weights, losses, test_scores)
