"""Which two sets of chips each of the study's conditions tells apart, as dvc.yaml pairs them."""

from typing import NamedTuple


class Pairing(NamedTuple):
    """The folders lie under data/, and {} is the density."""

    figure: str
    measured: str
    simulated: str


CONDITIONS = {
    "targets": Pairing("2", "chips/measured_targets", "chips/simulated_targets"),
    "targets_on_background": Pairing("2", "composites/measured_composite", "composites/simulated_composite"),
    "background": Pairing("3a", "chips/measured_background", "chips/background-{}"),
    "background_with_targets": Pairing("3b", "composites/measured_composite", "composites/background-{}"),
    "dense_limit": Pairing("4", "chips/dense_limit", "chips/background-{}"),
}


def chip_folders(name: str, density: int | None) -> tuple[str, str]:
    _, measured, simulated = CONDITIONS[name]
    return f"data/{measured}", f"data/{simulated.format(density)}"


def models_name(name: str, density: int) -> str:
    """The name of the condition's folder of models."""
    return f"{name}-{density}" if "{}" in CONDITIONS[name].simulated else name
