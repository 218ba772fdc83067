"""Optional: what a target classifier loses by training on simulated chips, beside their α."""

from sas_fidelity.study.common.folders import SWITCHED_OFF, TRANSFER, TRANSFER_RUNS, write_json
from sas_fidelity.study.common.params import Params


def main() -> None:
    if Params().read("transfer.enabled", bool):
        from sas_fidelity.study.optional.transfer import write_transfer  # loads torch

        write_transfer()
    else:
        write_json(TRANSFER, SWITCHED_OFF)
        write_json(TRANSFER_RUNS, [])
