"""A ladder of physics: which simulators to try, and the record of how each fared.

One fault that remains hides every other gain, so a climb alone credits whichever effect comes last. Each effect is
therefore also left out of the top rung, alone.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.simulation.model import Effect, Part, acting_on


class Plan(NamedTuple):
    """The effects of each simulator, by its name."""

    climb: dict[str, tuple[Effect, ...]]
    left_out: dict[str, tuple[Effect, ...]]


def plan_ladder(part: Part, effects: Sequence[Effect]) -> Plan:
    """The model, and each effect added in turn; then the top without each. The climb has left out the last already."""
    own = acting_on(part, effects)
    climb = {"model": ()} | {f"plus_{effect}": own[:count] for count, effect in enumerate(own, 1)}
    return Plan(climb, {f"without_{effect}": tuple(other for other in own if other != effect) for effect in own[:-1]})


class Rung(Settings):
    """One simulator of one part of the scene, against the measured side."""

    part: Part
    name: str
    effects: tuple[Effect, ...]
    gain_db: float
    verdict: Verdict
    still_learning: bool  # some network was, so α is an upper bound


class Ladder(Settings):
    """No rungs where the ladder is off."""

    format_version: Literal[1] = 1
    measured_source: str | None = None
    effects: tuple[Effect, ...] = ()
    rungs: list[Rung] = Field(default_factory=list)
    provenance: dict[str, str] = Field(default_factory=dict)
    left_out: dict[str, str] = Field(default_factory=dict)  # what the data cannot serve, and why

    def rung(self, part: Part, effects: Sequence[Effect]) -> Rung:
        return next(rung for rung in self.rungs if rung.part == part and set(rung.effects) == set(effects))


class Cost(Settings):
    """CPU time on one core, imaging aside."""

    setup_s: float  # once a set
    scene_s: float  # the median


class Costs(Settings):
    """By part and rung. Times differ from run to run, so they stay out of every other record."""

    format_version: Literal[1] = 1
    rungs: dict[Part, dict[str, Cost]] = Field(default_factory=dict)
