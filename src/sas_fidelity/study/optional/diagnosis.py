"""The diagnosis of each condition of the sweep, from the study's chips and saved models."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.network import trained_network
from sas_fidelity.classifier.outcome import read_outcome
from sas_fidelity.diagnosis.clues import DiagnosedCondition, Evidence, StudyDiagnosis
from sas_fidelity.diagnosis.diagnosing import diagnose_comparison
from sas_fidelity.diagnosis.evidence import find_evidence, mappable, sharpest_of_the_best
from sas_fidelity.fidelity.records import Condition, RunRecord, read_records
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.study.common.folders import DIAGNOSIS, SWEEP_RUNS, TARGET_RUNS
from sas_fidelity.study.common.params import Params, Seed
from sas_fidelity.study.common.plan import Plan
from sas_fidelity.study.optional.settings import DiagnosisSettings
from sas_fidelity.study.runs.sides import Levels, load_comparison


def write_diagnosis() -> None:
    """Evidence is mapped for the targets, and for the background at its lowest and its highest density."""
    runs: dict[Condition, list[RunRecord]] = defaultdict(list)
    for record in (*read_records(TARGET_RUNS), *read_records(SWEEP_RUNS)):
        runs[record.condition].append(record)
    params = Params()
    network, settings = params.read("diagnosis", DiagnosisSettings).network, dict(params.used)
    pairings = {(pairing.condition, pairing.density): pairing for pairing in Plan.read().pairings}
    names = [{record.run.network for record in own} for own in runs.values()]
    networks = set.intersection(*names) or set.union(*names)  # so that α means the same in every condition
    densities = [condition.density for condition in runs if condition.density is not None]
    ends = min(densities, default=0), max(densities, default=0)

    def diagnosed(condition: Condition) -> DiagnosedCondition:
        own, pairing = runs[condition], pairings[condition.name, condition.density]
        comparison = load_comparison(pairing.folders, Levels.read(params, pairing), params.read("seeds.training", Seed))
        mapped = condition.density is None or (condition.name == "background" and condition.density in ends)
        evidence = _evidence(own, comparison, network) if mapped else None
        alphas = [run.alpha for record in own if (run := record.run).network in networks and run.alpha is not None]
        return DiagnosedCondition(
            condition=condition,
            alpha=float(np.mean(alphas)) if alphas else None,
            diagnosis=diagnose_comparison(comparison, condition.verdict, evidence),
            hashes={side: own[0].hashes[side] for side in ("measured", "simulated")},
        )

    order = sorted(runs, key=lambda condition: (condition.figure, condition.name, condition.density or 0))
    study = StudyDiagnosis(networks=sorted(networks), conditions=list(map(diagnosed, order)), settings=settings)
    write_text(DIAGNOSIS, study.model_dump_json() + "\n")


def _evidence(records: Sequence[RunRecord], comparison: Comparison, network: str | None) -> Evidence | None:
    """None where the network cannot be mapped, or by default where none can."""
    aucs = {name: auc for name, auc in mappable(records).items() if network in (None, name)}
    if not aucs:
        return None
    outcomes = {name: read_outcome(Path(str(records[0].weights)).with_name(f"{name}.h5")) for name in aucs}
    modules = {name: trained_network(outcome.architecture, outcome.weights) for name, outcome in outcomes.items()}
    name = sharpest_of_the_best(aucs, modules)
    is_test = [np.isin(scenes, outcomes[name].test_groups) for scenes in comparison.scenes]
    return find_evidence(name, modules[name], comparison, is_test)
