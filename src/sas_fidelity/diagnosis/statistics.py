"""The statistics of a set of chips: numbers to rank, and curves to draw."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, magnitudes, zeta_of
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.diagnosis import estimators
from sas_fidelity.runtime.parallel import parallel_map

MIN_SIDE_PX = 32
_BELOW_RANGE_DB = 30
LEVEL_EDGES_DB = np.arange(-30.0, 21)
PROFILE_PX = np.arange(-40, 41)
_PROFILE_HALF_WIDTH_PX, _MAIN_ECHO_PX = 4, 5
_FINE_CYCLES_PX = 0.25


class Windows(NamedTuple):
    """The box that gives the speckle its local mean, and the lags that count as texture."""

    box_px: int
    lags_px: tuple[int, int]


# Matched levels hide texture from the histogram, and in wide windows what is left of it passes for resolution.
WIDE, NARROW = Windows(31, (8, 20)), Windows(7, (3, 8))


class Statistic(NamedTuple):
    title: str
    unit: str = ""
    needs: Literal["amplitudes", "levels", None] = None  # a known unit, or levels that were not matched


STATISTICS = {
    "level_spread": Statistic("Spread of the speckle's level", "dB", "levels"),
    "scintillation": Statistic("Scintillation index, local", needs="amplitudes"),
    "whole_scintillation": Statistic("Scintillation index, whole chip", needs="amplitudes"),
    "inverse_k_shape": Statistic("K-distribution shape, as 1/ν", needs="amplitudes"),
    "correlation_along": Statistic("Correlation length along track", "px"),
    "correlation_across": Statistic("Correlation length across track", "px"),
    "fine_spectrum": Statistic("Spectrum's share above 0.25 cycles/px"),
    "texture": Statistic("Large-scale texture", "dB²"),
    "range_slope": Statistic("Change of level across the chip", "dB"),
    "contrast": Statistic("Peak over the median level", "dB", "levels"),
    "peak_along": Statistic("Peak's width along track", "px"),
    "peak_across": Statistic("Peak's width across track", "px"),
    "echo_ahead": Statistic("Echo's share ahead of the peak"),
    "echo_behind": Statistic("Echo's share behind the peak"),
    "echo_length": Statistic("Echo's length in range", "px"),
}


@dataclass(frozen=True, eq=False)
class Description:
    """Each statistic that the scale can give, (chips,); each curve's mean over the chips; each chip's scene."""

    statistics: dict[str, Array]
    curves: dict[str, Array]
    scenes: Array

    def without(self, needs: Collection[str]) -> "Description":
        kept = {name: own for name, own in self.statistics.items() if STATISTICS[name].needs not in needs}
        return replace(self, statistics=kept)


def describe(
    chips: Array,
    scenes: Array,
    scale: Scale,
    kept: Array,
    dynamic_range_db: float = PAPERS_RANGE_DB,
    windows: Windows = WIDE,
) -> Description:
    """Of the chips (chips, y, x) whose indices are `kept`. Their values must have passed `check_values`."""

    def of(index: int) -> tuple[dict[str, float], dict[str, Array]]:
        return _describe(_level_db(chips[index], scale, dynamic_range_db), windows)

    numbers, curves = zip(*parallel_map(of, kept.tolist()), strict=True)
    return Description(
        {name: np.array([own[name] for own in numbers], float) for name in STATISTICS},
        {name: np.mean([own[name] for own in curves], axis=0) for name in curves[0]},
        scenes[kept],
    ).without(["amplitudes"] * (scale == "display"))


def _level_db(chip: Array, scale: Scale, dynamic_range_db: float) -> Array:
    """From the chip's peak, and deeper than ζ, whose floor cuts speckle's nulls. A display's range counts as 40."""
    if scale == "display":
        return np.asarray(PAPERS_RANGE_DB / 2 * (zeta_of(chip[None], scale, PAPERS_RANGE_DB)[0] - 1))
    with np.errstate(divide="ignore"):
        level = 20 * np.log10(magnitudes(chip)) if scale == "linear" else magnitudes(chip)
    return np.asarray(np.maximum(level - level.max(), -dynamic_range_db - _BELOW_RANGE_DB), np.float32)


