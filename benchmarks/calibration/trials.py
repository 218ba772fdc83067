"""One trial: fresh scenes, and the product's own training on its default schedule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

from benchmarks.calibration.scenes import Gap, draw_sides
from sas_fidelity.classifier.architecture import NETWORKS, Architecture, Design
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.devices import one_torch_thread
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.screening import screen_chips
from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.jobs import Job
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.fidelity.running import run_jobs
from sas_fidelity.fidelity.verdict import screened
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.statistics.bank import chip_statistics

Task = TypeVar("Task")
Result = TypeVar("Result")

# Of the study's networks only E and H fit these chips. Deep and narrow is the shape that dies.
SMALL = {
    "E": NETWORKS["E"],
    "H": NETWORKS["H"],
    "narrow": Architecture(pre_pool=2, filters=2, blocks=((3, 3), (2, 2, 2, 2)), pools=(2,)),
}

SUBTLE = {
    "density": Gap(scatterers_per_px=4),
    "texture": Gap(texture_db=1.25),
    "blur": Gap(blur_px=0.31),
    "echo": Gap(echo_db=8),
}
SAME_AND_SUBTLE = {"no difference": (Gap(), 0), "texture": (SUBTLE["texture"], 1000)}  # with their first seeds


@dataclass(frozen=True)
class Trial:
    gap: Gap
    seed: int
    scenes: int = 32  # of each class; half are for testing
    networks: tuple[str, ...] = ("E", "H")
    by_chip: bool = False  # the mistake of calling every chip a scene of its own

    def sides(self) -> tuple[Array, ...]:
        measured, simulated, *scenes = draw_sides(self.gap, self.scenes, np.random.default_rng(self.seed))
        return measured, simulated, *(np.arange(2 * len(measured)).reshape(2, -1) if self.by_chip else scenes)


def train_networks(stacks: Stacks, networks: Mapping[str, Design], schedule: Schedule, seed: int) -> list[Outcome]:
    """In the order of `networks`."""
    job = Job(Condition(name="trial", measured_source="none"), lambda _: stacks, networks, [seed])
    outcomes = {outcome.network: outcome for outcome in run_jobs([job], schedule)[0].outcomes}
    return [outcomes[name] for name in networks]


@cache  # parts share trials
def train(trial: Trial) -> list[Outcome]:
    networks = {name: SMALL[name] for name in trial.networks}
    return train_networks(Stacks(*trial.sides()), networks, Schedule(), trial.seed)


def finding(trial: Trial) -> str:
    """Of the whole verdict, which the screen may make worse."""
    stacks = Stacks(*trial.sides())
    zeta, names = stacks[:2], [np.arange(len(side)) for side in stacks[:2]]
    statistics = [chip_statistics(side, PAPERS_RANGE_DB) for side in zeta]
    screen = screen_chips(zeta, statistics, [scenes.astype(str) for scenes in stacks[2:4]], names, names)
    return screened(evaluate(train(trial)).verdict, screen, copies_expected=False).finding


def series(gap: Gap, first_seed: int, count: int, **fields: Any) -> list[Trial]:
    return [Trial(gap, first_seed + index, **fields) for index in range(count)]


def each(work: Callable[[Task], Result], trials: Sequence[Task]) -> list[Result]:
    with one_torch_thread():
        return parallel_map(work, trials)
