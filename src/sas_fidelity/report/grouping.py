"""Run records in the order, and in the groups, in which they are reported."""

from collections.abc import Iterable

from sas_fidelity.classifier.architecture import RESNET
from sas_fidelity.fidelity.records import RunRecord


def is_added(record: RunRecord) -> bool:
    """The tuned and the large network join some conditions afterwards, outside the verdicts and the claims."""
    return record.run.tuned or record.run.network == RESNET


def in_order(records: Iterable[RunRecord]) -> list[RunRecord]:
    """By figure, condition and density; then by parameter count, with the added networks last."""

    def place(record: RunRecord) -> tuple[object, ...]:
        condition, run = record.condition, record.run
        where = condition.figure or "", condition.name, condition.density or 0
        return *where, is_added(record), run.tuned, run.parameters, run.network

    return sorted(records, key=place)


def of_figures(records: Iterable[RunRecord], *figures: str) -> list[RunRecord]:
    return in_order(record for record in records if record.condition.figure in figures)


def at_short_effort(records: Iterable[RunRecord]) -> list[RunRecord]:
    """The runs as their median starts stood after the short effort, without the winners' marks and verdicts."""
    short = []
    for record in records:
        run, condition = record.run, record.condition.model_copy(update={"verdict": None})
        if run.short_alpha is not None:
            own = {"steps": run.short_steps, "auc": run.short_auc, "alpha": run.short_alpha, "status": "trained"}
            short.append(record.model_copy(update={"run": run.model_copy(update=own), "condition": condition}))
    return short


def by_condition(records: Iterable[RunRecord]) -> list[list[RunRecord]]:
    """Each condition's runs, in order. The first one's `condition` speaks for the group."""
    groups: dict[tuple[str, int | None], list[RunRecord]] = {}
    for record in in_order(records):
        groups.setdefault((record.condition.name, record.condition.density), []).append(record)
    return list(groups.values())
