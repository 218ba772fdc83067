"""The run record: all that tracking and reports know of one network trained on one condition."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median_high
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from sas_fidelity.classifier.architecture import Architecture, Design
from sas_fidelity.classifier.sides import Sides
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.runtime.atomic import write_bytes

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)  # one grid for every ROC curve, so that curves overlay


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Condition(_Frozen):
    """What was told apart from what. study/conditions.py lists the study's; a user's own comparison has no figure."""

    name: str
    figure: str | None = None
    density: int | None = None
    measured_source: str  # "stand-in", "airsas" or "user"; "none" where both classes are simulated
    simulated_source: str = "point model"  # or "user"
    gain_db: float | None = None  # applied to the simulated part of a composite
    chip_mean_auc: float | None = None  # of ζ's mean; far from 0.5, contrast gives provenance away
    chip_mean_p_value: float | None = None  # of that AUC against 0.5, by relabelling whole scenes
    speckle_auc: float | None = None  # of a regression on speckle statistics
    verdict: Verdict | None = None
    sides: Sides | None = None
    chips_used: tuple[str, ...] = ()  # sentences on how much of a user's measured files the study took


class Run(_Frozen):
    """One trained network on the test pool. A failed network has no AUC, α, test loss or ROC curve.

    A likely leak has no α. The 95 % intervals cover the draw of the test scenes, for the winner and any runner-up.
    """

    network: str
    parameters: int
    steps: int
    # Still learning makes α an upper bound. Unsettled says that the runner-up's α lies far from it.
    status: Literal["trained", "still learning", "unsettled", "failed", "likely leak"]
    restarts: int
    auc: float | None
    alpha: float | None
    test_loss: float | None
    true_positive_rates: list[float]  # at FALSE_POSITIVE_RATES
    training_loss: list[float]  # one per step
    auc_by_step: dict[int, float]  # on the test pool, for the report alone
    auc_low: float | None = None
    auc_high: float | None = None
    alpha_low: float | None = None
    alpha_high: float | None = None
    p_value: float | None = None  # of an AUC above 0.5, for this network alone
    repeat_aucs: list[float] = []  # with further seeds and splits
    tuned: bool = False
    total_steps: int | None = None  # of every start
    runner_up_auc: float | None = None  # where the winner left the test pool unseparated
    short_steps: int | None = None
    short_aucs: list[float] = []  # of each living start, after the short effort

    @property
    def short_auc(self) -> float | None:
        """That of the median start."""
        return median_high(self.short_aucs) if self.short_aucs else None

    @property
    def short_alpha(self) -> float | None:
        """A start that has not yet learnt may rank the wrong way round, which is no sign of a gap."""
        return None if self.short_auc is None or self.alpha is None else alpha(max(self.short_auc, 0.5))

    @property
    def runner_up_alpha(self) -> float | None:
        return None if self.runner_up_auc is None or self.alpha is None else alpha(self.runner_up_auc)

    @property
    def alpha_spread(self) -> float | None:
        """The standard deviation of α over this run and its repeats. A run with no α has none."""
        if self.auc is None or self.alpha is None or not self.repeat_aucs:
            return None
        return float(np.std(alpha([self.auc, *self.repeat_aucs]), ddof=1))


def intervals_cover(runs: Iterable[Run]) -> str:
    """In words. A runner-up is scored only where the winner left the test pool unseparated."""
    scored = {run.runner_up_auc is not None for run in runs if run.auc_low is not None}
    if True not in scored:
        return "test scenes, for the best start"
    return "test scenes and any runner-up start" if False in scored else "test scenes and the best two starts"


def status_notes(runs: Sequence[Run]) -> list[str]:
    """How to read a table of these runs."""
    notes = {
        "still learning": "Where a network is still learning, its α is an upper bound.",
        "unsettled": "Where a network is unsettled, its best two starts disagree, so read its interval.",
        "failed": "A failed network stayed dead through every restart, and says nothing about the simulator.",
    }
    return [note for status, note in notes.items() if any(run.status == status for run in runs)]


class Trial(_Frozen):
    """One network that a search tried. It trained on half of the training scenes, and the other half validated it."""

    format_version: Literal[1] = 1
    number: int
    architecture: Architecture
    learning_rate: float
    state: Literal["complete", "pruned", "failed"]
    steps: int
    validation_auc_by_step: dict[int, float]
    validation_loss: float | None  # None where it failed
    won: bool = False

    @property
    def validation_auc(self) -> float | None:
        return self.validation_auc_by_step.get(self.steps)

    @property
    def merit(self) -> float:
        """What the search maximises: the AUC, plus exp(-loss) to rank those that reach 1."""
        auc = self.validation_auc or 0.0
        return auc + math.exp(-self.validation_loss) if auc == 1 and self.validation_loss is not None else auc


class NamedChip(_Frozen):
    """A test chip, with a network's logit; higher means more simulated."""

    side: str  # "measured" or "simulated"
    name: str
    scene: str
    logit: float


class RunRecord(_Frozen):
    """A run, its condition, and where it came from."""

    format_version: Literal[1] = 1
    condition: Condition
    run: Run
    settings: dict[str, str]  # flat, such as {"training.learning_rate": "0.01"}
    hashes: dict[str, str]  # SHA-256 of the code, of each class's data and of the weights
    weights: str | None  # a path from the project's root; None where the weights were not kept
    trials: list[Trial] = []  # of the search that chose a tuned network
    least_real: list[NamedChip] = []  # a few of each side

    def as_tuned(self, trials: Sequence[Trial], most_parameters: int) -> "RunRecord":
        """As the record of a search's winner, which trained at its own rate."""
        (winner,) = (trial for trial in trials if trial.won)
        own = {"training.learning_rate": str(winner.learning_rate), "tuning.trials": str(len(trials))}
        own["tuning.most_parameters"] = str(most_parameters)
        run = self.run.model_copy(update={"tuned": True})
        return self.model_copy(update={"run": run, "settings": self.settings | own, "trials": list(trials)})


def network_settings(architecture: Design) -> dict[str, str]:
    return {f"network.{name}": str(value) for name, value in architecture}


_RECORDS = TypeAdapter(list[RunRecord])


def write_records(path: Path, records: Sequence[RunRecord]) -> None:
    write_bytes(path, _RECORDS.dump_json(list(records)))


def read_records(path: Path) -> list[RunRecord]:
    return _RECORDS.validate_json(path.read_bytes())
