"""Trained networks outside a score: their files, and the input that they take."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import TypeAdapter

from sas_fidelity.classifier import normalisation
from sas_fidelity.classifier.architecture import Design, crop_shape
from sas_fidelity.classifier.comparison import chosen_range_db
from sas_fidelity.classifier.guards import lone_scale
from sas_fidelity.classifier.outcome import Outcome, read_outcome
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import RangeAxis
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError, printable
from sas_fidelity.core.hdf5 import hdf5_files, kind_of, reading, write_file
from sas_fidelity.fidelity.arguments import AnyChips, checked_side, checked_switch

if TYPE_CHECKING:
    from torch import nn

SCORES_NETWORKS = "networks.h5"  # in a score's folder


def normalise(
    chips: AnyChips,
    dynamic_range_db: float | None = None,
    *,
    scale: Scale | None = None,
    range_axis: RangeAxis | None = None,
    crop: bool = False,
) -> Array:
    """Chips as the networks see them: float32 (chips, y, x), with each one's top `dynamic_range_db` mapped to [-1, 1].

    That is ζ = max(-1, 1 + 2 (η - max η) / dynamic_range_db), where η is the level in dB. Display levels have no
    decibels, so each chip's own range is mapped. The arguments are those of `score`, and by default the range is the
    one that it would choose for these chips. For a trained network, give the range that it trained with: a score's
    `dynamic_range_db`, or the study's 40. `crop` keeps the central 6/7 of each side, on which networks are tested.
    """
    side = checked_side(0, chips, None, scale, range_axis, name="chips")
    scale = lone_scale("chips", side, matched=False)
    zeta = normalisation.normalise(side.values, scale, "chips", chosen_range_db(side, scale, dynamic_range_db))
    if not checked_switch("crop", crop):
        return zeta
    rows, columns = crop_shape(zeta.shape[1:])
    top, left = (zeta.shape[1] - rows) // 2, (zeta.shape[2] - columns) // 2
    return zeta[:, top : top + rows, left : left + columns]


def save_networks(path: Path, outcomes: Sequence[Outcome]) -> None:
    names, designs = [own.network for own in outcomes], [own.architecture.model_dump_json() for own in outcomes]
    weights = {str(number): own.weights for number, own in enumerate(outcomes)}
    write_file(path, "networks", {"names": np.array(names, str), "designs": np.array(designs, str), "weights": weights})


def load_network(path: Path | str, network: str | None = None) -> "nn.Sequential":
    """A trained PyTorch module from `normalise`d crops (n, 1, y, x) to logits (n, 1), positive for simulated.

    `path` is a folder that `sasfid score` wrote, a condition's folder under the study's `models`, or an `.h5` file
    of networks from either. `network` names one, where there are several. Nothing is unpickled.
    """
    from sas_fidelity.classifier.network import trained_network

    path = _networks_file(Path(path), network)
    if kind_of(path) == "outcome":
        outcome = read_outcome(path)
        _chosen(path, [outcome.network] * (outcome.status != "failed"), network)
        design, weights = outcome.architecture, outcome.weights
    else:
        with reading(path, "networks") as file:
            names, designs = (np.asarray(file.words(field), str).tolist() for field in ("names", "designs"))
            number = names.index(_chosen(path, names, network))
            design, weights = TypeAdapter(Design).validate_json(designs[number]), file.array(f"weights/{number}")
    try:
        return trained_network(design, weights)
    except RuntimeError:
        raise InputError(f"{path}: its weights do not fit the network {design}") from None


def _networks_file(path: Path, network: str | None) -> Path:
    if path.suffix.lower() == ".pt":
        raise InputError(f"{path}: a .pt file is a pickle, which is never opened here; name the .h5 file beside it")
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    files = {file.stem: file for file in hdf5_files(path)}
    if not files:
        raise InputError(f"{path} holds no trained network; name a score's folder, or one in the study's models")
    return files.get(Path(SCORES_NETWORKS).stem) or files[_chosen(path, list(files), network)]


def _chosen(path: Path, names: list[str], network: str | None) -> str:
    if not names:
        raise InputError(f"{path}: its networks failed to train, so their output means nothing")
    if network is None and len(names) == 1:
        return names[0]
    if network is None or network not in names:
        raise InputError(f"{path}: network must be one of those that trained there: {printable(', '.join(names))}")
    return network
