"""The networks in PyTorch: as modules for users, and as functions of one flat weight vector for training."""

import io
import math
import threading
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sas_fidelity.classifier.architecture import DENSE_GAIN, Architecture, Design, OwnModel, ResNet18
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.resnet import build_resnet, flat_state, initial_resnet_weights, load_flat_state
from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.atomic import write_bytes

_building = threading.Lock()


def build_network(architecture: Architecture, device: str | None = None) -> nn.Sequential:
    """An untrained module from crops (n, 1, y, x) to logits (n, 1)."""
    layers: list[nn.Module] = [nn.AvgPool2d(architecture.pre_pool)] if architecture.pre_pool > 1 else []
    for channels, kernel, pool in architecture.convolutions:
        layers += [nn.Conv2d(channels, architecture.filters, kernel, device=device), nn.ReLU()]
        if pool != 1:
            layers.append(nn.AdaptiveAvgPool2d(1) if pool is None else nn.AvgPool2d(pool))
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(architecture.filters, 1, device=device))


def own_module(model: OwnModel, classes: int, seed: int = 0) -> nn.Module:
    """Its weights come from torch's one random stream, which the caller should have forked."""
    with _building:
        torch.default_generator.manual_seed(seed)
        module: nn.Module = model.build(classes)
    return module


def trained_network(design: Design, weights: Array) -> nn.Sequential:
    """The module with an outcome's weights. It takes crops of ζ, and a positive logit means simulated."""
    if isinstance(design, ResNet18):
        return load_flat_state(build_resnet(), torch.tensor(weights)).eval()
    network = build_network(design, "meta")  # draws nothing from the caller's random stream
    parts = [part.clone() for pair in unflatten(design, torch.tensor(weights)) for part in pair]
    network.load_state_dict(dict(zip(network.state_dict(), parts, strict=True)), assign=True)
    return network.eval()


def save_weights(path: Path | str, outcome: Outcome) -> None:
    """A state_dict for `build_network(outcome.architecture)`, or for `build_resnet()`."""
    stream = io.BytesIO()  # given a path, torch would write the scratch file's name into the archive
    torch.save(dict(trained_network(outcome.architecture, outcome.weights).state_dict()), stream)
    write_bytes(Path(path), stream.getvalue())


def unflatten(architecture: Architecture, weights: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Views of (weight, bias) for each convolution, and last for the dense outputs, however many."""
    shapes: list[tuple[int, ...]] = [(architecture.filters, c, k, k) for c, k, _ in architecture.convolutions]
    shapes.append(((len(weights) - architecture.parameters_for(1)) // (architecture.filters + 1), architecture.filters))
    parts = weights.split([size for shape in shapes for size in (math.prod(shape), shape[0])])
    return [(weight.view(shape), bias) for shape, weight, bias in zip(shapes, parts[::2], parts[1::2], strict=True)]


def features(architecture: Architecture, weights: Tensor, crops: Tensor, *, rescale: bool = False) -> Tensor:
    """The global averages (n, filters) of crops (n, 1, y, x), which the dense output takes.

    With `rescale`, each filter is first changed in place to give zero mean and unit variance on these crops.
    """
    *layers, _ = unflatten(architecture, weights)
    maps = _average(crops, architecture.pre_pool)
    for (weight, bias), layer in zip(layers, architecture.convolutions, strict=True):
        maps = functional.conv2d(maps, weight, bias)
        if rescale:
            mean = maps.mean((0, 2, 3))
            maps -= mean[:, None, None]
            spread = maps.square().mean((0, 2, 3)).sqrt().clamp(min=1e-6)
            maps /= spread[:, None, None]
            weight /= spread[:, None, None, None]
            bias.sub_(mean).div_(spread)
        maps = _average(maps.relu_(), layer.pool)
    return maps


def _average(maps: Tensor, pool: int | None) -> Tensor:
    if pool is None:
        return maps.mean((2, 3))
    return functional.avg_pool2d(maps, pool) if pool > 1 else maps


def initial_weights(
    architecture: Design | OwnModel, crops: Tensor, rng: np.random.Generator, classes: int = 2
) -> Tensor:
    """PyTorch's uniform start, ±1 / sqrt(fan-in), rescaled on the first batch so that every unit begins alive."""
    if isinstance(architecture, ResNet18):
        return initial_resnet_weights(rng).to(crops.device)
    if isinstance(architecture, OwnModel):
        return flat_state(own_module(architecture, classes, int(rng.integers(2**63)))).to(crops.device)
    weights = torch.tensor(
        rng.uniform(-1, 1, architecture.parameters_for(classes)), dtype=crops.dtype, device=crops.device
    )
    for weight, bias in unflatten(architecture, weights):
        weight /= math.sqrt(weight[0].numel())
        bias.zero_()
    weight /= DENSE_GAIN
    features(architecture, weights, crops, rescale=True)
    return weights


def mirrored(architecture: Architecture, weights: Tensor) -> Tensor:
    """The weights with every kernel reversed along x: to within the pools' edges, they see each chip's mirror image."""
    reversed_weights = weights.clone()
    for kernel, _ in unflatten(architecture, reversed_weights)[:-1]:
        kernel.copy_(kernel.flip(-1))
    return reversed_weights


def absorb_standardisation(architecture: Design, weights: Tensor, mean: float, spread: float) -> Array:
    """Weights that take ζ, from those that take (ζ - mean) / spread: w' = w / spread, b' = b - mean Σ w'."""
    if isinstance(architecture, ResNet18):  # it trained on ζ
        return weights.cpu().numpy()
    absorbed = weights.cpu().double()
    weight, bias = unflatten(architecture, absorbed)[0]
    weight /= spread
    bias -= mean * weight.sum((1, 2, 3))
    return absorbed.float().numpy()
