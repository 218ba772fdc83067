"""Find what gives anyone's simulator away, from two stacks of chips."""

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.split import CLASSES, MIN_CHIPS
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.clues import Diagnosis, Evidence
from sas_fidelity.diagnosis.pointer import point, visible_parts
from sas_fidelity.diagnosis.ranking import rank_statistics
from sas_fidelity.diagnosis.sampling import sample_scenes
from sas_fidelity.diagnosis.statistics import MIN_SIDE_PX, NARROW, Description, describe
from sas_fidelity.fidelity.arguments import AnyChips, RangeAxes, Scales, checked_sides, comparison_maker
from sas_fidelity.fidelity.result import Score
from sas_fidelity.runtime.fingerprints import array_sha256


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
    """Rank the statistics that separate two stacks (chips, y, x), and name the likely fault.

    All but the last two arguments are as for `sf.score`. Given the `score` of the same arguments, it also maps where
    one of its networks finds its evidence: `network`, or by default the finest of the best.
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
    return diagnose_comparison(comparison, score_evidence(comparison, score, network))


def diagnose_comparison(comparison: Comparison, evidence: Evidence | None = None) -> Diagnosis:
    """Where the levels were matched, the statistics of their distribution are left out."""
    measured, simulated = _describe(comparison, 0), _describe(comparison, 1)
    parts = visible_parts(measured.statistics["contrast"].mean(), comparison.scales[0], comparison.dynamic_range_db)
    left_out = {"amplitudes"} if "display" in comparison.scales else set()
    left_out |= {"amplitudes", "levels"} if comparison.levels_matched else set()
    clues = rank_statistics(measured.without(left_out), simulated.without(left_out), comparison.grouped)
    faults, sentence = point(clues, parts, comparison.grouped, comparison.levels_matched)
    return Diagnosis(
        scale=comparison.scales[0],
        levels_matched=comparison.levels_matched,
        chips=(measured.scenes.size, simulated.scenes.size),
        given_chips=(comparison.scenes[0].size, comparison.scenes[1].size),
        scenes=(np.unique(measured.scenes).size, np.unique(simulated.scenes).size),
        clues=clues,
        faults=faults,
        sentence=sentence,
        curves={name: (curve.tolist(), simulated.curves[name].tolist()) for name, curve in measured.curves.items()},
        evidence=evidence,
    )


def _describe(comparison: Comparison, side: int) -> Description:
    chips, scenes, name = comparison.sides[side].values, comparison.scenes[side], CLASSES[side]
    if len(chips) < MIN_CHIPS:
        raise InputError(f"{name} has too few chips to diagnose: {len(chips)}, and {MIN_CHIPS} are needed")
    if min(chips.shape[1:]) < MIN_SIDE_PX:
        raise InputError(
            f"{name}: chips of {chips.shape[1:]} pixels are too small to diagnose; {MIN_SIDE_PX} a side are needed"
        )
    among = comparison.in_one_mix()[side]
    kept, range_db = among[sample_scenes(scenes[among], chips.shape[1:])], comparison.dynamic_range_db
    if not comparison.levels_matched:
        return describe(chips, scenes, comparison.scales[side], kept, range_db)
    matched, scale = comparison.chips(side, kept)
    return describe(matched, scenes[kept], scale, np.arange(kept.size), range_db, NARROW)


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
    for name, side in zip(CLASSES, comparison.sides, strict=True):
        if array_sha256(side.values) != record.hashes[name]:
            raise InputError(f"score was made from other {name} chips; pass the same ones, in the same order")
    check_settings("dynamic_range_db")
    if not all(map(np.array_equal, comparison.scenes, score.scenes)):
        raise InputError("score was made with other groups; pass the same groups, and the same `independent`")
