"""The chips of one comparison, and the crops that are drawn from them.

A crop is a row of five integers: label, chip, top, left, and the side (0 measured, 1 simulated) that holds the chip.
Where the sides are to be told apart, the label is the side.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sas_fidelity.classifier.architecture import Shape, crop_shape
from sas_fidelity.classifier.split import Split
from sas_fidelity.core.checks import Array


@dataclass(frozen=True, eq=False)
class Pools:
    """Each side's ζ (chips, y, x), never copied; the centre crops of each pool; the training pool's statistics."""

    zeta: tuple[Array, Array]
    training: Array
    test: Array
    mean: float
    spread: float
    classes: int = 2

    @property
    def crop(self) -> Shape:
        return crop_shape(self.zeta[0].shape[1:])

    @cached_property
    def shares(self) -> Array:
        """Of its label's draws, for each training chip. The sides give equal parts, so that neither is drowned."""
        labels, sides = self.training[:, 0], self.training[:, 4]
        counts = np.bincount(2 * labels + sides, minlength=2 * self.classes).reshape(-1, 2)
        return np.asarray(1 / counts[labels, sides] / np.count_nonzero(counts, axis=1)[labels])

    def draw(self, rng: np.random.Generator, steps: int, batch_size: int) -> Array:
        """Random crops (steps, batch_size, 5) of the training pool, with the labels in equal parts."""
        labels = np.unique(self.training[:, 0])
        each = -(-batch_size // len(labels))
        crops = np.concatenate([self._of_label(label, rng, (steps, each)) for label in labels], axis=1)
        if crops.shape[1] > batch_size:
            kept = rng.random(crops.shape[:2]).argsort(axis=1)[:, :batch_size]
            crops = np.take_along_axis(crops, kept[..., None], axis=1)
        margin = np.subtract(self.zeta[0].shape[1:], self.crop)
        crops[..., 2:4] = rng.integers(0, margin, (steps, batch_size, 2), endpoint=True)
        return crops

    def _of_label(self, label: int, rng: np.random.Generator, shape: Shape) -> Array:
        own = self.training[:, 0] == label
        shares = self.shares[own]
        return rng.choice(self.training[own], shape, p=shares if np.ptp(shares) else None)


def make_pools(measured_zeta: Array, simulated_zeta: Array, split: Split) -> Pools:
    """For telling the sides apart."""
    return labelled_pools((measured_zeta, simulated_zeta), split.labels, split.is_training, split.is_test)


def labelled_pools(sides: tuple[Array, Array], labels: Array, is_training: Array, is_test: Array) -> Pools:
    """The last three have an entry for each chip, the measured ones first. Labels count from 0."""
    # One array type whatever the caller holds, so that the kernels compile once.
    measured, simulated = (np.require(side, np.float32, ["C", "W", "A"]) for side in sides)
    zeta, shape = (measured, simulated), measured.shape[1:]
    crops = np.empty((labels.size, 5), np.int64)
    crops[:, 0] = labels
    crops[:, 1] = np.concatenate([np.arange(len(chips)) for chips in zeta])
    crops[:, 2:4] = np.subtract(shape, crop_shape(shape)) // 2
    crops[:, 4] = np.arange(labels.size) >= len(measured)
    training = crops[is_training]
    chips = (zeta[side][chip] for chip, side in training[:, [1, 4]])
    means, variances = np.array([(chip.mean(), chip.var()) for chip in chips], float).T
    spread = float(np.sqrt(variances.mean() + means.var()))
    return Pools(zeta, training, crops[is_test], float(means.mean()), spread or 1.0, int(labels.max()) + 1)
