"""Speckle, and oriented texture at several scales: how far the level steps between neighbouring cells."""

from functools import reduce

import numpy as np
from scipy import fft

from sas_fidelity.core.checks import Array

CELLS_PX = (2, 4, 8, 16)
_LOCAL_PX = 8
_LEAST_DB = 1e-2  # keeps the logarithms finite on a flat chip

SPECKLE = {
    "grain": ("log", "the step in level across 2 pixels over that across 1, which blur raises"),
    "coarse_grain": ("log", "the step in level across 4 pixels over that across 2"),
    "speckle_stretch": ("log", "the step between pixels in range over that along track"),
    "coarse_stretch": ("log", "the step across 2 pixels in range over that along track"),
    "speckle_contrast": ("log", "the step in level across 4 pixels"),
    "speckle_slant": ("log", "the step along one diagonal over that along the other"),
    "speckle_peakedness": ("log", "the rms step between pixels over the mean step"),
    "level_spread": ("log", "the deviation of the level in blocks of 8 pixels"),
    "speckle_skew": ("share", "the skewness of the level in blocks of 8 pixels, which nulls lower and spikes raise"),
    "scintillation": ("log", "var I / (mean I)² in blocks of 8 pixels"),
}
_AT_EACH_SCALE = {
    "texture": "the step in level between cells of {} pixels, over that at half the size",
    "stretch": "the step in range over that along track, between cells of {} pixels",
    "slant": "the step along one diagonal over that along the other, between cells of {} pixels",
    "peakedness": "the rms step over the mean step between cells of {} pixels, which edges raise",
}
TEXTURE = {
    **{f"{name}_{size}": ("log", text.format(size)) for size in CELLS_PX for name, text in _AT_EACH_SCALE.items()},
    "ripple_strength": ("log", "the peaks of the level's spectrum, over the rest of their rings"),
    "ripple_length": ("log", "the wavelength of those peaks in pixels"),
}


def measure(level_db: Array, intensity: Array) -> dict[str, Array]:
    """Each statistic (chips,) that chips (chips, y, x) of this size can give."""
    if min(level_db.shape[1:]) < _LOCAL_PX:
        return {}
    cells_db = {1: level_db}
    for size in CELLS_PX:
        if min(level_db.shape[1:]) >= 2 * size:
            cells_db[size] = cell_means(cells_db[size // 2], 2)

    found, finer = _speckle(level_db, intensity)
    for size in list(cells_db)[1:]:
        in_range, along, slant, peakedness = _steps(cells_db[size])
        found[f"texture_{size}"], finer = (in_range + along) / 2 - finer, (in_range + along) / 2
        found |= {f"stretch_{size}": in_range - along, f"slant_{size}": slant, f"peakedness_{size}": peakedness}
    return found | _ripples(cells_db[2])


def cell_means(images: Array, size: int) -> Array:
    """(chips, y // size, x // size), less the edge that fills no cell."""
    rows, columns = (side // size * size for side in images.shape[1:])
    strips = reduce(np.add, (images[:, first:rows:size, :columns] for first in range(size)))  # faster than a mean
    return np.asarray(reduce(np.add, (strips[:, :, first::size] for first in range(size))) / size**2)


def mean_step(level_db: Array, lag: int) -> Array:
    """The log mean step (chips,) across `lag` cells, in range and along track together."""
    return (_log_mean(_step(level_db, lag, 0)) + _log_mean(_step(level_db, 0, lag))) / 2


def _step(level_db: Array, down: int, across: int) -> Array:
    """|L(y + down, x + across) - L(y, x)|, as (chips, places)."""
    _, rows, columns = level_db.shape
    left, right = max(-across, 0), max(across, 0)
    steps = level_db[:, down:, right : columns - left] - level_db[:, : rows - down, left : columns - right]
    return np.abs(steps, out=steps).reshape(len(steps), -1)


def _log_mean(steps_db: Array) -> Array:
    return np.asarray(np.log(steps_db.mean(1) + _LEAST_DB))


def _steps(level_db: Array) -> tuple[Array, Array, Array, Array]:
    """The log mean step in range and along track, the slant and the peakedness. Means mind a target less than rms."""
    both = _step(level_db, 1, 0), _step(level_db, 0, 1)
    in_range, along = map(_log_mean, both)
    log_rms = sum(np.log(np.sqrt(np.vecdot(own, own) / own.shape[1]) + _LEAST_DB) for own in both)
    slant = _log_mean(_step(level_db, 1, 1)) - _log_mean(_step(level_db, 1, -1))
    return in_range, along, slant, (log_rms - in_range - along) / 2


def _speckle(level_db: Array, intensity: Array) -> tuple[dict[str, Array], Array]:
    """And the log mean step between pixels."""
    range_1, along_1, slant, peakedness = _steps(level_db)
    range_2, along_2 = _log_mean(_step(level_db, 2, 0)), _log_mean(_step(level_db, 0, 2))
    across_4 = mean_step(level_db, 4)

    def local(image: Array) -> Array:
        return cell_means(image, _LOCAL_PX).reshape(len(image), -1).astype(float)

    centred_db = level_db - level_db.mean((1, 2), keepdims=True)  # so that single precision can hold its cube
    squared = centred_db * centred_db
    first, second, third = local(centred_db), local(squared), local(squared * centred_db)
    variance = (second - first**2).clip(0).mean(1) + _LEAST_DB
    return {
        "grain": (range_2 + along_2 - range_1 - along_1) / 2,
        "coarse_grain": across_4 - (range_2 + along_2) / 2,
        "speckle_stretch": range_1 - along_1,
        "coarse_stretch": range_2 - along_2,
        "speckle_contrast": across_4,
        "speckle_slant": slant,
        "speckle_peakedness": peakedness,
        "level_spread": np.log(variance) / 2,
        "speckle_skew": (third - 3 * first * second + 2 * first**3).mean(1) / variance**1.5,
        "scintillation": np.log((local(intensity * intensity) / local(intensity) ** 2 - 1).clip(0) + 1e-2).mean(1),
    }, (range_1 + along_1) / 2


def _ripples(cells_db: Array) -> dict[str, Array]:
    """A ripple is power that stands above the rest of its ring in the spectrum, whichever way it runs."""
    count, rows, columns = cells_db.shape
    centred_db = cells_db - cells_db.mean((1, 2), keepdims=True)
    spectrum = fft.rfft2(np.tanh(centred_db / 6))  # so that one bright target counts for little
    cycles = np.hypot(fft.fftfreq(rows)[:, None], fft.rfftfreq(columns)).ravel()
    kept = np.flatnonzero((cycles >= 2.5 / min(rows, columns)) & (cycles <= 0.35))
    if not kept.size:
        return {}
    power = np.square(np.abs(spectrum.reshape(count, -1)[:, kept])) + 1e-6
    _, ring = np.unique(np.rint(4 * np.log2(cycles[kept])), return_inverse=True)
    members = np.eye(ring.max() + 1, dtype=np.float32)[ring]
    excess = power / np.exp(np.log(power) @ members / members.sum(0))[:, ring]
    weights = np.square(np.square(excess, dtype=float))
    return {
        "ripple_strength": np.log(weights.mean(1)) / 4,
        "ripple_length": weights @ np.log(2 / cycles[kept]) / weights.sum(1),
    }
