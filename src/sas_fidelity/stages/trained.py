"""The notes that training leaves beside its models, for evaluation."""

from typing import Literal

from sas_fidelity.classifier.sides import Sides
from sas_fidelity.core.settings import Settings
from sas_fidelity.stages.project import About

NOTE, COMPARED = "training.json", "compared.json"


class Trained(Settings):
    format_version: Literal[1] = 1
    networks: list[str]
    measured: About
    simulated: About
    settings: dict[str, str]
    hashes: dict[str, str]


class Compared(Settings):
    """What the first seed's comparison noticed; and, for each side, its chips' names, scenes and pools."""

    format_version: Literal[1] = 1
    sides: Sides
    names: list[list[str]]
    scenes: list[list[str]]
    is_test: list[list[bool]]
