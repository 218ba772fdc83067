"""The checks on what a user hands to `score`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ValidationError

from sas_fidelity.classifier.architecture import NETWORKS, RESNET, TUNED, Architecture, Design, ResNet18
from sas_fidelity.classifier.comparison import Comparison, make_comparison
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import CLASSES, group_names
from sas_fidelity.core.checks import Array, finite_array
from sas_fidelity.core.chip_set import QUARTER_TURNS, ChipSet, RangeAxis
from sas_fidelity.core.chips import MAX_SIDE, Chips, Scale
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.labels import as_labels, listed, spelt_alike
from sas_fidelity.core.settings import first_fault
from sas_fidelity.fidelity.findings import SPECKLE

MAX_REPEATS = 100

Networks = str | Iterable[str] | Mapping[str, Design | Mapping[str, Any]] | None
Model = TypeVar("Model", bound=BaseModel)
Scales = Scale | tuple[Scale | None, Scale | None] | None  # for both sides, or for each
RangeAxes = RangeAxis | tuple[RangeAxis | None, RangeAxis | None] | None
AnyChips = ArrayLike | Chips | ChipSet


def checked_sides(
    chips: tuple[AnyChips, AnyChips],
    groups: tuple[ArrayLike | None, ArrayLike | None],
    scale: Scales,
    range_axis: RangeAxes,
    labels: tuple[ArrayLike | None, ArrayLike | None] = (None, None),
) -> tuple[ChipSet, ChipSet]:
    """Whatever a user holds, as two chip sets whose values are not copied."""
    scales = _per_side("scale", scale, get_args(Scale))
    first, second = map(_chip_set, CLASSES, chips, groups, scales, _per_side("range_axis", range_axis, QUARTER_TURNS))
    return _labelled((first, second), labels)


def _labelled(sides: tuple[ChipSet, ChipSet], labels: tuple[ArrayLike | None, ...]) -> tuple[ChipSet, ChipSet]:
    """Both sides have labels, spelt alike, or neither has. Those that a lone side's files hold are passed over."""
    held = [side.labels if given is None else given for side, given in zip(sides, labels, strict=True)]
    if held[0] is None or held[1] is None:
        if any(given is not None for given in labels):
            raise InputError(f"{CLASSES[held[1] is None]}_labels is missing; give each side's labels, or neither's")
        return replace(sides[0], labels=None), replace(sides[1], labels=None)
    first, second = spelt_alike(
        [as_labels(f"{CLASSES[at]}_labels", own, len(sides[at].values)) for at, own in ((0, held[0]), (1, held[1]))]
    )
    if set(first).isdisjoint(second):
        raise InputError(f"the sides share no class: measured has {listed(first)}, and simulated has {listed(second)}")
    return replace(sides[0], labels=first), replace(sides[1], labels=second)


def checked_side(
    side: int, chips: AnyChips, groups: ArrayLike | None, scale: Scales, range_axis: RangeAxes, name: str | None = None
) -> ChipSet:
    """Side 0 (measured) or 1 (simulated) alone, which errors may call by another name."""
    scales, axes = _per_side("scale", scale, get_args(Scale)), _per_side("range_axis", range_axis, QUARTER_TURNS)
    return _chip_set(name or CLASSES[side], chips, groups, scales[side], axes[side])


def comparison_maker(
    sides: tuple[ChipSet, ChipSet],
    independent: bool,
    match_levels: bool,
    dynamic_range_db: float | None,
    range_axis: RangeAxes,
) -> Callable[[int], Comparison]:
    """From a seed to the comparison. A range axis for each side says that the user knows how both lie."""

    def make(seed: int) -> Comparison:
        comparison = make_comparison(
            *sides,
            seed,
            independent=checked_switch("independent", independent),
            match_levels=checked_switch("match_levels", match_levels),
            dynamic_range_db=dynamic_range_db,
            oriented=isinstance(range_axis, tuple | list),
        )
        if dynamic_range_db is not None and comparison.noticed.dynamic_range_db is None:
            raise InputError("the measured chips are display levels, which have no dynamic range in dB; leave it out")
        return comparison

    return make


def _per_side(field: str, value: Any, choices: Collection[str]) -> list[Any]:
    pair = list(value) if isinstance(value, tuple | list) else [value, value]
    if len(pair) != 2 or not all(own is None or (isinstance(own, str) and own in choices) for own in pair):
        raise InputError(f"{field} must be one of {', '.join(map(repr, choices))}, or a pair of them, not {value!r}")
    return pair


