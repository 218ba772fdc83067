"""From the pattern of the statistics to the likely fault, in plain words."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sas_fidelity.core.chips import Scale
from sas_fidelity.diagnosis.clues import Clue
from sas_fidelity.diagnosis.statistics import STATISTICS
from sas_fidelity.fidelity.findings import HOW_TO_GET_INTERVALS
from sas_fidelity.fidelity.relabelling import LEVEL

TARGET_CONTRAST_DB = 20  # a million Rayleigh pixels peak 13 dB over their median, and texture adds a few more
SIDELOBES_DB = 40

ADVICE = {
    "blur": "the simulated chips are blurred. Check the bandwidth, beam width, motion errors and interpolation",
    "too sharp": "the simulated chips are too sharp. Check the beam patterns, the transducers' response and the noise",
    "sparse points": "the simulated speckle is too spiky, as from too few scatterers in a resolution cell",
    "too smooth": "the simulated speckle is too even. Check for averaged looks, or missing discrete scatterers",
    "missing texture": "the simulated background lacks large-scale texture, such as patches or long ripples",
    "excess texture": "the simulated background has too much large-scale texture",
    "range trend": "the level changes wrongly with range. Check the vertical beam pattern, spreading and absorption",
    "missing echo": "the simulated target lacks an echo, such as a multipath bounce or an elastic return",
    "extra echo": "the simulated target has an echo that is too strong, or that the measured one lacks",
    "misplaced echo": "the simulated target's echoes differ in order or strength. Check its multipath",
    "target level": "the target's level over its surroundings is wrong. Check the calibration and the noise",
}


class _Sign(NamedTuple):
    """The part of a chip that a statistic speaks of, and the fault where the simulated side is higher, or lower."""

    part: Literal["background", "target", "bare target"]
    higher: str
    lower: str


_SIGNS = {
    "level_spread": _Sign("background", "sparse points", "too smooth"),
    "scintillation": _Sign("background", "sparse points", "too smooth"),
    "inverse_k_shape": _Sign("background", "sparse points", "too smooth"),
    "correlation_along": _Sign("background", "blur", "too sharp"),
    "correlation_across": _Sign("background", "blur", "too sharp"),
    "fine_spectrum": _Sign("background", "too sharp", "blur"),
    "texture": _Sign("background", "excess texture", "missing texture"),
    "range_slope": _Sign("background", "range trend", "range trend"),
    # Speckle measures resolution better, so the peak's width speaks only where there is none.
    "peak_along": _Sign("bare target", "blur", "too sharp"),
    "peak_across": _Sign("bare target", "blur", "too sharp"),
    "echo_length": _Sign("target", "extra echo", "missing echo"),
    "echo_ahead": _Sign("target", "misplaced echo", "missing echo"),
    "echo_behind": _Sign("target", "misplaced echo", "missing echo"),
    "contrast": _Sign("target", "target level", "target level"),
}
# What a fault brings with it, and so is not named beside it.
_SIDE_EFFECTS = {
    "blur": {"too sharp", "too smooth", "missing echo", "misplaced echo", "extra echo"},
    "too sharp": {"blur"},
    "sparse points": {"blur", "too sharp", "excess texture"},
    "missing texture": {"too smooth"},
    "excess texture": {"sparse points"},
    "missing echo": {"misplaced echo", "blur", "too sharp"},
    "extra echo": {"misplaced echo", "missing echo", "blur", "too sharp"},
    "misplaced echo": {"missing echo", "extra echo", "blur", "too sharp"},
}
# Where every chip has one histogram, a change of texture or of resolution moves every statistic of the other.
_MATCHED_SIDE_EFFECTS = _SIDE_EFFECTS | dict.fromkeys(
    ["blur", "too sharp", "missing texture", "excess texture"], ADVICE.keys() - {"range trend"}
)
_MATCHED_TEXTURE_WEIGHT = 2  # texture moves the resolution about as much as itself, and the reverse is far weaker


def point(
    clues: Sequence[Clue], parts: Sequence[set[str]], grouped: bool, levels_matched: bool
) -> tuple[list[str], str]:
    """The faults, likeliest first, and a sentence. Clues come best separated first; `parts` is of `visible_parts`."""
    if clues[0].p_value is None:
        cause = (
            "the scenes are too few to rule out chance" if grouped else f"for p-values you must {HOW_TO_GET_INTERVALS}"
        )
        return [], f"No fault is named: {cause}."
    differing = [clue for clue in clues if clue.p_value is not None and clue.p_value <= LEVEL]
    if not differing:
        return [], f"No fault is named: none of {len(clues)} statistics tells the sides apart."
    signs = [clue for clue in differing if clue.statistic in _SIGNS]
    speaking = next(filter(None, ([clue for clue in signs if _SIGNS[clue.statistic].part in own] for own in parts)), [])
    if not speaking:
        return [], f"The sides differ, but in no pattern that names a fault. {_grounds(differing[0])}"
    if any(_fault(clue) == "blur" for clue in speaking):  # blurring magnitudes evens the speckle too
        speaking = [clue for clue in speaking if _fault(clue) != "too smooth"]
    speaking = [clue for clue in speaking if _fault(clue) != "target level"] or speaking  # most faults move it
    side_effects = _MATCHED_SIDE_EFFECTS if levels_matched else _SIDE_EFFECTS
    weight = _MATCHED_TEXTURE_WEIGHT if levels_matched else 1
    speaking.sort(key=lambda clue: -abs(clue.separation) * (weight if clue.statistic == "texture" else 1))
    faults: list[str] = []
    for fault in map(_fault, speaking):
        if not any(fault == named or fault in side_effects.get(named, ()) for named in faults):
            faults.append(fault)
    others = f" There are weaker signs of: {', '.join(faults[1:])}." * (len(faults) > 1)
    return faults, f"Likely fault: {ADVICE[faults[0]]}. {_grounds(speaking[0])}{others}"


def visible_parts(contrast_db: float, scale: Scale, dynamic_range_db: float) -> list[set[str]]:
    """What the measured chips hold. A later set of parts speaks only where the earlier are silent.

    Without a target the peak is only speckle. Far below a peak, what looks like background may be its sidelobes, and
    below the dynamic range the networks see nothing.
    """
    if contrast_db <= TARGET_CONTRAST_DB:
        return [{"background"}]
    if contrast_db >= dynamic_range_db - (scale == "display"):  # a display's own floor is at the end of its range
        return [{"target", "bare target"}]
    return [{"target", "bare target"}, {"background"}] if contrast_db >= SIDELOBES_DB else [{"background", "target"}]


def _fault(clue: Clue) -> str:
    sign = _SIGNS[clue.statistic]
    return sign.higher if clue.separation > 0 else sign.lower


def _grounds(clue: Clue) -> str:
    return (
        f"{STATISTICS[clue.statistic].title}: {clue.simulated:.3g} simulated against {clue.measured:.3g} measured"
        f" (p = {clue.p_value:.2g})."
    )
