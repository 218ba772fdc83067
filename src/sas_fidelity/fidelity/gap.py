"""The gap: how much farther a simulated chip lies from a measured one than chips lie from their own kind.

    gap = (d(measured, simulated) - [d(measured, measured) + d(simulated, simulated)] / 2) / d(measured, measured)

d is the mean, over pairs of chips from different scenes, of Σ |Δ statistic| / spread. This is an energy distance.
For one statistic with distribution functions F and G, the numerator is ∫ (F - G)² dx, which sorting gives at once.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.findings import Gap as Gap
from sas_fidelity.statistics.bank import STATISTICS, chip_statistics
from sas_fidelity.statistics.ruler import LEAST_SPREADS
from sas_fidelity.statistics.ruler import Ruler as Ruler
from sas_fidelity.statistics.ruler import Sample as Sample

FEWEST_SCENES = 3
_MOST_FOLDS, _FLIPS = 24, 1999
# A target is seen once in a chip and in only some chips, where speckle is seen all over every one.
EMPHASIS = np.array([2 if own.family in ("highlight", "shadow") else 1 for own in STATISTICS])

Samples = tuple[Sample, Sample]  # measured, simulated


class TooFewScenesError(InputError):
    """A gap needs pairs of scenes, with one scene to spare for its interval."""


class _Estimate(NamedTuple):
    parts: Array  # (statistics,), which sum to the gap
    influence: Array  # (most folds,): the jackknife's variance is the sum of their squares
    products: Array  # (most folds, most folds), which sum to the gap before its bias is taken off
    folds: int


def samples_of(comparison: Comparison, statistics: Sequence[Array] | None = None) -> Samples:
    """`statistics` are each side's, where they are known already."""
    statistics = statistics or [chip_statistics(zeta, comparison.dynamic_range_db) for zeta in comparison.zeta]
    measured, simulated = map(Sample, statistics, comparison.scenes, [side.labels for side in comparison.sides])
    return measured, simulated


def gap_between(measured: Sample, simulated: Sample, seed: int = 0, grouped: bool = True) -> Gap:
    """Where both sides have labels, the mean of the classes' gaps, so that the mix of classes does not count."""
    return gap_and_parts(measured, simulated, seed, grouped)[0]


def gap_and_parts(measured: Sample, simulated: Sample, seed: int = 0, grouped: bool = True) -> tuple[Gap, Array]:
    """The gap, and what each statistic adds to it (statistics,).

    The p-value swaps the sides within folds of scenes, which changes the sign of their F - G.
    """
    (estimate,) = _balanced((measured, simulated))
    value = estimate.parts.sum()
    if not grouped:
        return Gap(value=value), estimate.parts
    signs = np.random.default_rng(seed).choice([-1, 1], (_FLIPS, _MOST_FOLDS))
    # With its bias, the gap would raise false alarms. Without, it may pass even the swap that changes nothing.
    least = min(value, estimate.products.sum())
    reached = np.count_nonzero(np.vecdot(signs @ estimate.products, signs) >= least - 1e-12)
    reach = special.stdtrit(estimate.folds - 1, 0.975) * np.linalg.norm(estimate.influence)
    high = max(value, 0) + reach
    high += reach**2 / (2 * high + 1e-12)  # the error grows with the gap, so a low estimate understates its own
    return Gap(value=value, low=value - reach, high=high, p_value=(reached + 1) / (_FLIPS + 1)), estimate.parts


def class_gaps(measured: Sample, simulated: Sample, seed: int = 0, grouped: bool = True) -> dict[str, Gap]:
    """Of each class that has enough scenes on both sides."""
    by_class = _by_class([measured, simulated])
    return {label: gap_between(own, other, seed, grouped) for label, (own, other) in by_class.items()}


def gap_classes(measured: Sample, simulated: Sample) -> list[str]:
    """Those that the gap is the mean of."""
    return list(_by_class([measured, simulated]))


def p_closer(sets: Mapping[str, Samples]) -> dict[str, dict[str, float]]:
    """[one][other]: the p-value of the claim that one has the smaller gap, by a t-test paired over the measured scenes.

    All hold the same measured chips, but matched levels round those to suit each simulator.
    """
    found: dict[str, dict[str, float]] = {name: {} for name in sets}
    known: dict[object, _Estimate] = {}  # a set is mostly dealt the same folds, whichever it is paired with
    for one, other in combinations(sets, 2):
        first, second = _balanced(sets[one], sets[other], known=known)
        error = np.linalg.norm(first.influence - second.influence) + 1e-12
        found[one][other] = float(special.stdtr(first.folds - 1, (first.parts.sum() - second.parts.sum()) / error))
        found[other][one] = 1 - found[one][other]
    return found


def _scene_count(samples: Sequence[Sample]) -> int:
    return min(np.unique(sample.scenes).size for sample in samples)


