"""Find what gives anyone's simulator away, from two stacks of chips."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.flags import Screen
from sas_fidelity.classifier.screening import screen_chips
from sas_fidelity.classifier.split import CLASSES, MIN_CHIPS
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.advice import advise, described
from sas_fidelity.diagnosis.clues import Diagnosis, Evidence
from sas_fidelity.diagnosis.curves import curves_of
from sas_fidelity.diagnosis.ranking import rank_statistics
from sas_fidelity.diagnosis.sampling import sample_scenes
from sas_fidelity.diagnosis.views import MIN_SIDE_PX, view_of
from sas_fidelity.fidelity.arguments import AnyChips, RangeAxes, Scales, checked_sides, comparison_maker
from sas_fidelity.fidelity.findings import HOW_TO_GET_INTERVALS, Gap, Verdict
from sas_fidelity.fidelity.gap import Sample, TooFewScenesError, gap_and_parts
from sas_fidelity.fidelity.relabelling import LEVEL
from sas_fidelity.fidelity.result import Score
from sas_fidelity.statistics.bank import chip_statistics

_LEAST_SCENES = 6  # with fewer, the gap's p-value cannot reach the level
_NO_FAULT_WHERE = {
    "not told apart": "the two sets were not told apart",
    "copies": "the simulated side copies the measured side",
    "likely leak": "the scenes seem to leak across the split",
}


def diagnose(
    measured: AnyChips,
    simulated: AnyChips,
    measured_groups: ArrayLike | None = None,
    simulated_groups: ArrayLike | None = None,
    independent: bool = False,
    *,
    measured_labels: ArrayLike | None = None,
    simulated_labels: ArrayLike | None = None,
    scale: Scales = None,
    range_axis: RangeAxes = None,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
    score: Score | None = None,
    network: str | None = None,
) -> Diagnosis:
    """Rank the statistics that separate two stacks (chips, y, x), and name a fault whose remedy closes the gap.

    All but the last two arguments are as for `sf.score`. Given the `score` of the same arguments, it keeps to its
    verdict, and maps where one of its networks finds its evidence: `network`, or by default the finest of the best.
    """
    groups, labels = (measured_groups, simulated_groups), (measured_labels, simulated_labels)
    sides = checked_sides((measured, simulated), groups, scale, range_axis, labels)
    if network is not None and score is None:
        raise InputError("network needs score, the result of sf.score, which holds the trained networks")
    if not isinstance(score, Score | None):
        raise InputError(f"score must be the result of sf.score, not {type(score).__name__}")
    seed = 0 if score is None else int(score.records[0].settings["seed"])
    comparison = comparison_maker(sides, independent, match_levels, dynamic_range_db, range_axis)(seed)
    if score is None:
        return diagnose_comparison(comparison)
    _check_score(comparison, score)
    return diagnose_comparison(comparison, score.verdict, score_evidence(comparison, score, network))


def diagnose_comparison(
    comparison: Comparison, verdict: Verdict | None = None, evidence: Evidence | None = None
) -> Diagnosis:
    kept = [_chips_to_describe(comparison, side) for side in (0, 1)]
    zeta = [np.concatenate([comparison.zeta_of(side, chip) for chip in kept[side][:, None]]) for side in (0, 1)]
    measured, simulated = samples = [_sample(comparison, side, kept[side], zeta[side]) for side in (0, 1)]
    gap: Gap | None = None
    parts = None
    with suppress(TooFewScenesError):
        gap, parts = gap_and_parts(measured, simulated, grouped=comparison.grouped)
    if verdict is not None and verdict.gap is not None:
        gap = verdict.gap
    clues = rank_statistics(measured, simulated, comparison.grouped, parts)

    if cause := _why_no_fault(comparison.grouped, samples, gap, verdict):
        advice, sentence = [], f"No fault is named: {cause}."
    else:
        screen = verdict.screen if verdict and verdict.screen else _screen(zeta, samples)
        advice = advise(view_of(comparison, kept, samples), screen)
        sentence = f"Likely fault: {advice[0].sentence}" if advice else described(clues)
    return Diagnosis(
        scale=comparison.scales[0],
        levels_matched=comparison.levels_matched,
        chips=(kept[0].size, kept[1].size),
        given_chips=(comparison.scenes[0].size, comparison.scenes[1].size),
        scenes=(np.unique(measured.scenes).size, np.unique(simulated.scenes).size),
        clues=clues,
        faults=[own.fault for own in advice],
        sentence=sentence,
        curves=curves_of(zeta, comparison.dynamic_range_db),
        evidence=evidence,
        gap=gap,
        advice=advice,
    )


def _chips_to_describe(comparison: Comparison, side: int) -> Array:
    chips, name = comparison.sides[side].values, CLASSES[side]
    if len(chips) < MIN_CHIPS:
        raise InputError(f"{name} has too few chips to diagnose: {len(chips)}, and {MIN_CHIPS} are needed")
    if min(chips.shape[1:]) < MIN_SIDE_PX:
        raise InputError(
            f"{name}: chips of {chips.shape[1:]} pixels are too small to diagnose; {MIN_SIDE_PX} a side are needed"
        )
    among = comparison.in_one_mix()[side]
    return np.asarray(among[sample_scenes(comparison.scenes[side][among], chips.shape[1:])])


def _sample(comparison: Comparison, side: int, kept: Array, zeta: Array) -> Sample:
    statistics, labels = chip_statistics(zeta, comparison.dynamic_range_db), comparison.sides[side].labels
    return Sample(statistics, comparison.scenes[side][kept], None if labels is None else labels[kept])


def _screen(zeta: Sequence[Array], samples: Sequence[Sample]) -> Screen:
    statistics, scenes, _ = zip(*samples, strict=True)
    numbers = [np.arange(len(own)) for own in zeta]
    return screen_chips(zeta, statistics, scenes, numbers, numbers)


def _why_no_fault(grouped: bool, samples: Sequence[Sample], gap: Gap | None, verdict: Verdict | None) -> str | None:
    if verdict is not None and verdict.finding in _NO_FAULT_WHERE:
        return _NO_FAULT_WHERE[verdict.finding]
    if not grouped:
        return f"for p-values you must {HOW_TO_GET_INTERVALS}"
    if gap is not None and gap.p_value is not None and gap.p_value <= LEVEL and _has_enough_scenes(samples):
        return None
    labels = samples[0].labels
    classes = [samples] if labels is None else ([own.part(own.labels == one) for own in samples] for one in set(labels))
    if gap is None or not any(map(_has_enough_scenes, classes)):
        of_a_class = "" if labels is None else " of one class"
        return f"the scenes are too few to rule out chance, which takes {_LEAST_SCENES}{of_a_class} on each side"
    if verdict is not None and verdict.finding in ("told apart", "too little variety"):
        return f"the verdict rests on something that the gap, {gap}, does not show"
    return f"the gap, {gap}, is within chance"


def _has_enough_scenes(samples: Sequence[Sample]) -> bool:
    return all(np.unique(own.scenes).size >= _LEAST_SCENES for own in samples)


def score_evidence(comparison: Comparison, score: Score, network: str | None = None) -> Evidence | None:
    """From the score of this comparison. None where no network can be mapped."""
    from sas_fidelity.diagnosis.evidence import find_evidence, mappable, sharpest_of_the_best  # loads torch

    aucs = mappable(score.records)
    if network is not None and network not in list(aucs):
        raise InputError(f"network is {network!r}, but those that can be mapped are: {', '.join(aucs) or 'none'}")
    if not aucs:
        return None
    name = network or sharpest_of_the_best(aucs, score.models)
    return find_evidence(name, score.models[name], comparison, score.is_test)


def _check_score(comparison: Comparison, score: Score) -> None:
    record = score.records[0]

    def check_settings(*names: str) -> None:
        for name in names:
            if (used := record.settings[name]) != str(comparison.settings[name]):
                shown = repr(used) if isinstance(comparison.settings[name], str) else used
                raise InputError(f"score was made with {name}={shown}; pass the same {name}")

    check_settings("match_levels", "scale", "range_axis")
    hashes = comparison.hashes
    for name in CLASSES:
        if hashes[name] != record.hashes[name]:
            raise InputError(f"score was made from other {name} chips; pass the same ones, in the same order")
    if hashes.get("labels") != record.hashes.get("labels"):
        made = (
            "with other labels; pass the same ones" if "labels" in record.hashes else "without labels; leave them out"
        )
        raise InputError(f"score was made {made}")
    check_settings("dynamic_range_db")
    if not all(map(np.array_equal, comparison.scenes, score.scenes)):
        raise InputError("score was made with other groups; pass the same groups, and the same `independent`")
