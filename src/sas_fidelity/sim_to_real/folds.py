"""Which chips each classifier trains on, and which it is tested on. Every measured scene is held out in its turn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.copies import fingerprints, which_are_copies
from sas_fidelity.classifier.split import CLASSES, split_chips
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

_ASKED_AT_ONCE = 1000


class Turn(NamedTuple):
    """One classifier. It trains on the simulation and on so many measured scenes; with None, on all of those alone."""

    repeat: int
    fold: int
    measured_scenes: int | None


@dataclass(frozen=True, eq=False)
class Folds:
    """The arrays have an entry for each chip, the measured ones first."""

    classes: list[str]  # the measured side's
    labels: Array  # a place in `classes`; -1 for a class that is only simulated, whose chips play no part
    is_measured: Array
    scenes: Array  # numbers. Scenes that share a name or a chip are one, on either side.
    fold: Array  # (repeats, chips)
    seed: int

    @property
    def count(self) -> int:
        return int(self.fold.max()) + 1

    @property
    def training_scenes(self) -> int:
        """The measured scenes that every fold has to train on."""
        scenes, folds = self.scenes[self.is_measured], self.fold[:, self.is_measured]
        return min(np.unique(scenes[own != fold]).size for own in folds for fold in range(self.count))

    def is_test(self, turn: Turn) -> Array:
        """Held-out simulated chips show whether a classifier learnt at least the simulation."""
        takes_part = self.is_measured | (turn.measured_scenes == 0)
        return np.asarray((self.fold[turn.repeat] == turn.fold) & (self.labels >= 0) & takes_part)

    def is_training(self, turn: Turn) -> Array:
        free = (self.fold[turn.repeat] != turn.fold) & (self.labels >= 0)
        measured = free & self.is_measured
        if turn.measured_scenes is None:
            return np.asarray(measured)
        rng = np.random.default_rng([self.seed, turn.repeat, turn.fold])
        added = _classes_in_turn(self.scenes[measured], self.labels[measured], rng)[: turn.measured_scenes]
        return np.asarray(free & (~self.is_measured | np.isin(self.scenes, added)))


def make_folds(comparison: Comparison, count: int, repeats: int, seed: int) -> Folds:
    """Each repeat deals the scenes anew. How the measured ones fall does not depend on the simulator."""
    names = np.asarray(comparison.classes)
    is_measured = np.arange(len(names)) < len(comparison.scenes[0])
    classes = np.unique(names[is_measured])
    labels = np.where(np.isin(names, classes), np.searchsorted(classes, names), -1)
    split = split_chips(*comparison.zeta, comparison.scenes[0], _with_their_originals(comparison), seed)
    scenes = np.unique(split.groups, return_inverse=True)[1]
    count = min(count, np.unique(scenes[is_measured]).size)
    fold = np.full((repeats, scenes.max() + 1), -1)
    for repeat, dealt in enumerate(fold):
        rng = np.random.default_rng([seed, repeat])
        for side, own in zip(CLASSES, (is_measured, ~is_measured & (labels >= 0)), strict=True):
            _deal(dealt, scenes[own], labels[own], count, rng)
            for label in np.unique(labels[own]):
                if np.ptp(dealt[scenes[own & (labels == label)]]) == 0:
                    raise InputError(
                        f"{side}: the class {str(classes[label])!r} lies in too few scenes to be both trained on and"
                        " held out; add scenes of it, or leave its chips out"
                    )
    return Folds(classes.tolist(), labels, is_measured, scenes, fold[:, scenes], seed)


def _with_their_originals(comparison: Comparison) -> Array:
    """The simulated chips' scenes. A near copy of a measured chip takes that one's, or it would give the test away."""
    (measured, simulated), scenes = comparison.zeta, comparison.scenes[1].astype(object)
    prints = fingerprints(measured)
    for first in range(0, len(simulated), _ASKED_AT_ONCE):
        asked = np.arange(first, min(first + _ASKED_AT_ONCE, len(simulated)))
        likeness = fingerprints(simulated[asked]) @ prints.T
        copies = which_are_copies(simulated, measured, likeness, asked)
        scenes[copies] = comparison.scenes[0][likeness[copies - first].argmax(1)]
    return scenes


def _scenes_by_class(scenes: Array, labels: Array, rng: np.random.Generator) -> list[Array]:
    """Each class's scenes in a random order, the rarest class first."""
    return sorted((rng.permutation(np.unique(scenes[labels == label])) for label in np.unique(labels)), key=len)


def _deal(dealt: Array, scenes: Array, labels: Array, count: int, rng: np.random.Generator) -> None:
    """Give each scene that has no fold in `dealt` the one with the fewest scenes of its class, and then of all."""
    of_all = np.zeros(count, int)
    for own in _scenes_by_class(scenes, labels, rng):
        of_class = np.bincount(dealt[own] + 1, minlength=count + 1)[1:]
        for scene in own[dealt[own] < 0]:
            dealt[scene] = fold = np.lexsort((of_all, of_class))[0]
            of_class[fold] += 1
            of_all[fold] += 1


def _classes_in_turn(scenes: Array, labels: Array, rng: np.random.Generator) -> list[int]:
    """The scenes in a random order, in which even the first few hold every class."""
    by_class = _scenes_by_class(scenes, labels, rng)
    rounds = np.concatenate([np.arange(len(own)) for own in by_class])
    return list(dict.fromkeys(np.concatenate(by_class)[np.argsort(rounds, kind="stable")].tolist()))
