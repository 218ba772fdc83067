"""What the runs mean: the verdict across classifiers, the gap, the controls, and the paper's claims."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from sas_fidelity.classifier.flags import Screen
from sas_fidelity.core.labels import listed
from sas_fidelity.core.settings import Settings

SPECKLE = "speckle statistics"
HOW_TO_GET_INTERVALS = "name each chip's scene, or declare the chips independent"
GAP_COLUMNS = ("gap", "gap_low", "gap_high")
WHAT_THE_GAP_IS = (
    "At 0 a simulated chip lies as near to a measured one as measured chips lie to each other, and at 1 about twice as"
    " far."
)

Effort = Literal["shortest", "full"]  # the median start at the first check, or the race's winner at its end
Finding = Literal[
    "told apart",
    "not told apart",
    "copies",
    "too little variety",
    "likely leak",
    "too few scenes",
    "no groups",
    "no network",
]


class Gap(Settings):
    """How far apart two sets of chips lie in their statistics.

    0 for equal sources, and with no upper limit. Chance can take it a little below 0.

    The 95 % interval and the p-value of no difference are over scenes, and are withheld where those are not known.
    """

    value: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None

    def __str__(self) -> str:
        return f"{self.value:z.3f}" + ("" if self.low is None else f" ({self.low:z.3f} to {self.high:z.3f})")

    def is_beyond_chance(self, level: float) -> bool:
        """The interval counts too, since under six scenes no p-value is small, however wide the gap."""
        return (self.p_value or 1) <= level or (self.low or 0) > 0

    @property
    def scores(self) -> dict[str, float | None]:
        """As a table's columns."""
        return dict(zip(GAP_COLUMNS, (self.value, self.low, self.high), strict=True))

    @property
    def sentence(self) -> str:
        """The gap in words, with its unit."""
        interval = "" if self.low is None else f" (95 % interval {self.low:z.3f} to {self.high:z.3f})"
        return f"The gap is {self.value:z.3f}{interval}. {WHAT_THE_GAP_IS}"


class ClassVerdict(Settings):
    """The best classifier on one class's test chips. The p-value allows for the number of classes too."""

    label: str
    chips: tuple[int, int]  # measured, simulated
    finding: Finding | Literal["only measured", "only simulated"]
    gap: Gap | None
    alpha: float | None = None
    auc: float | None = None
    p_value: float | None = None


