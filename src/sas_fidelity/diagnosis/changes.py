"""Ways to change chips. Each takes a stack and a strength, and gives the new level (chips, y, x) in decibels."""

import numpy as np
from scipy import ndimage, special

from sas_fidelity.core.checks import Array
from sas_fidelity.diagnosis.stack import Stack, blurred, decibels, intensities
from sas_fidelity.diagnosis.views import GreyScale

_SHARES = 1 / (1 + np.exp(-np.linspace(-8, 8, 33)))


def quantiles(values: Array) -> Array:
    return np.asarray(np.quantile(values.ravel()[::7], _SHARES))


def remapped(values: Array, given: Array, wanted: Array) -> Array:
    """By the monotone map that takes the `given` quantiles to the `wanted`."""
    return np.asarray(values + np.interp(values, given, wanted - given), np.float32)


def turned(own: Stack, _: float, *, quarters: int, mirrored: bool) -> Array:
    return np.rot90(own.level_db[:, :, ::-1] if mirrored else own.level_db, quarters, (1, 2))


def enlarged(own: Stack, share: float) -> Array:
    """About the centre, by 1 + share."""

    def matrix(side: int) -> Array:
        offset = (side - 1) / 2 * share / (1 + share)
        return np.asarray(ndimage.affine_transform(np.eye(side, dtype=np.float32), [1 / (1 + share), 1], [offset, 0]))

    down, across = map(matrix, own.level_db.shape[1:])
    return _detected(own, down @ own.field @ across.T)


def raised(own: Stack, log_power: float, *, scale: GreyScale | None) -> Array:
    """The amplitudes, or a picture's greys, to the power e^log_power."""
    power = float(np.exp(log_power))
    return scale.level_db(scale.grey(own.level_db) ** power) if scale else own.level_db * power


def regraded(own: Stack, share: float, *, given: Array, wanted: Array) -> Array:
    return remapped(own.level_db, given, given + share * (wanted - given))


def smeared(own: Stack, grains: float, *, axes: tuple[int, int]) -> Array:
    """A blur of the magnitudes, which also evens the speckle."""
    y_px, x_px = (grains * own.grain_px * axis for axis in axes)
    return 2 * decibels(blurred(np.sqrt(own.intensity), y_px, x_px))


def defocused(own: Stack, grains: float, *, axes: tuple[int, int]) -> Array:
    """A wider point response."""
    return _detected(own, blurred(own.field, *(grains * own.grain_px * axis for axis in axes)))


def _detected(own: Stack, field: Array) -> Array:
    """The level of a filtered field. Its phase was a guess, which evens the speckle a little; that is put right."""
    level_db = decibels(np.square(field).sum(0))
    local_db = own.smoothed(level_db, 4)
    speckle_db = level_db - local_db
    return local_db + remapped(speckle_db, quantiles(speckle_db), quantiles(own.level_db - own.local_db))


def roughened(own: Stack, deviation: float) -> Array:
    """K-distributed: each pixel's intensity is scaled by a gamma variable of mean 1 and that deviation."""
    gain = special.gammaincinv(deviation**-2, (np.arange(256) + 0.5) / 256).astype(np.float32)
    return np.asarray(own.level_db + decibels(gain)[(255.9 * special.ndtr(own.white[0])).astype(int)])


def clumped(own: Stack, deviation_db: float, *, grains: float) -> Array:
    """As if each scatterer had a level of its own, so that a few rule each cell. A target's echo is no speckle."""
    gain_db = decibels(own.smoothed(intensities(deviation_db * own.white[0]), grains))
    return np.asarray(own.level_db + (gain_db - gain_db.mean()) * ~own.highlight)


def glinting(own: Stack, gain_db: float) -> Array:
    """About one cell in a hundred gets brighter."""
    return np.asarray(own.level_db + gain_db * (own.speckle[0] - 1.8).clip(0, 1))


def multilooked(own: Stack, weight: float) -> Array:
    """The mean with that many more looks."""
    looks = 1 + (np.square(own.speckle).mean(0) - 1) / max(weight, 1) ** 0.5
    return decibels((own.intensity + weight * looks * own.smoothed(own.intensity, 2)) / (1 + weight))


