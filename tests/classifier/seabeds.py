"""Made-up seabeds with a target and its shadow, and the grey mappings under which people save them."""

import numpy as np
from scipy.ndimage import gaussian_filter


def seabed(seed, scenes=16, side=48, speckle_px=(0.8, 0.8), texture_db=3.0, highlight_db=12.0, shadow_db=-14.0):
    """Complex chips, four a scene, and their scenes. Every other chip holds a target."""
    rng, shape = np.random.default_rng(seed), (4 * scenes, side, side)
    patches = gaussian_filter(rng.normal(size=shape), (0, 4, 4), mode="wrap")
    level_db = texture_db * rng.lognormal(0, 0.15, scenes).repeat(4)[:, None, None] * patches / patches.std()
    for chip in level_db[::2]:
        top, left = rng.integers(side // 4, side // 3, 2)
        chip[top : top + 3, left : left + side // 3] = highlight_db + 2 * rng.normal()
        chip[top + 3 : top + side // 3, left : left + side // 3] = shadow_db
    speckle = gaussian_filter(rng.normal(size=shape) + 1j * rng.normal(size=shape), (0, *speckle_px), mode="wrap")
    return np.complex64(10 ** (level_db / 20) * speckle), np.char.add(
        f"{seed}-", (np.arange(4 * scenes) // 4).astype(str)
    )


def eight_bits(shares):
    return np.rint(255 * np.clip(shares, 0, 1)).astype(np.uint8)


def _over_peak(chips):
    return abs(chips) / abs(chips).max((1, 2), keepdims=True)


def _tone_mapped(chips):
    """Schlick's curve, bent for each chip so that its median is 0.3."""
    shares = _over_peak(chips)
    median = np.median(shares, (1, 2), keepdims=True)
    bend = 0.3 * (1 - median) / (0.7 * median)
    return eight_bits(bend * shares / ((bend - 1) * shares + 1))


MAPPINGS = {
    "complex": lambda chips: chips,
    "gains": lambda chips: chips * 10 ** np.random.default_rng(0).normal(size=(len(chips), 1, 1)),
    "decibels": lambda chips: 20 * np.log10(abs(chips)),
    "top 40 dB": lambda chips: eight_bits(1 + np.log10(_over_peak(chips)) / 2),
    "root": lambda chips: eight_bits((abs(chips) / 3) ** 0.5),
    "clipped": lambda chips: eight_bits((abs(chips) - 0.12) / 1.2),
    "tone mapped": _tone_mapped,
}
