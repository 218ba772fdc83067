"""Half of the groups for training and half for testing, so that no scene is on both sides."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

MIN_CHIPS = 8  # of each class, in each pool
RUNS = 8  # of neighbouring chips, where there are no groups
CLASSES = ("measured", "simulated")


class TooFewChipsError(InputError):
    """A pool would be too small to tell anything."""


@dataclass(frozen=True, eq=False)
class Split:
    """For each chip, the measured ones first: its label (0 measured, 1 simulated), its group, and its pool."""

    labels: Array
    groups: Array
    is_test: Array
    is_training: Array  # the rest, but for chips that were left out to give both sides one mix of classes


def split_chips(
    measured: Array,
    simulated: Array,
    measured_groups: ArrayLike | None,
    simulated_groups: ArrayLike | None,
    seed: int,
    classes: Array | None = None,
) -> Split:
    """Split two stacks (chips, y, x) by group. Equal labels, and identical chips, fall in the same pool.

    Given every chip's class, the measured ones first, each pool holds one mix of classes from both sides.
    """
    split = _split_apart(measured, simulated, measured_groups, simulated_groups, seed)
    if classes is None:
        return split
    rng, pools = np.random.default_rng([seed, 1]), (split.is_test.copy(), split.is_training.copy())
    for pool in pools:
        pool[pool] = in_one_mix(classes[pool], split.labels[pool], rng)
        if (fewest := np.bincount(split.labels[pool], minlength=2).min()) < MIN_CHIPS:
            raise TooFewChipsError(
                f"with the same mix of classes on both sides, {fewest} chips of a side are left in one half of the"
                f" split, and each half needs {MIN_CHIPS}; add scenes of the classes that both sides have"
            )
    return Split(split.labels, split.groups, *pools)


def in_one_mix(classes: Array, sides: Array, rng: np.random.Generator) -> Array:
    """Which chips to keep. The mix is that of each class's lesser count, and each side keeps as many as fit it."""
    names, numbers = np.unique(classes, return_inverse=True)
    counts = np.bincount(2 * numbers + sides, minlength=2 * len(names)).reshape(-1, 2)
    shared, is_kept = np.flatnonzero(counts.all(1)), np.zeros(len(classes), bool)
    mix = counts[shared].min(1, keepdims=True)
    wanted = np.rint(mix * (counts[shared] / mix).min(0, initial=np.inf)).astype(int)
    for (place, side), count in np.ndenumerate(wanted):
        is_kept[rng.choice(np.flatnonzero((numbers == shared[place]) & (sides == side)), count, replace=False)] = True
    return is_kept


def _split_apart(
    measured: Array, simulated: Array, measured_groups: ArrayLike | None, simulated_groups: ArrayLike | None, seed: int
) -> Split:
    for side, chips in zip(CLASSES, (measured, simulated), strict=True):
        if len(chips) < 2 * MIN_CHIPS:
            raise TooFewChipsError(
                f"{side} has too few chips to tell anything: {len(chips)}, and {2 * MIN_CHIPS} are needed"
            )
    labels = np.repeat([0, 1], [len(measured), len(simulated)])
    given = np.array(
        group_names("measured_groups", measured_groups, len(measured))
        + group_names("simulated_groups", simulated_groups, len(simulated))
    )
    copies = _copies([*measured, *simulated])
    try:
        return _split(labels, given, copies, seed)
    except TooFewChipsError:
        repeats = sum(max(int(labels[chips].sum()) - 1, 0) for chips in copies)
        if repeats <= len(simulated) / 2:
            raise
    # A simulator that only repeats itself deserves to be told apart, and a leak of its chips can do nothing worse.
    return _split(labels, given, [chips[labels[chips] == 0] for chips in copies], seed)


def _split(labels: Array, given: Array, copies: list[Array], seed: int) -> Split:
    names, numbers = np.unique(given, return_inverse=True)
    merged = _merge(numbers, copies)
    is_test = np.isin(merged, _test_groups(merged, labels, seed))
    for label, side in enumerate(CLASSES):
        own = labels == label
        in_test, count = is_test[own].sum(), np.unique(merged[own]).size
        if (fewest := min(in_test, own.sum() - in_test)) < MIN_CHIPS:
            cause = " once groups that share identical chips are merged" if (merged != numbers).any() else ""
            raise TooFewChipsError(
                f"{side}_groups: too few groups, or too uneven: {count}{cause}, which leaves {fewest} chips in one"
                f" half of the split, and each half needs {MIN_CHIPS}; add scenes"
            )
    return Split(labels, names[merged], is_test, ~is_test)


def group_names(field: str, groups: ArrayLike | None, count: int) -> list[str]:
    """Labels as text, so that 3, 3.0 and "3" are one scene."""
    if groups is None:
        return [f"run {chip * RUNS // count}" for chip in range(count)]
    labels = np.atleast_1d(np.asarray(groups, object).squeeze())
    if labels.shape != (count,):
        raise InputError(f"{field} must have one label for each of {count} chips, but has shape {labels.shape}")
    names = []
    for chip, label in enumerate(labels):
        if isinstance(label, float | np.floating) and float(label).is_integer():
            label = int(label)
        name = label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)
        if not isinstance(label, str) and name in ("None", "nan", "<NA>", "NaT"):
            raise InputError(f"{field} has no label for chip {chip}")
        names.append(name)
    return names


def _copies(chips: list[Array]) -> list[Array]:
    """The sets of chips that are the same byte for byte. Only those with the same sum need a hash."""
    _, sums, counts = np.unique([chip.sum() for chip in chips], return_inverse=True, return_counts=True)
    alike = defaultdict(list)
    for index in np.flatnonzero(counts[sums] > 1).tolist():
        alike[hashlib.sha256(chips[index].tobytes()).digest()].append(index)
    return [np.array(own) for own in alike.values()]


def _merge(groups: Array, copies: list[Array]) -> Array:
    """Give groups that are linked by copies the lowest number among them."""
    links = np.array([pair for chips in copies for pair in pairwise(groups[chips])])
    if not links.size:
        return groups
    from scipy import sparse  # every stage would wait for it

    graph = sparse.coo_array((np.ones(len(links)), tuple(links.T)), shape=(groups.max() + 1,) * 2)
    _, components = sparse.csgraph.connected_components(graph, directed=False)
    _, lowest = np.unique(components, return_index=True)
    return np.asarray(lowest[components[groups]])


def _test_groups(groups: Array, labels: Array, seed: int) -> Array:
    """Deal the groups out in turn: each class's own on either side of the shared ones, so that both are halved."""
    measured, simulated = groups[labels == 0], groups[labels == 1]
    kinds = np.setdiff1d(measured, simulated), np.intersect1d(measured, simulated), np.setdiff1d(simulated, measured)
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(kind) for kind in kinds])[1::2]
