"""What is asked of one comparison, and what comes of it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from sas_fidelity.classifier.architecture import TUNED, Design
from sas_fidelity.classifier.comparison import Comparison, Stacks
from sas_fidelity.classifier.flags import Screen
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.search_space import MOST_PARAMETERS
from sas_fidelity.classifier.sides import Sides
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import printable
from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.by_class import OneClass, find_classes, judge_classes
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.findings import Gap, Verdict
from sas_fidelity.fidelity.gap import TooFewScenesError, gap_between, samples_of
from sas_fidelity.fidelity.records import Condition, NamedChip, RunRecord, Trial, network_settings
from sas_fidelity.fidelity.verdict import screened
from sas_fidelity.runtime.fingerprints import file_sha256, sha256, source_sha256

_LEAST_REAL = 8  # chips of each side, in a run record


class Search(NamedTuple):
    """Adds the network "tuned". Finished trials are kept in `store`."""

    trials: int
    most_parameters: int = MOST_PARAMETERS
    store: Path | None = None


@dataclass(frozen=True, eq=False)
class Job:
    """Networks to train on one comparison, once with each seed. All but their spread describes the first seed."""

    condition: Condition  # its name and sources; the results are filled in
    load: Callable[[int], Comparison | Stacks]  # from a seed. It is called only when needed, perhaps on a cluster.
    networks: Mapping[str, Design]
    seeds: Sequence[int]
    settings: Mapping[str, str] = field(default_factory=dict)
    hashes: Mapping[str, str] = field(default_factory=dict)
    search: Search | None = None
    differs_by_seed: bool = False  # as it does where levels are matched, on each seed's training scenes
    may_be_too_small: bool = False  # too few chips are then no error, and give no outcomes
    folder: Path | None = None  # absolute. Each network is kept there as it finishes, and is not trained again.
    weights_folder: Path | None = None  # where the records say that the weights lie, from the project's root


class Compared(Settings):
    """All that is found once for a comparison, whichever networks train on it. The lists have an entry a side."""

    format_version: Literal[1] = 1
    sides: Sides
    grouped: bool
    screen: Screen
    gap: Gap | None
    names: list[list[str]]
    scenes: list[list[str]]
    is_test: list[list[bool]]
    is_training: list[list[bool]]
    labels: list[str] | None  # of every chip
    classes: list[OneClass]

    @classmethod
    def of(cls, comparison: Comparison, statistics: Sequence[Array], seed: int) -> "Compared":
        """`statistics` are each side's (chips, features)."""
        split, samples, grouped = comparison.stacks.split(seed), samples_of(comparison, statistics), comparison.grouped
        pools = (np.split(pool, [len(statistics[0])]) for pool in (split.is_test, split.is_training))
        names, scenes, is_test, is_training = (
            [side.tolist() for side in pair] for pair in (comparison.names, comparison.scenes, *pools)
        )
        gap = None
        with suppress(TooFewScenesError):
            gap = gap_between(*samples, seed, grouped)
        return cls(
            sides=comparison.noticed,
            grouped=grouped,
            screen=comparison.screen(statistics),
            gap=gap,
            names=names,
            scenes=scenes,
            is_test=is_test,
            is_training=is_training,
            labels=None if comparison.classes is None else comparison.classes.tolist(),
            classes=find_classes(samples, split, seed, grouped),
        )

    def condition_fields(self, verdict: Verdict, outcomes: Sequence[Outcome]) -> dict[str, object]:
        """Matching levels and turning one side are checked on a set against itself, so there copies are only named."""
        matched, turned = self.sides.levels_matched, self.sides.measured.range_axis != self.sides.simulated.range_axis
        verdict = screened(verdict, self.screen, copies_expected=matched or turned)
        classes = judge_classes(self.classes, outcomes, verdict, self.grouped)
        found = {"levels_matched": matched, "gap": self.gap, "classes": tuple(classes)}
        return {"sides": self.sides, "verdict": verdict.model_copy(update=found)}

    def least_real(self, outcome: Outcome) -> list[NamedChip]:
        """Each side's test chips with the highest logits."""
        if outcome.status == "failed":
            return []
        by_side = np.split(outcome.test_scores[-1], [sum(self.is_test[0])])
        sides = zip(CLASSES, self.names, self.scenes, self.is_test, by_side, strict=True)
        return [
            NamedChip(side=side, name=printable(names[chip]), scene=printable(scenes[chip]), logit=logit)
            for side, names, scenes, is_test, logits in sides
            for logit, chip in nlargest(_LEAST_REAL, zip(logits.tolist(), np.flatnonzero(is_test), strict=True))
        ]


@dataclass(frozen=True, eq=False)
class Result:
    """The first seed's outcomes, in order of parameter count, and the other seeds'. Bare stacks have no `compared`."""

    job: Job
    outcomes: list[Outcome]
    repeats: list[Outcome]
    compared: Compared | None
    trials: list[Trial]

    @cached_property
    def records(self) -> list[RunRecord]:
        job, compared = self.job, self.compared
        fields = evaluate(self.outcomes, self.repeats, compared is None or compared.grouped)._asdict()
        runs, own = fields.pop("runs"), compared.condition_fields(fields["verdict"], self.outcomes) if compared else {}
        condition = job.condition.model_copy(update=fields | own)
        hashes, records = {**job.hashes, "code": source_sha256("statistics", "classifier", "fidelity")}, []
        for outcome, run in zip(self.outcomes, runs, strict=True):
            file = job.weights_folder and job.weights_folder / f"{outcome.network}.pt"
            record = RunRecord(
                condition=condition,
                run=run,
                settings={**job.settings, **network_settings(outcome.architecture), "device": outcome.device},
                hashes=hashes | {"weights": file_sha256(file) if file else sha256([outcome.weights.tobytes()])},
                weights=file.as_posix() if file else None,
                least_real=compared.least_real(outcome) if compared else [],
            )
            search = job.search if outcome.network == TUNED else None
            records.append(record.as_tuned(self.trials, search.most_parameters) if search else record)
        return records
