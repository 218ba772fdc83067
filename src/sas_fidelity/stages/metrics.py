"""Write the metrics and plots of the targets and the chosen density, which DVC compares between experiments."""

from sas_fidelity.fidelity.findings import read_findings
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.report.metrics import write_metrics
from sas_fidelity.study.common.folders import FINDINGS, OFF_SWEEP_RUNS, REPORTS, SWEEP_RUNS, TARGET_RUNS
from sas_fidelity.study.common.params import Density, Params


def main() -> None:
    density = Params().read("background.density", Density)
    records = [record for file in (TARGET_RUNS, SWEEP_RUNS, OFF_SWEEP_RUNS) for record in read_records(file)]
    chosen = [record for record in records if record.condition.density in (None, density)]
    write_metrics(chosen, REPORTS / "metrics.json", REPORTS / "plots", read_findings(FINDINGS).left_out)
