"""Find what gives anyone's simulator away, from two stacks of chips."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.split import CLASSES, MIN_CHIPS
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Chips, Scale
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.clues import Diagnosis, Evidence
from sas_fidelity.diagnosis.pointer import point
from sas_fidelity.diagnosis.ranking import rank_statistics
from sas_fidelity.diagnosis.sampling import sample_scenes
from sas_fidelity.diagnosis.statistics import MIN_SIDE_PX, Description, describe
from sas_fidelity.fidelity.arguments import checked_chips, checked_groups
from sas_fidelity.fidelity.result import Score
from sas_fidelity.runtime.fingerprints import array_sha256


def diagnose(
    measured: ArrayLike | Chips,
    simulated: ArrayLike | Chips,
    measured_groups: ArrayLike | None = None,
    simulated_groups: ArrayLike | None = None,
    independent: bool = False,
    *,
    scale: Scale = "linear",
    score: Score | None = None,
    network: str | None = None,
) -> Diagnosis:
    """Rank the statistics that separate two stacks (chips, y, x), and name the likely fault. Range grows with y.

    Chips, groups and `scale` are as for `sf.score`. Given the `score` of the same arguments, it also maps where one
    of its networks finds its evidence: `network`, or by default the finest of the best.
    """
    stacks = checked_chips(measured, simulated)
    _check_counts(stacks)
    scenes, grouped = checked_groups(stacks, (measured_groups, simulated_groups), independent)
    if network is not None and score is None:
        raise InputError("network needs score, the result of sf.score, which holds the trained networks")
    if score is not None:
        _check_score(stacks, scenes, scale, score)
    first, second = (describe_sample(*own, scale) for own in zip(CLASSES, stacks, scenes, strict=True))
    evidence = None if score is None else _evidence(stacks, scale, score, network)
    return compare(first, second, (len(stacks[0]), len(stacks[1])), scale, grouped, evidence)


def describe_sample(name: str, chips: Array, scenes: Array, scale: Scale) -> Description:
    """Errors call the chips `name`."""
    if min(chips.shape[1:]) < MIN_SIDE_PX:
        raise InputError(
            f"{name}: chips of {chips.shape[1:]} pixels are too small to diagnose; {MIN_SIDE_PX} a side are needed"
        )
    kept = sample_scenes(scenes, chips.shape[1:])
    for index in kept:
        _check_chip(name, chips, index, scale)
    return describe(chips, scenes, scale, kept)


def compare(
    measured: Description,
    simulated: Description,
    given_chips: tuple[int, int],
    scale: Scale,
    grouped: bool,
    evidence: Evidence | None,
) -> Diagnosis:
    clues = rank_statistics(measured, simulated, grouped)
    faults, sentence = point(clues, scale, grouped)
    return Diagnosis(
        scale=scale,
        chips=(measured.scenes.size, simulated.scenes.size),
        given_chips=given_chips,
        scenes=(np.unique(measured.scenes).size, np.unique(simulated.scenes).size),
        clues=clues,
        faults=faults,
        sentence=sentence,
        curves={name: (curve.tolist(), simulated.curves[name].tolist()) for name, curve in measured.curves.items()},
        evidence=evidence,
    )


def _check_counts(stacks: Sequence[Array]) -> None:
    for side, chips in zip(CLASSES, stacks, strict=True):
        if len(chips) < MIN_CHIPS:
            raise InputError(f"{side} has too few chips to diagnose: {len(chips)}, and {MIN_CHIPS} are needed")


def _check_chip(name: str, chips: Array, index: int, scale: Scale) -> None:
    try:
        normalise(chips[index][None], scale, name)
    except InputError as error:
        raise InputError(str(error).replace(f"{name}: chip 0 ", f"{name}: chip {index} ", 1)) from None


def _evidence(stacks: Sequence[Array], scale: Scale, score: Score, network: str | None) -> Evidence | None:
    """None where no network can be mapped."""
    from sas_fidelity.diagnosis.evidence import find_evidence, held_out, mappable, sharpest_of_the_best  # loads torch

    aucs = mappable(score.records)
    if network is not None and network not in list(aucs):
        raise InputError(f"network is {network!r}, but those that can be mapped are: {', '.join(aucs) or 'none'}")
    if not aucs:
        return None
    name = network or sharpest_of_the_best(aucs, score.models)
    return find_evidence(name, score.models[name], list(map(held_out, stacks, score.scenes, score.is_test)), scale)


def _check_score(stacks: Sequence[Array], scenes: Sequence[Array], scale: Scale, score: Score) -> None:
    if not isinstance(score, Score):
        raise InputError(f"score must be the result of sf.score, not {type(score).__name__}")
    record = score.records[0]
    if record.settings["scale"] != scale:
        raise InputError(f"score was made with scale={record.settings['scale']!r}; pass the same scale")
    for side, chips in zip(CLASSES, stacks, strict=True):
        if array_sha256(chips) != record.hashes[side]:
            raise InputError(f"score was made from other {side} chips; pass the same ones, in the same order")
    if not all(map(np.array_equal, scenes, score.scenes)):
        raise InputError("score was made with other groups; pass the same groups, and the same `independent`")
