"""What a run record says of where its network came from."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sas_fidelity.classifier.architecture import Design
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.fidelity.records import Condition, Run, RunRecord, Trial
from sas_fidelity.runtime.fingerprints import file_sha256, sha256


def run_records(
    condition: Condition,
    outcomes: Sequence[Outcome],
    runs: Sequence[Run],
    settings: Mapping[str, str],
    hashes: Mapping[str, str],
    models: Path | None = None,
) -> list[RunRecord]:
    """Each run's record, with its network's own settings and hash. `models` is the folder of the saved weights."""
    records = []
    for outcome, run in zip(outcomes, runs, strict=True):
        file = models / f"{outcome.network}.pt" if models else None
        records.append(
            RunRecord(
                condition=condition,
                run=run,
                settings={**settings, **network_settings(outcome.architecture), "device": outcome.device},
                hashes={**hashes, "weights": file_sha256(file) if file else sha256([outcome.weights.tobytes()])},
                weights=file.as_posix() if file else None,
            )
        )
    return records


def network_settings(architecture: Design) -> dict[str, str]:
    return {f"network.{name}": str(value) for name, value in architecture}


def as_tuned(record: RunRecord, trials: Sequence[Trial], most_parameters: int) -> RunRecord:
    """The record of a search's winner, which trained at its own rate."""
    (winner,) = (trial for trial in trials if trial.won)
    own = {"training.learning_rate": str(winner.learning_rate), "tuning.trials": str(len(trials))}
    own["tuning.most_parameters"] = str(most_parameters)
    run = record.run.model_copy(update={"tuned": True})
    return record.model_copy(update={"run": run, "settings": record.settings | own, "trials": list(trials)})
