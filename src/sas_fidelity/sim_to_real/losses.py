"""From the classifiers' answers to balanced accuracies and losses, with intervals over the scenes and the seeds."""

from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import special

from sas_fidelity.core.checks import Array
from sas_fidelity.sim_to_real.folds import Folds, Turn
from sas_fidelity.sim_to_real.records import NEGLIGIBLE_LOSS, ClassLoss, Estimate, Losses, Mixture

_LEAST_SKILL, _LEAST_FIT = 0.2, 0.6  # of the way from guessing to no mistakes, on held-out and on training chips


class Answers(NamedTuple):
    """Of one classifier."""

    taken_for: Array  # (test chips,), a class
    training_accuracy: float


def balanced_mean(values: Array, labels: Array) -> Array:
    """The mean over classes of the mean over a class's chips, for values (..., chips)."""
    return np.asarray(np.average(values, -1, 1 / np.bincount(labels)[labels]))


def estimate(values: Array, labels: Array, scenes: Array, folds: Array | None = None) -> Estimate:
    """The balanced mean of values (repeats, chips), within ±1, and its 95 % t interval.

        variance = s / (s - 1) Σ u² + the variance between repeats + 1 / chips²

    Each u sums one of the s scenes' departures from their classes' means, with their weights. The repeats' variance is
    not divided by their number, because they share their training chips. The last term is one chip's worth of doubt
    (Agresti and Min), so that no interval is a point.

    One repeat needs its `folds` (chips,). Each had its own classifier, so the first term, taken over them, stands in
    for the second.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    by_repeat, by_chip, counts = balanced_mean(values, labels), values.mean(0), np.bincount(labels)
    departures = (by_chip - (np.bincount(labels, by_chip) / counts)[labels]) / counts[labels] / len(counts)

    def between(groups: Array) -> float:
        u = np.bincount(np.unique(groups, return_inverse=True)[1], departures)
        return float(np.square(u).sum() * u.size / (u.size - 1))

    variance = between(scenes) + (by_repeat.var(ddof=1) if folds is None else between(folds)) + labels.size**-2.0
    value, reach = by_repeat.mean(), special.stdtrit(np.unique(scenes).size - 1, 0.975) * np.sqrt(variance)
    return Estimate(value=value, low=max(value - reach, -1), high=min(value + reach, 1))


def find_losses(folds: Folds, answers: Mapping[Turn, Answers]) -> Losses:
    measured, simulated = folds.is_measured, ~folds.is_measured & (folds.labels >= 0)
    labels, scenes = folds.labels[measured], folds.scenes[measured]
    taken_for = {count: _joined(folds, answers, count) for count in dict.fromkeys(t.measured_scenes for t in answers)}
    right = {count: (own[:, measured] == labels).astype(float) for count, own in taken_for.items()}
    before, after = right[None], right[0]

    accuracies = [estimate(own, labels, scenes) for own in (before, after)]
    falls = before - after
    fit = fmean(answers[turn].training_accuracy for turn in answers if turn.measured_scenes is None)
    found = estimate(falls, labels, scenes)
    loss = found if _has_learnt(accuracies, fit, found, 1 / len(folds.classes)) else None

    mixtures = [Mixture(measured_scenes=0, accuracy=accuracies[1].value, loss=loss)]
    for count in filter(None, right):  # these are trained in the first repeat only
        left = estimate(before.mean(0) - right[count], labels, scenes, folds.fold[0, measured]) if loss else None
        mixtures.append(Mixture(measured_scenes=count, accuracy=balanced_mean(right[count], labels).item(), loss=left))

    def of_class(label: int) -> ClassLoss:
        own = labels == label
        taken = taken_for[0][:, measured][:, own]
        mistakes = taken[taken != label]
        return ClassLoss(
            label=folds.classes[label],
            loss=estimate(falls[:, own], labels[own], scenes[own]) if loss else None,
            measured_accuracy=before[:, own].mean(),
            simulated_accuracy=after[:, own].mean(),
            taken_for=folds.classes[np.bincount(mistakes).argmax()] if mistakes.size else None,
            measured_chips=own.sum(),
            simulated_chips=(folds.labels[simulated] == label).sum(),
        )

    enough = (own.measured_scenes for own in mixtures if own.loss and own.loss.value <= NEGLIGIBLE_LOSS)
    classes = map(of_class, range(len(folds.classes)))
    at_home = (taken_for[0] == folds.labels)[:, simulated]
    return Losses(
        finding="did not learn" if loss is None else "loss" if loss.low > 0 else "no loss shown",
        loss=loss,
        scenes_needed=next(enough, None),
        measured_accuracy=accuracies[0],
        simulated_accuracy=accuracies[1],
        training_accuracy=fit,
        accuracy_on_simulation=balanced_mean(at_home, folds.labels[simulated]).mean(),
        mixtures=mixtures,
        classes=sorted(classes, key=lambda own: own.simulated_accuracy - own.measured_accuracy),
    )


def _has_learnt(accuracies: list[Estimate], fit: float, loss: Estimate, chance: float) -> bool:
    """Two classifiers that both guess, or are both half trained, are equally good whatever the simulator is."""
    beats_guessing = any(own.low > chance and own.value > chance + _LEAST_SKILL * (1 - chance) for own in accuracies)
    return beats_guessing and (fit > chance + _LEAST_FIT * (1 - chance) or not loss.low <= 0 <= loss.high)


def _joined(folds: Folds, answers: Mapping[Turn, Answers], measured_scenes: int | None) -> Array:
    """What each chip was taken for (repeats, chips), by the classifier that had not seen it; -1 if none was asked."""
    turns = [turn for turn in answers if turn.measured_scenes == measured_scenes]
    taken_for = np.full((max(turn.repeat for turn in turns) + 1, len(folds.labels)), -1)
    for turn in turns:
        taken_for[turn.repeat, folds.is_test(turn)] = answers[turn].taken_for
    return taken_for
