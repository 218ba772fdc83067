"""torchvision's ResNet-18, seen by the training loop as one flat vector: its parameters, then its running statistics.

It takes ζ as it is. Batch normalisation follows its first convolution, so standardising the input would add nothing.
"""

from collections import OrderedDict
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)


def build_resnet(device: torch.device | str = "cpu") -> nn.Sequential:
    """From crops (n, 1, y, x) to logits (n, 1), under torchvision's names, with weights that are not yet set."""
    from torchvision.models import resnet18  # takes seconds

    with torch.device("meta"):  # draws nothing from the caller's random stream
        layers = OrderedDict(resnet18(weights=None, num_classes=1).named_children())
        layers["conv1"] = nn.Conv2d(1, 64, 7, stride=2, padding=3, bias=False)
    layers |= {"flatten": nn.Flatten(), "fc": layers.pop("fc")}
    network = nn.Sequential(layers)
    for layer in network.to_empty(device=device).modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.reset_parameters()
    return network


def initial_resnet_weights(rng: np.random.Generator) -> Tensor:
    """torchvision's own start, from our random stream."""
    network, generator = build_resnet(), torch.Generator().manual_seed(int(rng.integers(2**63)))
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu", generator=generator)
        elif isinstance(layer, nn.Linear):
            for part in layer.parameters():
                nn.init.uniform_(part, -(layer.in_features**-0.5), layer.in_features**-0.5, generator)
    return flat_state(network)


def flat_state(network: nn.Module) -> Tensor:
    return torch.cat([part.ravel() for part in _state(network)])


def load_flat_state(network: Network, weights: Tensor) -> Network:
    state = _state(network)
    for part, values in zip(state, weights.split([part.numel() for part in state]), strict=True):
        part.copy_(values.view(part.shape))
    return network


def _state(network: nn.Module) -> list[Tensor]:
    return [part.detach() for part in (*network.parameters(), *network.buffers()) if part.is_floating_point()]