class Verdict(Settings):
    """The best of several classifiers on one comparison. Intervals and the p-value allow for its having been chosen."""

    finding: Finding  # such as "told apart" or "not told apart"
    classifier: str  # the best: a network, or the speckle statistics; with no network, this and the AUC mean nothing
    classifiers: int  # how many it was chosen from
    test_scenes: int
    auc: float  # of the best classifier, on the test scenes
    alpha: float | None = None
    auc_interval: tuple[float, float] | None = None  # 95 %
    alpha_interval: tuple[float, float] | None = None  # 95 %
    p_value: float | None = None  # of there being no difference
    detectable_auc: float | None = None  # the true AUC that this test would find four times in five
    levels_matched: bool = False
    screen: Screen | None = None  # the search for copies, sameness and odd chips; None for the controls
    by_minority: bool = False  # told apart by a few odd chips, and not by the classifier, whose figures these are
    gap: Gap | None = None  # of all the chips; None for the controls, and with fewer than three scenes a side
    classes: tuple[ClassVerdict, ...] = ()  # where the chips have labels; the widest gap first

    @property
    def scores(self) -> dict[str, float | None]:
        """As a table's columns. Where no network trained, the AUC means nothing and is withheld."""
        auc = None if self.finding == "no network" else self.auc
        gap = self.gap.scores if self.gap else dict.fromkeys(GAP_COLUMNS)
        return {"verdict_auc": auc, "verdict_alpha": self.alpha, "verdict_p_value": self.p_value, **gap}

    @property
    def sentence(self) -> str:
        """The finding in words that can be quoted."""
        matched = " The levels were matched first, so their distribution was not compared."
        # Where nearly every chip is told apart, the oddest are no news.
        noticed = self.screen.sentences(with_strays=self.by_minority or self.auc < 0.9) if self.screen else []
        return " ".join([self._finding_sentence, *noticed, *self._class_sentences]) + matched * self.levels_matched

    @property
    def puzzles(self) -> list[str]:
        """Why the figures beside it seem to deny it, where they do."""
        if self.by_minority:
            return ["A few odd chips hardly lower α, so it can be high although the simulator failed."]
        if self.finding == "told apart" and self.auc_interval and self.auc_interval[0] <= 0.5:
            return [
                "The intervals reach chance (an AUC of 0.5, an α of 1), since they allow for the choice of classifier"
                " more strictly than the p-value, which decides. More scenes would show how large the difference is."
            ]
        if self.finding == "not told apart" and self.gap and (self.gap.low or 0) > 0:
            return [
                "The gap's interval lies above 0, which points to a difference that the classifiers missed. The gap"
                " uses every scene, and the verdict only those held out."
            ]
        return []

    @property
    def _class_sentences(self) -> list[str]:
        wordings = {
            "told apart": "Told apart class by class: {}.",
            "only measured": "Left out, since the simulation has none: {}.",
            "only simulated": "Left out, since none was measured: {}.",
        }
        found = {finding: [own.label for own in self.classes if own.finding == finding] for finding in wordings}
        named = [wordings[finding].format(listed(labels)) for finding, labels in found.items() if labels]
        return ["Both sides were given the same mix of classes.", *named] if self.classes else []

    @property
    def _finding_sentence(self) -> str:
        name = self.classifier if self.classifier == SPECKLE else f"network {self.classifier}"
        best = f"the best of {self.classifiers} classifiers ({name}) reached AUC {self.auc:.2f}"
        if self.finding == "no network":
            return "No verdict: every network failed to train."
        if self.finding == "copies":
            return "No verdict: the simulated side copies the measured side, so no classifier can test it."
        if self.finding == "too little variety":
            return f"Too little variety, so no α: {best}, but the simulated side repeats itself."
        if self.by_minority:
            return f"The two sets of chips were told apart by a bad minority, which α cannot show: {best}."
        if self.finding == "no groups":
            return f"No verdict: {best}, but for intervals and p-values you must {HOW_TO_GET_INTERVALS}."
        if self.finding == "too few scenes":
            return f"No verdict: {best}, but {self.test_scenes} test scenes are too few to rule out chance."
        if self.finding == "likely leak":
            p_value = f", p = {self.p_value:.2g}" if self.p_value else ""
            return (
                f"Likely leak, so no verdict: {name} ranked the test chips the wrong way round (AUC {self.auc:.2f}"
                f"{p_value}). Related chips probably lie on both sides of the split; check the groups."
            )
        assert self.auc_interval and self.alpha_interval
        return (
            f"The two sets of chips were {self.finding} on {self.test_scenes} test scenes:"
            f" {best} (95 % interval {self.auc_interval[0]:.2f} to {self.auc_interval[1]:.2f}) and"
            f" α {self.alpha:.2f} ({self.alpha_interval[0]:.2f} to {self.alpha_interval[1]:.2f}),"
            f" one-sided p = {self.p_value:.2g}, allowing for the choice."
            f" This sample could detect an AUC of about {self.detectable_auc:.2f}."
        )


class Control(Settings):
    """Early against late measured scenes, which should look alike; or measured against blurred, which must not."""

    name: Literal["early_late", "blurred"]
    chips: str  # which measured chips
    status: Literal["passed", "failed", "undecided"]
    verdict: Verdict | None  # None where the chips were too few to train

    @property
    def sentence(self) -> str:
        title = f"{self.chips} against blurred" if self.name == "blurred" else f"early against late {self.chips}"
        if self.verdict is None:
            return f"Control undecided, {title}: too few chips."
        figures = f"AUC {self.verdict.auc:.2f}"
        figures += (
            f", p = {self.verdict.p_value:.2g}" if self.verdict.p_value else f", no p-value ({self.verdict.finding})"
        )
        if self.verdict.finding == "no network":
            figures = "every network failed to train"
        meaning = {
            "early_late": " The measured side differs from itself, so part of any gap may not be the simulator's.",
            "blurred": " The networks missed a plain fault, so a high α means little here.",
        }[self.name]
        return f"Control {self.status}, {title}: {figures}.{meaning * (self.status == 'failed')}"


class Claim(Settings):
    """That α, as a mean over networks, is higher in some conditions than in others."""

    text: str
    training: Effort
    status: Literal["held", "not held", "undecided"]
    pairs: int  # of runs
    alpha_before: float | None = None
    alpha_after: float | None = None
    interval: tuple[float, float] | None = None  # 95 %, of after less before
    least_resolved_alpha: float | None = None  # means below it cannot be told from that of a perfect AUC


class Findings(Settings):
    """The study's, beyond its run records."""

    format_version: Literal[1] = 1
    measured_source: str
    controls: list[Control]
    claims: list[Claim]
    left_out: dict[str, str] = Field(default_factory=dict)  # the conditions that the data cannot serve, and why


def read_findings(path: Path) -> Findings:
    return Findings.model_validate_json(path.read_bytes())
