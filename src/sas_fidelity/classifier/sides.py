"""What was noticed about two sides that the networks cannot see: absolute level, phase, and how they were shown."""

from dataclasses import replace

import numpy as np

from sas_fidelity.classifier.guards import SCALE_WORDS
from sas_fidelity.classifier.normalisation import evenly, magnitudes
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet, Phase, RangeAxis
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import printable
from sas_fidelity.core.settings import Settings

_SAMPLED_CHIPS, _SAMPLED_PIXELS = 256, 1 << 24
_CHANCE_RESULTANTS, _LEAST_RESULTANT = 8, 0.1  # the first is generous, since neighbouring pixels share their phase


class Side(Settings):
    scale: Scale
    range_axis: RangeAxis
    level_db: float | None  # the median over the chips of 10 log10 mean |γ|²; None for display levels, and for zeros
    phase: Phase | None  # None for real chips
    scenes: tuple[str, ...]  # those that were named, in order of appearance


class Sides(Settings):
    measured: Side
    simulated: Side
    dynamic_range_db: float | None  # None for display levels, of which each chip's own range is seen
    levels_matched: bool = False

    @property
    def level_difference_db(self) -> float | None:
        """Simulated less measured."""
        first, second = self.measured.level_db, self.simulated.level_db
        return None if first is None or second is None else second - first

    @property
    def sentences(self) -> list[str]:
        """One on each thing that is known."""
        seen = "whole range" if self.dynamic_range_db is None else f"top {self.dynamic_range_db:g} dB"
        words = {"Dynamic range": f"the networks saw each chip's {seen}."}
        if self.levels_matched:
            words["Levels"] = f"every chip was given the {SCALE_WORDS[self.measured.scale]} of a typical measured one."
        if (difference_db := self.level_difference_db) is not None:
            words["Absolute level"] = (
                f"the simulated chips are {abs(difference_db):.1f} dB {'louder' if difference_db >= 0 else 'quieter'}"
                " than the measured, which α does not count."
            )
        first, second = (side.phase or "not given" for side in (self.measured, self.simulated))
        if self.measured.phase or self.simulated.phase:
            both = f"{first} on both sides" if first == second else f"measured {first}, simulated {second}"
            words["Phase"] = f"{both}, which α does not count."
        return [f"{topic}: {text}" for topic, text in words.items()]


def describe_side(side: ChipSet, scale: Scale) -> Side:
    level_db = np.nan if scale == "display" else np.median([_level_db(chip, scale) for chip in _sample(side.values)])
    return Side(
        scale=scale,
        range_axis=side.range_axis,
        level_db=float(level_db) if np.isfinite(level_db) else None,
        phase=_phase(_sample(side.values)) if np.iscomplexobj(side.values) else side.phase,
        scenes=() if side.scenes is None else tuple(dict.fromkeys(printable(str(scene)) for scene in side.scenes)),
    )


def as_magnitudes(side: ChipSet) -> ChipSet:
    """Half the memory of complex chips, and all that a comparison needs of them."""
    if not np.iscomplexobj(side.values):
        return side
    return replace(side, values=np.abs(side.values), kind="complex", phase=_phase(_sample(side.values)))


def _sample(chips: Array) -> list[Array]:
    return [chips[index] for index in evenly(len(chips), min(_SAMPLED_CHIPS, _SAMPLED_PIXELS // chips[0].size))]


def _level_db(chip: Array, scale: Scale) -> float:
    values = magnitudes(chip).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        if scale == "linear":
            return float(10 * np.log10(np.mean(values**2)))
        return float(values.max() + 10 * np.log10(np.mean(10 ** ((values - values.max()) / 10))))


def _phase(chips: list[Array]) -> Phase:
    """By the chips' median |mean exp(ikφ)|: k = 1 finds a favoured phase, and k = 2 real values of either sign."""
    if not any(chip.imag.any() or (chip.real < 0).any() for chip in chips):
        return "all zero"
    phasors = (chip[chip != 0] / np.abs(chip[chip != 0]) for chip in chips if chip.any())
    resultants = np.median([(abs(own.mean()), abs((own * own).mean())) for own in phasors], axis=0)
    by_chance = max(_LEAST_RESULTANT, min(_CHANCE_RESULTANTS / chips[0].size ** 0.5, 0.5))
    return "not uniform" if resultants.max() > by_chance else "uniform"
