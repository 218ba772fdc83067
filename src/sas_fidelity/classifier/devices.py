"""Where PyTorch computes, and the chips that lie there."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import torch
from torch import Tensor
from torch.backends import cudnn
from torch.nn import functional

from sas_fidelity.classifier.architecture import Architecture, Design, OwnModel, is_light
from sas_fidelity.classifier.pools import Pools
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.parallel import Held
from sas_fidelity.runtime.resources import worker_count

one_torch_thread = Held(torch.get_num_threads, torch.set_num_threads, 1, per_thread=True)
_repeatable = Held(lambda: cudnn.deterministic, partial(setattr, cudnn, "deterministic"), True)
_without_tf32 = Held(lambda: cudnn.allow_tf32, partial(setattr, cudnn, "allow_tf32"), False)  # keeps single precision
_CORES_WORTH_A_GPU = 8  # an H100 took a step of the fourteen networks as fast as this many cores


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


def takes_the_gpu(design: Design | OwnModel, setting: str) -> bool:
    """By default only where that is the faster. The kernels take a light network's step before a GPU has begun."""
    if setting == "cuda" and training_device() != "cuda":
        raise InputError("device is cuda, but PyTorch finds no GPU that it can use here; choose auto or cpu")
    gains = not isinstance(design, Architecture) or (not is_light(design) and worker_count() <= _CORES_WORTH_A_GPU)
    return setting == "cuda" or (setting == "auto" and gains and training_device() == "cuda")


@contextmanager
def own_stream() -> Iterator[None]:
    """For one network, so that the GPU runs those of several threads side by side."""
    with _repeatable(), _without_tf32(), torch.cuda.stream(torch.cuda.Stream()):
        yield


def warn_of_the_cpu(error: Exception) -> None:
    cause = str(error).strip().partition("\n")[0][:120]
    logging.getLogger(__name__).warning("Training on the CPU, since the GPU cannot serve: %s", cause)


class DeviceChips:
    """The chips on a device. They go to a GPU on first use, once for all networks, and are not copied on the CPU."""

    def __init__(self, pools: Pools, device: str, sent: dict[int, Tensor] | None = None) -> None:
        self.pools, self.device, self._sent = pools, device, {} if sent is None else sent

    def split_as(self, pools: Pools) -> "DeviceChips":
        """The same chips in other pools."""
        return DeviceChips(pools, self.device, self._sent)

    def cut(self, crops: Array | Tensor) -> Tensor:
        """Standardised crops (n, 1, y, x)."""
        return self.cut_zeta(crops).sub_(self.pools.mean).div_(self.pools.spread)

    def cut_zeta(self, crops: Array | Tensor) -> Tensor:
        """Crops (n, 5) that are on the device already are gathered there, with no word to Python."""
        for label in {0, 1} - self._sent.keys():
            self._sent[label] = torch.from_numpy(self.pools.zeta[label]).to(self.device)
        rows, columns = self.pools.crop
        measured, simulated = windows = [self._sent[own].unfold(1, rows, 1).unfold(2, columns, 1) for own in (0, 1)]
        if not isinstance(crops, Tensor):
            return torch.stack([windows[side][chip, y, x] for _, chip, y, x, side in crops.tolist()])[:, None]
        _, chip, top, left, sides = crops.unbind(1)
        of_each = simulated[chip * sides, top, left], measured[chip * (1 - sides), top, left]
        return torch.where(sides[:, None, None] == 1, *of_each)[:, None]
