"""From the trials to advice in plain words, or to none."""

import math
from collections.abc import Sequence

from sas_fidelity.classifier.flags import Screen
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.diagnosis.clues import Advice, Clue
from sas_fidelity.diagnosis.trials import Bench, Trial
from sas_fidelity.diagnosis.views import View
from sas_fidelity.statistics.bank import STATISTICS

_RESOLUTION = "the bandwidth, the aperture, the tapers and motion errors"
_GEOMETRY = "the targets' height and the grazing angle"
_DEPTH = "what fills them in, such as multipath and sidelobes"
_STRENGTH = "the target's strength against the seabed's"
_RIPPLES = "the ripples' height and the grazing angle"
_PATCHES = "the seabed's patches, relief and mix of sediments"
# What each fault means, with a place for its detail, and what to check. None of the words may suggest another fault.
FAULTS = {
    "orientation": ("the simulated chips are turned or flipped", "each side's orientation and range axis"),
    "grey mapping": (
        "the sides are rendered with different grey mappings",
        "each side's rendering: its scale, gamma and dynamic range",
    ),
    "pixel size": ("the sides are drawn at different scales", "the pixel spacing of each"),
    "blur": ("the simulated chips are blurred{}", _RESOLUTION),
    "too sharp": ("the simulated chips are too sharp{}", _RESOLUTION),
    "sparse points": ("the simulated speckle is too spiky", "that a cell holds enough scatterers"),
    "too smooth": ("the simulated speckle is too smooth", "for averaged looks, or too few strong scatterers"),
    "excess noise": ("the simulated chips have too much noise", "the noise floor"),
    "missing noise": ("the simulated chips have too little noise", "the noise floor"),
    "range trend": ("the simulated gain changes wrongly with range", "the vertical beam, spreading and absorption"),
    "missing texture": ("the simulated seabed is missing texture{}", _PATCHES),
    "excess texture": ("the simulated seabed has too much texture{}", _PATCHES),
    "texture size": ("the simulated seabed's texture is too {}", "the size of its patches"),
    "missing ripples": ("the simulated seabed is missing a texture of ripples{}", _RIPPLES),
    "excess ripples": ("the simulated seabed has too strong a texture of ripples{}", _RIPPLES),
    "ripple direction": ("the simulated ripples run in the wrong direction: they are{}", "their heading"),
    "ripple length": ("the simulated ripples have the wrong wavelength: they are{}", "their spacing"),
    "missing shadow": ("the simulated shadows are missing", "that targets hide the seabed behind them"),
    "extra shadow": ("the simulated chips have shadows that the measured lack", _GEOMETRY),
    "pale shadow": ("the simulated shadows are too pale", _DEPTH),
    "dark shadow": ("the simulated shadows are too dark", _DEPTH),
    "long shadow": ("the simulated shadows are too long", _GEOMETRY),
    "short shadow": ("the simulated shadows are too short", _GEOMETRY),
    "bright highlight": ("the simulated highlights are too bright", _STRENGTH),
    "dim highlight": ("the simulated highlights are too dim", _STRENGTH),
    "large highlight": ("the simulated highlights are too large{}", "the targets' size"),
    "small highlight": ("the simulated highlights are too small{}", "the targets' size"),
    "missing echo": ("the simulated target is missing an echo", "for a multipath bounce or an elastic return"),
    "extra echo": ("the simulated target has an extra echo", "its multipath and elastic returns"),
    "too little variety": (
        "the simulated chips have too little variety",
        "that each scene draws its own settings and seed",
    ),
}
# Added to a remedy's share before they are compared. Format is ruled out before physics is blamed; and a remedy that
# can mimic others, as noise, borrowed texture and a change of scale can, must do better than they.
_HEAD_STARTS = {"orientation": 0.1, "grey mapping": 0.03, "pixel size": -0.15}
_HEAD_STARTS |= dict.fromkeys(["missing shadow", "extra shadow"], 0.06)
_HEAD_STARTS |= dict.fromkeys(["missing ripples", "excess ripples", "missing noise", "excess noise"], -0.025)
_HEAD_STARTS |= dict.fromkeys(["missing texture", "excess texture", "texture size"], -0.04)
_WHOLLY, _UNLIKELY_MAPPING = 0.9, -0.06
# Shares of the gap: for one remedy alone, for several together, for the first of several, and for each later one.
_ALONE, _TOGETHER, _FIRST, _LATER = 0.6, 0.8, 0.25, 0.35
# An echo is only tried where highlights are seen to repeat. Noise and flatter greys wash out any difference in part.
_ALONE_FOR = {"missing echo": 0.5, "extra echo": 0.5, "missing noise": 0.75, "excess noise": 0.75, "grey mapping": 0.75}
_FORMAT = {"orientation", "grey mapping", "pixel size"}
_MOST_FAULTS = 4


