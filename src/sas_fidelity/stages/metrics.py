"""Write the metrics and plots of the targets and the chosen density, which DVC compares between experiments."""

from pathlib import Path

from sas_fidelity.fidelity.findings import read_findings
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.report.metrics import write_metrics


def main(findings: str, *files: str) -> None:
    records = [record for file in files for record in read_records(Path(file))]
    write_metrics(records, Path("reports/metrics.json"), Path("reports/plots"), read_findings(Path(findings)).left_out)
