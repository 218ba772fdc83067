"""Train a target classifier on simulated scenes, measured ones or both, and test it on held-out measured scenes."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.transfer_records import Estimate, Training
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.metrics import placements
from sas_fidelity.fidelity.records import Run


def mixture(measured: Array, simulated: Array, scenes: Array, simulated_scenes: Sequence[str]) -> Array:
    """Measured ζ (2 classes, chips, y, x), with the simulated chips in place of those of some scenes (chips,)."""
    return np.where(np.isin(scenes, simulated_scenes)[:, None, None], simulated, measured)


def check_held_out(outcomes: Sequence[Outcome], test_scenes: Sequence[str]) -> None:
    """That training chose the scenes that `held_out` foretold, or it would have been tested on simulated ones."""
    if set(outcomes[0].test_groups) != set(test_scenes):
        raise InputError("some scenes hold identical chips, so no split keeps them apart; remove the copies")


def held_out(scenes: Array, seed: int) -> list[str]:
    """The test scenes that training will choose. Unless chips repeat, they follow from the names and the seed."""
    distinct = np.arange(2.0 * len(scenes)).reshape(2, -1, 1, 1)
    split = split_chips(distinct[0], distinct[1], scenes, scenes, seed)
    return np.unique(split.groups[split.is_test]).tolist()


def task_runs(outcomes: Sequence[Outcome]) -> list[Run]:
    """Runs with no α: these AUCs measure a task, and not fidelity. Nor is one below 0.5 the sign of a leak here."""
    no_alpha = dict.fromkeys(("alpha", "alpha_low", "alpha_high"))
    runs = zip(evaluate(outcomes).runs, outcomes, strict=True)
    return [run.model_copy(update=no_alpha | {"status": outcome.status}) for run, outcome in runs]


def summarise(outcomes: Sequence[Outcome], measured_scenes: int, baseline: Sequence[Outcome] = ()) -> Training:
    """`baseline` holds the same networks, trained on measured scenes alone."""
    alive = {outcome.network: outcome for outcome in outcomes if outcome.status != "failed"}
    pairs = [(own, alive[own.network]) for own in baseline if own.status != "failed" and own.network in alive]
    loss = None
    if pairs:
        before, after = (np.array([outcome.test_scores[-1] for outcome in side]) for side in zip(*pairs, strict=True))
        loss = auc_loss(before, after, outcomes[0].test_labels, outcomes[0].test_groups)
    aucs = {name: pool_auc(outcome.test_scores[-1], outcome.test_labels) for name, outcome in alive.items()}
    return Training(measured_scenes=measured_scenes, aucs=aucs, loss=loss)


def auc_loss(before: Array, after: Array, labels: Array, scenes: Array) -> Estimate:
    """The mean over networks of AUC(before) - AUC(after), for scores (networks, chips) of the same chips.

    The variance is n / (n - 1) Σ u² over n scenes, where u sums a scene's centred falls in placement, each over its
    class's size. Pairing takes out what the two share: an easy scene is easy for both.
    """
    falls = np.mean(
        [placements(one, labels) - placements(two, labels) for one, two in zip(before, after, strict=True)], 0
    )
    loss = float(falls[labels == 1].mean())
    u = np.bincount(np.unique(scenes, return_inverse=True)[1], (falls - loss) / np.bincount(labels)[labels])
    if u.size < 2:
        return Estimate(value=loss, low=-1, high=1)
    reach = special.stdtrit(u.size - 1, 0.975) * np.sqrt(np.square(u).sum() * u.size / (u.size - 1))
    return Estimate(value=loss, low=max(loss - reach, -1), high=min(loss + reach, 1))
