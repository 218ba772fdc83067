"""A ladder of physics: which simulators to try, and the record of how each fared.

One fault that remains hides every other gain, so a climb alone credits whichever effect comes last. Each effect is
therefore also left out of the top rung, alone. A shadow joins the two parts, so its rung is on a third ladder, of whole
scenes. A scene file has effects of its own, and one ladder of them: the seabed's.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.simulation.model import Effect, Part, acting_on

Climber = Literal[Part, "scene", "seabed"]


class Plan(NamedTuple):
    """The effects of each simulator, by its name."""

    climb: dict[str, tuple[Effect, ...]]
    left_out: dict[str, tuple[Effect, ...]]


def climbers(effects: Sequence[Effect]) -> tuple[Climber, ...]:
    return ("targets", "background", "scene") if "shadow" in effects else ("targets", "background")


def plan_ladder(part: Climber, effects: Sequence[Effect]) -> Plan:
    """The model, and each effect added in turn; then the top without each. The climb has left out the last already.

    Whole scenes start from the top rungs of both parts.
    """
    if part == "scene":
        others = tuple(effect for effect in effects if effect != "shadow")
        return Plan({"both_parts": others, "plus_shadow": (*others, "shadow")}, {})
    own = tuple(effects) if part == "seabed" else acting_on(part, effects)
    climb = {"model": ()} | {f"plus_{effect}": own[:count] for count, effect in enumerate(own, 1)}
    return Plan(climb, {f"without_{effect}": tuple(other for other in own if other != effect) for effect in own[:-1]})


class Rung(Settings):
    """One simulator of one part of the scene, or of both, against the measured side."""

    part: Climber
    name: str
    effects: tuple[str, ...]
    gain_db: float
    verdict: Verdict
    still_learning: bool  # some network was, so α is an upper bound


class Ladder(Settings):
    """No rungs where the ladder is off."""

    format_version: Literal[1] = 1
    measured_source: str | None = None
    measured_shadows: bool = False
    effects: tuple[str, ...] = ()
    rungs: list[Rung] = Field(default_factory=list)
    provenance: dict[str, str] = Field(default_factory=dict)
    left_out: dict[str, str] = Field(default_factory=dict)  # what the data cannot serve, and why

    @property
    def parts(self) -> list[Climber]:
        return list(dict.fromkeys(rung.part for rung in self.rungs))

    def rung(self, part: Climber, effects: Sequence[Effect]) -> Rung:
        return next(rung for rung in self.rungs if rung.part == part and set(rung.effects) == set(effects))


class Cost(Settings):
    """CPU time on one core, imaging aside."""

    setup_s: float  # once a set
    scene_s: float  # the median


class Costs(Settings):
    """By part and rung. Times differ from run to run, so they stay out of every other record."""

    format_version: Literal[1] = 1
    rungs: dict[Climber, dict[str, Cost]] = Field(default_factory=dict)
