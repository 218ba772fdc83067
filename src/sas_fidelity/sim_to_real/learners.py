"""The target classifier: ours, sized to the chips, or the user's own."""

import copy
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from sas_fidelity.classifier.architecture import Architecture, OwnModel, Shape, crop_shape
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.arguments import checked_count, checked_model, checked_networks

if TYPE_CHECKING:
    from torch import nn

AnyNetwork = str | Architecture | Mapping[str, Any] | Callable[..., Any] | None

_FILTERS, _SMALLEST_MAP_PX = 16, 22
_BODIES = (((3,), (3, 3), (3,)), ((3,), (3, 3)), ((3,), (3,)), ((3, 3),))  # the deepest that fits is taken
_STEPS_A_CLASS, _FEWEST_STEPS, _MOST_STEPS = 300, 900, 4800
_OUR_RATE, _OWN_RATE = 0.004, 0.001


class Learner(NamedTuple):
    name: str
    design: Architecture | OwnModel
    schedule: Schedule
    draws: bool = False  # from torch's one random stream as it trains, as dropout does, so it must train alone


def choose_learner(
    network: AnyNetwork, schedule: Schedule | Mapping[str, Any], chip_shape: Shape, classes: int
) -> Learner:
    """A mapping for `schedule` changes only the fields that it names."""
    if callable(network):
        name, draws = _tried(network, chip_shape, classes)
        model = OwnModel(partial(_built, network, chip_shape))
        return Learner(name, model, _schedule(schedule, classes, _OWN_RATE, Schedule().min_steps), draws)
    if network is None:
        return Learner("default", default_network(chip_shape), _schedule(schedule, classes))
    chosen, _ = checked_networks(network if isinstance(network, str) else {"custom": network}, chip_shape)
    (name, design), *others = chosen.items()
    if others or not isinstance(design, Architecture):
        raise InputError(f"network must be one of A to N, an architecture or a PyTorch model, not {network!r}")
    return Learner(name, design, _schedule(schedule, classes))


def default_network(chip_shape: Shape) -> Architecture:
    """The first pool grows as the root of the chips' side: 3 pixels for chips of 96, and 6 for chips of 350."""
    crop = crop_shape(chip_shape)
    pre_pool = max(1, min(round(math.prod(crop) ** 0.25 / 3), min(crop) // _SMALLEST_MAP_PX))
    for blocks in _BODIES:
        network = Architecture(pre_pool=pre_pool, filters=_FILTERS, blocks=blocks, pools=(2,) * (len(blocks) - 1))
        if network.fits(chip_shape):
            return network
    raise InputError(f"chips of {chip_shape} pixels are too small to classify")


def _schedule(
    given: Schedule | Mapping[str, Any], classes: int, rate: float = _OUR_RATE, min_steps: float = math.inf
) -> Schedule:
    """One start, since so many filters are seldom stuck. Ours take every step: an early stop leaves them noisy."""
    if not isinstance(given, Mapping):
        return checked_model("schedule", Schedule, given)
    steps = given.get("max_steps", min(max(_STEPS_A_CLASS * classes, _FEWEST_STEPS), _MOST_STEPS))
    fewest = min(checked_count("schedule.max_steps", steps, 1), min_steps)
    usual = {"learning_rate": rate, "starts": 1, "check_every": 300, "min_steps": fewest, "max_steps": steps}
    return checked_model("schedule", Schedule, usual | dict(given))


def _built(network: Callable[..., Any], chip_shape: Shape, classes: int) -> "nn.Module":
    """Always a copy. Even a function may reuse layers, which would carry one fold's test scenes into the next."""
    import torch

    with torch.no_grad():  # or weights that are computed from others could not be copied
        module = copy.deepcopy(network if isinstance(network, torch.nn.Module) else network(classes))
        if not isinstance(module, torch.nn.Module):
            raise TypeError(f"it gave {type(module).__name__}, which is no torch.nn.Module")
        module.cpu().float().eval()(torch.zeros(2, 1, *chip_shape))  # a lazy layer now learns its size
    return module


def _tried(network: Callable[..., Any], chip_shape: Shape, classes: int) -> tuple[str, bool]:
    """The name of a model that proves to fit the task, and whether it draws random numbers in training."""
    import torch

    wanted = f"network must take (n, 1, {chip_shape[0]}, {chip_shape[1]}) and give logits (n, {classes})"
    with torch.random.fork_rng(devices=[]):
        try:
            module = _built(network, chip_shape, classes)
            before = torch.get_rng_state()
            logits = module.train()(torch.zeros(4, 1, *chip_shape))
        except (RuntimeError, TypeError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(f"{wanted}, but failed: {cause}") from error
        draws = not torch.equal(before, torch.get_rng_state())
    if not isinstance(logits, torch.Tensor) or logits.shape != (4, classes):
        raise InputError(f"{wanted}, but for n = 4 it gave {tuple(getattr(logits, 'shape', ())) or type(logits)}")
    if not logits.requires_grad:
        raise InputError("network has no weights that can be trained")
    return getattr(network, "__name__", type(network).__name__), draws