def _chip_set(
    name: str, chips: AnyChips, groups: ArrayLike | None, scale: Scale | None, range_axis: RangeAxis | None
) -> ChipSet:
    """Groups and a scale that are given here replace those of a chip set."""
    if isinstance(chips, ChipSet):
        side = replace(chips, values=_stack(name, chips.values))
    elif isinstance(chips, Chips):
        side = ChipSet(_stack(name, chips.values), source=chips.source, pixel_m=chips.pixel_m, labels=chips.labels)
    else:
        side = ChipSet(_stack(name, chips))
    count, labels = len(side.values), side.scenes if groups is None else groups
    if side.names is not None and np.shape(side.names) != (count,):
        raise InputError(f"{name} must have one name for each of {count} chips, but has shape {np.shape(side.names)}")
    side = replace(
        side,
        scenes=None if labels is None else np.array(group_names(f"{name}_groups", labels, count)),
        names=None if side.names is None else np.asarray(side.names, str),
        pixel_m=None if side.pixel_m is None else finite_array(f"{name}.pixel_m", side.pixel_m, (count, 2)),
        scale=scale or side.scale,
    )
    if range_axis is None or range_axis in ("y", side.range_axis):
        return side
    if side.range_axis != "y":
        raise InputError(f"{name} was read with range_axis={side.range_axis!r}, so it cannot be {range_axis!r}")
    turns = QUARTER_TURNS[range_axis]
    pixel_m = side.pixel_m[:, ::-1] if side.pixel_m is not None and turns % 2 else side.pixel_m
    return replace(side, values=np.rot90(side.values, -turns, axes=(1, 2)), range_axis=range_axis, pixel_m=pixel_m)


def _stack(name: str, chips: ArrayLike) -> Array:
    if np.ma.is_masked(chips):
        raise InputError(f"{name} has masked pixels; fill them, or drop those chips")
    try:
        stack = np.asarray(chips)
    except ValueError:
        raise InputError(f"{name} holds chips of different shapes; cut them to one size") from None
    if stack.dtype.kind not in "iufc":
        raise InputError(f"{name} must be an array of numbers, not of {stack.dtype}")
    if stack.ndim != 3 or stack.size == 0:
        raise InputError(f"{name} must have shape (chips, y, x), with no axis empty, but has shape {stack.shape}")
    if max(stack.shape[1:]) > MAX_SIDE:
        raise InputError(f"{name} has shape {stack.shape}, but y and x of (chips, y, x) are limited to {MAX_SIDE}")
    return stack


def checked_networks(networks: Networks, chip_shape: tuple[int, ...]) -> tuple[dict[str, Design], list[str]]:
    """The networks that fit the chips, in order of parameter count, and the names of those that do not."""
    wanted = _named(NETWORKS if networks is None else networks)
    if not wanted:
        raise InputError("networks is empty; leave it out to train all fourteen")
    if chip_shape[0] * chip_shape[1] > ResNet18.most_pixels and any(isinstance(n, ResNet18) for n in wanted.values()):
        raise InputError(f"networks: chips of {chip_shape} pixels are too large for {RESNET}, whose limit is 512 x 512")
    left_out = [name for name, network in wanted.items() if not network.fits(chip_shape)]
    if len(left_out) == len(wanted):
        raise InputError(f"networks: chips of {chip_shape} pixels are too small for {', '.join(left_out)}")
    order = sorted(wanted.keys() - left_out, key=lambda name: (wanted[name].parameters, name))
    return {name: wanted[name] for name in order}, left_out


def _named(networks: Networks) -> dict[str, Design]:
    if isinstance(networks, Mapping):
        if not all(isinstance(name, str) and name and name.isprintable() for name in networks):
            raise InputError("networks: each name must be printable text")
        if taken := [name for name in (SPECKLE, TUNED) if name in networks]:
            raise InputError(f"networks: the name {taken[0]!r} is taken")
        return {
            name: value if isinstance(value, ResNet18) else checked_model(f"networks.{name}", Architecture, value)
            for name, value in networks.items()
        }
    if isinstance(networks, Design) or not isinstance(networks, Iterable):
        raise InputError("networks must be a list of names, or a mapping from names to architectures")
    names = [name.strip() for name in networks.split(",")] if isinstance(networks, str) else list(map(str, networks))
    known: dict[str, Design] = {**NETWORKS, RESNET: ResNet18()}
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"networks: there is no network {unknown[0]!r}; choose from {', '.join(known)}")
    return {name: known[name] for name in names}


def checked_model(field: str, model: type[Model], value: object) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise InputError(first_fault(field, error)) from None


def checked_schedule(schedule: Schedule | Mapping[str, Any] | None, device: str | None) -> Schedule:
    """A device that is given replaces the schedule's."""
    checked = checked_model("schedule", Schedule, {} if schedule is None else schedule)
    return checked if device is None else checked_model("schedule", Schedule, dict(checked) | {"device": device})


def checked_switch(field: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{field} must be True or False, not {value!r}")
    return bool(value)


def checked_count(field: str, value: object, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not least <= value <= (most or value):
        raise InputError(
            f"{field} must be a whole number, {least} {f'to {most}' if most else 'or more'}, not {value!r}"
        )
    return int(value)
