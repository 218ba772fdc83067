"""What takes a network's steps and scores its crops. The race cannot tell the back ends apart.

A target fills little of a chip, so a global average hardly varies from chip to chip, and a plain dense output would
need thousands of steps to grow large enough. In training it therefore takes the averages standardised over the batch:

    logit = b + DENSE_GAIN Σ w (average - mean) / spread

`assess` folds the training pool's mean and spread into w and b, which gives the weights of the plain network.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sas_fidelity.classifier.architecture import DENSE_GAIN, Architecture, Design, OwnModel, ResNet18, Shape
from sas_fidelity.classifier.devices import DeviceChips
from sas_fidelity.classifier.kernels import (
    LANES,
    LEAST_VARIANCE,
    find_features,
    pool_phases,
    take_steps,
)
from sas_fidelity.classifier.network import features, own_module, unflatten
from sas_fidelity.classifier.plan import aligned_zeros, kernels_cover, make_plan
from sas_fidelity.classifier.pools import Pools
from sas_fidelity.classifier.resnet import build_resnet, flat_state, load_flat_state
from sas_fidelity.classifier.stepper import Adam, Stepper
from sas_fidelity.core.checks import Array

_SCORED_AT_ONCE = 32
_MOST_POOLED_BYTES = 2**28  # of the copy that each running network may hold


class Backend(ABC):
    """Crops (n, 5) are as in `pools`. Logits are (n,) for two classes, and (n, classes - 1) for more."""

    @abstractmethod
    def learn(self, state: Adam, batches: Array, rates: Array) -> Array:
        """Take a step for each of batches (steps, n, 5) of the training pool. Returns the losses (steps,)."""

    @abstractmethod
    def assess(self, weights: Tensor) -> tuple[Tensor, Array]:
        """The plain network's weights, from those in training; and its logits of the training pool."""

    @abstractmethod
    def scores(self, plain_weights: Tensor, crops: Array) -> Array:
        """Their logits."""


class _SmallNetwork(Backend):
    def __init__(self, architecture: Architecture, pools: Pools) -> None:
        self._architecture, self._pools = architecture, pools

    @abstractmethod
    def features(self, weights: Tensor, crops: Array) -> Array:
        """The global averages (n, filters)."""

    def assess(self, weights: Tensor) -> tuple[Tensor, Array]:
        averages, as_in_a_batch = self.features(weights, self._pools.training), self._pools.shares
        mean = np.average(averages, 0, as_in_a_batch)
        spread = np.sqrt(np.average((averages - mean) ** 2, 0, as_in_a_batch) + LEAST_VARIANCE)
        plain_weights = weights.clone()
        weight, bias = unflatten(self._architecture, plain_weights)[-1]
        weight *= weight.new_tensor(DENSE_GAIN / spread)
        bias -= weight @ weight.new_tensor(mean)
        return plain_weights, self._logits(plain_weights, averages)

    def scores(self, plain_weights: Tensor, crops: Array) -> Array:
        return self._logits(plain_weights, self.features(plain_weights, crops))

    def _logits(self, plain_weights: Tensor, averages: Array) -> Array:
        weight, bias = (part.cpu().numpy() for part in unflatten(self._architecture, plain_weights)[-1])
        return _squeezed(np.asarray(np.einsum("nf,kf->nk", averages, weight) + bias, np.float32))


class TorchBackend(_SmallNetwork):
    """Plain PyTorch, on any device and for any network."""

    def __init__(self, architecture: Architecture, chips: DeviceChips) -> None:
        super().__init__(architecture, chips.pools)
        self._chips, self._stepper = chips, Stepper(self._gradient)

    def features(self, weights: Tensor, crops: Array) -> Array:
        averages = _in_batches(lambda batch: features(self._architecture, weights, self._chips.cut(batch)), crops)
        return averages.astype(float)

    def learn(self, state: Adam, batches: Array, rates: Array) -> Array:
        return self._stepper.learn(state, batches, rates)

    def _gradient(self, weights: Tensor, crops: Tensor) -> tuple[Tensor, Tensor]:
        leaf = weights.detach().requires_grad_()
        averages = features(self._architecture, leaf, self._chips.cut(crops))
        standardised = functional.batch_norm(averages, None, None, training=True, eps=LEAST_VARIANCE)
        loss = _loss(functional.linear(DENSE_GAIN * standardised, *unflatten(self._architecture, leaf)[-1]), crops)
        return loss, torch.autograd.grad(loss, leaf)[0]


class ModuleBackend(Backend):
    """Any module. A step also moves the running statistics in the weights, whose gradient of zero Adam passes over."""

    def __init__(self, network: nn.Module, chips: DeviceChips) -> None:
        self._network, self._chips, self._stepper = network.to(chips.device), chips, Stepper(self._gradient)

    def learn(self, state: Adam, batches: Array, rates: Array) -> Array:
        return self._stepper.learn(state, batches, rates)

    def assess(self, weights: Tensor) -> tuple[Tensor, Array]:
        return weights.clone(), self.scores(weights, self._chips.pools.training)

    def scores(self, plain_weights: Tensor, crops: Array) -> Array:
        load_flat_state(self._network, plain_weights).eval()
        with torch.no_grad():
            return _squeezed(_in_batches(self._logits, crops))

    def _logits(self, crops: Array | Tensor) -> Tensor:
        logits: Tensor = self._network(self._chips.cut_zeta(crops))
        return logits[:, 1:] - logits[:, :1] if logits.shape[1] == self._chips.pools.classes else logits

    def _gradient(self, weights: Tensor, crops: Tensor) -> tuple[Tensor, Tensor]:
        network = load_flat_state(self._network, weights).train()
        loss = _loss(self._logits(crops), crops)
        free = [part for part in network.parameters() if part.requires_grad]
        found = iter(torch.autograd.grad(loss, free, materialize_grads=True))
        parts = [next(found) if part.requires_grad else torch.zeros_like(part) for part in network.parameters()]
        weights.copy_(flat_state(network))
        gradient = torch.cat([part.ravel() for part in parts])
        return loss, functional.pad(gradient, (0, len(weights) - len(gradient)))


