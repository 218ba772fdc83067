"""The record of one transfer. It loads without torch."""

from typing import Literal

from pydantic import Field

from sas_fidelity.core.settings import Settings

NEGLIGIBLE_LOSS = 0.02

Finding = Literal["loss", "no loss shown", "did not learn"]


class Estimate(Settings):
    """With its 95 % interval."""

    value: float
    low: float
    high: float


class Mixture(Settings):
    """Classifiers that were trained on the simulation and some measured scenes, and tested on other measured scenes."""

    measured_scenes: int
    accuracy: float
    loss: Estimate | None  # the accuracy after measured training alone, less this one


class ClassLoss(Settings):
    """An accuracy here is the share of the class's measured chips that were recognised."""

    label: str
    loss: Estimate | None
    measured_accuracy: float  # after training on measurements
    simulated_accuracy: float  # after training on the simulation
    taken_for: str | None  # the commonest mistake of the latter
    measured_chips: int
    simulated_chips: int


class Losses(Settings):
    """Every accuracy is balanced: the mean over the classes. If the classifier did not learn, every loss is None."""

    finding: Finding
    loss: Estimate | None
    scenes_needed: int | None  # the fewest measured scenes, of those tried, that leave a negligible loss
    measured_accuracy: Estimate  # on held-out measured scenes, after training on the other measured ones
    simulated_accuracy: Estimate  # on the same, after training on the simulation
    training_accuracy: float  # of the first, on the chips that they trained on
    accuracy_on_simulation: float  # of the second, on held-out simulated scenes
    mixtures: list[Mixture]  # the simulation alone, and then with more and more measured scenes
    classes: list[ClassLoss] = Field(min_length=2)  # the worst first


class TransferRecord(Losses):
    format_version: Literal[1] = 1
    name: str = "transfer"
    measured_source: str
    simulated_source: str
    unit: Literal["scene", "chip", "run"]  # what is held out whole; a run is of neighbours, where scenes are not known
    training_scenes: int  # of the measured side, in each fold
    tested_scenes: int
    only_simulated: list[str]  # classes whose chips were left out
    settings: dict[str, str]
    hashes: dict[str, str]  # SHA-256 of the code, and of each side's chips and labels
