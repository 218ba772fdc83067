"""What is asked of one comparison, and what comes of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from sas_fidelity.classifier.architecture import TUNED, Design
from sas_fidelity.classifier.comparison import Comparison, Stacks
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.search_space import MOST_PARAMETERS
from sas_fidelity.classifier.sides import Sides
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.errors import printable
from sas_fidelity.core.settings import Settings
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.provenance import as_tuned, run_records
from sas_fidelity.fidelity.records import Condition, NamedChip, RunRecord, Trial
from sas_fidelity.runtime.fingerprints import source_sha256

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
    """What a comparison noticed; and, for each side, its chips' names, scenes and pools."""

    format_version: Literal[1] = 1
    sides: Sides
    grouped: bool
    names: list[list[str]]
    scenes: list[list[str]]
    is_test: list[list[bool]]

    @classmethod
    def of(cls, comparison: Comparison, seed: int) -> "Compared":
        names, scenes, is_test = (
            [side.tolist() for side in pair] for pair in (comparison.names, comparison.scenes, comparison.is_test(seed))
        )
        return cls(sides=comparison.noticed, grouped=comparison.grouped, names=names, scenes=scenes, is_test=is_test)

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
        if compared is None:
            evaluation = evaluate(self.outcomes, self.repeats)
        else:
            sides = compared.sides
            turned = sides.measured.range_axis != sides.simulated.range_axis
            evaluation = evaluate(
                self.outcomes, self.repeats, compared.grouped, sides.levels_matched, names=compared.names, turned=turned
            )
        condition = job.condition.model_copy(
            update={"sides": compared and compared.sides, **evaluation.condition_fields}
        )
        hashes = {**job.hashes, "code": source_sha256("classifier", "fidelity")}
        plain = run_records(condition, self.outcomes, evaluation.runs, job.settings, hashes, job.weights_folder)
        records = []
        for record, outcome in zip(plain, self.outcomes, strict=True):
            if job.search and outcome.network == TUNED:
                record = as_tuned(record, self.trials, job.search.most_parameters)
            records.append(record.model_copy(update={"least_real": compared.least_real(outcome) if compared else []}))
        return records
