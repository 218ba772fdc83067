"""Where scores and gradients come from. The training loop cannot tell the back ends apart."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sas_fidelity.classifier.architecture import Architecture, Design, ResNet18
from sas_fidelity.classifier.kernels import LANES, run_batch
from sas_fidelity.classifier.network import forward
from sas_fidelity.classifier.plan import aligned_zeros, kernels_cover, make_plan
from sas_fidelity.classifier.pools import Pools
from sas_fidelity.classifier.resnet import build_resnet, flat_state, load_flat_state
from sas_fidelity.core.checks import Array

_SCORED_AT_ONCE = 32


class Backend(Protocol):
    """weights (parameters,) take standardised ζ; crops (n, 4) are as in `pools`."""

    def scores(self, weights: Tensor, crops: Array) -> Array:
        """Logits (n,)."""

    def gradient(self, weights: Tensor, crops: Array) -> tuple[float, Tensor]:
        """The mean binary cross-entropy, and its gradient (parameters,)."""


class DeviceChips:
    """The chips where PyTorch computes. They are sent to a GPU once, for all networks, and not copied on the CPU."""

    def __init__(self, pools: Pools, device: str, sent: list[Tensor] | None = None) -> None:
        self.pools, self.device = pools, device
        self._zeta = sent or [torch.from_numpy(zeta).to(device) for zeta in pools.zeta]

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the tensors, which would reach a cluster's workers as a second copy."""
        return DeviceChips, (self.pools, self.device)

    def split_as(self, pools: Pools) -> "DeviceChips":
        """The same chips in other pools."""
        return DeviceChips(pools, self.device, self._zeta)

    def cut(self, crops: Array) -> Tensor:
        """Standardised crops (n, 1, y, x)."""
        return self.cut_zeta(crops).sub_(self.pools.mean).div_(self.pools.spread)

    def cut_zeta(self, crops: Array) -> Tensor:
        rows, columns = self.pools.crop
        views = [self._zeta[label][chip, y : y + rows, x : x + columns] for label, chip, y, x in crops.tolist()]
        return torch.stack(views)[:, None]


class TorchBackend:
    """Plain PyTorch, on any device and for any network."""

    def __init__(self, architecture: Architecture, chips: DeviceChips) -> None:
        self._architecture, self._chips = architecture, chips

    def scores(self, weights: Tensor, crops: Array) -> Array:
        return _in_batches(lambda batch: forward(self._architecture, weights, self._chips.cut(batch)), crops)

    def gradient(self, weights: Tensor, crops: Array) -> tuple[float, Tensor]:
        with torch.enable_grad():
            leaf = weights.detach().requires_grad_()
            loss = _loss(forward(self._architecture, leaf, self._chips.cut(crops)), crops)
            return loss.item(), torch.autograd.grad(loss, leaf)[0]


class ResNetBackend:
    """`gradient` also moves the running statistics in `weights`. Their gradient is zero, so Adam leaves them be."""

    def __init__(self, chips: DeviceChips) -> None:
        self._network, self._chips = build_resnet(chips.device), chips

    def scores(self, weights: Tensor, crops: Array) -> Array:
        network = load_flat_state(self._network, weights).eval()
        with torch.no_grad():
            return _in_batches(lambda batch: network(self._chips.cut_zeta(batch))[:, 0], crops)

    def gradient(self, weights: Tensor, crops: Array) -> tuple[float, Tensor]:
        network = load_flat_state(self._network, weights).train()
        with torch.enable_grad():
            loss = _loss(network(self._chips.cut_zeta(crops))[:, 0], crops)
            parts = [part.ravel() for part in torch.autograd.grad(loss, list(network.parameters()))]
        weights.copy_(flat_state(network))
        return loss.item(), torch.cat([*parts, weights.new_zeros(len(weights) - ResNet18.parameters)])


def _in_batches(logits: Callable[[Array], Tensor], crops: Array) -> Array:
    batches = np.split(crops, range(_SCORED_AT_ONCE, len(crops), _SCORED_AT_ONCE))
    return torch.cat([logits(batch) for batch in batches]).cpu().numpy()


def _loss(logits: Tensor, crops: Array) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, logits.new_tensor(crops[:, 0]))


class KernelBackend:
    """The fused CPU kernels. It owns its scratch memory, so each thread needs its own."""

    def __init__(self, architecture: Architecture, pools: Pools) -> None:
        self._plan, self._packing, self._zeta = *make_plan(architecture, pools.crop), pools.zeta
        self._affine = np.array([-pools.mean, architecture.pre_pool**-2], np.float32) / np.float32(pools.spread)
        self._sums = aligned_zeros(self._packing.trained * LANES).reshape(-1, LANES)

    def scores(self, weights: Tensor, crops: Array) -> Array:
        return self._run(weights, crops, self._sums[:0])

    def gradient(self, weights: Tensor, crops: Array) -> tuple[float, Tensor]:
        self._sums.fill(0)
        logits = self._run(weights, crops, self._sums)
        loss = np.logaddexp(0, logits * (1 - 2 * crops[:, 0])).mean()
        return float(loss), torch.from_numpy(self._packing.gradient(self._sums))

    def _run(self, weights: Tensor, crops: Array, sums: Array) -> Array:
        logits, packed = np.empty(len(crops), np.float32), self._packing.pack(weights.numpy())
        run_batch(self._plan, packed, self._zeta, self._affine, np.ascontiguousarray(crops), logits, sums)
        return logits


def choose_backend(architecture: Design, chips: DeviceChips) -> Backend:
    if isinstance(architecture, ResNet18):
        return ResNetBackend(chips)
    if chips.device == "cpu" and kernels_cover(architecture, chips.pools.crop):
        return KernelBackend(architecture, chips.pools)
    return TorchBackend(architecture, chips)
