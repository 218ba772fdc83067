"""Where PyTorch computes, and the chips that lie there."""

import logging
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sas_fidelity.classifier.pools import Pools
from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.parallel import OneThread

one_torch_thread = OneThread(torch.get_num_threads, torch.set_num_threads, per_thread=True)


@cache
def training_device() -> str:
    """A GPU, if this process has one that can really convolve: it may be full, or too new or too old for this torch."""
    if not torch.cuda.is_available():
        return "cpu"
    try:
        square = torch.ones(1, 1, 4, 4, device="cuda")
        functional.conv2d(square, square).relu().item()
    except (RuntimeError, AssertionError) as error:  # the second is torch's own, from a build without CUDA
        warn_of_the_cpu(error)
        return "cpu"
    return "cuda"


def warn_of_the_cpu(error: Exception) -> None:
    cause = str(error).strip().partition("\n")[0][:120]
    logging.getLogger(__name__).warning("Training on the CPU, since the GPU cannot serve: %s", cause)


class DeviceChips:
    """The chips on a device. They go to a GPU on first use, once for all networks, and are not copied on the CPU."""

    def __init__(self, pools: Pools, device: str, sent: dict[int, Tensor] | None = None) -> None:
        self.pools, self.device, self._sent = pools, device, {} if sent is None else sent

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker chooses its own device, and needs no second copy of the chips."""
        return on_own_device, (self.pools,)

    def split_as(self, pools: Pools) -> "DeviceChips":
        """The same chips in other pools."""
        return DeviceChips(pools, self.device, self._sent)

    def cut(self, crops: Array) -> Tensor:
        """Standardised crops (n, 1, y, x)."""
        return self.cut_zeta(crops).sub_(self.pools.mean).div_(self.pools.spread)

    def cut_zeta(self, crops: Array) -> Tensor:
        for label in {0, 1} - self._sent.keys():
            self._sent[label] = torch.from_numpy(self.pools.zeta[label]).to(self.device)
        rows, columns = self.pools.crop
        views = [self._sent[label][chip, y : y + rows, x : x + columns] for label, chip, y, x in crops.tolist()]
        return torch.stack(views)[:, None]


def on_own_device(pools: Pools) -> DeviceChips:
    return DeviceChips(pools, training_device())
