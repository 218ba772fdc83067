"""Every network of every condition and control, with their run records and the findings."""

from sas_fidelity.fidelity.records import write_records
from sas_fidelity.study.common.folders import EXTRA_RUNS, FINDINGS, OFF_SWEEP_RUNS, SWEEP_RUNS, TARGET_RUNS, write_json
from sas_fidelity.study.common.plan import Plan
from sas_fidelity.study.runs.findings import find
from sas_fidelity.study.runs.training import run_records, train


def main() -> None:
    plan = Plan.read()
    trained = train(plan)
    records = run_records(trained.conditions)
    write_records(TARGET_RUNS, [own for own in records if own.condition.density is None])
    write_records(SWEEP_RUNS, [own for own in records if own.condition.density in plan.sweep])
    write_records(OFF_SWEEP_RUNS, [own for own in records if not plan.is_reported(own.condition.density)])
    write_records(EXTRA_RUNS, run_records(trained.added))
    write_json(FINDINGS, find(plan, trained))
