"""What MLflow is told of a run record: its key, name, parameters, tags, metrics and files."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sas_fidelity.fidelity.records import RunRecord, Trial, network_settings
from sas_fidelity.report.metrics import loss_curve
from sas_fidelity.report.roc import RocPictures
from sas_fidelity.report.wording import outcome
from sas_fidelity.runtime.atomic import write_text

KEY_TAG = "record_key"
RECORD_FILE = "record.json"

_OF_RUN = (
    *("auc", "auc_low", "auc_high", "alpha", "alpha_low", "alpha_high", "alpha_spread", "p_value"),
    *("test_loss", "steps", "total_steps", "restarts", "runner_up_alpha", "short_alpha"),
)
_OF_CONDITION = ("chip_mean_auc", "chip_mean_p_value", "speckle_auc", "gain_db")
_OF_VERDICT = ("auc", "alpha", "p_value", "detectable_auc")
_LOSS_STEPS = 50  # to a point of the curve, since MLflow pays for each point
Curves = dict[str, dict[int, float]]


@dataclass(frozen=True)
class Entry:
    record: RunRecord
    weights_root: Path
    label: str | None

    @cached_property
    def key(self) -> str:
        """SHA-256 of the record's content, which covers code, parameters and inputs, but not where the weights lie."""
        content = self.record.model_dump(mode="json", exclude={"weights"})
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    @property
    def parent_key(self) -> str | None:
        return None

    @property
    def name(self) -> str:
        """Such as "K background 128 (stand-in) 3fa9c1". The key tells apart runs that differ in anything else."""
        condition = self.record.condition
        density = "" if condition.density is None else f" {condition.density}"
        source = "" if condition.measured_source == "none" else f" ({condition.measured_source})"
        return f"{self.record.run.network} {condition.name}{density}{source} {self.key[:6]}"

    @property
    def status(self) -> str:
        return "FAILED" if self.record.run.status == "failed" else "FINISHED"

    @property
    def weights(self) -> Path | None:
        return None if self.record.weights is None else self.weights_root / self.record.weights

    @property
    def parameters(self) -> dict[str, str]:
        condition, run = self.record.condition, self.record.run
        own = {"condition": condition.name, "density": condition.density, "network": run.network}
        return self.record.settings | _as_text(own | {"parameters": run.parameters})

    @property
    def tags(self) -> dict[str, str]:
        run, verdict = self.record.run, self.record.condition.verdict
        own = self._shared_tags | {
            "training_status": run.status,
            "tuned": str(run.tuned).lower(),
            "verdict": verdict and verdict.finding,
            "verdict_sentence": verdict and verdict.sentence,
            "chips_used": " ".join(self.record.condition.chips_used) or None,
            "warning": outcome(run) if run.status != "trained" else None,
        }
        return _as_text(own) | {f"sha256.{name}": digest for name, digest in self.record.hashes.items()}

    @property
    def _shared_tags(self) -> dict[str, object]:
        origin = self.record.condition.model_dump(include={"figure", "measured_source", "simulated_source"})
        return origin | {KEY_TAG: self.key, "label": self.label or None}

    @property
    def metrics(self) -> Curves:
        """Each metric's value by step. The step of `roc` is the false-positive rate in per cent."""
        condition, run = self.record.condition, self.record.run
        single = {name: getattr(run, name) for name in _OF_RUN}
        single |= {name: getattr(condition, name) for name in _OF_CONDITION}
        if condition.verdict:
            single |= {f"verdict_{name}": getattr(condition.verdict, name) for name in _OF_VERDICT}
        curves = {
            "roc": dict(enumerate(run.true_positive_rates)),
            "training_loss": loss_curve(run.training_loss, _LOSS_STEPS),
            "auc_by_step": run.auc_by_step,
        }
        return _as_curves(single, curves)

    def write_artifacts(self, folder: Path, pictures: RocPictures) -> None:
        """Write the ROC picture, the weights and, last, the record itself."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.record.run.true_positive_rates:
            pictures.draw(self.record, folder / "roc.png")
        if self.weights is not None:
            shutil.copyfile(self.weights, folder / f"weights{self.weights.suffix}")
        write_text(folder / RECORD_FILE, self.record.model_dump_json())


@dataclass(frozen=True)
class TrialEntry(Entry):
    """A child of the winner's run. It never saw the test pool, so it has no `auc` and no `alpha`."""

    trial: Trial
    parent: Entry

    @cached_property
    def key(self) -> str:
        return f"{self.parent.key}/{self.trial.number}"

    @property
    def parent_key(self) -> str:
        return self.parent.key

    @property
    def name(self) -> str:
        return f"trial {self.trial.number} of {self.parent.name}"

    @property
    def status(self) -> str:
        return "FAILED" if self.trial.state == "failed" else "FINISHED"

    @property
    def weights(self) -> None:
        return None

    @property
    def parameters(self) -> dict[str, str]:
        architecture = self.trial.architecture
        own = {"network": "trial", "trial": self.trial.number, "parameters": architecture.parameters}
        own |= {"training.learning_rate": self.trial.learning_rate}
        return self.parent.parameters | _as_text(own) | network_settings(architecture)

    @property
    def tags(self) -> dict[str, str]:
        return _as_text(self._shared_tags | {"trial_state": self.trial.state, "won": str(self.trial.won).lower()})

    @property
    def metrics(self) -> Curves:
        single = {name: getattr(self.trial, name) for name in ("validation_auc", "validation_loss", "steps")}
        return _as_curves(single, {"validation_auc_by_step": self.trial.validation_auc_by_step})

    def write_artifacts(self, folder: Path, pictures: RocPictures) -> None:
        write_text(folder / RECORD_FILE, self.trial.model_dump_json())


def entries_of(record: RunRecord, weights_root: Path, label: str | None) -> list[Entry]:
    """The record's own entry, and then its trials'."""
    entry = Entry(record, weights_root, label)
    return [entry, *(TrialEntry(record, weights_root, label, trial, entry) for trial in record.trials)]


def _as_curves(single: Mapping[str, float | None], curves: Curves) -> Curves:
    points = {name: {0: float(value)} for name, value in single.items() if value is not None}
    return points | {name: curve for name, curve in curves.items() if curve}


def _as_text(values: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value is not None}
