"""Optional: score the simulator with its effects switched on one at a time, and time each."""

from pathlib import Path

from sas_fidelity.diagnosis.ladder import Costs, Ladder
from sas_fidelity.fidelity.records import RunRecord, write_records
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.stages.beyond import LadderSettings
from sas_fidelity.stages.composite import why_no_other_simulators
from sas_fidelity.stages.project import Params


def main(out: str, runs: str, seconds: str) -> None:
    params = Params()
    wanted = params.read("ladder", LadderSettings)
    ladder, records, costs = Ladder(), list[RunRecord](), Costs()
    if wanted.enabled and (reason := why_no_other_simulators()):
        ladder = Ladder(provenance={"left_out.ladder": reason})
    elif wanted.enabled:
        from sas_fidelity.stages.ladder_study import climb  # loads torch

        ladder, records, costs = climb(wanted, params.used)
    write_records(Path(runs), records)
    for path, record in ((out, ladder), (seconds, costs)):
        write_text(Path(path), record.model_dump_json(indent=2) + "\n")
