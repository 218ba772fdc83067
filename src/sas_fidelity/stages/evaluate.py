"""Turn the test scores of some conditions into run records."""

from pathlib import Path

from sas_fidelity.classifier.outcome import read_outcome
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.jobs import Compared
from sas_fidelity.fidelity.provenance import run_records
from sas_fidelity.fidelity.records import Condition, RunRecord, write_records
from sas_fidelity.stages.conditions import CONDITIONS
from sas_fidelity.stages.project import why_left_out
from sas_fidelity.stages.trained import COMPARED, NOTE, Trained


def main(out: str, *models: str) -> None:
    """Each of `models` is a folder named for its condition, followed by -DENSITY where it has one."""
    write_records(
        Path(out), [record for folder in models if not why_left_out(folder) for record in records_of(Path(folder))]
    )


def records_of(folder: Path) -> list[RunRecord]:
    name, _, density = folder.name.partition("-")
    note = Trained.model_validate_json((folder / NOTE).read_bytes())
    outcomes = [read_outcome(folder / f"{network}.h5") for network in note.networks]
    repeats = [read_outcome(path) for path in sorted(folder.glob("repeat_*/*.h5"))]
    compared = Compared.model_validate_json((folder / COMPARED).read_bytes())
    names = compared.names if note.measured.origin else None  # the study's own go by their numbers
    evaluation = evaluate(outcomes, repeats, note.measured.grouped, compared.sides.levels_matched, names=names)
    condition = Condition(
        name=name,
        figure=CONDITIONS[name].figure,
        density=int(density) if density else None,
        measured_source="none" if name == "dense_limit" else note.measured.source,
        simulated_source=note.simulated.source,
        gain_db=note.simulated.gain_db,
        sides=compared.sides,
        **evaluation.condition_fields,
    )
    settings = note.measured.settings | note.simulated.settings | note.settings
    records = run_records(condition, outcomes, evaluation.runs, settings, note.hashes, folder)
    if names is None:
        return records
    named = zip(records, map(compared.least_real, outcomes), strict=True)
    return [record.model_copy(update={"least_real": chips}) for record, chips in named]
