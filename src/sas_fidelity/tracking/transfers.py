"""What MLflow is told of a transfer."""

from sas_fidelity.runtime.fingerprints import sha256
from sas_fidelity.sim_to_real.records import TransferRecord
from sas_fidelity.sim_to_real.wording import headline
from sas_fidelity.tracking.entries import KEY_TAG, Entry, as_curves, mlflow_names


def transfer_entry(record: TransferRecord, label: str | None = None) -> Entry:
    """One run. The steps of its curves are the measured scenes that joined the simulation."""
    key, loss = sha256([record.model_dump_json()]), record.loss
    single: dict[str, float | None] = {
        "measured_accuracy": record.measured_accuracy.value,
        "simulated_accuracy": record.simulated_accuracy.value,
        "scenes_needed": record.scenes_needed,
    }
    if loss:
        single |= {"loss": loss.value, "loss_low": loss.low, "loss_high": loss.high}
    for name, own in zip(mlflow_names([own.label for own in record.classes]), record.classes, strict=True):
        single[f"loss.{name}"] = own.loss.value if own.loss else None
    curves = {
        "mixed_accuracy": {own.measured_scenes: own.accuracy for own in record.mixtures},
        "mixed_loss": {own.measured_scenes: own.loss.value for own in record.mixtures if own.loss},
    }
    tags = record.model_dump(include={"measured_source", "simulated_source", "finding"})
    tags |= {KEY_TAG: key, "transfer_sentence": headline(record)} | ({"label": label} if label else {})
    return Entry(
        record,
        key,
        name=f"{record.name} ({record.measured_source}) {key[:6]}",
        status="FINISHED" if loss else "FAILED",
        parameters=record.settings | {"condition": record.name},
        tags=tags | {f"sha256.{name}": digest for name, digest in record.hashes.items()},
        metrics=as_curves(single, curves),
    )
