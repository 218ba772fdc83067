"""Pairs of chip sets with one known fault in the simulated side. No code here is shared with the diagnosis."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage, signal

from benchmarks import mines, spheres
from benchmarks.mines import Mines
from benchmarks.spheres import Spheres
from sas_fidelity.core.checks import Array

Change = Callable[[Array, np.random.Generator], Array]  # of amplitudes (chips, y, x)
TILE_PX = 96


def _filtered(images: Array, y_px: float, x_px: float) -> Array:
    return ndimage.gaussian_filter(images, (0, y_px, x_px))


def _same(chips: Array, rng: np.random.Generator) -> Array:
    return chips


def _upsampled(chips: Array, rng: np.random.Generator) -> Array:
    for axis in (1, 2):
        chips = signal.resample(chips, chips.shape[axis] * 7 // 4, axis=axis)
    return chips


def _smeared(y_px: float, x_px: float) -> Change:
    return lambda chips, rng: _filtered(abs(chips), y_px, x_px)


def _noisy(over_median_db: float) -> Change:
    def change(chips: Array, rng: np.random.Generator) -> Array:
        noise = rng.normal(size=chips.shape) + 1j * rng.normal(size=chips.shape)
        return chips + np.median(abs(chips)) * 10 ** (over_median_db / 20) * noise / 2**0.5

    return change


def _ramped(across_db: float) -> Change:
    return lambda chips, rng: chips * 10 ** (across_db / 20 * np.linspace(0, 1, chips.shape[1])[:, None])


def _spiky(chips: Array, rng: np.random.Generator) -> Array:
    return chips * np.sqrt(rng.gamma(1.5, size=chips.shape))


def _looks(chips: Array, rng: np.random.Generator) -> Array:
    """The mean of three looks, two of them made from the local mean."""
    intensity = abs(chips) ** 2
    return np.sqrt(intensity + ndimage.uniform_filter(intensity, (1, 5, 5)) * rng.gamma(2, size=chips.shape))


def _flattened(chips: Array, rng: np.random.Generator) -> Array:
    return chips / np.sqrt(ndimage.uniform_filter(abs(chips) ** 2, (1, 9, 9)))


def _patchy(chips: Array, rng: np.random.Generator) -> Array:
    field = _filtered(rng.normal(size=chips.shape), 4, 4)
    return chips * 10 ** (5 / 20 * field / field.std())


def _ghosted(chips: Array, rng: np.random.Generator) -> Array:
    """Whatever stands 10 dB over the median comes again, 14 pixels farther."""
    bright = _filtered(abs(chips), 1.5, 1.5) > 3.2 * np.median(abs(chips), (1, 2), keepdims=True)
    return chips + 0.8 * np.roll(chips * bright, 14, 1)


def _squared(chips: Array, rng: np.random.Generator) -> Array:
    return abs(chips) ** 2


def _transposed(chips: Array, rng: np.random.Generator) -> Array:
    return chips.swapaxes(1, 2)


def _upside_down(chips: Array, rng: np.random.Generator) -> Array:
    return chips[:, ::-1]


def _repeated(chips: Array, rng: np.random.Generator) -> Array:
    return chips[rng.integers(0, 5, len(chips))]


class Plant(NamedTuple):
    """A side is its simulator's settings, or a change to its chips, or None for neither."""

    named: tuple[str, ...]  # any of these is right
    simulated: Mines | Spheres | Change | None
    measured: Mines | Spheres | Change | None = None


