"""Train all networks of all conditions and controls in one pool."""

from collections.abc import Mapping
from typing import NamedTuple

from sas_fidelity.classifier.devices import training_device
from sas_fidelity.fidelity.jobs import Result
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.fidelity.running import run_jobs
from sas_fidelity.runtime.resume import link_all
from sas_fidelity.study.common.assembly import assembling
from sas_fidelity.study.common.folders import About, why_left_out
from sas_fidelity.study.common.params import Params
from sas_fidelity.study.common.plan import MEASURED, MODELS, Pairing, Plan, SceneSet
from sas_fidelity.study.runs.jobs import Jobs
from sas_fidelity.study.runs.networks import Tuning


class Trained(NamedTuple):
    """What the measured side cannot serve is absent."""

    conditions: dict[Pairing, Result]
    added: dict[Pairing, Result]
    controls: dict[SceneSet, list[Result]]


def train(plan: Plan) -> Trained:
    tuning = Params().read("tuning", Tuning)
    served = [pairing for pairing in plan.pairings if not why_left_out(*pairing.folders)]
    measured = [own for own in MEASURED.values() if not why_left_out(own.folder)]
    with assembling(MODELS, training_device()) as assembly:
        jobs = Jobs(assembly)
        conditions = {pairing: jobs.condition(pairing) for pairing in served}
        early_late, blurred = ({own: jobs.control(name, own) for own in measured} for name in ("early_late", "blurred"))
        added = {pairing: jobs.added(pairing, tuning) for pairing in served if tuning.covers(pairing)}
        stored = {alone: job for pairing, job in added.items() for alone in jobs.stored(job, pairing)}
        # Early and late scenes are alike, so that control's networks never stop early.
        pooled = [*stored, *early_late.values(), *conditions.values(), *blurred.values()]
        results = dict(zip(pooled, run_jobs(pooled, jobs.schedule, "training"), strict=True))
        for alone, job in stored.items():
            assert alone.folder and job.folder
            link_all(alone.folder, job.folder)
        joined = run_jobs(list(added.values()), jobs.schedule)  # which only reads them
    return Trained(
        {pairing: results[job] for pairing, job in conditions.items()},
        dict(zip(added, joined, strict=True)),
        {own: [results[early_late[own]], results[blurred[own]]] for own in measured},
    )


def run_records(results: Mapping[Pairing, Result]) -> list[RunRecord]:
    """By density and figure. The least real chips are named only where they are a user's, who can look them up."""
    records = []
    for pairing in sorted(results, key=lambda own: (own.density or 0, own.figure, own.condition)):
        unnamed: dict[str, object] = {} if About.read(pairing.measured.folder).origin else {"least_real": []}
        records += [record.model_copy(update=unnamed) for record in results[pairing].records]
    return records
