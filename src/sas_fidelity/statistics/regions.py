"""The highlight and the shadow: the level, size and shape of a chip's brightest and darkest regions."""

import numpy as np
from scipy import ndimage

from sas_fidelity.core.checks import Array
from sas_fidelity.statistics.texture import cell_means, mean_step

_CELLS = 40  # on a chip's shorter side, at least; a target is taken to be in proportion to its chip
_SMOOTHING_CELLS = 1.0
IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))
_STANDS_OUT_DB = 7.0

LAYOUT = {
    "patchiness": ("log", "the spread of the smoothed level between its quartiles"),
    "patch_skew": ("share", "how much more of that spread lies above the median than below"),
    "patch_size": ("log", "the step in the smoothed level across 4 cells over that across 1"),
    "range_slope": ("dB", "the change of level from near range to far"),
    "along_slope": ("dB", "the change of level along track"),
}
_OF_A_REGION = {
    "level": ("dB", "the {}'s level, from the background's"),
    "size": ("px", "the root of the {}'s area"),
    "range_extent": ("px", "the {}'s extent in range"),
    "along_extent": ("px", "the {}'s extent along track"),
    "elongation": ("px", "the {}'s size times (length - width) / (length + width), whichever way it lies"),
    "raggedness": ("px", "the {}'s size times the share of its outline that it leaves empty"),
    "edge": ("dB", "the steepness of the {}'s edge"),
    "place": ("px", "the {}'s place in range, from the chip's centre"),
    "offset": ("px", "the {}'s distance from the chip's centre along track"),
    "share": ("share", "the root of the share of the chip that is as distinct as a {}"),
}


def _of(region: str) -> dict[str, tuple[str, str]]:
    return {f"{region}_{name}": (unit, text.format(region)) for name, (unit, text) in _OF_A_REGION.items()}


HIGHLIGHT = _of("highlight") | {
    "glint": ("dB", "the brightest pixel, over the highest smoothed level"),
    "peak_contrast": ("dB", "the brightest pixel, over the background"),
    "mean_contrast": ("dB", "the mean intensity, over the background"),
    "concentration": ("dB", "mean I² / (mean I)² over the whole chip"),
    "centre_mean": ("dB", "the mean intensity at the chip's centre, where a target would lie, over the background"),
    "centre_peak": ("dB", "the brightest pixel there, over the background"),
}
SHADOW = _of("shadow") | {
    "darkest": ("dB", "the lowest smoothed level, from the background's"),
    "darkest_fiftieth": ("dB", "the mean of the lowest 2 % of the smoothed level, from the background's"),
}


