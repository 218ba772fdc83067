"""Draw the figures and write results.csv, from the findings and the run records alone."""

from pathlib import Path

from sas_fidelity.fidelity.findings import read_findings
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.report.figures import draw_figures
from sas_fidelity.report.tables import write_results


def main(findings: str, *files: str) -> None:
    found = read_findings(Path(findings))
    records = [record for file in dict.fromkeys(files) for record in read_records(Path(file))]
    write_results(records, Path("reports/results.csv"), found.controls)
    draw_figures(records, Path("reports"), found.controls, found.left_out)
