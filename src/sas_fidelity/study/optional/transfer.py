"""The transfer study: each task's chips from each source, and the trainings on them."""

import json
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from sas_fidelity.airsas import recordings
from sas_fidelity.airsas.layout import scene_files
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, normalise
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.transfer import check_held_out, held_out, mixture, summarise, task_runs
from sas_fidelity.diagnosis.transfer_records import SimulatorResult, Task, TaskResult, Transfer
from sas_fidelity.fidelity.jobs import Job, Result
from sas_fidelity.fidelity.records import RunRecord, write_records
from sas_fidelity.runtime.fingerprints import files_sha256, sha256
from sas_fidelity.simulation.model import acting_on
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.study.common.folders import (
    INPUTS,
    POINT_MODEL,
    SWEEP_HASHES,
    TRANSFER,
    TRANSFER_RUNS,
    About,
    supplied,
    write_json,
)
from sas_fidelity.study.common.params import Params
from sas_fidelity.study.common.plan import MEASURED, SIMULATED_TARGETS, SceneSet, simulated_background
from sas_fidelity.study.optional.settings import SimulatorSettings, TransferSettings
from sas_fidelity.study.optional.workbench import (
    Files,
    Setup,
    Sum,
    Workbench,
    at_bench,
    verdict_of,
    why_no_other_simulators,
)
from sas_fidelity.study.sets.sources import LETTERS, Channel, Selection

_Found = tuple[list[TaskResult], list[RunRecord]]


def write_transfer() -> None:
    transfer, records = _study()
    write_records(TRANSFER_RUNS, records)
    write_json(TRANSFER, transfer)


def _study() -> tuple[Transfer, list[RunRecord]]:
    if reason := why_no_other_simulators():
        return Transfer(left_out={"transfer": reason}), []
    params, setup, left_out = Params(), Setup("transfer.networks"), {}
    wanted = params.read("transfer", TransferSettings)
    served = [task for task in wanted.tasks if task != "letters" or setup.layout.origin is None]
    if len(served) < len(wanted.tasks):
        left_out["transfer_letters"] = f"the measured side ({setup.measured_source}) has no letters"
    if not served:
        return Transfer(provenance=params.used, left_out=left_out), []

    def work(bench: Workbench) -> _Found:
        return _TransferStudy(bench, wanted).run(served)

    inputs = files_sha256(SWEEP_HASHES, INPUTS / "measured.json", INPUTS / "measured_letters.json")
    tasks, records = at_bench(setup, "transfer", TypeAdapter(_Found), work, inputs, wanted)
    provenance = params.used | setup.settings
    return Transfer(
        measured_source=setup.measured_source, tasks=tasks, provenance=provenance, left_out=left_out
    ), records


class _Source(NamedTuple):
    """One side's sets for a task: one set of targets to detect, or two to tell apart."""

    background: Files
    targets: list[Files]

    def classes(self, gain_db: float) -> list[Sum]:
        with_targets = [Sum(self.background, own, gain_db) for own in self.targets]
        return with_targets if len(with_targets) == 2 else [Sum(self.background), *with_targets]


class _TaskJobs(NamedTuple):
    baseline: Job
    fidelity: dict[str, Job]  # by simulator
    mixtures: dict[str, dict[int, Job]]  # by simulator, and by the number of training scenes that are measured


