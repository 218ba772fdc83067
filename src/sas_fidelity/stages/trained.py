"""The notes that training leaves beside its models, for evaluation."""

from typing import Literal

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
