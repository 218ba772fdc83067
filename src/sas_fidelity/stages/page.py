"""Write the study's page, from the findings, the run records and the pictures that other stages drew."""

from pathlib import Path

from sas_fidelity.diagnosis.ladder import Costs, Ladder
from sas_fidelity.diagnosis.transfer_records import Transfer
from sas_fidelity.fidelity.findings import read_findings
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.report.diagnosis import study_sections
from sas_fidelity.report.ladder import ladder_sections
from sas_fidelity.report.study_page import PICTURES, write_study_page
from sas_fidelity.report.transfer import transfer_sections

REPORTS = Path("reports")
_RECORDS = REPORTS / "records"
_LEFT_OUT = "left_out."  # opens the name under which an optional stage notes why


def main(findings: str, *files: str) -> None:
    records = [record for file in dict.fromkeys(files) for record in read_records(Path(file))]
    pngs = {name: (REPORTS / f"{name}.png").read_bytes() for name in PICTURES}
    ladder = Ladder.model_validate_json((_RECORDS / "ladder.json").read_bytes())
    transfer = Transfer.model_validate_json((_RECORDS / "transfer.json").read_bytes())
    # The sections of the optional stages, in the page's order. A stage that is off, or left out, gives none.
    optional = [
        *study_sections(_RECORDS / "diagnosis.json"),
        *ladder_sections(ladder, Costs.model_validate_json((_RECORDS / "ladder_seconds.json").read_bytes())),
        *transfer_sections(transfer),
    ]
    found, notes = read_findings(Path(findings)), ladder.provenance | transfer.provenance
    reasons = {name.removeprefix(_LEFT_OUT): text for name, text in notes.items() if name.startswith(_LEFT_OUT)}
    found = found.model_copy(update={"left_out": found.left_out | reasons})
    write_study_page(REPORTS / "index.html", records, found, pngs, optional)
