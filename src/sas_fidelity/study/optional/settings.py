"""The diagnosis, ladder and transfer blocks of params.yaml."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from sas_fidelity.core.settings import Settings
from sas_fidelity.diagnosis.ladder import climbers, plan_ladder
from sas_fidelity.sim_to_real.study_records import Task
from sas_fidelity.simulation.model import Effect
from sas_fidelity.study.common.params import Density
from sas_fidelity.study.runs.networks import Names


def _distinct(entries: tuple[Any, ...]) -> tuple[Any, ...]:
    if repeated := [entry for entry in entries if entries.count(entry) > 1]:
        raise ValueError(f"{repeated[0]} is listed twice")
    return entries


_Distinct = AfterValidator(_distinct)
_GainDb = Annotated[float, Field(ge=-60, le=60)]


class DiagnosisSettings(Settings):
    enabled: bool
    network: str | None  # whose evidence is mapped; None takes the finest of each condition's best


class LadderSettings(Settings):
    enabled: bool
    networks: Names
    density: Density
    effects: Annotated[tuple[Effect, ...], Field(min_length=1), _Distinct]
    measured_shadows: bool = False

    @property
    def most_sets(self) -> int:
        """Of chips that wait on the disk: one for each rung."""
        plans = [plan_ladder(part, self.effects) for part in climbers(self.effects)]
        return sum(len(plan.climb) + len(plan.left_out) for plan in plans) if self.enabled else 0


class SimulatorSettings(Settings):
    """The study's model with some effects added. A density of None is the dense limit."""

    density: Density | None
    effects: Annotated[tuple[Effect, ...], _Distinct]

    @model_validator(mode="after")
    def _one_density(self) -> Self:
        if "dense_limit" in self.effects:
            raise ValueError("for the dense limit, set density to null")
        if "shadow" in self.effects:
            raise ValueError("shadow is an effect of the ladder alone")
        return self


class TargetGains(Settings):
    detection: _GainDb
    letters: _GainDb


class TransferSettings(Settings):
    enabled: bool
    networks: Names
    tasks: Annotated[tuple[Task, ...], Field(min_length=1), _Distinct]
    target_gain_db: TargetGains
    measured_percent: Annotated[tuple[Annotated[int, Field(ge=1, le=99)], ...], _Distinct]
    simulators: Annotated[
        dict[Annotated[str, Field(pattern=r"^\w[\w-]{0,23}$")], SimulatorSettings], Field(min_length=1)
    ]

    @property
    def most_sets(self) -> int:
        """Of chips that wait on the disk: each simulator's background and three kinds of target, and two letters."""
        return 4 * len(self.simulators) + 2 if self.enabled else 0

    @property
    def needs_letters(self) -> bool:
        return self.enabled and "letters" in self.tasks
