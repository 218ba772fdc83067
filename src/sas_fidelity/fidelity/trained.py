"""Trained networks outside a score: their files, and the input that they take."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from sas_fidelity.classifier import normalisation
from sas_fidelity.classifier.architecture import NETWORKS, RESNET, Architecture, Design, ResNet18, crop_shape
from sas_fidelity.classifier.comparison import chosen_range_db
from sas_fidelity.classifier.guards import lone_scale
from sas_fidelity.classifier.outcome import read_outcome
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import RangeAxis
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.arguments import AnyChips, checked_side, checked_switch
from sas_fidelity.runtime.atomic import write_bytes

if TYPE_CHECKING:
    from torch import nn

SCORES_NETWORKS = "networks.pt"  # in a score's folder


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


def save_networks(path: Path, designs: Mapping[str, Design], modules: Mapping[str, "nn.Module"]) -> None:
    """Each network's design and `state_dict`, as plain values and tensors."""
    import torch

    networks = {
        name: {"design": design.model_dump_json(), "weights": dict(modules[name].state_dict())}
        for name, design in designs.items()
    }
    stream = BytesIO()
    torch.save({"format_version": 1, "networks": networks}, stream)
    write_bytes(path, stream.getvalue())


def load_network(path: Path | str, network: str | Architecture | None = None) -> "nn.Sequential":
    """A trained PyTorch module from `normalise`d crops (n, 1, y, x) to logits (n, 1), positive for simulated.

    `path` is a folder that `sasfid score` wrote, or a condition's folder under the study's `models`, and `network`
    then names one of its networks. Or it is one network's `.pt` file, which needs `network`, as a name or an
    `Architecture`, only if it was renamed, or is a tuned or custom network that was moved. No code in a file is run.
    """
    path = _weights_file(Path(path), network)
    stored = _tensors(path)
    if "networks" in stored:
        design, weights = _one_of(path, stored, network)
    else:
        design, weights = _design_of(path, network), stored
    return _module(path, design, weights)


def _weights_file(path: Path, network: str | Architecture | None) -> Path:
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder")
    files = {file.stem: file for file in sorted(path.glob("*.pt"))}
    if not files:
        raise InputError(f"{path} holds no trained network; name a score's folder, or one in the study's models")
    return files.get(Path(SCORES_NETWORKS).stem) or files[_chosen(path, list(files), network)]


def _chosen(path: Path, names: list[str], network: object) -> str:
    if network is None and len(names) == 1:
        return names[0]
    if not isinstance(network, str) or network not in names:
        raise InputError(f"{path}: network must be one of those that trained there: {', '.join(names) or 'none did'}")
    return network


def _tensors(path: Path) -> dict[str, Any]:
    import torch

    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # its errors share no base class, and their text advises unpickling
        raise InputError(f"{path}: not a whole file of plain weights ({type(error).__name__})") from None
    if not isinstance(stored, dict):
        raise InputError(f"{path}: holds a {type(stored).__name__}, not a network's weights by name")
    return stored


def _one_of(path: Path, stored: dict[str, Any], network: object) -> tuple[Design, Any]:
    if stored.get("format_version") != 1:
        raise InputError(f"{path}: has format version {stored.get('format_version')!r}, but only 1 is known")
    own = stored["networks"][_chosen(path, list(stored["networks"]), network)]
    return TypeAdapter(Design).validate_json(own["design"]), own["weights"]


def _design_of(path: Path, network: str | Architecture | None) -> Design:
    """The study keeps each network's outcome beside its weights. A lone file is known by its name."""
    if isinstance(network, Architecture):
        return network
    if (beside := path.with_suffix(".h5")).is_file():
        outcome = read_outcome(beside)
        if outcome.status == "failed":
            raise InputError(f"{path}: this network failed to train, so its output means nothing")
        return outcome.architecture
    known: dict[str, Design] = {**NETWORKS, RESNET: ResNet18()}
    if (name := str(network or path.stem)) not in known:
        raise InputError(f"{path}: {name!r} is no known network; give network as A to N, {RESNET} or an Architecture")
    return known[name]


def _module(path: Path, design: Design, weights: Any) -> "nn.Sequential":
    from sas_fidelity.classifier.network import build_network
    from sas_fidelity.classifier.resnet import build_resnet

    module = build_resnet() if isinstance(design, ResNet18) else build_network(design, "meta")
    try:
        module.load_state_dict(weights, assign=True)
    except RuntimeError:
        raise InputError(f"{path}: its weights do not fit the network {design}") from None
    return module.eval()