class _TransferStudy:
    def __init__(self, bench: Workbench, wanted: TransferSettings) -> None:
        self._bench, self._setup, self._wanted = bench, bench.setup, wanted
        self._test = held_out(self._setup.groups, self._setup.seed)
        self._training = [name for name in self._setup.scene_names if name not in self._test]

    def run(self, tasks: Sequence[Task]) -> _Found:
        """The records are of fidelity, with their α, and of target classifiers, with none."""
        simulators = self._wanted.simulators
        sources = {
            task: (self._measured(task), {name: self._simulated(task, own) for name, own in simulators.items()})
            for task in tasks
        }
        self._bench.make_sets("the simulators' scenes")
        jobs = {task: self._jobs(task, *sides) for task, sides in sources.items()}
        pooled = []
        for baseline, fidelity, mixtures in jobs.values():
            pooled += [baseline, *(job for name in simulators for job in (fidelity[name], *mixtures[name].values()))]
        results = self._bench.train(pooled, "the tasks' networks")
        records = [
            record
            for result in results.values()
            for record in (result.records if result.compared else self._task_records(result))
        ]
        return [self._summary(task, own, results) for task, own in jobs.items()], records

    def _jobs(self, task: Task, measured: _Source, simulated: dict[str, _Source]) -> _TaskJobs:
        setup, count = self._setup, len(self._training)
        target_gain_db = getattr(self._wanted.target_gain_db, task)
        settings = {"transfer.task": task, "transfer.target_gain_db": str(target_gain_db)}
        real = measured.classes(target_gain_db)
        range_db = setup.levels.range_db(ChipSet(setup.amplitudes(*real), scale="linear")) or PAPERS_RANGE_DB
        mixed = {int(np.clip(round(percent / 100 * count), 1, count - 1)) for percent in self._wanted.measured_percent}

        def classifying(name: str, drawn: list[Sum], kept: int, own: dict[str, str]) -> Job:
            """Of the training scenes, the first `kept` are measured."""
            load = partial(_mixed_classes, setup, real, drawn, self._training[kept:], range_db)
            hashes = {"chips": sha256([self._bench.sha256(*real, *drawn), repr((kept, range_db))])}
            own = own | {"transfer.measured_scenes": str(kept)}
            return self._bench.job(name, load, own, hashes, simulated_source=POINT_MODEL if kept < count else "none")

        jobs = _TaskJobs(classifying(f"transfer_{task}_measured", real, count, settings), {}, {})
        for name, simulator in self._wanted.simulators.items():
            drawn = simulated[name].classes(target_gain_db + self._gain_db(measured, simulated[name]))
            prefix = f"transfer_{task}_{name}"
            own = settings | {
                "transfer.simulator": name,
                "transfer.density": str(simulator.density or "dense limit"),
                "transfer.effects": ", ".join(simulator.effects) or "none",
            }
            jobs.fidelity[name] = self._bench.fidelity_job(f"{prefix}_fidelity", real, drawn, own)
            labels = {0: f"{prefix}_simulated"} | {kept: f"{prefix}_mixed_{kept}_of_{count}" for kept in sorted(mixed)}
            jobs.mixtures[name] = {kept: classifying(label, drawn, kept, own) for kept, label in labels.items()}
        return jobs

    def _summary(self, task: Task, jobs: _TaskJobs, results: dict[Job, Result]) -> TaskResult:
        baseline, simulators = results[jobs.baseline].outcomes, []
        for name, mixtures in jobs.mixtures.items():
            verdict, learning = verdict_of(results[jobs.fidelity[name]])
            trainings = [summarise(results[job].outcomes, kept, baseline) for kept, job in mixtures.items()]
            simulators.append(
                SimulatorResult(simulator=name, fidelity=verdict, still_learning=learning, trainings=trainings)
            )
        return TaskResult(
            task=task,
            target_gain_db=getattr(self._wanted.target_gain_db, task),
            training_scenes=len(self._training),
            test_scenes=len(self._test),
            measured=summarise(baseline, len(self._training)),
            simulators=simulators,
        )

    def _task_records(self, result: Result) -> list[RunRecord]:
        check_held_out(result.outcomes, self._test)
        runs = zip(result.records, task_runs(result.outcomes), strict=True)
        return [record.model_copy(update={"condition": result.job.condition, "run": run}) for record, run in runs]

    def _gain_db(self, measured: _Source, simulated: _Source) -> float:
        """Fits the targets' level over the background to the measured side's, in the training scenes alone.

        One gain serves all the targets, so that the fit says nothing of how the classes differ.
        """
        gain_db = partial(self._bench.gain_db, scenes=list(map(self._setup.scene_names.index, self._training)))
        return gain_db(measured.targets, simulated.targets) - gain_db([measured.background], [simulated.background])

    def _measured(self, task: Task) -> _Source:
        files = self._setup.files
        targets = [files(MEASURED["targets"])] if task == "detection" else list(map(self._measured_letter, LETTERS))
        return _Source(files(MEASURED["background"]), targets)

    def _simulated(self, task: Task, simulator: SimulatorSettings) -> _Source:
        def ordered(own: SceneSet, targets: Targets | None = None) -> Files:
            effects = acting_on(own.part, simulator.effects)
            is_made = own.name in json.loads(SWEEP_HASHES.read_bytes()) and About.read(own.folder).source == POINT_MODEL
            if is_made and not effects:
                return self._setup.files(own)
            return self._bench.order_simulated(self._setup.simulator(effects), own, targets)

        background = ordered(simulated_background(simulator.density))
        if task == "detection":
            return _Source(background, [ordered(SIMULATED_TARGETS)])
        return _Source(background, [ordered(*self._letter("simulated", letter)) for letter in LETTERS])

    def _letter(self, side: str, letter: str) -> tuple[SceneSet, Targets]:
        targets = Targets.model_validate(dict(self._setup.targets) | {"shape": letter})
        return SceneSet(name=f"{side}_{letter}", part="targets"), targets

    def _measured_letter(self, letter: str) -> Files:
        own, targets = self._letter("measured", letter)
        if (root := supplied("measured")) is None:
            return self._bench.order_simulated(self._setup.stand_in, own, targets)
        if (letters := supplied("measured_letters")) is None:
            raise InputError("the data set's letters are not linked yet; run `dvc repro inputs`")
        params = Params()
        channel, sets = params.read("measured.channel", Channel), params.read("measured.sets", Selection)
        paths = scene_files(letters, LETTERS[letter], sets.target_environment)
        return self._bench.order_imaged(own.name, lambda index: recordings.read_scene(root, paths[index], channel))


def _mixed_classes(
    setup: Setup, real: list[Sum], drawn: list[Sum], drawn_scenes: list[str], range_db: float, _seed: int
) -> Stacks:
    """These networks tell targets apart, and not sides, so nothing is matched."""
    first, second = (
        normalise(
            mixture(setup.amplitudes(measured), setup.amplitudes(simulated), setup.groups, drawn_scenes),
            dynamic_range_db=range_db,
        )
        for measured, simulated in zip(real, drawn, strict=True)
    )
    return Stacks(first, second, setup.groups, setup.groups)