def measure(intensity: Array) -> dict[str, Array]:
    """Each statistic (chips,) of intensities (chips, y, x) whose peaks are 1."""
    count, cell_px = len(intensity), max(min(intensity.shape[1:]) // _CELLS, 1)
    if min(intensity.shape[1:]) < 2:
        return {}
    smooth_db = _smoothed(10 * np.log10(cell_means(intensity, cell_px)))
    ranked_db = np.sort(smooth_db.reshape(count, -1), axis=1)
    lower_db, median_db, upper_db = (ranked_db[:, ranked_db.shape[1] * quarter // 4] for quarter in (1, 2, 3))
    over_db = smooth_db - median_db[:, None, None]
    spread_db = upper_db - lower_db + 0.05
    background_db = np.clip(over_db, -spread_db[:, None, None], spread_db[:, None, None])
    pixels = intensity.reshape(count, -1)
    mean_intensity = pixels.mean(1)
    y, x = (3 * side // 8 for side in intensity.shape[1:])
    centre = intensity[:, y : -y or None, x : -x or None]
    found = {
        "patchiness": np.log(spread_db),
        "patch_skew": (upper_db + lower_db - 2 * median_db) / spread_db,
        "patch_size": mean_step(background_db, min(4, min(over_db.shape[1:]) - 1)) - mean_step(background_db, 1),
        "range_slope": _slope(background_db.mean(2)),
        "along_slope": _slope(background_db.mean(1)),
        "glint": -ranked_db[:, -1],
        "peak_contrast": -median_db,
        "mean_contrast": 10 * np.log10(mean_intensity) - median_db,
        "concentration": 10 * np.log10(np.vecdot(pixels, pixels) / pixels.shape[1] / mean_intensity**2),
        "centre_mean": 10 * np.log10(centre.mean((1, 2))) - median_db,
        "centre_peak": 10 * np.log10(centre.max((1, 2))) - median_db,
        "darkest": ranked_db[:, 0] - median_db,
        "darkest_fiftieth": ranked_db[:, : ranked_db.shape[1] // 50 + 1].mean(1) - median_db,
    }
    for region, contrast_db in (("highlight", over_db), ("shadow", -over_db)):
        found |= {f"{region}_{name}": values for name, values in _region(contrast_db, cell_px).items()}
    return found | {"shadow_level": -found["shadow_level"]}


def _smoothed(images: Array) -> Array:
    """A Gaussian blur as two products of matrices, which is several times faster than a filter at this size."""
    down, across = (
        ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), _SMOOTHING_CELLS, axis=0) for side in images.shape[1:]
    )
    return np.asarray(down @ images @ across.T)


def _slope(profiles: Array) -> Array:
    places = np.linspace(-0.5, 0.5, profiles.shape[1])
    return np.asarray(profiles @ places / (places @ places))


def _region(contrast_db: Array, cell_px: int) -> dict[str, Array]:
    """Of the connected region, above half the chip's highest contrast, that holds the most contrast.

    Its cells weigh from 0 at its edge to 1 further in, and its lengths are scaled by how far it stands out, so that
    every statistic changes smoothly, and a chip with no target has small lengths rather than those of a chance patch.
    """
    count, rows, columns = contrast_db.shape
    peak_db = contrast_db.max((1, 2)) + np.float32(1e-3)
    inwardness = np.clip(contrast_db * (4 / peak_db)[:, None, None] - 1.8, 0, 1)
    labels, _ = ndimage.label(inwardness, IN_PLANE)
    inside = np.flatnonzero(labels)
    chip, y, x = np.unravel_index(inside, labels.shape)
    label, inward, level_db = labels.take(inside), inwardness.take(inside), contrast_db.take(inside).astype(float)
    mass, most = np.bincount(label, inward * level_db**4)[label], np.zeros(count)
    np.maximum.at(most, chip, mass)
    weight = inward * (mass / most[chip]) ** 8  # a near rival counts too, so that nothing jumps when it wins
    area = np.bincount(chip, weight, count) + 1e-9

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(chip, weight * values, count) / area)

    def extent(place: Array, places: int) -> Array:
        """(Σ p)² / Σ p² of the region's profile p, which a stray piece far away does not stretch."""
        profile = np.bincount(chip * places + place, weight, count * places).reshape(count, places)
        return np.asarray(area**2 / (np.vecdot(profile, profile) + 1e-9))

    mean_y, mean_x = mean(y), mean(x)
    yy, xx, xy = mean(y * y) - mean_y**2 + 1 / 12, mean(x * x) - mean_x**2 + 1 / 12, mean(x * y) - mean_x * mean_y
    middle, swing = (yy + xx) / 2, np.hypot((yy - xx) / 2, xy)
    length, width = np.sqrt(12 * (middle + swing)), np.sqrt(12 * (middle - swing))
    own_db = mean(level_db**3) / (mean(level_db**2) + 1e-9)
    distinct_px = cell_px * own_db**6 / (own_db**6 + _STANDS_OUT_DB**6)
    size_px = distinct_px * np.sqrt(area)
    return {
        "level": own_db,
        "size": size_px,
        "range_extent": distinct_px * extent(y, rows),
        "along_extent": distinct_px * extent(x, columns),
        "elongation": size_px * (length - width) / (length + width),
        "raggedness": size_px * (1 - area / (length * width)),
        "edge": peak_db / (1 + mean(1 - inward) * np.sqrt(area)),
        "place": distinct_px * (mean_y - (rows - 1) / 2),
        "offset": distinct_px * np.abs(mean_x - (columns - 1) / 2),
        "share": np.sqrt(np.clip(contrast_db / 4 - 1, 0, 1).mean((1, 2))),
    }
