"""Two sides, checked against each other once, and made into what the networks see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sas_fidelity.classifier import guards
from sas_fidelity.classifier.flags import Screen
from sas_fidelity.classifier.levels import LevelMap, fit_levels
from sas_fidelity.classifier.normalisation import (
    LEAST_RANGE_DB,
    MOST_RANGE_DB,
    PAPERS_RANGE_DB,
    chunks,
    magnitudes,
    needed_range_db,
    zeta_of,
)
from sas_fidelity.classifier.screening import screen_chips
from sas_fidelity.classifier.sides import Sides, describe_side
from sas_fidelity.classifier.split import CLASSES, Split, group_names, in_one_mix, split_chips
from sas_fidelity.core.checks import Array, finite_number
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.scene_names import scene_key
from sas_fidelity.runtime.fingerprints import array_sha256, sha256

_TWIN_PX, _TWIN_DEVIATIONS = 64, 10  # the second is generous, since neighbouring pixels are not independent


class Stacks(NamedTuple):
    """All that training needs: each side's ζ (chips, y, x), and its chips' scenes (chips,)."""

    measured: Array
    simulated: Array
    measured_scenes: Array
    simulated_scenes: Array
    classes: Array | None = None  # of every chip, the measured ones first

    def split(self, seed: int) -> Split:
        return split_chips(*self[:4], seed, self.classes)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every pair is (measured, simulated), and a side's number is its place in the pair."""

    sides: tuple[ChipSet, ChipSet]
    scales: tuple[Scale, Scale]
    scenes: tuple[Array, Array]  # (chips,), text; a side that names none is cut into runs
    grouped: bool  # whether both sides' scenes are known
    dynamic_range_db: float  # display levels are taken to span the paper's
    noticed: Sides
    level_map: LevelMap | None = None
    overwrite: bool = False

    @cached_property
    def names(self) -> tuple[Array, Array]:
        """(chips,), text: the file and the place in it, or else the chip's number from 0."""
        return guards.chip_names(self.sides[0]), guards.chip_names(self.sides[1])

    @cached_property
    def zeta(self) -> tuple[Array, Array]:
        """(chips, y, x), float32."""
        return self._whole_zeta(0), self._whole_zeta(1)

    @property
    def stacks(self) -> Stacks:
        return Stacks(*self.zeta, *self.scenes, self.classes)

    @property
    def classes(self) -> Array | None:
        """Of every chip, the measured ones first."""
        first, second = (side.labels for side in self.sides)
        return None if first is None or second is None else np.append(first, second)

    def in_one_mix(self) -> list[Array]:
        """For each side, the numbers of chips that have the same mix of classes; with no labels, of them all."""
        sides = np.repeat([0, 1], [len(own) for own in self.scenes])
        kept = sides >= 0 if self.classes is None else in_one_mix(self.classes, sides, np.random.default_rng(0))
        return [np.flatnonzero(kept[sides == side]) for side in (0, 1)]

    @property
    def levels_matched(self) -> bool:
        return self.level_map is not None

    @property
    def settings(self) -> dict[str, object]:
        """For a run record."""
        return {
            "scale": " and ".join(dict.fromkeys(self.scales)),
            "range_axis": " and ".join(dict.fromkeys(side.range_axis for side in self.sides)),
            "match_levels": self.levels_matched,
            "dynamic_range_db": self.noticed.dynamic_range_db,
            "grouped": self.grouped,
            "measured.shape": self.sides[0].values.shape,
            "simulated.shape": self.sides[1].values.shape,
        }

    @property
    def hashes(self) -> dict[str, str]:
        """For a run record: of each side's chips, and of their labels."""
        chips = {name: array_sha256(side.values) for name, side in zip(CLASSES, self.sides, strict=True)}
        return chips if self.classes is None else chips | {"labels": sha256(self.classes.tolist())}

    def chips(self, side: int, which: Array | slice) -> tuple[Array, Scale]:
        """Some of a side's chips as they are compared, before they become ζ; and their scale."""
        chips = self.sides[side].values[which]
        return (self.level_map(side, chips), self.scales[0]) if self.level_map else (chips, self.scales[side])

    def zeta_of(self, side: int, which: Array | slice) -> Array:
        """Some of a side's ζ, without making the rest."""
        return zeta_of(*self.chips(side, which), self.dynamic_range_db)

    def is_test(self, seed: int) -> list[Array]:
        """For each side, which chips (chips,) are in the test pool."""
        return np.split(self.stacks.split(seed).is_test, [len(self.scenes[0])])

    def screen(self, statistics: Sequence[Array]) -> Screen:
        """`statistics` are each side's (chips, features)."""
        return screen_chips(self.zeta, statistics, self.scenes, self.names, self.in_one_mix())

    def without_zeta(self) -> "Comparison":
        """The same comparison, holding no more memory than its sides do until `zeta` is asked for again."""
        return replace(self)

    def _whole_zeta(self, side: int) -> Array:
        values = self.sides[side].values
        in_place = self.overwrite and values.dtype == np.float32 and values.flags.writeable
        zeta = values if in_place else np.empty(values.shape, np.float32)
        for chunk in chunks(values):
            zeta[chunk] = self.zeta_of(side, chunk)
        return zeta


