"""Chips with the same speckle. No two draws of a scene share it, so one was made from the other.

A copy may be flipped, turned, shifted by a few pixels, or a little noisier.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter

from sas_fidelity.classifier.normalisation import chunks
from sas_fidelity.core.checks import Array

_WINDOW_PX, _MOST_SHIFT_PX, _DETAIL_PX, _BLOCK_PX = 48, 4, 5, 12
_LEAST_LIKENESS = 0.3  # of fingerprints; those of unrelated chips spread by about 0.06
_LEAST_CORRELATION, _LEAST_BLOCK_CORRELATION = 0.8, 0.3


def fingerprints(zeta: Array) -> Array:
    """Unit vectors (chips, numbers): the fine structure of the log spectrum of each chip's centre.

    A spectrum hardly changes with a shift, and it is summed over its own flips and turns.
    """
    windows, parts = _centre(zeta), []
    for chunk in chunks(windows):
        level = np.log(np.abs(fft.fft2(windows[chunk] - windows[chunk].mean((1, 2), keepdims=True))) + 1e-3)
        level += np.roll(level[:, ::-1], 1, axis=1)
        level = (level + level.swapaxes(1, 2))[:, 1 : level.shape[1] // 2, 1 : level.shape[2] // 2]
        parts.append(_detail(level)[:, *np.triu_indices(level.shape[1], 1)])
    prints = np.concatenate(parts)
    return np.asarray(prints / (np.linalg.norm(prints, axis=1, keepdims=True) + 1e-12))


def which_are_copies(chips: Array, originals: Array, likeness: Array, asked: Array) -> Array:
    """Those of chips[asked] that copy their likest original, by the fingerprints' products (asked, originals)."""
    likest, is_like = likeness.argmax(1), likeness.max(1) > _LEAST_LIKENESS
    pairs = zip(asked[is_like], likest[is_like], strict=True)
    return np.array([chip for chip, original in pairs if is_copy(chips[chip], originals[original])], int)


def is_copy(chip: Array, original: Array) -> bool:
    """Whether the details of two chips of ζ (y, x) correlate, over the whole and in every block.

    The blocks keep apart two chips that share a background and differ in a target.
    """
    first, second = map(_detail, _aligned(chip, original))
    product, energy = (uniform_filter(own, _BLOCK_PX) for own in (first * second, (first**2 + second**2) / 2))
    in_blocks = product >= _LEAST_BLOCK_CORRELATION * energy - 0.05 * energy.mean()  # blank blocks pass
    return bool(product.sum() > _LEAST_CORRELATION * energy.sum() and in_blocks.all())


def _aligned(chip: Array, original: Array) -> tuple[Array, Array]:
    """The parts that overlap, in the pose and with the shift that make the centres most alike."""
    poses = [chip, chip[::-1], chip[:, ::-1], chip[::-1, ::-1]]
    poses += [pose.T for pose in poses if pose.T.shape == chip.shape]
    *spectra, wanted = fft.rfft2(_detail(np.array([_centre(own) for own in (*poses, original)])))
    side = len(wanted)
    shifts = np.arange(-min(_MOST_SHIFT_PX, side // 8), min(_MOST_SHIFT_PX, side // 8) + 1)
    products = fft.irfft2(np.array(spectra) * wanted.conj(), (side, side))[:, shifts[:, None], shifts]
    pose, row, column = np.unravel_index(products.argmax(), products.shape)
    y, x = int(shifts[row]), int(shifts[column])

    def overlap(image: Array, y: int, x: int) -> Array:
        return image[max(y, 0) : image.shape[0] + min(y, 0), max(x, 0) : image.shape[1] + min(x, 0)]

    return overlap(poses[pose], y, x), overlap(original, -y, -x)


def _centre(images: Array) -> Array:
    """A square of (..., y, x)."""
    side = min(_WINDOW_PX, *images.shape[-2:])
    top, left = ((length - side) // 2 for length in images.shape[-2:])
    return images[..., top : top + side, left : left + side]


def _detail(images: Array) -> Array:
    return np.asarray(images - uniform_filter(images, _DETAIL_PX, axes=(-2, -1)))
