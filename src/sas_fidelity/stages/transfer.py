"""Optional: what a target classifier loses by training on simulated chips, beside their α."""

from pathlib import Path

from sas_fidelity.diagnosis.transfer_records import Transfer
from sas_fidelity.fidelity.records import RunRecord, write_records
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.stages.beyond import TransferSettings
from sas_fidelity.stages.composite import why_no_other_simulators
from sas_fidelity.stages.project import Params


def main(out: str, runs: str, *reusable: str) -> None:
    """`reusable` are the study's folders of simulated chips, which need not be made again."""
    params = Params()
    wanted = params.read("transfer", TransferSettings)
    transfer, records = Transfer(), list[RunRecord]()
    if wanted.enabled and (reason := why_no_other_simulators()):
        transfer = Transfer(provenance={"left_out.transfer": reason})
    elif wanted.enabled:
        from sas_fidelity.stages.transfer_study import study_transfer  # loads torch

        transfer, records = study_transfer(wanted, reusable, params.used)
    write_records(Path(runs), records)
    write_text(Path(out), transfer.model_dump_json(indent=2) + "\n")
