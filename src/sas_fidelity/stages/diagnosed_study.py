"""The diagnose stage's work, from the study's chips and saved models."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.network import trained_network
from sas_fidelity.classifier.outcome import read_outcome
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.diagnosis.clues import DiagnosedCondition, Evidence, StudyDiagnosis
from sas_fidelity.diagnosis.diagnosing import compare, describe_sample
from sas_fidelity.diagnosis.evidence import find_evidence, held_out, mappable, sharpest_of_the_best
from sas_fidelity.diagnosis.statistics import Description
from sas_fidelity.fidelity.records import Condition, RunRecord, read_records
from sas_fidelity.stages.chip_sets import Levels, load_comparison
from sas_fidelity.stages.conditions import CONDITIONS, chip_folders
from sas_fidelity.stages.project import About, Params, Seed


def diagnose_study(paths: Sequence[Path], network: str | None, settings: dict[str, str]) -> StudyDiagnosis:
    """Evidence is mapped for the targets, and for the background at its lowest and its highest density."""
    runs: dict[Condition, list[RunRecord]] = defaultdict(list)
    for record in (record for path in paths for record in read_records(path)):
        runs[record.condition].append(record)
    params, described = Params(), dict[tuple[str, ...], Description]()
    names = [{record.run.network for record in own} for own in runs.values()]
    networks = set.intersection(*names) or set.union(*names)  # so that α means the same in every condition
    densities = [condition.density for condition in runs if condition.density is not None]
    ends = min(densities, default=0), max(densities, default=0)

    def diagnosed(condition: Condition) -> DiagnosedCondition:
        own = runs[condition]
        folders = chip_folders(condition.name, condition.density)
        comparison = load_comparison(folders, Levels.read(params, folders[0]), params.read("seeds.training", Seed))
        stacks, scale = _on_one_scale(comparison)
        keys = [(folder, *folders) if comparison.levels_matched else (folder,) for folder in folders]
        for key, chips, scenes in zip(keys, stacks, comparison.scenes, strict=True):
            if key not in described:
                described[key] = describe_sample(key[0], chips, scenes, scale)
        first, second = (described[key] for key in keys)
        mapped = condition.density is None or (condition.name == "background" and condition.density in ends)
        evidence = _evidence(own, stacks, comparison.scenes, scale, network) if mapped else None
        alphas = [run.alpha for record in own if (run := record.run).network in networks and run.alpha is not None]
        return DiagnosedCondition(
            condition=condition,
            alpha=float(np.mean(alphas)) if alphas else None,
            diagnosis=compare(
                first, second, (len(stacks[0]), len(stacks[1])), scale, About.read(folders[0]).grouped, evidence
            ),
            hashes={side: own[0].hashes[side] for side in ("measured", "simulated")},
        )

    order = sorted(runs, key=lambda condition: (list(CONDITIONS).index(condition.name), condition.density or 0))
    return StudyDiagnosis(networks=sorted(networks), conditions=list(map(diagnosed, order)), settings=settings)


def _on_one_scale(comparison: Comparison) -> tuple[list[Array], Scale]:
    """Both sides' chips (chips, y, x) as they were compared. Decibels become amplitudes."""
    sides = [comparison.chips(side, slice(None)) for side in (0, 1)]
    stacks = [10 ** ((chips - chips.max()) / 20) if scale == "db" else chips for chips, scale in sides]
    return stacks, "display" if sides[0][1] == "display" else "linear"


def _evidence(
    records: Sequence[RunRecord], stacks: Sequence[Array], groups: Sequence[Array], scale: Scale, network: str | None
) -> Evidence | None:
    """None where the network cannot be mapped, or by default where none can."""
    aucs = {name: auc for name, auc in mappable(records).items() if network in (None, name)}
    if not aucs:
        return None
    outcomes = {name: read_outcome(Path(str(records[0].weights)).with_name(f"{name}.h5")) for name in aucs}
    modules = {name: trained_network(outcome) for name, outcome in outcomes.items()}
    name = sharpest_of_the_best(aucs, modules)
    sides = [
        held_out(chips, scenes, np.isin(scenes, outcomes[name].test_groups))
        for chips, scenes in zip(stacks, groups, strict=True)
    ]
    return find_evidence(name, modules[name], sides, scale)
