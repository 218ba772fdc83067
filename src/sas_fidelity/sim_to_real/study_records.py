"""The record of the study's transfer stage. Format 1 measured AUCs, and format 2 measures balanced accuracies."""

from statistics import fmean
from typing import Literal

from pydantic import Field

from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.sim_to_real.records import Estimate, TransferRecord

Task = Literal["detection", "letters"]  # target against background; O against Q


class Reached(Settings):
    """What the target classifiers of one mixture reached on held-out measured scenes."""

    measured_scenes: int
    accuracy: float | None = None
    aucs: dict[str, float] = Field(default_factory=dict)  # by network, in format 1
    loss: Estimate | None = None  # against measured training alone

    @property
    def score(self) -> float | None:
        return fmean(self.aucs.values()) if self.aucs else self.accuracy


class SimulatorResult(Settings):
    """One simulator at one task."""

    simulator: str
    fidelity: Verdict  # of its chips of this task, against the measured ones
    still_learning: bool  # some network was at that, so α is an upper bound
    trainings: list[Reached]  # simulated alone, and then with measured scenes
    record: TransferRecord | None = None  # all that `transfer` found, in format 2


class TaskResult(Settings):
    task: Task
    target_gain_db: float
    training_scenes: int
    test_scenes: int
    measured: Reached
    simulators: list[SimulatorResult]


class Transfer(Settings):
    """No tasks where the study is off."""

    format_version: Literal[1, 2] = 2
    measured_source: str | None = None
    tasks: list[TaskResult] = Field(default_factory=list)
    provenance: dict[str, str] = Field(default_factory=dict)
    left_out: dict[str, str] = Field(default_factory=dict)  # what the data cannot serve, and why

    @property
    def records(self) -> list[TransferRecord]:
        return [own.record for task in self.tasks for own in task.simulators if own.record]
