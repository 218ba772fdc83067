"""The studies that are off unless their block of params.yaml enables them."""

import importlib
from pathlib import Path

from sas_fidelity.study.common import folders
from sas_fidelity.study.common.params import Params

_OFF = folders.SWITCHED_OFF
_WHEN_OFF: dict[str, dict[Path, object]] = {
    "diagnosis": {folders.DIAGNOSIS: _OFF},
    "ladder": {folders.LADDER: _OFF, folders.LADDER_SECONDS: _OFF, folders.LADDER_RUNS: []},
    "transfer": {folders.TRANSFER: _OFF, folders.TRANSFER_RUNS: []},
    "fit": {folders.FIT: _OFF, folders.FIT_RUNS: []},
}


def main(name: str) -> None:
    """`name` is that of the block, and of the module in study/optional, which loads torch."""
    if Params().read(f"{name}.enabled", bool, False):
        getattr(importlib.import_module(f"sas_fidelity.study.optional.{name}"), f"write_{name}")()
    else:
        for path, content in _WHEN_OFF[name].items():
            folders.write_json(path, content)
