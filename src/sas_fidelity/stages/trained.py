"""The note that training leaves beside its models, for evaluation."""

from pathlib import Path
from typing import Literal

from sas_fidelity.core.settings import Settings
from sas_fidelity.stages.project import About

NOTE = Path("training.json")


class Trained(Settings):
    format_version: Literal[1] = 1
    networks: list[str]
    measured: About
    simulated: About
    settings: dict[str, str]
    hashes: dict[str, str]
    levels_matched: bool = False
