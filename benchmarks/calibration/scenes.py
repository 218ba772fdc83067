"""Made-up speckle scenes, whose true differences are known."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import gaussian_filter

from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.core.checks import Array

SIDE_PX, CHIPS = 36, 4
_STRIDE_PX = SIDE_PX // 2
_SCENE_PX = (SIDE_PX, SIDE_PX + (CHIPS - 1) * _STRIDE_PX)
_RESOLUTION_PX = (0.65, 0.85)  # each scene draws its own from these ranges
_PATCHINESS_DB = (0.0, 3.0)
_PATCH_PX, _TEXTURE_PX = 5.0, 1.5
_ECHO_JITTER_PX = 2.0


@dataclass(frozen=True)
class Gap:
    """What the simulated side does differently. The default is nothing."""

    scatterers_per_px: float | None = None  # a Poisson number, in place of the dense limit
    texture_db: float = 0.0  # deviation of a further, finer patchiness
    blur_px: float = 0.0  # deviation of a Gaussian blur of the amplitudes
    echo_db: float | None = None  # a point near each chip's centre, over the chip's mean power


def draw_sides(gap: Gap, scenes: int, rng: np.random.Generator, paired: bool = False) -> tuple[Array, ...]:
    """Measured and simulated ζ (chips, y, x), then each side's scenes (chips,), as in `Stacks`.

    Paired scenes share their resolution and their patches, and never their speckle.
    """
    first = _draw_scenes(scenes, rng)
    second = first if paired else _draw_scenes(scenes, rng)
    names = np.arange(scenes).repeat(CHIPS)
    return _chips(*first, Gap(), rng), _chips(*second, gap, rng), names, names if paired else names + scenes


def _draw_scenes(count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each scene's resolution (scenes, 1, 1) and scattering level (scenes, y, x)."""
    resolution_px, patchiness_db = (rng.uniform(*ends, (count, 1, 1)) for ends in (_RESOLUTION_PX, _PATCHINESS_DB))
    return resolution_px, patchiness_db * _field(count, _PATCH_PX, rng).real


def _chips(resolution_px: Array, level_db: Array, gap: Gap, rng: np.random.Generator) -> Array:
    """Scatterers of that level through a Gaussian point response, cut into chips that overlap by half."""
    count = len(level_db)
    if gap.texture_db:
        level_db = level_db + gap.texture_db * _field(count, _TEXTURE_PX, rng).real
    strength = np.exp(level_db * np.log(10) / 20)
    if gap.scatterers_per_px is not None:
        strength *= np.sqrt(rng.poisson(gap.scatterers_per_px, strength.shape))
    image = _smooth(strength.astype(np.float32) * _noise(count, rng), resolution_px)
    chips = sliding_window_view(image, SIDE_PX, 2)[:, :, ::_STRIDE_PX].transpose(0, 2, 1, 3)
    chips = chips.reshape(-1, SIDE_PX, SIDE_PX)
    if gap.echo_db is not None:
        y, x = np.arange(SIDE_PX) - SIDE_PX / 2 - rng.normal(0, _ECHO_JITTER_PX, (2, len(chips), 1))
        point = np.exp(-(y[:, :, None] ** 2 + x[:, None] ** 2) / (2 * resolution_px.repeat(CHIPS, 0) ** 2))
        chips = chips + point * np.sqrt(10 ** (gap.echo_db / 10) * np.square(abs(chips)).mean((1, 2), keepdims=True))
    return normalise(gaussian_filter(abs(chips), (0, gap.blur_px, gap.blur_px)))


def _noise(count: int, rng: np.random.Generator) -> Array:
    return rng.standard_normal((count, *_SCENE_PX, 2), np.float32).view(np.complex64)[..., 0]


def _field(count: int, length_px: float, rng: np.random.Generator) -> Array:
    """Smooth, with unit variance in its real part."""
    return _smooth(_noise(count, rng), length_px) * np.float32(2 * np.sqrt(np.pi) * length_px)


def _smooth(images: Array, deviation_px: Array | float) -> Array:
    y, x = (np.square(fft.fftfreq(side)) for side in _SCENE_PX)
    response = np.exp(-2 * np.pi**2 * np.square(deviation_px) * (y[:, None] + x), dtype=np.float32)
    return np.asarray(fft.ifft2(fft.fft2(images) * response))
