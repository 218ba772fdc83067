"""A verdict and a gap for each class, where the chips have labels."""

from collections.abc import Sequence

import numpy as np

from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.speckle import logistic_scores
from sas_fidelity.classifier.split import Split
from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.findings import SPECKLE, ClassVerdict, Gap, Verdict
from sas_fidelity.fidelity.gap import Sample, class_gaps
from sas_fidelity.fidelity.relabelling import LEVEL, relabel
from sas_fidelity.fidelity.verdict import choose_verdict

_FEWEST_CHIPS = 3  # of a class, from each side in each pool


class OneClass(Settings):
    """What is found of a class before any network trains."""

    label: str
    chips: tuple[int, int]  # of each side
    gap: Gap | None
    tested: list[int]  # its chips' places in the test pool; none if they are too few
    speckle_scores: list[float]  # of those, by a regression on this class alone


def find_classes(samples: Sequence[Sample], split: Split, seed: int, grouped: bool) -> list[OneClass]:
    measured, simulated = samples
    if measured.labels is None or simulated.labels is None:
        return []
    labels, statistics = np.append(measured.labels, simulated.labels), np.vstack([own.statistics for own in samples])
    gaps = class_gaps(measured, simulated, seed, grouped)

    def of(label: str) -> OneClass:
        own = labels == label
        training, test = own & split.is_training, own & split.is_test
        tested, scores = [], []
        if min(np.bincount(split.labels[pool], minlength=2).min() for pool in (training, test)) >= _FEWEST_CHIPS:
            tested = np.flatnonzero(own[split.is_test]).tolist()
            scores = logistic_scores(statistics[training], split.labels[training], statistics[test]).tolist()
        chips = tuple(np.bincount(split.labels[own], minlength=2).tolist())
        return OneClass(label=label, chips=chips, gap=gaps.get(label), tested=tested, speckle_scores=scores)

    return list(map(of, np.unique(labels).tolist()))


def judge_classes(
    classes: Sequence[OneClass], outcomes: Sequence[Outcome], overall: Verdict, grouped: bool
) -> list[ClassVerdict]:
    """The widest gap first. The networks, which trained on all classes, are tested on each one's chips.

    A p-value is multiplied by the number of classes tested, so that all equal classes pass together 19 times in 20.
    """
    alive, count = [own for own in outcomes if own.status != "failed"], sum(bool(own.tested) for own in classes)

    def judged(own: OneClass) -> dict[str, object]:
        if not all(own.chips):
            return {"finding": "only measured" if own.chips[0] else "only simulated"}
        if overall.finding in ("copies", "too little variety", "no network"):
            return {"finding": overall.finding}
        if not own.tested:
            return {"finding": "too few scenes"}
        scores = {each.network: each.test_scores[-1, own.tested] for each in alive}
        scores[SPECKLE] = np.array(own.speckle_scores)
        sides, scenes = alive[0].test_labels[own.tested], alive[0].test_groups[own.tested]
        test = relabel(np.array(list(scores.values())), sides, scenes) if grouped else None
        verdict = choose_verdict(scores, sides, scenes, test, LEVEL / count)
        p_value = None if verdict.p_value is None else min(verdict.p_value * count, 1)
        return {"finding": verdict.finding, "alpha": verdict.alpha, "auc": verdict.auc, "p_value": p_value}

    verdicts = [
        ClassVerdict.model_validate({"label": own.label, "chips": own.chips, "gap": own.gap, **judged(own)})
        for own in classes
    ]
    return sorted(verdicts, key=lambda own: -own.gap.value if own.gap else np.inf)
