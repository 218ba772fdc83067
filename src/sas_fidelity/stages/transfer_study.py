"""The work of the transfer stage: each task's chips from each source, and the trainings on them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from sas_fidelity.airsas import recordings
from sas_fidelity.airsas.layout import scene_files
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, normalise
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.transfer import check_held_out, held_out, mixture, summarise, task_runs
from sas_fidelity.diagnosis.transfer_records import SimulatorResult, Task, TaskResult, Transfer
from sas_fidelity.fidelity.records import Condition, RunRecord
from sas_fidelity.runtime.fingerprints import array_sha256, files_sha256
from sas_fidelity.simulation.model import Effect, acting_on
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.stages.beyond import SimulatorSettings, TransferSettings
from sas_fidelity.stages.held_scenes import Scenes, amplitudes, level_gain_db
from sas_fidelity.stages.project import INPUTS, About, Params, supplied
from sas_fidelity.stages.sources import LETTERS, Channel, Selection
from sas_fidelity.stages.study_setup import CHIPS, Setup
from sas_fidelity.stages.workbench import Workbench, at_bench, background_name

_Found = tuple[list[TaskResult], list[RunRecord]]


def study_transfer(
    wanted: TransferSettings, reusable: Sequence[str], used: dict[str, str]
) -> tuple[Transfer, list[RunRecord]]:
    setup = Setup("transfer.networks", wanted.networks)
    tasks_served = [task for task in wanted.tasks if task != "letters" or setup.layout.origin is None]
    if len(tasks_served) < len(wanted.tasks):
        used = used | {"left_out.transfer_letters": f"the measured side ({setup.measured_source}) has no letters"}
    if not tasks_served:
        return Transfer(provenance=used), []

    def work(bench: Workbench) -> _Found:
        study = _TransferStudy(bench, wanted, reusable)
        return [study.run(task) for task in tasks_served], study.records

    inputs = files_sha256(*reusable, INPUTS / "measured.json", INPUTS / "measured_letters.json")
    tasks, records = at_bench(setup, "transfer", TypeAdapter(_Found), work, inputs, used)
    return Transfer(measured_source=setup.measured_source, tasks=tasks, provenance=used | setup.settings), records


class _TransferStudy:
    """`records` gathers every run: of fidelity, with its α, and of a target classifier, with none."""

    def __init__(self, bench: Workbench, wanted: TransferSettings, reusable: Sequence[str]) -> None:
        self._bench, self._setup, self._wanted, self.records = bench, bench.setup, wanted, list[RunRecord]()
        self._reusable = {Path(folder).name for folder in reusable if About.read(folder).source == "point model"}
        self._test = held_out(self._setup.groups, self._setup.seed)
        self._training = [name for name in self._setup.scene_names if name not in self._test]
        self._measured_background = self._setup.read_set(CHIPS / "measured_background")

    def run(self, task: Task) -> TaskResult:
        target_gain_db, count = getattr(self._wanted.target_gain_db, task), len(self._training)
        if task == "detection":
            targets = [self._setup.read_set(CHIPS / "measured_targets")]
        else:
            targets = list(map(self._measured_letter, LETTERS))
        measured = _classes(self._measured_background, targets, target_gain_db)
        settings = {"transfer.task": task, "transfer.target_gain_db": str(target_gain_db)}
        pooled = (-1, *measured.shape[2:])  # both classes as one stack
        range_db = self._setup.levels.range_db(ChipSet(measured.reshape(pooled), scale="linear")) or PAPERS_RANGE_DB
        baseline = self._train(f"transfer_{task}_measured", measured, range_db, count, settings)
        mixed = {int(np.clip(round(percent / 100 * count), 1, count - 1)) for percent in self._wanted.measured_percent}

        results = []
        for name, simulator in self._wanted.simulators.items():
            simulated = self._simulated_classes(task, simulator, targets, target_gain_db)
            prefix = f"transfer_{task}_{name}"
            own = settings | {
                "transfer.simulator": name,
                "transfer.density": str(simulator.density or "dense limit"),
                "transfer.effects": ", ".join(simulator.effects) or "none",
            }
            scored = self._bench.score(f"{prefix}_fidelity", measured.reshape(pooled), simulated.reshape(pooled), own)
            self.records += scored.records
            trainings = []
            for kept in (0, *sorted(mixed)):
                chips = mixture(measured, simulated, self._setup.groups, self._training[kept:])
                label = f"{prefix}_mixed_{kept}_of_{count}" if kept else f"{prefix}_simulated"
                trainings.append(summarise(self._train(label, chips, range_db, kept, own), kept, baseline))
            results.append(
                SimulatorResult(
                    simulator=name, fidelity=scored.verdict, still_learning=scored.still_learning, trainings=trainings
                )
            )
        return TaskResult(
            task=task,
            target_gain_db=target_gain_db,
            training_scenes=count,
            test_scenes=len(self._test),
            measured=summarise(baseline, count),
            simulators=results,
        )

    def _train(
        self, name: str, classes: Array, range_db: float, measured_scenes: int, settings: dict[str, str]
    ) -> list[Outcome]:
        """These networks tell targets apart, and not sides, so nothing is matched."""
        chips = normalise(classes.reshape(-1, *classes.shape[2:]), dynamic_range_db=range_db).reshape(classes.shape)
        hashes = {"chips": array_sha256(chips)}
        outcomes = self._bench.train(name, chips[0], chips[1], hashes)
        check_held_out(outcomes, self._test)
        simulated_source = "none" if measured_scenes == len(self._training) else "point model"
        condition = Condition(name=name, measured_source=self._setup.measured_source, simulated_source=simulated_source)
        settings = settings | {"transfer.measured_scenes": str(measured_scenes)}
        self.records += self._bench.records(condition, outcomes, task_runs(outcomes), settings, hashes)
        return outcomes

    def _simulated_classes(
        self, task: Task, simulator: SimulatorSettings, measured_targets: Sequence[Scenes], target_gain_db: float
    ) -> Array:
        """The targets' level over the background is fitted to the measured side's, in the training scenes alone."""
        density, effects = simulator.density, acting_on("targets", simulator.effects)
        background = self._simulated(acting_on("background", simulator.effects), background_name(density), density)
        if task == "detection":
            targets = [self._simulated(effects, "simulated_targets", self._setup.targets)]
        else:
            targets = [self._simulated(effects, f"simulated_{letter}", self._letter(letter)) for letter in LETTERS]
        gain_db = self._gain_db(measured_targets, targets) - self._gain_db([self._measured_background], [background])
        return _classes(background, targets, target_gain_db + gain_db)

    def _gain_db(self, *sides: Sequence[Scenes]) -> float:
        """One gain for all of a side's sets, so that the fit says nothing of how the classes differ."""
        training = [self._setup.scene_names.index(name) for name in self._training]
        return level_gain_db(*([scenes[index] for scenes in sets for index in training] for sets in sides))

    def _simulated(self, effects: tuple[Effect, ...], name: str, scene: Targets | int | None) -> Scenes:
        if not effects and name in self._reusable:
            return self._setup.read_set(CHIPS / name)
        return self._bench.simulate(self._setup.simulator(effects), name, scene)[0]

    def _letter(self, letter: str) -> Targets:
        return Targets.model_validate(dict(self._setup.targets) | {"shape": letter})

    def _measured_letter(self, letter: str) -> Scenes:
        root = supplied("measured")
        if root is None:
            return self._bench.simulate(self._setup.stand_in, f"measured_{letter}", self._letter(letter))[0]
        if (letters := supplied("measured_letters")) is None:
            raise InputError("the data set's letters are not linked yet; run `dvc repro inputs`")
        params = Params()
        channel, sets = params.read("measured.channel", Channel), params.read("measured.sets", Selection)
        paths = scene_files(letters, LETTERS[letter], sets.target_environment)
        return self._bench.image(f"measured_{letter}", lambda index: recordings.read_scene(root, paths[index], channel))


def _classes(background: Scenes, targets: Sequence[Scenes], gain_db: float) -> Array:
    """|γ| (2, chips, y, x): two sets of targets on the background, or the background without and with one set."""
    return np.stack([amplitudes(background, added, gain_db) for added in (None, *targets)[-2:]])
