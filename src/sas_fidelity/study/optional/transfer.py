"""The transfer study: each task's chips from each source, and what `transfer` makes of them."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from sas_fidelity.airsas import recordings
from sas_fidelity.airsas.layout import scene_files
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.records import RunRecord, write_records
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.sim_to_real.records import TransferRecord
from sas_fidelity.sim_to_real.study_records import Reached, SimulatorResult, Task, TaskResult, Transfer
from sas_fidelity.sim_to_real.transferring import transfer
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
    found, records = _study()
    write_records(TRANSFER_RUNS, records)
    write_json(TRANSFER, found)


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


class _TransferStudy:
    def __init__(self, bench: Workbench, wanted: TransferSettings) -> None:
        self._bench, self._setup, self._wanted = bench, bench.setup, wanted

    def run(self, tasks: Sequence[Task]) -> _Found:
        """The run records are of the simulators' fidelity."""
        simulators = self._wanted.simulators
        sources = {
            task: (self._measured(task), {name: self._simulated(task, own) for name, own in simulators.items()})
            for task in tasks
        }
        self._bench.make_sets("the simulators' scenes")
        found = [self._task(task, *sides) for task, sides in sources.items()]
        return [result for result, _ in found], [record for _, records in found for record in records]

    def _task(self, task: Task, measured: _Source, simulated: dict[str, _Source]) -> tuple[TaskResult, list[RunRecord]]:
        gain_db = getattr(self._wanted.target_gain_db, task)
        real = measured.classes(gain_db)
        drawn = {name: own.classes(gain_db + self._gain_db(measured, own)) for name, own in simulated.items()}
        jobs = [
            self._bench.fidelity_job(f"transfer_{task}_{name}_fidelity", real, own, self._settings(task, name))
            for name, own in drawn.items()
        ]
        judged = list(self._bench.train(jobs, f"{task}: fidelity").values())
        real_chips, results = self._chips(task, real), []
        for (name, own), fidelity in zip(drawn.items(), judged, strict=True):
            record, (verdict, learning) = self._transfer(task, name, real_chips, own), verdict_of(fidelity)
            trainings = [Reached(**dict(each)) for each in record.mixtures]
            results.append(
                SimulatorResult(
                    simulator=name, fidelity=verdict, still_learning=learning, trainings=trainings, record=record
                )
            )
        result = TaskResult(
            task=task,
            target_gain_db=gain_db,
            training_scenes=record.training_scenes,
            test_scenes=record.tested_scenes,
            measured=Reached(measured_scenes=record.training_scenes, accuracy=record.measured_accuracy.value),
            simulators=results,
        )
        return result, [run for own in judged for run in own.records]

    def _transfer(self, task: Task, name: str, measured: ChipSet, simulated: list[Sum]) -> TransferRecord:
        """These networks tell targets apart, and not sides, so no levels are matched."""
        setup = self._setup
        record = transfer(
            replace(measured, source=setup.measured_source),
            self._chips(task, simulated),
            seed=setup.seed,
            range_axis=("y", "y"),
            dynamic_range_db=setup.levels.dynamic_range_db,
            schedule={"max_steps": setup.schedule.costly_steps, "device": setup.schedule.device},
            folds=2,  # these chips are large
            measured_percent=self._wanted.measured_percent,
            store=self._bench.folder,
            progress=True,
        ).record
        own = {name: value for name, value in setup.settings.items() if not name.startswith("training.")}
        settings = own | record.settings | self._settings(task, name)
        return record.model_copy(update={"name": f"transfer_{task}_{name}", "settings": settings})

    def _chips(self, task: Task, classes: list[Sum]) -> ChipSet:
        scenes, names = self._setup.groups, ("background", "target") if task == "detection" else list(LETTERS)
        values, labels = self._setup.amplitudes(*classes), np.repeat(names, len(scenes))
        return ChipSet(values, np.tile(scenes, 2), scale="linear", source=POINT_MODEL, kind="complex", labels=labels)

    def _settings(self, task: Task, name: str) -> dict[str, str]:
        simulator = self._wanted.simulators[name]
        return {
            "transfer.task": task,
            "transfer.target_gain_db": str(getattr(self._wanted.target_gain_db, task)),
            "transfer.simulator": name,
            "transfer.density": str(simulator.density or "dense limit"),
            "transfer.effects": ", ".join(simulator.effects) or "none",
        }

    def _gain_db(self, measured: _Source, simulated: _Source) -> float:
        """Fits the targets' level over the background to the measured side's.

        One gain serves all the targets, so that the fit says nothing of how the classes differ.
        """
        gain_db = self._bench.gain_db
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
