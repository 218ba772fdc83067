"""From training outcomes to the numbers in their run records. Needs neither torch nor numba."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.findings import SPECKLE, Control, Verdict
from sas_fidelity.fidelity.intervals import alpha_interval, auc_interval
from sas_fidelity.fidelity.metrics import alpha, cross_entropy, roc_curve
from sas_fidelity.fidelity.records import FALSE_POSITIVE_RATES, Run
from sas_fidelity.fidelity.relabelling import LEVEL, Relabelled, relabel
from sas_fidelity.fidelity.verdict import choose_verdict, find_leaks, read_control

UNSETTLED = 0.15  # in α, between the finalists
# α is symmetric about AUC 0.5, so a leak would read as low fidelity. It gets no α.
_LEAK = {"status": "likely leak", "alpha": None, "alpha_low": None, "alpha_high": None}


class Evaluation(NamedTuple):
    """A run for each outcome, and what the `Condition` records of them all."""

    runs: list[Run]
    verdict: Verdict
    chip_mean_auc: float
    chip_mean_p_value: float | None
    speckle_auc: float


def evaluate(outcomes: Sequence[Outcome], repeats: Sequence[Outcome] = (), grouped: bool = True) -> Evaluation:
    """Outcomes that share a test pool. `repeats` are the same networks with other seeds and splits.

    Unless `grouped`, the scenes are a guess, so intervals and p-values are withheld.
    """
    first = outcomes[0]
    verdict, test = judge(outcomes, grouped, {SPECKLE: first.test_speckle_scores})
    runs = [_run(outcome, [other for other in repeats if other.network == outcome.network]) for outcome in outcomes]
    speckle_auc = pool_auc(first.test_speckle_scores, first.test_labels)
    alive = [index for index, run in enumerate(runs) if run.auc is not None]
    leaks = find_leaks(np.array([*(runs[index].auc for index in alive), speckle_auc]), test)
    for place, index in enumerate(alive):
        fields = {} if test is None else _intervals(outcomes[index]) | {"p_value": float(test.p_values()[place])}
        runs[index] = runs[index].model_copy(update=fields | (_LEAK if leaks[place] else {}))
    chip_mean_auc = pool_auc(first.test_chip_means, first.test_labels)
    return Evaluation(runs, verdict, chip_mean_auc, _chip_mean_p_value(first) if grouped else None, speckle_auc)


def judge_control(
    name: str, chips: str, outcomes: Sequence[Outcome], grouped: bool = True, level: float = LEVEL
) -> Control:
    """The blur is for the networks to find: the speckle statistics would find it even if the networks were blind."""
    if not outcomes:
        return read_control(name, chips, None)
    verdict, test = judge(outcomes, grouped, {} if name == "blurred" else {SPECKLE: outcomes[0].test_speckle_scores})
    control = read_control(name, chips, verdict, level)
    if name == "early_late" and test is not None and not test.can_reach(level):  # it could not have failed
        return control.model_copy(update={"status": "undecided"})
    return control


def judge(outcomes: Sequence[Outcome], grouped: bool, others: dict[str, Array]) -> tuple[Verdict, Relabelled | None]:
    """The living networks in order, and then `others`, which must not speak for networks that never trained."""
    labels, scenes = outcomes[0].test_labels, outcomes[0].test_groups
    scores = {outcome.network: outcome.test_scores[-1] for outcome in outcomes if outcome.status != "failed"}
    if not scores:
        count = np.unique(scenes).size
        return Verdict(finding="no network", classifier="", classifiers=0, test_scenes=count, auc=0.5), None
    scores |= others
    test = relabel(np.array(list(scores.values())), labels, scenes) if grouped else None
    return choose_verdict(scores, labels, scenes, test), test


def _run(outcome: Outcome, repeats: Sequence[Outcome]) -> Run:
    """The last checkpoint on the test pool. A failed network gets no α: its AUC of 0.5 would read as perfect."""
    labels, scores, alive = outcome.test_labels, outcome.test_scores[-1], outcome.status != "failed"
    checks = zip(outcome.checkpoints.tolist(), outcome.test_scores, strict=True)
    auc_by_step = {step: pool_auc(logits, labels) for step, logits in checks} if alive else {}
    auc = auc_by_step.get(outcome.steps)
    runner_up_auc = next((pool_auc(logits, labels) for logits in outcome.runner_up_test_scores), None)
    is_unsettled = auc is not None and runner_up_auc is not None and abs(alpha(auc) - alpha(runner_up_auc)) > UNSETTLED
    return Run(
        network=outcome.network,
        parameters=outcome.architecture.parameters,
        steps=outcome.steps,
        status="unsettled" if is_unsettled and outcome.status == "trained" else outcome.status,
        restarts=outcome.restarts,
        auc=auc,
        alpha=None if auc is None else alpha(auc),
        test_loss=cross_entropy(scores, labels) if alive else None,
        true_positive_rates=roc_curve(scores, labels, FALSE_POSITIVE_RATES).tolist() if alive else [],
        # JSON has no NaN, so the curve of a network that diverged ends where it did.
        training_loss=outcome.training_loss[np.isfinite(outcome.training_loss)].tolist(),
        auc_by_step=auc_by_step,
        repeat_aucs=[
            pool_auc(other.test_scores[-1], other.test_labels) for other in repeats if other.status != "failed"
        ],
        total_steps=outcome.steps + outcome.abandoned_steps,
        runner_up_auc=runner_up_auc,
        short_steps=int(outcome.checkpoints[0]),
        short_aucs=[pool_auc(logits, labels) for logits in outcome.short_test_scores],
    )


def _intervals(outcome: Outcome) -> dict[str, Any]:
    """From the lower of the finalists' lower ends to the higher of their upper ends."""
    finalists = [outcome.test_scores[-1], *outcome.runner_up_test_scores]
    lows, highs = zip(*(auc_interval(own, outcome.test_labels, outcome.test_groups) for own in finalists), strict=True)
    ends = min(lows), max(highs)
    return dict(zip(("auc_low", "auc_high", "alpha_low", "alpha_high"), (*ends, *alpha_interval(*ends)), strict=True))


def _chip_mean_p_value(outcome: Outcome) -> float:
    """Two-sided, since either class may be the brighter."""
    test = relabel(outcome.test_chip_means[None], outcome.test_labels, outcome.test_groups)
    return min(2 * float(min(test.p_values(1)[0], test.p_values(-1)[0])), 1)
