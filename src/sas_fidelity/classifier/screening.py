"""What an AUC cannot see: copies, too little variety, and a few very bad chips among many good ones."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from sas_fidelity.classifier.copies import fingerprints, which_are_copies
from sas_fidelity.classifier.flags import Flagged, Screen
from sas_fidelity.classifier.normalisation import evenly
from sas_fidelity.core.checks import Array
from sas_fidelity.statistics.bank import NAMES

_MOST_EXAMINED = 1000  # chips that are held against all others, so that time grows no faster than the chips
_SHRINKAGE = 0.01
_UNIT_SCENES, _CONVICTING_BITS = 5, 16
_FAR = 3.0  # a chip this odd is named even alone
# A few broad statistics. Among all sixty, a chip that is very odd in a few would be lost.
_GRAIN = ["grain", "coarse_grain", "speckle_stretch", "texture_2"]
_BROAD = np.isin(NAMES, [*_GRAIN, "level_spread", "scintillation", "patchiness", "peak_contrast"])
_Sides = Sequence[Array]


def screen_chips(zeta: _Sides, statistics: _Sides, scenes: _Sides, names: _Sides, mixed_alike: _Sides) -> Screen:
    """Each side's ζ (chips, y, x), statistics (chips, features), scenes and names (chips,). Both pools count.

    Strays are sought among the chips numbered in `mixed_alike`, since a class that is seldom measured would look odd.
    """
    prints = [fingerprints(side) for side in zeta]

    def copies(side: int, of_side: int) -> Flagged:
        asked = evenly(len(zeta[side]), _MOST_EXAMINED)
        likeness = prints[side][asked] @ prints[of_side].T
        if side == of_side:
            likeness[asked[:, None] <= np.arange(len(zeta[side]))] = 0
        return Flagged.of(which_are_copies(zeta[side], zeta[of_side], likeness, asked), asked.size, names[side])

    broad = [own[chips][:, _BROAD] for own, chips in zip(statistics, mixed_alike, strict=True)]
    strays, has_bad_minority = _strays(broad, [own[chips] for own, chips in zip(scenes, mixed_alike, strict=True)])
    return Screen(
        copies=copies(1, 0),
        repeats=copies(1, 1),
        measured_repeats=copies(0, 0),
        strays=Flagged.of(mixed_alike[1][strays], len(mixed_alike[1]), names[1]),
        has_bad_minority=has_bad_minority,
    )


def _strays(statistics: _Sides, scenes: _Sides) -> tuple[Array, bool]:
    """The simulated chips worth naming, and whether they condemn the simulator.

    A scene is as odd as its oddest chip, in units of the oddest few measured scenes. With no true difference, the
    k oddest scenes are all simulated with a chance of about s^k, for the simulated share s. That could never convict
    a handful, so k scenes of oddness r or more count as (k - 1) r³. The first is free: any survey may hold one oddity.
    """
    measured, simulated = oddness(statistics, scenes)
    measured_scenes, simulated_scenes = map(_by_scene, (measured, simulated), scenes)
    unit = measured_scenes[: np.clip(measured_scenes.size // 2, 1, _UNIT_SCENES)].mean() + 1e-9
    order = np.argsort(-simulated, kind="stable")
    beyond = order[simulated[order] > measured.max()]
    if beyond.size > simulated.size / 2:  # no minority, but a difference that is the classifiers' to judge
        return beyond[:0], False
    share = 1 / (1 + min(measured.size / simulated.size, measured_scenes.size / simulated_scenes.size))
    ratios = simulated_scenes[simulated_scenes > measured.max()] / unit
    bits = -np.log2(share) * np.arange(ratios.size) * ratios**3
    if (convicting := ratios[bits >= _CONVICTING_BITS]).size:
        return beyond[simulated[beyond] > (measured.max() + unit * convicting.min()) / 2], True
    return beyond[simulated[beyond] > _FAR * unit], False


def _by_scene(values: Array, scenes: Array) -> Array:
    """Each scene's highest, in falling order."""
    order = np.argsort(-values, kind="stable")
    return np.asarray(values[order[np.sort(np.unique(scenes[order], return_index=True)[1])]])


def oddness(statistics: _Sides, scenes: _Sides) -> list[Array]:
    """For each side, each chip's distance (chips,) to the nearest measured chip of another scene.

    Distances are Mahalanobis's, by the covariance of the less odd three quarters of both sides, so that odd chips do
    not hide by widening it. It is shrunk a little, since some statistics are nearly the same.
    """
    both, (_, scene) = np.concatenate(statistics), np.unique(np.concatenate(scenes), return_inverse=True)
    measured, sample = evenly(len(statistics[0]), _MOST_EXAMINED), evenly(len(both), _MOST_EXAMINED)
    spread = np.subtract(*np.quantile(both, [0.9, 0.1], axis=0))
    scaled = whitened = both / np.maximum(spread, 1e-3)

    def distances(chips: Array) -> Array:
        is_elsewhere = scene[chips, None] != scene[measured]
        return np.asarray(cdist(whitened[chips], whitened[measured]).min(1, where=is_elsewhere, initial=np.inf))

    for _ in range(2):
        usual = sample[np.argsort(distances(sample), kind="stable")[: 3 * sample.size // 4]]
        variances, axes = np.linalg.eigh(np.cov(scaled[usual].T))
        whitened = scaled @ axes / np.sqrt(variances.clip(0) + _SHRINKAGE * variances.mean() + 1e-9)
    parts = np.array_split(np.arange(len(both)), -(-len(both) // _MOST_EXAMINED))
    return np.split(np.concatenate(list(map(distances, parts))), [len(statistics[0])])