def noisy(own: Stack, amplitude: float, *, white: bool, one_gain: bool) -> Array:
    """With complex noise of that rms, over the median amplitude of each chip, or of all if they have one gain."""
    median = np.sqrt(intensities(np.median(own.median_db) if one_gain else own.median_db) / 2)
    return decibels(np.square(own.field + (own.white if white else own.speckle) * (amplitude * median)).sum(0))


def floored(own: Stack, amplitude: float) -> Array:
    """With the power of such noise, added after detection."""
    return decibels(own.intensity + amplitude**2 * intensities(own.median_db) * np.square(own.white).mean(0))


def grainy(own: Stack, deviation: float, *, scale: GreyScale) -> Array:
    """With noise in a picture's greys."""
    return scale.level_db(scale.grey(own.level_db) + deviation * own.white[0])


def ramped(own: Stack, across_db: float) -> Array:
    return own.level_db + across_db * np.linspace(-0.5, 0.5, own.level_db.shape[1], dtype=np.float32)[:, None]


def brightened(own: Stack, gain_db: float) -> Array:
    return own.level_db + gain_db * _plateau(own.contrast_db * own.highlight)


def darkened(own: Stack, loss_db: float) -> Array:
    return own.level_db - loss_db * _plateau(-own.contrast_db * own.shadow)


def _plateau(contrast_db: Array) -> Array:
    """1 inside a region, falling to 0 across its rim."""
    inside_db = np.clip(0.6 * contrast_db.max((1, 2), keepdims=True), 1, 12)
    return np.asarray((contrast_db / inside_db).clip(0, 1))


def shortened(own: Stack, share: float) -> Array:
    """Without that share of the shadow, at its far end."""
    return own.without(own.shadow & (_passed(own.shadow, 1) > 1 - share))


def shrunk(own: Stack, share: float, *, axes: tuple[int, int]) -> Array:
    """Without that share of the highlight: in range at its near side, and along track at both ends with its shadow."""
    near = own.highlight & (_passed(own.highlight, 1) < share * axes[0])
    ends = np.abs(2 * _passed(own.highlight.max(1, keepdims=True), 2) - 1) > 1 - share * axes[1]
    return own.without(near | (own.target & ends & own.highlight.any((1, 2), keepdims=True) & bool(axes[1])))


def _passed(mask: Array, axis: int) -> Array:
    """The share of the mask that lies before each pixel."""
    counts = mask.cumsum(axis, np.float32)
    return np.asarray((counts - mask / np.float32(2)) / (counts.take([-1], axis) + np.float32(1e-6)))


def echoed(own: Stack, amplitude: float, *, lag: int) -> Array:
    """With a copy of the strongest echo, `lag` rows farther."""
    return decibels(own.intensity + amplitude**2 * np.roll(own.intensity * own.strongest, lag, 1))


def unechoed(own: Stack, loss_db: float, *, lag: int) -> Array:
    """With what lies `lag` rows behind a strong echo lowered, as far as the seabed."""
    behind = own.highlight & np.roll(own.strongest, lag, 1)
    lowered_db = own.level_db - loss_db * own.smoothed(behind.astype(np.float32), 0.7)
    return np.asarray(np.maximum(lowered_db, np.minimum(own.level_db, own.without(own.highlight))))


def echo_lag(own: Stack, other: Stack) -> int | None:
    """The rows at which the other side's highlights repeat, and these do less."""

    def repeats(stack: Stack) -> Array:
        bright = stack.intensity / intensities(stack.level_db.max((1, 2), keepdims=True)) * stack.highlight
        bright /= np.linalg.norm(bright, axis=(1, 2), keepdims=True) + np.float32(1e-20)
        products = np.tensordot(bright, bright, ((0, 2), (0, 2)))
        return np.array([np.trace(products, lag) for lag in range(len(products) // 2)]) / (np.trace(products) + 1e-9)

    theirs = repeats(other)
    peaks = 1 + np.flatnonzero((theirs[1:-1] > theirs[:-2]) & (theirs[1:-1] > theirs[2:]))
    excess = (theirs - repeats(own))[peaks]
    return int(peaks[excess.argmax()]) if excess.max(initial=0) > 0.03 else None
