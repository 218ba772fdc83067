"""Copy run records into MLflow, once each."""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from mlflow.entities import Metric, Param, Run, RunInfo
from tqdm import tqdm

from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report.roc import RocPictures
from sas_fidelity.tracking.entries import KEY_TAG, RECORD_FILE, Entry, entries_of
from sas_fidelity.tracking.experiments import STUDY
from sas_fidelity.tracking.location import DATABASE
from sas_fidelity.tracking.store import Store, open_store


def track(
    records: Sequence[RunRecord],
    *,
    root: Path,
    experiment: str = STUDY,
    weights_root: Path | None = None,
    label: str | None = None,
) -> str:
    """Give each record one MLflow run, unless it has one, and return the link that shows the runs.

    `root` holds mlflow.db and mlartifacts/, unless MLFLOW_TRACKING_URI names another store. Records' weights are
    found from `weights_root`, by default `root`. New runs are tagged with `label`. A run that was left half-written
    is finished, and one that was deleted is restored. A tuned network's trials become child runs of its run.
    """
    entries = [entry for record in records for entry in entries_of(record, weights_root or root, label)]
    return track_entries(entries, root=root, experiment=experiment)


def track_entries(given: Sequence[Entry], *, root: Path, experiment: str = STUDY) -> str:
    """As `track`, for any kind of record."""
    entries = {entry.key: entry for entry in given}
    root.mkdir(parents=True, exist_ok=True)
    # Queued experiments can finish together, and most of their records are the same.
    with FileLock(root / f"{DATABASE}.lock"), open_store(root, experiment) as store:
        runs = _one_run_a_key(store)
        pending = [entry for key, entry in entries.items() if not (key in runs and _is_whole(store, runs[key]))]
        for entry in pending:
            if entry.weights is not None and not entry.weights.is_file():
                raise InputError(f"{entry.weights}: the weights are missing; `dvc pull` or train again")
        for key in entries.keys() & runs.keys():
            if runs[key].info.lifecycle_stage == "deleted":
                store.client.restore_run(runs[key].info.run_id)
        if pending:
            _write(store, pending, runs)
            if store.location.file != (root / DATABASE).resolve():
                _one_run_a_key(store)  # the lock does not hold back other projects
        return store.link


def _write(store: Store, entries: Sequence[Entry], runs: dict[str, Run]) -> None:
    """Parents come before their children. `runs` gains the new runs."""
    pictures, now_ms = RocPictures(), time.time_ns() // 1_000_000
    for index, entry in enumerate(tqdm(entries, desc="Tracking", unit="run", disable=None, delay=2)):
        if entry.key not in runs:
            parent = {"mlflow.parentRunId": runs[entry.parent_key].info.run_id} if entry.parent_key else {}
            start_ms = now_ms - index  # the UI lists the newest first
            runs[entry.key] = store.client.create_run(
                store.experiment.experiment_id, start_ms, entry.tags | parent, entry.name
            )
        _fill(store, entry, runs[entry.key].info, pictures)


def _fill(store: Store, entry: Entry, info: RunInfo, pictures: RocPictures) -> None:
    client = store.client
    points = [  # stamped with the run's start, so that MLflow drops those that it already has
        Metric(name, value, info.start_time, step)
        for name, curve in entry.metrics.items()
        for step, value in curve.items()
    ]
    client.log_batch(info.run_id, points, [Param(*pair) for pair in entry.parameters.items()], synchronous=True)
    if folder := store.local_folder(info.artifact_uri):
        entry.write_artifacts(folder, pictures)
    else:
        with TemporaryDirectory() as scratch:
            entry.write_artifacts(Path(scratch), pictures)
            store.upload(info, scratch)
    # Last, because the status says that the run is whole. With no end time, the copying does not show as its duration.
    client.update_run(info.run_id, entry.status)


def _one_run_a_key(store: Store) -> dict[str, Run]:
    """Each key's best run. Its twins are deleted, unless someone may still be writing them."""

    def rank(run: Run) -> tuple[bool, bool, int, str]:
        return run.info.lifecycle_stage == "deleted", not _is_whole(store, run), run.info.start_time, run.info.run_id

    runs: dict[str, Run] = {}
    for run in sorted((run for run in store.runs() if KEY_TAG in run.data.tags), key=rank):
        best = runs.setdefault(run.data.tags[KEY_TAG], run)
        if run is not best and run.info.lifecycle_stage == "active" and _is_whole(store, run):
            store.client.delete_run(run.info.run_id)
    return runs


def _is_whole(store: Store, run: Run) -> bool:
    folder = store.local_folder(run.info.artifact_uri)
    return run.info.status in ("FINISHED", "FAILED") and (folder is None or (folder / RECORD_FILE).is_file())
