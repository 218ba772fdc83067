"""The record of a transfer study. It loads without torch."""

from typing import Literal

from pydantic import Field

from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.findings import Verdict

Task = Literal["detection", "letters"]  # target against background; O against Q


class Estimate(Settings):
    """A mean over networks, with its 95 % interval over the test scenes."""

    value: float
    low: float
    high: float


class Training(Settings):
    """Target classifiers that were trained on one mixture, and tested on the held-out measured scenes."""

    measured_scenes: int  # the other training scenes were simulated
    aucs: dict[str, float]  # by network; those that failed are absent
    loss: Estimate | None  # the AUC with measured training alone, less this one


class SimulatorResult(Settings):
    """One simulator at one task."""

    simulator: str
    fidelity: Verdict  # of its chips of this task, against the measured ones
    still_learning: bool  # some network was at that, so α is an upper bound
    trainings: list[Training]  # simulated alone, and then the mixtures


class TaskResult(Settings):
    task: Task
    target_gain_db: float
    training_scenes: int
    test_scenes: int
    measured: Training
    simulators: list[SimulatorResult]


class Transfer(Settings):
    """No tasks where the study is off."""

    format_version: Literal[1] = 1
    measured_source: str | None = None
    tasks: list[TaskResult] = Field(default_factory=list)
    provenance: dict[str, str] = Field(default_factory=dict)
    left_out: dict[str, str] = Field(default_factory=dict)  # what the data cannot serve, and why
