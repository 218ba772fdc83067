"""Bring any comparison to one form: decibels, speckle a pixel or two wide, and two halves of the scenes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, evenly, magnitudes, zeta_of
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.diagnosis.sampling import scene_means, some_scenes
from sas_fidelity.diagnosis.stack import Stack, blurred
from sas_fidelity.fidelity.gap import FEWEST_SCENES
from sas_fidelity.statistics.ruler import LEAST_SPREADS, Sample
from sas_fidelity.statistics.texture import mean_step

MIN_SIDE_PX = 32
_MOST_SIDE_PX = 256
_FITTING_PIXELS, _LEAST_CHIPS, _MOST_CHIPS = 450_000, 8, 64  # of a side; twice as many test
_GAUGED_CHIPS, _LEAST_SCENES = 24, 12
_FINEST_GRAIN_PX = 0.6
_RAYLEIGH_STEPS_DB = 5.00, 3.07, 2.95  # between the mean levels of four sorted pixels
_BANDS, _MOST_CLIPPED = np.array([0.05, 0.2, 0.4, 0.6, 0.8, 0.93, 0.98]), 0.05  # shares of the pixels


class Pair(NamedTuple):
    measured: Stack
    simulated: Stack


@dataclass(frozen=True, eq=False)
class GreyScale:
    """The decibels of a picture's greys, which run from 0 to 1."""

    weights: Array

    @staticmethod
    def _terms(grey: Array) -> Array:
        """Between them they make a scale of decibels, any power of the amplitude, and a tone curve's shoulder."""
        return np.stack([grey, np.log(grey + 0.004), -np.log(1.02 - grey)], -1)

    @classmethod
    def of(cls, grey: Array, grain_px: float) -> "GreyScale":
        """The scale on which speckle spreads as Rayleigh's does, in the dark parts of the chips as in the bright.

        Sort four pixels that lie a speckle apart. Their three mean steps are known, and linear in the weights.
        """
        lag = math.ceil(2.2 * grain_px)
        corners = [grey[:, y : y - lag or None : 2, x : x - lag or None : 2] for y in (0, lag) for x in (0, lag)]
        fours = np.sort(np.stack(corners, -1).reshape(-1, 4))
        middle = slice(lag // 2, lag // 2 - lag, 2)
        local = blurred(grey, 3 * grain_px, 3 * grain_px)[:, middle, middle].ravel()
        steps = [
            np.diff(cls._terms(own).mean(0), axis=0)
            for own in np.split(fours[local.argsort()], (local.size * _BANDS).astype(int))
            if np.mean((own == grey.min()) | (own == grey.max())) < _MOST_CLIPPED
        ]
        if not steps:
            return cls(np.array([PAPERS_RANGE_DB, 0, 0]))
        return cls(optimize.nnls(np.vstack(steps), np.tile(_RAYLEIGH_STEPS_DB, len(steps)))[0] + [1, 0, 0])

    def level_db(self, grey: Array) -> Array:
        return np.asarray(self._terms(grey.clip(0, 1)) @ self.weights.astype(np.float32), np.float32)

    def grey(self, level_db: Array) -> Array:
        greys = np.linspace(0, 1, 64) ** 2
        return np.interp(level_db, self.level_db(greys), greys).astype(np.float32)


@dataclass(frozen=True, eq=False)
class View:
    fitting: Pair
    testing: Pair  # other scenes
    range_db: float
    stride: int  # the chips' own pixels in one of these
    grey_scale: GreyScale | None  # None unless the chips are pictures
    levels_matched: bool


def speckle_grain_px(levels: Array, is_picture: bool) -> float:
    """The deviation of the point response, from the lag past which the step in level stops growing."""
    levels = levels * (PAPERS_RANGE_DB if is_picture else 1)
    lags = np.array([lag for lag in (1, 2, 3, 4, 6, 8, 12, 16) if 4 * lag <= min(levels.shape[1:])])
    growth = np.array([np.median(mean_step(levels, 2 * lag) - mean_step(levels, lag)) for lag in lags])
    falling = np.minimum.accumulate([0.5, *growth])
    return float(np.interp(-0.22, -falling, [0.5, *lags])) / 1.45  # 0.22 is a Gaussian's growth at 1.45 deviations


def _is_tested(samples: Sequence[Sample]) -> list[Array]:
    """Of each side, every other scene along the way in which its scenes differ most, so that the halves are alike.

    A scene that both sides have goes where its measured chips go, if that leaves each half enough scenes.
    """
    by_scene = []
    for own in samples:
        names, means = scene_means(own)
        scaled = (means - means.mean(0)) / (own.statistics.std(0) + LEAST_SPREADS)
        order = np.argsort(scaled @ np.linalg.svd(scaled, full_matrices=False).Vh[0])
        by_scene.append({name: place % 4 in (0, 3) for place, name in enumerate(names[order].tolist())})
    twinned = {name: by_scene[0].get(name, is_tested) for name, is_tested in by_scene[1].items()}
    if FEWEST_SCENES <= sum(twinned.values()) <= len(twinned) - FEWEST_SCENES:
        by_scene[1] = twinned
    return [np.array([half[name] for name in own.scenes.tolist()]) for own, half in zip(samples, by_scene, strict=True)]


def view_of(comparison: Comparison, kept: Sequence[Array], samples: Sequence[Sample]) -> View:
    """From the chips of each side that are `kept`, whose statistics are `samples`."""
    levels, is_picture = _Levels(comparison), comparison.scales[0] == "display"
    shape = comparison.sides[0].values.shape[1:]
    gauged = [evenly(len(scenes), _GAUGED_CHIPS) for scenes in comparison.scenes]
    grain_px, simulated_px = (speckle_grain_px(levels(side, gauged[side], 1), is_picture) for side in (0, 1))
    stride = int(np.clip(round(min(grain_px, simulated_px) / 0.85), 1, min(shape) // MIN_SIDE_PX))
    grain_px, example = max(grain_px / stride, _FINEST_GRAIN_PX), levels(0, gauged[0], stride)
    grey_scale = GreyScale.of(example, grain_px) if is_picture else None
    most_chips = int(np.clip(_FITTING_PIXELS // example[0].size, _LEAST_CHIPS, _MOST_CHIPS))
    is_tested = _is_tested(samples)

    def stack(side: int, half: int) -> Stack:
        scenes, chips = comparison.scenes[side], kept[side][is_tested[side] == half]
        chips = chips[some_scenes(scenes[chips], (1 + half) * most_chips, min(most_chips, _LEAST_SCENES))]
        own = levels(side, chips, stride)
        level_db = grey_scale.level_db(own) if grey_scale else own
        return Stack(level_db, scenes[chips], grain_px, 2 * side + half)

    range_db = np.ptp(grey_scale.level_db(np.array([0, 1]))) if grey_scale else comparison.dynamic_range_db
    fitting, testing = (Pair(stack(0, half), stack(1, half)) for half in (0, 1))
    return View(fitting, testing, float(range_db), stride, grey_scale, comparison.levels_matched)


@dataclass(frozen=True, eq=False)
class _Levels:
    """Decibels from the typical peak, or greys from 0 to 1; of the centre, in every `stride`th pixel."""

    comparison: Comparison

    @cached_property
    def ends(self) -> tuple[float, float] | None:
        """Black and white, of pictures that were rendered alike. Otherwise each chip has its own, as in ζ."""
        some = (self._cut(side, evenly(len(self.comparison.scenes[side]), _GAUGED_CHIPS), 1)[0] for side in (0, 1))
        ends = np.array([(own.min(), own.max()) for own in some])
        return (ends.min(), ends.max()) if np.ptp(ends, axis=0).max() < 0.3 * np.ptp(ends[0]) else None

    def _cut(self, side: int, which: Array, stride: int) -> tuple[Array, Scale]:
        """Chip by chip, so that large chips are never copied together."""
        shape, centres = self.comparison.sides[side].values.shape[1:], []
        top, left = (max(length - stride * _MOST_SIDE_PX, 0) // 2 for length in shape)
        for index in which[:, None]:
            chip, scale = self.comparison.chips(side, index)
            centres.append(magnitudes(chip[0, top : -top or None : stride, left : -left or None : stride].copy()))
        return np.array(centres), scale

    def __call__(self, side: int, which: Array, stride: int) -> Array:
        chips, scale = self._cut(side, which, stride)
        if self.comparison.scales[0] != "display":
            level_db = chips if scale != "linear" else 20 * np.log10(chips + 1e-30)
            depth_db = 2 * self.comparison.dynamic_range_db  # a remedy may lift what lies under ζ's floor
            level_db = np.maximum(level_db, level_db.max((1, 2), keepdims=True) - depth_db)
            return np.asarray(level_db - np.median(level_db.max((1, 2))), np.float32).clip(-200, 200)
        if self.ends is None:
            return (zeta_of(chips, "display", PAPERS_RANGE_DB) + 1) / 2
        return np.asarray((chips - self.ends[0]) / np.ptp(self.ends), np.float32).clip(0, 1)  # the ends are a sample's