def make_comparison(
    measured: ChipSet,
    simulated: ChipSet,
    seed: int,
    *,
    independent: bool = False,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
    oriented: bool = False,
    overwrite: bool = False,
) -> Comparison:
    """Refuse sides that differ in format. Only matched levels depend on the seed, whose training scenes they fit.

    `oriented` says that the user has stated which way each side lies, so that their speckle is not asked. With
    `overwrite`, float32 values become ζ in place, after which only `zeta` is of use; matched levels never do.
    """
    sides = measured, simulated
    guards.check_sizes(measured.values.shape, simulated.values.shape)
    guards.check_compression(measured.compression, simulated.compression)
    guards.check_spacing(sides)
    scenes = _scenes(sides, independent)
    is_constant = all(np.isfinite(chip.flat[0]) and (chip == chip.flat[0]).all() for chip in simulated.values)
    scales = _scales(sides, match_levels, is_constant)
    if not oriented and measured.range_axis == simulated.range_axis:
        guards.check_orientation(sides)

    range_db = chosen_range_db(measured, scales[0], dynamic_range_db)
    noticed = Sides(
        measured=describe_side(measured, scales[0]),
        simulated=describe_side(simulated, scales[1]),
        dynamic_range_db=None if scales[0] == "display" else range_db,
    )
    grouped = independent or all(side.scenes is not None for side in sides)
    if is_constant:  # it has no format to differ in and no levels to match, and even zeros must get a ζ
        return Comparison(sides, (scales[0], "display"), scenes, grouped, range_db, noticed, overwrite=overwrite)
    comparison = Comparison(sides, scales, scenes, grouped, range_db, noticed, overwrite=overwrite and not match_levels)
    return _matched(comparison, seed) if match_levels else comparison


def _scenes(sides: guards.ChipSets, independent: bool) -> tuple[Array, Array]:
    """Each scene is spelt as it first appears. An independent chip is a scene of its own.

    Only where a simulated chip was plainly made from the measured one in its place do the two share a scene, since
    they would otherwise leak across the split.
    """
    spelling: dict[str, str] = {}

    def of(name: str, side: ChipSet) -> Array:
        if side.scenes is None and independent:
            return np.array([f"{name} {chip}" for chip in range(len(side.values))])
        labels = group_names(f"{name}_groups", side.scenes, len(side.values))
        if side.scenes is None and side.labels is not None:  # files are often sorted by class
            for own in (np.flatnonzero(side.labels == label) for label in np.unique(side.labels)):
                for chip, run in zip(own, group_names(name, None, own.size), strict=True):
                    labels[chip] = run
        spelt = {label: spelling.setdefault(scene_key(label), label) for label in dict.fromkeys(labels)}
        return np.array([spelt[label] for label in labels])

    first, second = of(CLASSES[0], sides[0]), of(CLASSES[1], sides[1])
    if independent and sides[0].scenes is None and sides[1].scenes is None:
        twins = np.flatnonzero(list(map(_share_speckle, sides[0].values, sides[1].values)))
        second[twins] = first[twins]
    return first, second


def _share_speckle(first: Array, second: Array) -> bool:
    """Whether two chips rise and fall together from pixel to pixel, as one chip does under any two grey mappings."""
    corners = (magnitudes(chip[:_TWIN_PX, :_TWIN_PX]) for chip in (first, second))
    one, other = (np.subtract(own[:, 1:] > own[:, :-1], own[:, 1:] < own[:, :-1], dtype=float) for own in corners)
    return bool((one * other).sum() > _TWIN_DEVIATIONS * np.abs(one * other).sum() ** 0.5)


def _scales(sides: guards.ChipSets, match_levels: bool, is_constant: bool) -> tuple[Scale, Scale]:
    if not (match_levels or is_constant):
        return guards.common_scales(sides)
    first = guards.lone_scale(CLASSES[0], sides[0], matched=match_levels)
    if is_constant:
        return first, sides[1].scale or first
    return first, guards.lone_scale(CLASSES[1], sides[1], matched=True)


def chosen_range_db(measured: ChipSet, scale: Scale, given_db: float | None) -> float:
    if given_db is not None and not LEAST_RANGE_DB <= finite_number("dynamic_range_db", given_db) <= MOST_RANGE_DB:
        raise InputError(f"dynamic_range_db must be {LEAST_RANGE_DB:g} to {MOST_RANGE_DB:g}, not {given_db:g}")
    if scale == "display":
        return PAPERS_RANGE_DB
    return needed_range_db(measured.values, scale) if given_db is None else float(given_db)


def _is_test(stacks: tuple[Array, Array], scenes: tuple[Array, Array], seed: int) -> list[Array]:
    return np.split(split_chips(*stacks, *scenes, seed).is_test, [len(stacks[0])])


def _matched(comparison: Comparison, seed: int) -> Comparison:
    stacks = comparison.sides[0].values, comparison.sides[1].values

    def fitted(is_test: list[Array]) -> Comparison:
        level_map = fit_levels(stacks, [np.flatnonzero(~own) for own in is_test], comparison.scales)
        noticed = comparison.noticed.model_copy(update={"levels_matched": True})
        return replace(comparison, level_map=level_map, noticed=noticed)

    is_test = _is_test(stacks, comparison.scenes, seed)
    matched = fitted(is_test)
    # Matching can make copies of chips that differed, and the split keeps copies together.
    settled = _is_test(matched.zeta, matched.scenes, seed)
    return matched if all(map(np.array_equal, is_test, settled)) else fitted(settled)
