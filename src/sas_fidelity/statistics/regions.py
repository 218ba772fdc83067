"""The highlight and the shadow: the level, size and shape of a chip's brightest and darkest regions."""

import numpy as np
from scipy import ndimage

from sas_fidelity.core.checks import Array
from sas_fidelity.statistics.texture import cell_means

_CELLS = 40  # on a chip's shorter side, at least; a target is taken to be in proportion to its chip
_SMOOTHING_CELLS = 1.0
_IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))
_STANDS_OUT_DB = 6.0

LAYOUT = {
    "patchiness": "the spread of the smoothed level between its quartiles (log dB)",
    "patch_skew": "how much more of that spread lies above the median than below",
    "range_slope": "the change of level from near range to far (dB)",
    "along_slope": "the same along track (dB)",
}
_OF_A_REGION = {
    "level": "the {}'s level, from the background's (dB)",
    "size": "the root of the {}'s area (pixels)",
    "range_extent": "the {}'s extent in range (pixels)",
    "along_extent": "the {}'s extent along track (pixels)",
    "elongation": "the {}'s length less its width, whichever way it lies (pixels)",
    "raggedness": "how far the {} falls short of filling its ellipse (pixels)",
    "edge": "the steepness of the {}'s edge (dB a cell)",
    "place": "the {}'s place in range, from the chip's centre (pixels)",
    "offset": "the {}'s distance from the chip's centre along track (pixels)",
    "share": "the root of the share of the chip that is as distinct as a {}",
}
HIGHLIGHT = {f"highlight_{name}": text.format("highlight") for name, text in _OF_A_REGION.items()} | {
    "glint": "the brightest pixel, over the smoothed highlight's peak (dB)",
}
SHADOW = {f"shadow_{name}": text.format("shadow") for name, text in _OF_A_REGION.items()}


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
    found = {
        "patchiness": np.log(spread_db),
        "patch_skew": (upper_db + lower_db - 2 * median_db) / spread_db,
        "range_slope": _slope(background_db.mean(2)),
        "along_slope": _slope(background_db.mean(1)),
        "glint": -ranked_db[:, -1],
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
    """Of the connected region above half the chip's highest contrast that holds the most contrast.

    Its cells weigh from 0 at its edge to 1 further in, and its lengths are scaled by how far it stands out, so that
    every statistic changes smoothly, and a chip with no target has lengths near 0 rather than those of a chance patch.
    """
    count, rows, columns = contrast_db.shape
    peak_db = contrast_db.max((1, 2)) + np.float32(1e-3)
    weights = np.clip(contrast_db * (4 / peak_db)[:, None, None] - 1.6, 0, 1)
    labels, regions = ndimage.label(weights, _IN_PLANE)
    inside = np.flatnonzero(labels)
    chip, place = np.divmod(inside, rows * columns)
    label, weight, level_db = labels.ravel()[inside], weights.ravel()[inside], contrast_db.ravel()[inside]
    mass = np.bincount(label, weight * level_db**2, regions + 1)[label]
    most = np.zeros(count)
    np.maximum.at(most, chip, mass)
    weight = weight * (mass / most[chip]) ** 4
    area = np.bincount(chip, weight, count) + 1e-9

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(chip, weight * values, count) / area)

    y, x = np.divmod(place, columns)
    y, x = y - (rows - 1) / 2, x - (columns - 1) / 2
    mean_y, mean_x = mean(y), mean(x)
    yy, xx, xy = mean(y * y) - mean_y**2 + 1 / 12, mean(x * x) - mean_x**2 + 1 / 12, mean(x * y) - mean_x * mean_y
    middle, swing = (yy + xx) / 2, np.hypot((yy - xx) / 2, xy)
    length, width = np.sqrt(12 * (middle + swing)), np.sqrt(12 * (middle - swing).clip(0))
    own_db = np.bincount(chip, weight * level_db**3, count) / (np.bincount(chip, weight * level_db**2, count) + 1e-9)
    rim = weight * (1 - weights.ravel()[inside])
    distinct_px = cell_px * own_db**4 / (own_db**4 + _STANDS_OUT_DB**4)
    return {
        "level": own_db,
        "size": distinct_px * np.sqrt(area),
        "range_extent": distinct_px * np.sqrt(12 * yy),
        "along_extent": distinct_px * np.sqrt(12 * xx),
        "elongation": distinct_px * (length - width),
        "raggedness": distinct_px * (np.sqrt(length * width) - np.sqrt(area)),
        "edge": peak_db * np.sqrt(area) / (np.bincount(chip, rim, count) + np.sqrt(area)),
        "place": distinct_px * mean_y,
        "offset": distinct_px * np.abs(mean_x),
        "share": np.sqrt(np.clip(contrast_db / 4 - 1, 0, 1).mean((1, 2))),
    }
