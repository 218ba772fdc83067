"""The studies that are off unless their block of params.yaml enables them."""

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
    """`name` is that of the block. Each study is imported only to be run, since it loads torch."""
    if not Params().read(f"{name}.enabled", bool, False):
        for path, content in _WHEN_OFF[name].items():
            folders.write_json(path, content)
    elif name == "diagnosis":
        from sas_fidelity.study.optional.diagnosis import write_diagnosis

        write_diagnosis()
    elif name == "ladder":
        from sas_fidelity.study.optional.ladder import write_ladder

        write_ladder()
    elif name == "transfer":
        from sas_fidelity.study.optional.transfer import write_transfer

        write_transfer()
    elif name == "fit":
        from sas_fidelity.study.optional.fit import write_fit

        write_fit()
