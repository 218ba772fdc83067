"""What MLflow is told of the sweep: one run a condition, whose steps are the densities, so that it charts them."""

from collections.abc import Sequence

from pydantic import BaseModel

from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report.grouping import in_order
from sas_fidelity.report.wording import source_suffix
from sas_fidelity.runtime.fingerprints import sha256
from sas_fidelity.tracking.entries import KEY_TAG, Curves, Entry, mlflow_names, record_key


class Sweep(BaseModel):
    condition: str
    record_keys: list[str]  # of the runs that it gathers
    curves: Curves


def sweep_entries(records: Sequence[RunRecord], label: str | None = None) -> list[Entry]:
    conditions: dict[str, list[RunRecord]] = {}
    for record in in_order(records):
        if record.condition.density is not None:
            conditions.setdefault(record.condition.name, []).append(record)
    return [_entry(own, label) for own in conditions.values()]


def _entry(records: Sequence[RunRecord], label: str | None) -> Entry:
    condition, keys = records[0].condition, list(map(record_key, records))
    key, curves = sha256(keys), _curves(records)
    settings = {
        name: value
        for name, value in records[0].settings.items()
        if all(record.settings.get(name) == value for record in records)
    }
    tags = {KEY_TAG: key, "measured_source": condition.measured_source, "simulated_source": condition.simulated_source}
    return Entry(
        Sweep(condition=condition.name, record_keys=keys, curves=curves),
        key,
        name=f"{condition.name}{source_suffix(condition)} {key[:6]}",
        status="FINISHED",
        parameters=settings | {"condition": condition.name},
        tags=tags | ({"label": label} if label else {}),
        metrics=curves,
    )


def _curves(records: Sequence[RunRecord]) -> Curves:
    """MLflow orders its charts by name, so these names put the verdict's α and the gap first."""
    networks = list(dict.fromkeys(record.run.network for record in records))
    names = dict(zip(networks, mlflow_names(networks), strict=True))
    curves: Curves = {}
    for record in records:
        values = {f"network_{names[record.run.network]}_alpha": record.run.alpha}
        if verdict := record.condition.verdict:
            values |= {"alpha": verdict.alpha, **(verdict.gap.scores if verdict.gap else {})}
        for name, value in values.items():
            if value is not None:
                curves.setdefault(name, {})[record.condition.density or 0] = value
    return curves