def advise(view: View, screen: Screen) -> list[Advice]:
    """The faults whose remedies close most of the gap, each tried with those before it applied."""
    if screen.lacks_variety:
        repeats = screen.repeats
        return [_advice("too little variety", f"of {repeats.examined}, {repeats.count} repeat another", None)]
    if not view.fitting.simulated.level_db.std((1, 2)).round(2).any():
        return [_advice("too little variety", "each is blank", None)]
    bench = Bench(view)
    chain = [_best(bench, [])]
    if (variety := bench.variety_share()) >= max(_ALONE, chain[0].overall):
        return [_advice("too little variety", "spreading their statistics as widely as the measured", variety)]
    if not _helps(chain[0], _FIRST):
        return []
    while len(chain) < _MOST_FAULTS and _closed([trial.overall for trial in chain]) < _TOGETHER:
        bench = bench.after(chain[-1])
        least = _ALONE if chain[0].overall >= _ALONE else _LATER  # what a good remedy leaves is often its own flaw
        if not (bench.sides_differ() and _helps(later := _best(bench, chain), least)):
            break
        chain.append(later)
    if _closed([trial.overall for trial in chain]) < _TOGETHER:
        chain = [trial for trial in chain[:1] if trial.overall >= _ALONE_FOR.get(trial.fault, _ALONE)]
    shares = [_closed([trial.share for trial in chain[: place + 1]]) for place in range(len(chain))]
    return [
        _advice(trial.fault, _action(trial, view) + " as well" * (place > 0), shares[place], trial.remedy.detail)
        for place, trial in enumerate(chain)
    ]


def _best(bench: Bench, earlier: Sequence[Trial]) -> Trial:
    trials = bench.trials({fault for trial in earlier for fault in (*trial.remedy.faults, *_FORMAT)})
    return max(trials, key=lambda trial: trial.overall + _head_start(trial, bench.view))


def _head_start(trial: Trial, view: View) -> float:
    """A wrong grey mapping is undone almost wholly. Amplitudes have a unit, and are only confused with intensities.

    Even those get no head start, since very spiky speckle is distributed almost as intensities are.
    """
    if trial.fault == "grey mapping":
        is_likely = view.grey_scale is not None or abs(abs(trial.strength) - math.log(2)) < 0.15
        if not (is_likely and trial.overall > _WHOLLY):
            return _UNLIKELY_MAPPING
        if view.grey_scale is None:
            return 0
    return _HEAD_STARTS.get(trial.fault, 0)


def _helps(trial: Trial, least: float) -> bool:
    """The held-out share is the noisier, and need only bear the other out."""
    return trial.overall >= least and trial.share >= max(trial.overall / 2, _FIRST)


def _closed(shares: Sequence[float]) -> float:
    """Each share is of what those before it left."""
    return 1 - math.prod(max(1 - share, 0) for share in shares)


def _action(trial: Trial, view: View) -> str:
    size = abs(trial.strength)
    units = {"px": size * view.fitting.measured.grain_px * view.stride, "db": 20 * math.log10(size)}
    chips = f"the {CLASSES[trial.side]} chips"
    return trial.remedy.action.format(
        chips, strength=trial.strength, size=size, power=math.exp(trial.strength), **units
    )


def _advice(fault: str, test: str, share: float | None, detail: str = "") -> Advice:
    meaning, check = FAULTS[fault]
    return Advice(fault=fault, meaning=meaning.format(detail), test=test, share=share, check=check)


def described(clues: Sequence[Clue]) -> str:
    """Where the gap lies, with no word of its cause."""
    parts = {clue.statistic: max(clue.gap_part or 0, 0) for clue in clues}
    families = dict.fromkeys((own.family for own in STATISTICS), 0.0)
    for own in STATISTICS:
        families[own.family] += parts[own.name] / (sum(parts.values()) or 1)
    family = max(families, key=families.__getitem__)
    meanings = {own.name: own.meaning for own in STATISTICS if own.family == family}
    most = max((clue for clue in clues if clue.statistic in meanings), key=lambda clue: parts[clue.statistic])
    return (
        f"No fault is named: the sides differ, but no remedy closes most of the gap. {families[family]:.0%} of it lies"
        f" in the {family} statistics, chiefly in {meanings[most.statistic]}: {most.simulated:.3g} simulated against"
        f" {most.measured:.3g} measured."
    )
