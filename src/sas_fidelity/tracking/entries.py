"""What MLflow is told of a run record: its key, name, parameters, tags, metrics and files."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from sas_fidelity.fidelity.records import RunRecord, Trial, network_settings
from sas_fidelity.report.metrics import loss_curve
from sas_fidelity.report.roc import RocPictures
from sas_fidelity.report.wording import outcome, source_suffix
from sas_fidelity.runtime.atomic import write_text

KEY_TAG = "record_key"
RECORD_FILE = "record.json"

_OF_RUN = (
    *("auc", "auc_low", "auc_high", "alpha", "alpha_low", "alpha_high", "alpha_spread", "p_value"),
    *("test_loss", "steps", "total_steps", "restarts", "runner_up_alpha", "short_alpha"),
)
_OF_CONDITION = ("chip_mean_auc", "chip_mean_p_value", "speckle_auc", "gain_db")
_LOSS_STEPS = 50  # to a point of the curve, since MLflow pays for each point
Curves = dict[str, dict[int, float]]


@dataclass(frozen=True)
class Entry:
    """One MLflow run. `metrics` holds each metric's value by step."""

    content: BaseModel
    key: str
    name: str
    status: str
    parameters: dict[str, str]
    tags: dict[str, str]
    metrics: Curves
    weights: Path | None = None
    parent_key: str | None = None

    def write_artifacts(self, folder: Path, pictures: RocPictures) -> None:
        """Write the ROC picture, the weights and, last, the record itself."""
        folder.mkdir(parents=True, exist_ok=True)
        if isinstance(self.content, RunRecord) and self.content.run.true_positive_rates:
            pictures.draw(self.content, folder / "roc.png")
        if self.weights is not None:
            shutil.copyfile(self.weights, folder / f"weights{self.weights.suffix}")
        write_text(folder / RECORD_FILE, self.content.model_dump_json())


def entries_of(record: RunRecord, weights_root: Path, label: str | None) -> list[Entry]:
    """The record's own entry, named like "K 128/m background (stand-in) 3fa9c1", and then its trials'."""
    condition, run, key = record.condition, record.run, record_key(record)
    shared_tags = condition.model_dump(include={"figure", "measured_source", "simulated_source"})
    shared_tags["label"] = label or None
    density = "" if condition.density is None else f" {condition.density}/m"
    own = {"condition": condition.name, "density": condition.density, "network": run.network}
    entry = Entry(
        record,
        key,
        name=f"{run.network}{density} {condition.name}{source_suffix(condition)} {key[:6]}",
        status="FAILED" if run.status == "failed" else "FINISHED",
        parameters=record.settings | _as_text(own | {"parameters": run.parameters}),
        tags=_as_text(shared_tags | {KEY_TAG: key} | _tags(record)),
        metrics=_metrics(record),
        weights=None if record.weights is None else weights_root / record.weights,
    )
    return [entry, *(_trial_entry(trial, entry, shared_tags) for trial in record.trials)]


def record_key(record: RunRecord) -> str:
    """SHA-256 of the record's content, which covers code, parameters and inputs, but not where the weights lie."""
    content = record.model_dump(mode="json", exclude={"weights"})
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _tags(record: RunRecord) -> dict[str, object]:
    run, verdict = record.run, record.condition.verdict
    return {
        "training_status": run.status,
        "tuned": str(run.tuned).lower(),
        "verdict": verdict and verdict.finding,
        "verdict_sentence": verdict and verdict.sentence,
        "chips_used": " ".join(record.condition.chips_used) or None,
        "warning": outcome(run) if run.status != "trained" else None,
        **{f"sha256.{name}": digest for name, digest in record.hashes.items()},
    }


def _metrics(record: RunRecord) -> Curves:
    """The step of `roc` is the false-positive rate in per cent."""
    condition, run = record.condition, record.run
    single = {name: getattr(run, name) for name in _OF_RUN}
    single |= {name: getattr(condition, name) for name in _OF_CONDITION}
    if condition.verdict:
        single |= condition.verdict.scores | {"verdict_detectable_auc": condition.verdict.detectable_auc}
    curves = {
        "roc": dict(enumerate(run.true_positive_rates)),
        "training_loss": loss_curve(run.training_loss, _LOSS_STEPS),
        "auc_by_step": run.auc_by_step,
    }
    return as_curves(single, curves)


def _trial_entry(trial: Trial, parent: Entry, shared_tags: dict[str, object]) -> Entry:
    """A child of the winner's run. It never saw the test pool, so it has no `auc` and no `alpha`."""
    key, architecture = f"{parent.key}/{trial.number}", trial.architecture
    own = {"network": "trial", "trial": trial.number, "parameters": architecture.parameters}
    own |= {"training.learning_rate": trial.learning_rate}
    single = {name: getattr(trial, name) for name in ("validation_auc", "validation_loss", "steps")}
    return Entry(
        trial,
        key,
        name=f"trial {trial.number} of {parent.name}",
        status="FAILED" if trial.state == "failed" else "FINISHED",
        parameters=parent.parameters | _as_text(own) | network_settings(architecture),
        tags=_as_text(shared_tags | {KEY_TAG: key, "trial_state": trial.state, "won": str(trial.won).lower()}),
        metrics=as_curves(single, {"validation_auc_by_step": trial.validation_auc_by_step}),
        parent_key=parent.key,
    )


def mlflow_names(texts: Iterable[str]) -> list[str]:
    """MLflow takes few characters in a name. Names that then coincide are numbered."""
    names = [re.sub(r"[^\w.-]", "_", text)[:100] for text in texts]
    return [name if names.count(name) == 1 else f"{name}_{place}" for place, name in enumerate(names, 1)]


def as_curves(single: Mapping[str, float | None], curves: Curves) -> Curves:
    points = {name: {0: float(value)} for name, value in single.items() if value is not None}
    return points | {name: curve for name, curve in curves.items() if curve}


def _as_text(values: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value is not None}
