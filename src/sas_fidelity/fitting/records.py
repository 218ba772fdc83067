"""What a fit found, as it is stored, and in words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.gap import Gap
from sas_fidelity.fitting.space import Value, Values, in_words, value_text

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["parameter", "value", "low", "high", "constrained"]
_TOLD_APART_P = 0.025  # for each of two tests

Flag = Literal["unseen", "trades off", "on a bound", "close call"]
_ADVICE: dict[Flag, str] = {
    "unseen": "The data say too little about {}: use what you know instead, or add scenes to both sides.",
    "trades off": "The data cannot separate the effects of {}: hold some at known values, and fit again.",
    "on a bound": "The fit ended on a bound of {}: widen the range, if the physics allows.",
    "close call": "Other options would do about as well for {}.",
}


class Parameter(Settings):
    """`low` and `high` end a 95 % interval; a choice has none."""

    parameter: str
    value: Value
    low: float | None = None
    high: float | None = None
    start: Value
    allowed: list[Value]  # the ends of its range, or its options
    flag: Flag | None = None
    rivals: list[str]  # the parameters that it trades off against, or the options that do as well

    @property
    def constrained(self) -> bool:
        return self.flag is None

    @property
    def note(self) -> str:
        return f"{self.flag or ''}{' with ' * bool(self.rivals)}{', '.join(self.rivals)}"


class Call(Settings):
    values: Values
    seed: int
    seconds: float
    misfit: float | None  # the cost on the fitted scenes, over what chance gives them
    error: str | None


class Difference(Settings):
    """Simulated less measured, in units of the measured chips' spread."""

    statistic: str
    meaning: str
    of: Literal["mean", "spread"]
    before: float
    after: float


class FitRecord(Settings):
    """The gaps are to the held-out scenes: from the starting values, and from the fitted ones."""

    format_version: Literal[1] = 1
    simulator: str
    measured_source: str
    parameters: list[Parameter]
    gap_before: Gap
    gap_after: Gap
    gap_to_all: Gap  # from the fitted values to all the measured scenes, which flatters them
    has_settled: bool
    fitted_scenes: list[str]
    held_out_scenes: list[str]
    differences: list[Difference]  # the largest that are left
    calls: list[Call]
    settings: dict[str, str]
    hashes: dict[str, str]

    @property
    def values(self) -> Values:
        return {own.parameter: own.value for own in self.parameters}

    @property
    def failures(self) -> list[Call]:
        return [call for call in self.calls if call.error]

    @property
    def leaves_a_gap(self) -> bool:
        """A few held-out scenes can show little, so the fitted ones are asked too."""
        return any(gap.is_beyond_chance(_TOLD_APART_P) for gap in (self.gap_after, self.gap_to_all))

    @property
    def sentence(self) -> str:
        before, after = self.gap_before, self.gap_after
        left = "The simulation still differs from the data" if self.leaves_a_gap else "What is left could be chance"
        return (
            f"On {len(self.held_out_scenes)} measured scenes that the fit never saw, the gap went from {before} to"
            f" {after}. {left}."
        )

    @property
    def cautions(self) -> list[str]:
        flagged = {flag: [own.parameter for own in self.parameters if own.flag == flag] for flag in _ADVICE}
        words = [_ADVICE[flag].format(", ".join(names)) for flag, names in flagged.items() if names]
        if not self.has_settled:
            words.append("The search had not settled, which widens the intervals; allow it more calls.")
        if failures := self.failures:
            first = f"With {in_words(failures[0].values)}, {failures[0].error}"
            words.append(f"{len(failures)} of {len(self.calls)} calls failed, and were left out. {first}")
        if self.gap_after.p_value is None:
            words.append("The measured scenes are not known, so the intervals may be too narrow; give their groups.")
        return words

    @property
    def next_step(self) -> str:
        if not self.leaves_a_gap:
            return "Simulate with these values and score the chips, since networks may see what the statistics miss."
        most = self.differences[0]
        return (
            "Read these values as a compromise: the simulator needs more physics, other parameters or wider ranges."
            f" The plainest fault is too {'high' if most.after > 0 else 'low'} a {most.of} of {most.statistic}."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `fit` returns. Print it for the parameters, the gap that is left, and what to do next.

    `before` and `after` compare all the measured chips with a call at the starting values, and at the fitted.
    """

    record: FitRecord  # all that fit.json holds
    held_out: Array  # (chips,): which measured chips the fit never saw
    before: Comparison
    after: Comparison

    @property
    def table(self) -> "pd.DataFrame":
        """One row a parameter: its value, its 95 % interval, and whether the data constrain it."""
        import pandas as pd

        rows = [[getattr(own, column) for column in COLUMNS] for own in self.record.parameters]
        return pd.DataFrame(rows, columns=COLUMNS).astype({"low": float, "high": float})

    @property
    def values(self) -> Values:
        """The fitted values, as `simulate` takes them."""
        return self.record.values

    @property
    def calls(self) -> int:
        """Of the simulator, with those that failed, and those that were taken from the store."""
        return len(self.record.calls)

    @property
    def gap_before(self) -> Gap:
        """To the held-out scenes, from the starting values."""
        return self.record.gap_before

    @property
    def gap_after(self) -> Gap:
        """To the held-out scenes, from the fitted values."""
        return self.record.gap_after

    def __repr__(self) -> str:
        table = self.table.map(lambda value: "" if value != value else value_text(value)).to_string(index=False)
        record = self.record
        return "\n".join([table, f"{self.calls} calls. {record.sentence}", *record.cautions, record.next_step])
