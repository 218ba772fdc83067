"""One verdict from many classifiers, and the reading of the controls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import optimize, special

from sas_fidelity.classifier.flags import Screen
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.findings import Control, Verdict
from sas_fidelity.fidelity.intervals import alpha_interval, auc_interval, auc_variance
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.fidelity.relabelling import LEVEL, Relabelled

LEAK_LEVEL = 0.01  # stricter than the verdict's, since a leak withholds α
POWER = 0.8
_PLAIN_AUC, _LEAST_GAP_AUC = 0.9, 0.02
# A sample passes nothing if it cannot tell the first from chance, or could detect no less than the second.
_SUSPECT_AUC, _BLIND_AUC = 0.8, 0.95


def choose_verdict(
    scores: Mapping[str, Array], labels: Array, scenes: Array, test: Relabelled | None, level: float = LEVEL
) -> Verdict:
    """The highest AUC that stands the corrected test, or else the highest. `test` is None where groups are unknown."""
    names, aucs = list(scores), np.array([pool_auc(own, labels) for own in scores.values()])

    def verdict(finding: str, index: Any, **fields: Any) -> Verdict:
        chosen = {"classifier": names[index], "classifiers": len(names), "auc": float(aucs[index])}
        return Verdict.model_validate(chosen | fields | {"finding": finding, "test_scenes": np.unique(scenes).size})

    leaking = find_leaks(aucs, test).any()
    if test is None:
        return verdict("likely leak", aucs.argmin()) if leaking else verdict("no groups", aucs.argmax())
    if not test.can_reach(level):
        return verdict("too few scenes", aucs.argmax())
    above, below = _p_values(aucs, test, 1), _p_values(aucs, test, -1)
    if leaking:
        return verdict("likely leak", below.argmin(), p_value=float(below.min()))
    best = (aucs + (above <= level)).argmax()
    detectable_auc = _detectable_auc(scores[names[best]], labels, scenes, test.critical_z)
    if above[best] > level and (aucs[best] >= _SUSPECT_AUC or detectable_auc >= _BLIND_AUC):
        return verdict("too few scenes", best, detectable_auc=detectable_auc)
    interval = auc_interval(scores[names[best]], labels, scenes, 1 - LEVEL / len(names))
    return verdict(
        "told apart" if above[best] <= level else "not told apart",
        best,
        alpha=alpha(max(aucs[best], 0.5)),
        auc_interval=interval,
        alpha_interval=alpha_interval(*np.maximum(interval, 0.5)),
        p_value=float(above[best]),
        detectable_auc=detectable_auc,
    )


def screened(verdict: Verdict, screen: Screen, copies_expected: bool) -> Verdict:
    """What the screen found can only make a verdict worse. Copies and repeats also explain what looks like a leak."""
    change: dict[str, Any] = {}
    if verdict.finding not in ("told apart", "no network"):
        no_alpha = dict.fromkeys(("alpha", "alpha_interval", "auc_interval", "p_value", "detectable_auc"))
        if screen.has_bad_minority and verdict.finding in ("not told apart", "too few scenes"):
            change = {"finding": "told apart", "by_minority": True}
        elif screen.is_copied and not copies_expected:
            change = {"finding": "copies", **no_alpha}
        elif screen.lacks_variety:
            change = {"finding": "too little variety", **no_alpha}
    return verdict.model_copy(update={"screen": screen, **change})


def find_leaks(aucs: Array, test: Relabelled | None) -> Array:
    """Which classifiers rank the test chips the wrong way round: significantly, or with no groups, plainly."""
    if test is None:
        return aucs <= 1 - _PLAIN_AUC
    return (_p_values(aucs, test, -1) <= LEAK_LEVEL) & test.can_reach(LEAK_LEVEL)


def _p_values(aucs: Array, test: Relabelled, sign: int) -> Array:
    """Corrected. Between twin chips the paired test is sharp enough to find mere rounding, which is no gap."""
    return np.where(abs(aucs - 0.5) < _LEAST_GAP_AUC, 1.0, test.p_values(sign, corrected=True))


def _detectable_auc(scores: Array, labels: Array, scenes: Array, critical_z: float) -> float:
    """The θ with θ - z₀.₈ √V(θ) = 0.5 + critical_z √V((0.5 + θ) / 2): a pooled rank's spread is that half way."""
    _, variance = auc_variance(scores, labels, scenes)

    def margin(theta: float) -> float:
        threshold = 0.5 + critical_z * variance((0.5 + theta) / 2) ** 0.5
        return float(theta - special.ndtri(POWER) * variance(theta) ** 0.5 - threshold)

    return float(optimize.brentq(margin, 0.5, 1)) if margin(0.5) < 0 < margin(1) else 1.0


def read_control(name: str, chips: str, verdict: Verdict | None, level: float = LEVEL) -> Control:
    """Early scenes must not be told from late ones at `level`. A blur must be told, or at least be plain to see."""
    status = "undecided"
    if verdict is not None:
        if verdict.finding == "no network":
            status = "failed" if name == "blurred" else status
        elif name == "blurred" and (verdict.finding == "told apart" or verdict.auc >= _PLAIN_AUC):
            status = "passed"
        elif verdict.p_value is not None:
            status = "failed" if name == "blurred" or verdict.p_value <= level else "passed"
    return Control.model_validate({"name": name, "chips": chips, "status": status, "verdict": verdict})