def _describe(level_db: Array, windows: Windows) -> tuple[dict[str, float], dict[str, Array]]:
    intensity = np.exp(np.float32(np.log(10) / 10) * level_db)
    row, column = map(int, np.unravel_index(level_db.argmax(), level_db.shape))
    numbers, curves = _background(level_db, intensity, column, windows)
    echo_numbers, curves["range_profile"] = _echo(intensity, row, column)
    numbers["whole_scintillation"] = estimators.scintillation_index(intensity)
    numbers["contrast"] = -float(np.median(level_db))
    return numbers | echo_numbers, curves


def _background(
    level_db: Array, intensity: Array, peak_column: int, windows: Windows
) -> tuple[dict[str, float], dict[str, Array]]:
    """Without the third of the columns about the peak, so that a target's faults do not pass for the background's."""
    width = intensity.shape[1]
    first = np.clip(peak_column - width // 6, 0, width - width // 3)
    columns = np.ones(width, bool)
    columns[first : first + width // 3] = False
    speckle = estimators.over_local_mean(intensity, columns, windows.box_px)
    kept = speckle[:, columns]
    kept_db = 10 * np.log10(kept)
    deviations = (speckle - kept.mean()) * columns
    along, across = estimators.autocovariance(deviations), estimators.autocovariance(deviations.T[columns])
    curves = {
        "levels": np.histogram(kept_db, LEVEL_EDGES_DB.size - 1, (LEVEL_EDGES_DB[0], LEVEL_EDGES_DB[-1]))[0]
        / kept.size,
        "spectrum_along": estimators.spectrum(along),
        "spectrum_across": estimators.spectrum(across),
    }
    both = curves["spectrum_along"] + curves["spectrum_across"]
    return {
        "level_spread": float(kept_db.std()),
        "scintillation": estimators.scintillation_index(kept),
        "inverse_k_shape": estimators.inverse_k_shape(kept),
        "correlation_along": estimators.fall_px(along, 1 / np.e),
        "correlation_across": estimators.fall_px(across, 1 / np.e),
        "fine_spectrum": float(both[estimators.FREQUENCIES > _FINE_CYCLES_PX].sum() / both.sum()),
        "texture": estimators.texture_db2(level_db, columns, windows.lags_px),
        "range_slope": estimators.range_slope_db(intensity[:, columns]),
    }, curves


def _echo(intensity: Array, row: int, column: int) -> tuple[dict[str, float], Array]:
    """The brightest echo's numbers, and its range profile at PROFILE_PX over the profile's value at the peak."""
    strip = intensity[:, max(column - _PROFILE_HALF_WIDTH_PX, 0) : column + _PROFILE_HALF_WIDTH_PX + 1].mean(1)
    background = np.median(strip)
    profile = np.pad(strip, PROFILE_PX[-1], constant_values=background)[row : row + PROFILE_PX.size]
    excess = np.maximum(profile - 2 * background, 0) + 1e-12  # twice, so that the background's speckle adds little
    shares = excess / excess.sum()
    first_px, last_px = np.interp([0.1, 0.9], shares.cumsum(), PROFILE_PX)

    def width_px(line: Array, peak: int) -> float:
        return estimators.fall_px(line[peak:], 0.5) + estimators.fall_px(line[peak::-1], 0.5)

    return {
        "peak_along": width_px(intensity[row], column),
        "peak_across": width_px(intensity[:, column], row),
        "echo_ahead": float(shares[PROFILE_PX < -_MAIN_ECHO_PX].sum()),
        "echo_behind": float(shares[PROFILE_PX > _MAIN_ECHO_PX].sum()),
        "echo_length": float(last_px - first_px),
    }, profile / strip[row]
