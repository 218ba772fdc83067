"""One training step, in the product and in eager PyTorch: crop, forward, backward and Adam, on one thread."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch

from benchmarks.timing import cpu_seconds
from sas_fidelity.classifier.architecture import Architecture, crop_shape
from sas_fidelity.classifier.backends import choose_backend
from sas_fidelity.classifier.devices import DeviceChips, one_torch_thread
from sas_fidelity.classifier.network import build_network, initial_weights
from sas_fidelity.classifier.pools import make_pools
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.classifier.stepper import Adam

CHIP = (350, 350)
SCENES, CHIPS_PER_SCENE = 32, 7
SCHEDULE = Schedule()
STEPS = 20  # of the product in one timing, since one step of a small network is shorter than a millisecond

# Written down before the kernels were tuned, and first timed afterwards.
UNTUNED = {
    "wide": Architecture(pre_pool=3, filters=16, blocks=((3,), (3,)), pools=(3,)),
    "odd": Architecture(pre_pool=1, filters=5, blocks=((6,), (2, 3)), pools=(5,)),
    "deep": Architecture(pre_pool=2, filters=3, blocks=((9,), (3, 3), (2, 2)), pools=(2, 3)),
}


def flop_per_sample(architecture: Architecture) -> int:
    """Of the outputs that count: the edges that pools round away are left out."""
    return architecture.flop_per_sample(crop_shape(CHIP))


def reference_seconds_per_sample(architecture: Architecture) -> float:
    """Eager PyTorch in its default memory format, on one batch of chips."""
    network, size = build_network(architecture), SCHEDULE.batch_size
    optimiser, criterion = torch.optim.Adam(network.parameters()), torch.nn.BCEWithLogitsLoss()
    chips, labels = torch.rand(size, 1, *CHIP), torch.arange(size).ge(size // 2).float()[:, None]
    (rows, columns), rng = crop_shape(CHIP), np.random.default_rng(0)

    def step() -> None:
        corners = rng.integers(0, np.subtract(CHIP, (rows, columns)), (size, 2), endpoint=True).tolist()
        batch = torch.stack([chips[n, :, y : y + rows, x : x + columns] for n, (y, x) in enumerate(corners)])
        criterion(network(batch), labels).backward()
        optimiser.step()
        optimiser.zero_grad()

    return _one_thread_seconds(step) / size


def seconds_per_sample(architecture: Architecture) -> float:
    """The product's step, drawing from a training pool of the study's size, which no cache holds."""
    chips, rng, size = _chips(), np.random.default_rng(0), SCHEDULE.batch_size
    with one_torch_thread():
        weights = initial_weights(architecture, chips.cut(chips.pools.draw(rng, 1, size)[0]), rng)
    backend, state = choose_backend(architecture, chips), Adam.starting_from(weights)
    rates = np.full(STEPS, SCHEDULE.learning_rate)
    return _one_thread_seconds(lambda: backend.learn(state, chips.pools.draw(rng, STEPS, size), rates)) / (STEPS * size)


def matrix_multiply_flop_per_s() -> float:
    """The best float32 rate of NumPy's and PyTorch's libraries on one thread, over square matrices of three sizes.

    A library that leaves the CPU's widest vectors unused stays below the hardware's peak, and the kernels can pass it.
    """
    rates = []
    for side in (256, 512, 1024):
        matrix, product = torch.rand(2, side, side)
        for multiply in (
            partial(torch.matmul, matrix, matrix, out=product),
            partial(np.matmul, matrix.numpy(), matrix.numpy(), out=product.numpy()),
        ):
            rates.append(2 * side**3 / _one_thread_seconds(multiply))
    return max(rates)


@cache
def _chips() -> DeviceChips:
    measured, simulated = np.random.default_rng(0).random((2, SCENES * CHIPS_PER_SCENE, *CHIP), np.float32)
    scenes = np.arange(SCENES).repeat(CHIPS_PER_SCENE)
    return DeviceChips(make_pools(measured, simulated, split_chips(measured, simulated, scenes, scenes, 0)), "cpu")


def _one_thread_seconds(work: Callable[[], object]) -> float:
    with one_torch_thread():
        return cpu_seconds(work)