def _squeezed(logits: Array) -> Array:
    return logits[:, 0] if logits.shape[1] == 1 else logits


def _in_batches(work: Callable[[Array], Tensor], crops: Array) -> Array:
    batches = np.split(crops, range(_SCORED_AT_ONCE, len(crops), _SCORED_AT_ONCE))
    return torch.cat([work(batch) for batch in batches]).cpu().numpy()


def _loss(logits: Tensor, crops: Tensor) -> Tensor:
    return functional.cross_entropy(functional.pad(logits, (1, 0)), crops[:, 0])


class _Route:
    """The kernels on each side's images, as they are."""

    def __init__(self, architecture: Architecture, pools: Pools) -> None:
        self.plan, self.packing = make_plan(architecture, pools.crop, pools.classes)
        self.images, self.affine = pools.zeta, _affine(architecture, pools)

    def locate(self, crops: Array) -> Array:
        return np.ascontiguousarray(crops)


class _PooledRoute(_Route):
    """The kernels on a copy of the training pool that is pooled already, at every offset, so that a crop reads
    pre_pool² times fewer numbers. The smallest networks would otherwise spend their time waiting for memory."""

    def __init__(self, architecture: Architecture, pools: Pools) -> None:
        self.plan, self.packing = make_plan(*_after_pooling(architecture, pools), pools.classes)
        self._pool, self.affine = architecture.pre_pool, _affine(architecture, pools)
        self._places = np.zeros((2, max(map(len, pools.zeta))), int)  # of each chip, in its side's copy
        images = []
        for side, chips in enumerate(pools.zeta):
            chosen = pools.training[pools.training[:, 4] == side, 1]
            self._places[side, chosen] = np.arange(chosen.size)
            shape = [length // self._pool for length in chips.shape[1:]]
            pooled = np.zeros((chosen.size, self._pool, self._pool, *shape), np.float32)
            pool_phases(chips, chosen, np.empty(chips.shape[2], np.float32), pooled)
            images.append(pooled.reshape(-1, *shape))
        self.images = images[0], images[1]

    @staticmethod
    def serves(architecture: Architecture, pools: Pools) -> bool:
        fits = len(pools.training) * pools.zeta[0][0].nbytes <= _MOST_POOLED_BYTES
        return architecture.pre_pool > 1 and fits and kernels_cover(*_after_pooling(architecture, pools))

    def locate(self, crops: Array) -> Array:
        label, chip, top, left, side = np.moveaxis(crops, -1, 0)
        image = (self._places[side, chip] * self._pool + top % self._pool) * self._pool + left % self._pool
        return np.stack([label, image, top // self._pool, left // self._pool, side], -1)


def _after_pooling(architecture: Architecture, pools: Pools) -> tuple[Architecture, Shape]:
    rows, columns = (side // architecture.pre_pool for side in pools.crop)
    return architecture.model_copy(update={"pre_pool": 1}), (rows, columns)


def _affine(architecture: Architecture, pools: Pools) -> Array:
    """The offset and the gain that turn a sum of ζ into its standardised average."""
    return np.array([-pools.mean, architecture.pre_pool**-2], np.float32) / np.float32(pools.spread)


class KernelBackend(_SmallNetwork):
    """The fused CPU kernels. It owns its scratch memory, so each thread needs its own."""

    def __init__(self, architecture: Architecture, pools: Pools) -> None:
        super().__init__(architecture, pools)
        self._direct = _Route(architecture, pools)
        self._training = _PooledRoute(architecture, pools) if _PooledRoute.serves(architecture, pools) else self._direct

    def features(self, weights: Tensor, crops: Array) -> Array:
        route = self._training if crops is self._pools.training else self._direct
        averages, packed = np.empty((len(crops), self._architecture.filters)), route.packing.pack(weights.numpy())
        find_features(route.plan, packed, route.images, route.affine, route.locate(crops), averages)
        return averages

    def learn(self, state: Adam, batches: Array, rates: Array) -> Array:
        route, filters, (steps, size, _) = self._training, self._architecture.filters, batches.shape
        sums = aligned_zeros(route.packing.trained * LANES).reshape(-1, LANES)
        errors = np.empty((size, self._pools.classes))
        scratch = np.empty_like(route.packing.scale), sums, np.empty((size, filters)), np.empty(filters), errors
        arrays, losses = tuple(part.numpy() for part in state), np.empty(steps, np.float32)
        crops = route.locate(batches)
        take_steps(route.plan, route.packing, scratch, route.images, route.affine, arrays, crops, rates, losses)
        return losses


def choose_backend(architecture: Design | OwnModel, chips: DeviceChips) -> Backend:
    if isinstance(architecture, ResNet18):
        return ModuleBackend(build_resnet(chips.device), chips)
    if isinstance(architecture, OwnModel):
        return ModuleBackend(own_module(architecture, chips.pools.classes), chips)
    if chips.device == "cpu" and kernels_cover(architecture, chips.pools.crop):
        return KernelBackend(architecture, chips.pools)
    return TorchBackend(architecture, chips)