def _by_class(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    if any(sample.labels is None for sample in samples):
        return {"all": list(samples)} if _scene_count(samples) >= FEWEST_SCENES else {}
    labels = np.unique(np.asarray(samples[0].labels)).tolist()
    classes = {label: [sample.part(sample.labels == label) for sample in samples] for label in labels}
    return {label: sides for label, sides in classes.items() if _scene_count(sides) >= FEWEST_SCENES}


def _balanced(*pairs: Samples, known: dict[object, _Estimate] | None = None) -> list[_Estimate]:
    """Of each pair, on the same folds of the measured scenes. `known` keeps estimates between calls."""
    samples, known = [sample for pair in pairs for sample in pair], {} if known is None else known
    by_class: list[list[_Estimate]] = []
    for label, of_class in _by_class(samples).items():
        measured, simulated = of_class[::2], of_class[1::2]
        folds, *simulated_folds = _deal([measured[0], *simulated])
        by_class.append([])
        for pair, one, other, other_folds in zip(pairs, measured, simulated, simulated_folds, strict=True):
            if (key := (id(pair), label, folds.tobytes(), other_folds.tobytes())) not in known:
                known[key] = _estimate(one, other, other_folds, folds)
            by_class[-1].append(known[key])
    if not by_class:
        of_a_class = " of one class" if all(sample.labels is not None for sample in samples) else ""
        raise TooFewScenesError(f"a gap needs {FEWEST_SCENES} or more scenes{of_a_class} on each side; add scenes")
    means = []
    for estimates in zip(*by_class, strict=True):
        parts, influence, products, counts = zip(*estimates, strict=True)
        means.append(_Estimate(np.mean(parts, 0), np.mean(influence, 0), np.mean(products, 0), min(counts)))
    return means


def _deal(samples: Sequence[Sample]) -> list[Array]:
    """Each chip's fold (chips,). A scene lies in one fold on every side that has it, so it never meets its twin."""
    count = min(_scene_count(samples), _MOST_FOLDS)
    names, numbers = zip(*(np.unique(sample.scenes, return_inverse=True) for sample in samples), strict=True)
    twinned = set(names[0].tolist()) & {name for own in names[1:] for name in own.tolist()}
    in_order = sorted(names[0].tolist(), key=lambda name: name not in twinned)
    measured = {name: place % count for place, name in enumerate(in_order)}
    dealt = []
    for own, number in zip(names, numbers, strict=True):
        folds = np.array([measured.get(name, -1) for name in own.tolist()])
        emptiest_first = np.argsort(np.bincount(folds[folds >= 0], minlength=count), kind="stable")
        folds[folds < 0] = np.resize(emptiest_first, np.count_nonzero(folds < 0))
        dealt.append(folds[number])
    return dealt


def _estimate(measured: Sample, simulated: Sample, simulated_folds: Array, folds: Array) -> _Estimate:
    """∫ (F - G)² is taken as ∫ (F - G)_a (F - G)_b over pairs of different folds, so that it has no bias."""
    count = folds.max() + 1
    groups = np.concatenate([folds, count + simulated_folds])
    sizes = np.bincount(groups, minlength=2 * count)
    steps = np.eye(2 * count) / sizes.clip(1)
    both = np.concatenate([measured.statistics, simulated.statistics])
    apart, between = np.empty((2, both.shape[1], count, count))
    for statistic, values in enumerate(both.T):
        order = np.argsort(values)
        widths, below = np.diff(values[order]), steps[groups[order[:-1]]].cumsum(0)
        own, excess = below[:, :count], below[:, :count] - below[:, count:]
        one_way = (own.T * widths) @ (1 - own)
        apart[statistic], between[statistic] = one_way + one_way.T, (excess.T * widths) @ excess
    apart += LEAST_SPREADS[:, None, None]

    worth = sizes[:count] * sizes[count:] / (sizes[:count] + sizes[count:])
    pairs = np.outer(worth, worth) * (1 - np.eye(count))
    apart, between = apart * pairs, between * pairs
    all_apart, all_between = apart.sum((1, 2)), between.sum((1, 2))
    weights = EMPHASIS * all_apart / Ruler.of(measured).spread
    weights /= weights.sum()
    ratios = all_between / all_apart
    left_out = (all_between[:, None] - 2 * between.sum(2)) / (all_apart[:, None] - 2 * apart.sum(2))
    # A ratio is biased. At no gap the bias falls as 1 / count², of which the jackknife's correction would take twice.
    ratios -= (count - 1) / 2 * (left_out.mean(1) - ratios)
    influence = weights @ (left_out - left_out.mean(1, keepdims=True)) * np.sqrt((count - 1) / count)
    spare = (0, _MOST_FOLDS - count)
    products = np.tensordot(weights / all_apart, between, 1)
    return _Estimate(weights * ratios, np.pad(influence, spare), np.pad(products, spare), count)
