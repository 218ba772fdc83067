"""What `compare` returns and stores, and its words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.flags import Screen
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.findings import HOW_TO_GET_INTERVALS, WHAT_THE_GAP_IS, Finding, Gap, Verdict
from sas_fidelity.fidelity.relabelling import LEVEL

if TYPE_CHECKING:
    import pandas as pd

SECOND_MEASURED = "second measured set"


class Version(Settings):
    format_version: Literal[1] = 1
    name: str
    source: str
    gap: Gap
    parts: dict[str, float]  # of the gap, by family of statistics
    screen: Screen
    settings: dict[str, str]  # and the SHA-256 of each side
    verdict: Verdict | None = None  # None where nothing was trained

    @property
    def finding(self) -> Finding | None:
        """The screen needs no training. Copies narrow a gap even where the rest is told apart, so they come first."""
        if self.screen.is_copied:
            return "copies"
        if self.verdict:
            return self.verdict.finding
        return "too little variety" if self.screen.lacks_variety else None

    @property
    def alpha(self) -> float | None:
        return self.verdict.alpha if self.verdict and not self.screen.is_copied else None


class Ranking(Settings):
    """Simulators against one measured set, the closest first, but those that copy it last."""

    format_version: Literal[1] = 1
    measured_source: str
    versions: list[Version]
    second_measured: Version | None
    p_closer: dict[str, dict[str, float]]  # [one][other]; only between sets whose scenes are known

    @property
    def everything(self) -> list[Version]:
        return [*self.versions, *filter(None, [self.second_measured])]

    @property
    def level_with_best(self) -> list[Version]:
        """Those that the closest does not beat. Either could have come first, so the test is two-sided."""
        p_values = self.p_closer.get(self.versions[0].name, {})
        return [own for own in self.rivals if p_values.get(own.name, 1) > LEVEL / 2]

    @property
    def rivals(self) -> list[Version]:
        """Of the first."""
        best, *others = self.versions
        return [own for own in others if own.screen.is_copied == best.screen.is_copied]

    @property
    def warnings(self) -> list[str]:
        """What a small gap does not excuse."""
        best = self.versions[0]
        copying = [own.name for own in self.versions if own.screen.is_copied]
        words = [f"But the finding of {best.name} is '{best.finding}', which a small gap does not excuse."]
        words *= best.finding in ("copies", "too little variety")
        if copying and best.name not in copying:
            words.append(f"Placed last, for copying measured chips, which narrows any gap: {', '.join(copying)}.")
        return words

    @property
    def sentence(self) -> str:
        best, level = self.versions[0], self.level_with_best
        words = [f"{best.name} lies closest to the measurements, with a gap of {best.gap}."]
        if len(self.p_closer) < len(self.everything):
            words.append(f"To test the order, {HOW_TO_GET_INTERVALS}.")
        elif level:
            words.append(f"Its lead over {', '.join(own.name for own in level)} may be chance.")
        elif self.rivals:
            but = ", but those that copy," * (len(self.rivals) < len(self.versions) - 1)
            words.append(f"Its lead over every other simulator{but} is beyond chance.")
        words += self.warnings
        if self.second_measured:
            words.append(f"The {SECOND_MEASURED} lies at {self.second_measured.gap}.")
            if self.p_closer.get(SECOND_MEASURED, {}).get(best.name, 1) <= LEVEL:
                words.append("Real is closer to real than any of the simulators is.")
        return " ".join(words)


@dataclass(frozen=True, eq=False)
class Versions:
    """What `compare` returns. Print it for the ranking and its sentence."""

    ranking: Ranking
    comparisons: dict[str, Comparison]

    @property
    def table(self) -> "pd.DataFrame":
        """One row a simulator, the closest first, with its verdict's alpha and finding. What is withheld is NaN."""
        return _table(self.ranking.versions)

    @property
    def rows(self) -> "pd.DataFrame":
        """The table as it is saved: with any second measured set last, and the sources."""
        versions = self.ranking.everything
        sources = {"measured_source": self.ranking.measured_source, "source": [own.source for own in versions]}
        return _table(versions).assign(**sources)

    @property
    def real_gap(self) -> Gap | None:
        """Of the second measured set."""
        return self.ranking.second_measured.gap if self.ranking.second_measured else None

    def p_closer(self, one: str, other: str) -> float:
        """The one-sided p-value of the claim that `one` lies closer than `other`. A small one supports it."""
        for name in (one, other):
            if name not in self.comparisons:
                raise InputError(f"there is no simulator {name!r}; choose from {', '.join(self.comparisons)}")
            if name not in self.ranking.p_closer:
                raise InputError(f"for p-values you must {HOW_TO_GET_INTERVALS}")
        return 0.5 if one == other else self.ranking.p_closer[one][other]

    def __repr__(self) -> str:
        shown = _table(self.ranking.everything).dropna(axis="columns", how="all")
        sources = ", ".join(dict.fromkeys(version.source for version in self.ranking.versions))
        lines = [shown.to_string(index=False, float_format="{:z.3f}".format), f"The gap: {WHAT_THE_GAP_IS}"]
        lines += [f"Sources: measured {self.ranking.measured_source}, simulated {sources}", ""]
        return "\n".join([*lines, self.ranking.sentence])


def _table(versions: list[Version]) -> "pd.DataFrame":
    import pandas as pd

    numbers = [own.gap.scores | {"alpha": own.alpha} for own in versions]
    table = pd.DataFrame(numbers, dtype=float).assign(finding=[own.finding for own in versions])
    table.insert(0, "name", [own.name for own in versions])
    return table