_TEXTURE = "missing texture", "missing ripples"
PLANTS: dict[str, dict[str, Plant]] = {
    "mines": {
        "finer resolution": Plant(("too sharp",), Mines(resolution_px=0.65)),
        "coarser along track": Plant(("blur",), Mines(along_stretch=1.5)),
        "coarser resolution": Plant(("blur",), Mines(resolution_px=1.25)),
        "spiky scatterers": Plant(("sparse points",), Mines(spikiness_db=6)),
        "no patches": Plant(("missing texture",), Mines(texture_db=0), Mines(texture_db=3)),
        "strong patches": Plant(("excess texture",), Mines(texture_db=4.5)),
        "no ripples": Plant(("missing ripples",), Mines(ripple_db=0), Mines(ripple_db=4)),
        "long ripples": Plant(("ripple length",), Mines(ripple_db=4, ripple_px=22), Mines(ripple_db=4)),
        "strong ripples": Plant(("excess ripples",), Mines(ripple_db=4.5)),
        "turned ripples": Plant(("ripple direction",), Mines(ripple_db=4, crest_rad=1.57), Mines(ripple_db=4)),
        "receiver noise": Plant(("excess noise",), _noisy(-8)),
        "no receiver noise": Plant(("missing noise",), None, _noisy(-10)),
        "no shadows": Plant(("missing shadow",), Mines(shadow_length=0)),
        "pale shadows": Plant(("pale shadow",), Mines(shadow_db=-7)),
        "dark shadows": Plant(("dark shadow",), Mines(shadow_db=-22), Mines(shadow_db=-10)),
        "long shadows": Plant(("long shadow",), Mines(shadow_length=1.6)),
        "bright highlights": Plant(("bright highlight",), Mines(highlight_db=17)),
        "short shadows": Plant(("short shadow",), Mines(shadow_length=0.5)),
        "dim highlights": Plant(("dim highlight",), Mines(highlight_db=7)),
        "short mines": Plant(("small highlight",), Mines(mine_length=0.5)),
        "wide mines": Plant(("large highlight",), Mines(mine_width=2.2)),
        "a ghost": Plant(("extra echo",), _ghosted),
        "range reversed": Plant(("orientation",), _upside_down),
        "a gain in range": Plant(("range trend",), _ramped(6)),
        "intensities": Plant(("grey mapping",), _squared),
        "five chips": Plant(("too little variety",), _repeated),
        "spikier measurements": Plant(("too smooth",), None, Mines(spikiness_db=6)),
    },
    "spheres": {
        "a short aperture": Plant(("blur",), Spheres(field_of_view_deg=30)),
        "64 points a metre": Plant(("sparse points",), Spheres(density_per_m=64)),
        "a longer aperture": Plant(("too sharp",), None, Spheres(field_of_view_deg=30)),
        "no double bounce": Plant(("missing echo",), Spheres(most_bounces=1)),
        "no patches": Plant(("missing texture",), Spheres(patchiness_db=0)),
        "an extra bounce": Plant(("extra echo",), None, Spheres(most_bounces=1)),
        "strong patches": Plant(("excess texture",), Spheres(patchiness_db=6)),
        "a strong target": Plant(("bright highlight",), Spheres(target_db=7)),
        "a weak target": Plant(("dim highlight",), Spheres(target_db=-7)),
        "smeared magnitudes": Plant(("blur",), _smeared(1, 1)),
        "transposed": Plant(("orientation",), _transposed),
        "receiver noise": Plant(("excess noise",), _noisy(-6)),
    },
    "seabed": {
        "smeared": Plant(("blur",), _smeared(0.9, 0.9)),
        "smeared measurements": Plant(("too sharp",), None, _smeared(0.8, 0.8)),
        "smeared along track": Plant(("blur",), _smeared(0, 1.3)),
        "spikes": Plant(("sparse points",), _spiky),
        "three looks": Plant(("too smooth",), _looks),
        "patches added": Plant(("excess texture",), _patchy),
        "flattened": Plant(_TEXTURE, _flattened),
        "receiver noise": Plant(("excess noise",), _noisy(0)),
        "no receiver noise": Plant(("missing noise",), None, _noisy(0)),
        "a gain in range": Plant(("range trend",), _ramped(-12)),
        "intensities": Plant(("grey mapping",), _squared),
        "five chips": Plant(("too little variety",), _repeated),
        "transposed": Plant(("orientation",), _transposed),
        "flattened measurements": Plant(("excess texture", "excess ripples"), None, _flattened),
        "smeared in range": Plant(("blur",), _smeared(1.3, 0)),
    },
}
NO_FAULT = Plant((), None)


def tone_mapped(amplitudes: Array) -> Array:
    """Schlick's mapping to eight bits, with each chip's median at 0.3."""
    level = amplitudes / amplitudes.max((1, 2), keepdims=True)
    median = np.median(level, (1, 2), keepdims=True)
    b = 0.3 * (1 - median) / (0.7 * median)
    return np.rint(255 * b * level / ((b - 1) * level + 1)).astype(np.uint8)


def top_decibels(amplitudes: Array) -> Array:
    """Each chip's top 50 dB, in eight bits."""
    level_db = 20 * np.log10(amplitudes / amplitudes.max((1, 2), keepdims=True) + 1e-9)
    return np.rint(255 * (1 + level_db / 50).clip(0)).astype(np.uint8)


def real_seabed(folder: Path, snippets: Array) -> tuple[Array, Array]:
    """Tiles of SASSED's pictures as amplitudes, with the tone mapping undone and range along y; and their scenes."""
    grey = np.array([Image.open(folder / f"snippet_{number:02}.png").convert("L") for number in snippets]).swapaxes(
        1, 2
    )
    grey = (grey + np.random.default_rng(0).uniform(size=grey.shape)) / 256
    amplitudes = grey / (1 - 0.95 * grey)
    tiles = amplitudes[:, :480].reshape(-1, 5, TILE_PX, 4, TILE_PX).swapaxes(2, 3).reshape(-1, TILE_PX, TILE_PX)
    return tiles, np.repeat(snippets, 20)


def planted(source: str, plant: Plant, fine: bool, seed: int, folder: Path | None = None) -> list[Array]:
    """Measured and simulated amplitudes, and then each side's scenes. `fine` is the smaller of two pixel sizes."""
    sides, scenes = [], []
    for side, how in enumerate((plant.measured, plant.simulated)):
        settings, own_seed = None if callable(how) else how, 2 * seed + side
        if source == "mines":
            chips, _, names = mines.draw(settings or Mines(), own_seed)
        elif source == "spheres":
            chips = spheres.draw(settings or Spheres(), own_seed, pixel_m=0.003 if fine else 0.0054)
            names = np.arange(len(chips)) + side * len(chips)
        else:
            chips, names = real_seabed(folder, np.random.default_rng(seed).permutation(20)[side::2])
        steps = [how if callable(how) else _same, _upsampled if fine and source != "spheres" else _same]
        for step in steps[::-1] if how is _squared else steps:  # rendering comes last
            chips = step(chips, np.random.default_rng([own_seed, 1]))
        sides.append(abs(chips).astype(np.float32))
        scenes.append(names)
    return [*sides, *scenes]
