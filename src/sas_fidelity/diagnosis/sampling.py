"""The scene as a diagnosis's unit: a sample of whole scenes, which bounds the work, and each scene's means."""

import hashlib

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.statistics.ruler import Sample

MOST_CHIPS, MOST_PIXELS = 1000, 20_000_000  # of each side
LEAST_SCENES = 32


def sample_scenes(scenes: Array, chip_shape: tuple[int, ...]) -> Array:
    """Ascending indices of the chips to describe, from each chip's scene (chips,)."""
    return some_scenes(scenes, int(np.clip(MOST_PIXELS // np.prod(chip_shape), LEAST_SCENES, MOST_CHIPS)), LEAST_SCENES)


def some_scenes(scenes: Array, most_chips: int, least_scenes: int) -> Array:
    """The scene is the unit of every test, so where few scenes would fill the sample, `least_scenes` are thinned."""
    if scenes.size <= most_chips:
        return np.arange(scenes.size)
    places = _scene_places(scenes)
    fitting = int((np.bincount(places).cumsum() <= most_chips).sum())
    count = min(max(fitting, least_scenes), places.max() + 1)
    each = most_chips if fitting >= least_scenes else most_chips // count
    rng = np.random.default_rng(0)
    return np.sort(np.concatenate([rng.permutation(np.flatnonzero(places == own))[:each] for own in range(count)]))


def scene_means(side: Sample) -> tuple[Array, Array]:
    """Names (scenes,), and means (scenes, statistics)."""
    names, scene, counts = np.unique(side.scenes, return_inverse=True, return_counts=True)
    return names, np.column_stack([np.bincount(scene, values) / counts for values in side.statistics.T])


def _scene_places(scenes: Array) -> Array:
    """(chips,): each scene's place in the order of the names' hashes, so that both sides take the scenes they share."""
    names, scene = np.unique(scenes, return_inverse=True)
    hashes = [hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest() for name in names]
    return np.asarray(np.argsort(np.argsort(hashes))[scene])
