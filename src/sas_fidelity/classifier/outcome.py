"""What training one network leaves behind, and its file."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter

from sas_fidelity.classifier.architecture import Design
from sas_fidelity.core.checks import Array
from sas_fidelity.core.hdf5 import reading, write_file

Status = Literal["trained", "still learning", "failed"]
_no_scores = partial(np.empty, (0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Outcome:
    """The start that won one network's race. A score is a logit, and label 1 is simulated."""

    network: str
    architecture: Design
    status: Status
    restarts: int  # further starts, after all of the race's had died
    abandoned_steps: int  # spent on all other starts
    weights: Array  # (parameters,) in the module's order, then any running statistics; they take ζ as it is
    training_loss: Array  # (steps,)
    checkpoints: Array  # (checks,), the step of each
    test_scores: Array  # (checks, test chips)
    test_labels: Array  # (test chips,)
    test_groups: Array  # (test chips,), text
    test_chip_means: Array  # (test chips,), of ζ
    test_speckle_scores: Array  # (test chips,), of the regression on speckle statistics
    short_test_scores: Array = field(default_factory=_no_scores)  # (starts, test chips), at the first checkpoint
    runner_up_test_scores: Array = field(default_factory=_no_scores)  # (0 or 1, test chips), at its own end
    device: str = "unknown"

    @property
    def steps(self) -> int:
        return len(self.training_loss)


def write_outcome(path: Path | str, outcome: Outcome) -> None:
    as_text = {
        "architecture": outcome.architecture.model_dump_json(),
        "test_groups": np.char.encode(outcome.test_groups, "utf-8"),
    }
    write_file(path, "outcome", vars(outcome) | as_text)


def read_outcome(path: Path | str) -> Outcome:
    arrays: tuple[str, ...] = ("weights", "training_loss", "checkpoints", "test_scores", "test_labels")
    arrays += ("test_chip_means", "test_speckle_scores")
    optional = ("short_test_scores", "runner_up_test_scores")
    with reading(path, "outcome") as file:
        values: dict[str, Any] = {name: file.array(name) for name in arrays}
        values |= {name: file.array(name) for name in optional if name in file}
        values |= {name: file.text(name) for name in ("network", "status")}
        values |= {name: int(file.array(name)) for name in ("restarts", "abandoned_steps")}
        return Outcome(
            architecture=TypeAdapter(Design).validate_json(file.text("architecture")),
            test_groups=np.char.decode(file.array("test_groups"), "utf-8"),
            device=file.text("device", "unknown"),
            **values,
        )
