"""The one path from comparisons and networks to run records. All their trainings share one pool."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from sas_fidelity.classifier.architecture import PAPERS_CROP, TUNED
from sas_fidelity.classifier.comparison import Comparison, Stacks
from sas_fidelity.classifier.network import save_weights
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB
from sas_fidelity.classifier.outcome import Outcome, read_outcome, write_outcome
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import TooFewChipsError
from sas_fidelity.classifier.training import Trainer, make_trainer
from sas_fidelity.fidelity.jobs import Compared, Job, Result
from sas_fidelity.fidelity.records import Trial
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.cluster import distribute
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.runtime.preparing import Prepared, groups_ahead, staggered
from sas_fidelity.statistics.bank import chip_statistics

COMPARED = "compared.json"
_TRIALS = TypeAdapter(list[Trial])


class _Task(NamedTuple):
    job: int
    seed: int
    network: str


class _Loaded(NamedTuple):
    stacks: Stacks
    train: Trainer
    compared: Compared | None


class _Done(NamedTuple):
    outcome: Outcome
    compared: Compared | None
    trials: list[Trial]


def run_jobs(jobs: Sequence[Job], schedule: Schedule, label: str | None = None) -> list[Result]:
    """Train every job's networks. List the slowest jobs first. A label shows a progress bar.

    Jobs that all have folders resume from them, and go to the cluster if there is one. Only a few comparisons are
    in memory at a time.
    """
    ahead = groups_ahead()
    worker = _Worker(jobs, schedule, ahead)
    searches = [_Task(number, seed, TUNED) for number, job in enumerate(jobs) if job.search for seed in job.seeds]
    trainings = _in_order(jobs, ahead)
    done: dict[_Task, _Done | None]
    if all(job.folder for job in jobs):
        for tasks in (searches, trainings):  # a search uses every core by itself
            files = {_path(jobs[task.job], task): task for task in tasks}
            distribute(worker.keep, files, label or "training", in_turn=tasks is searches)
        done = {task: _read(_path(jobs[task.job], task)) for task in (*searches, *trainings)}
    else:
        done = {task: worker.run(task, label and "tuning") for task in searches}
        done |= zip(trainings, parallel_map(worker.run, trainings, label), strict=True)
    return [
        _result(job, {task: own for task, own in done.items() if own and task.job == number})
        for number, job in enumerate(jobs)
    ]


def _loading_seed(job: Job, seed: int) -> int:
    return seed if job.differs_by_seed else job.seeds[0]


def _in_order(jobs: Sequence[Job], ahead: int) -> list[_Task]:
    """Comparison by comparison, the costliest network first."""
    groups: dict[tuple[int, int], list[_Task]] = {}
    for number, job in enumerate(jobs):
        for name, _ in sorted(job.networks.items(), key=lambda item: -item[1].flop_per_sample(PAPERS_CROP)):
            for seed in job.seeds:
                groups.setdefault((number, _loading_seed(job, seed)), []).append(_Task(number, seed, name))
    return staggered(groups.values(), ahead)


class _Worker:
    """Runs tasks in one process, which holds the comparisons that were loaded last."""

    def __init__(self, jobs: Sequence[Job], schedule: Schedule, ahead: int) -> None:
        self._jobs, self._schedule = jobs, schedule
        self._loaded = Prepared(partial(_load, jobs), ahead)

    def run(self, task: _Task, label: str | None = None) -> _Done | None:
        """None where the chips are too few, and the job allows that."""
        job = self._jobs[task.job]
        try:
            stacks, train, compared = self._loaded[task.job, _loading_seed(job, task.seed)]
        except TooFewChipsError:
            if job.may_be_too_small:
                return None
            raise
        if job.search is None or task.network != TUNED:
            return _Done(train(task.seed, task.network, job.networks[task.network], self._schedule), compared, [])
        from sas_fidelity.fidelity.tuning import search_networks  # loads Optuna

        trials = search_networks(stacks, job.search, self._schedule, task.seed, label)
        (winner,) = (trial for trial in trials if trial.won)
        outcome = train(task.seed, TUNED, winner.architecture, self._schedule.at_rate(winner.learning_rate))
        return _Done(outcome, compared, trials)

    def keep(self, task: _Task) -> None:
        """The outcome comes last, so that it marks a whole model. An empty one says that the chips were too few."""
        job = self._jobs[task.job]
        path, done = _path(job, task), self.run(task, job.condition.name)
        if done is None:
            write_text(path, "")
            return
        if done.compared and task.seed == job.seeds[0]:
            write_text(path.with_name(COMPARED), done.compared.model_dump_json() + "\n")
        if done.trials:
            write_text(path.with_suffix(".trials"), _TRIALS.dump_json(done.trials).decode())
        save_weights(path.with_suffix(".pt"), done.outcome)
        write_outcome(path, done.outcome)


def _load(jobs: Sequence[Job], number_and_seed: tuple[int, int]) -> _Loaded:
    """Bare stacks, as the controls are, are only trained on; and only a job's first seed is described."""
    number, seed = number_and_seed
    job = jobs[number]
    chips = job.load(seed)
    stacks = chips.stacks if isinstance(chips, Comparison) else chips
    range_db = chips.dynamic_range_db if isinstance(chips, Comparison) else PAPERS_RANGE_DB
    statistics = [chip_statistics(zeta, range_db) for zeta in stacks[:2]]
    compared = Compared.of(chips, statistics, seed) if isinstance(chips, Comparison) and seed == job.seeds[0] else None
    return _Loaded(stacks, make_trainer(stacks, statistics, [seed] if job.differs_by_seed else job.seeds), compared)


def _path(job: Job, task: _Task) -> Path:
    assert job.folder is not None
    repeat = job.seeds.index(task.seed)
    return (job.folder / f"repeat_{repeat}" if repeat else job.folder) / f"{task.network}.h5"


def _read(path: Path) -> _Done | None:
    if not path.stat().st_size:
        return None
    note, search = path.with_name(COMPARED), path.with_suffix(".trials")
    compared = Compared.model_validate_json(note.read_bytes()) if note.exists() else None
    return _Done(read_outcome(path), compared, _TRIALS.validate_json(search.read_bytes()) if search.exists() else [])


def _result(job: Job, done: dict[_Task, _Done]) -> Result:
    first = [own for task, own in done.items() if task.seed == job.seeds[0]]
    outcomes = sorted((own.outcome for own in first), key=lambda own: (own.architecture.parameters, own.network))
    repeats = [own.outcome for task, own in sorted(done.items()) if task.seed != job.seeds[0]]
    trials = [trial for own in first for trial in own.trials]
    return Result(job, outcomes, repeats, first[0].compared if first else None, trials)
