"""What MLflow is told of a fit."""

from typing import Any

from sas_fidelity.fitting.records import FitRecord
from sas_fidelity.runtime.fingerprints import sha256
from sas_fidelity.tracking.entries import KEY_TAG, Entry, as_curves, mlflow_names

_LONGEST_TEXT = 500


def fit_entry(record: FitRecord, label: str | None = None) -> Entry:
    """One run, whose steps are the calls. How long those took is no part of its key."""
    key = sha256([record.model_dump_json(exclude={"calls": {"__all__": {"seconds"}}})])
    single: dict[str, Any] = {"calls": len(record.calls), "failed_calls": len(record.failures)}
    single["gap_before"] = record.gap_before.value
    single |= {"gap": record.gap_after.value, "gap_low": record.gap_after.low, "gap_high": record.gap_after.high}
    curves = dict[str, Any](misfit={step: call.misfit for step, call in enumerate(record.calls, 1) if call.misfit})
    parameters = {"simulator": record.simulator, **record.settings}
    tags = {KEY_TAG: key, "measured_source": record.measured_source, "fit_sentence": record.sentence}
    for name, own in zip(mlflow_names([own.parameter for own in record.parameters]), record.parameters, strict=True):
        parameters |= {f"allowed.{name}": str(own.allowed), f"fitted.{name}": str(own.value)}
        tags[f"constrained.{name}"] = own.flag or "yes"
        if own.low is not None:
            single |= {f"fitted.{name}": own.value, f"low.{name}": own.low, f"high.{name}": own.high}
            curves[f"tried.{name}"] = {step: call.values[own.parameter] for step, call in enumerate(record.calls, 1)}
    return Entry(
        record,
        key,
        name=f"fit of {len(record.parameters)} parameters ({record.measured_source}) {key[:6]}",
        status="FINISHED",
        parameters={name: text[:_LONGEST_TEXT] for name, text in parameters.items()},
        tags=tags
        | {f"sha256.{name}": own for name, own in record.hashes.items()}
        | ({"label": label} if label else {}),
        metrics=as_curves(single, curves),
    )
