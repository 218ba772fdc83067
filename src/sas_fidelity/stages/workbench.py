"""Simulate, image and train for the optional stages, which keep their results but no chips or weights."""

import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import TypeAdapter

from sas_fidelity.classifier.outcome import Outcome, read_outcome
from sas_fidelity.classifier.training import Comparison
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.chips import write_chips
from sas_fidelity.core.pings import Recording
from sas_fidelity.diagnosis.ladder import Cost
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.fidelity.provenance import run_records
from sas_fidelity.fidelity.records import Condition, Run, RunRecord
from sas_fidelity.runtime.atomic import replacing, write_text
from sas_fidelity.runtime.fingerprints import array_sha256, source_sha256, work_key
from sas_fidelity.runtime.resume import workshop
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.stages.held_scenes import Scenes
from sas_fidelity.stages.model_files import train_into
from sas_fidelity.stages.scene_sets import scene_rng
from sas_fidelity.stages.scenes import Writer, fill_in_scenes
from sas_fidelity.stages.study_setup import Setup

Result = TypeVar("Result")


class Scored(NamedTuple):
    records: list[RunRecord]
    verdict: Verdict
    still_learning: bool


class Workbench:
    """Each scene and network goes to `folder` as it is finished, and is taken from there if it is asked for again."""

    def __init__(self, setup: Setup, folder: Path) -> None:
        self.setup, self._folder = setup, folder.absolute()

    def simulate(self, simulator: Simulator, name: str, scene: Targets | int | None) -> tuple[Scenes, Cost]:
        """The chips of a set of targets, or of a background at a density, and what their pings cost.

        The set has the random streams of the study's set called `name`, so simulators differ in physics alone.
        """
        setup, folder = self.setup, self._folder / work_key(simulator.model, name, scene)

        def prepare() -> Writer:
            start_s = time.process_time()
            if isinstance(scene, Targets):
                make = simulator.targets(scene)
            else:
                make = simulator.backgrounds(setup.interface, scene)
            setup_s = time.process_time() - start_s

            def write(index: int, to: Path) -> None:
                start_s = time.thread_time()
                pings = make(scene_rng(setup.scene_seed, name, index))
                cost = Cost(setup_s=setup_s, scene_s=time.thread_time() - start_s)
                write_text(to.with_suffix(".json"), cost.model_dump_json())
                write_chips(to, setup.image(Recording(pings, simulator.sonar.pulse, name)))

            return write

        fill_in_scenes(folder, len(setup.scene_names), prepare, name)
        costs = [Cost.model_validate_json(path.read_bytes()) for path in folder.glob("scene_*.json")]
        typical = Cost(setup_s=median(own.setup_s for own in costs), scene_s=median(own.scene_s for own in costs))
        return setup.read_set(folder), typical

    def image(self, name: str, read: Callable[[int], Recording]) -> Scenes:
        """The chips of the set `name`, whose scene i is `read(i)`."""
        setup, folder = self.setup, self._folder / name

        def write(index: int, to: Path) -> None:
            write_chips(to, setup.image(read(index)))

        fill_in_scenes(folder, len(setup.scene_names), lambda: write, name)
        return setup.read_set(folder)

    def train(self, name: str, first: Array, second: Array, key: object) -> list[Outcome]:
        """Tell apart two stacks of ζ (chips, y, x) that run through the scenes once or more. `key` hashes them."""
        setup, folder = self.setup, self._folder / work_key(name, key)
        file, shape, groups = folder / "zeta", (2, *first.shape), np.resize(setup.groups, len(first))
        with replacing(file) as scratch, scratch.open("wb") as stream:  # too large to send through a scheduler
            stream.writelines(np.ascontiguousarray(zeta, np.float32).data for zeta in (first, second))

        def load() -> Comparison:
            zeta = np.fromfile(file, np.float32).reshape(shape)
            return zeta[0], zeta[1], groups, groups

        train_into(folder, load, setup.networks, setup.schedule, [setup.seed], name)
        file.unlink()
        return [read_outcome(folder / f"{network}.h5") for network in setup.networks]

    def score(
        self, name: str, measured: Array, simulated: Array, settings: Mapping[str, str], gain_db: float | None = None
    ) -> Scored:
        """The fidelity of one stack of amplitudes to another."""
        setup = self.setup
        scenes = np.resize(setup.groups, len(measured))
        first, second = (ChipSet(chips, scenes, scale="linear", kind="complex") for chips in (measured, simulated))
        measured, simulated = setup.levels.compare(first, second, setup.seed, oriented=True).zeta
        hashes = {"measured": array_sha256(measured), "simulated": array_sha256(simulated)}
        outcomes = self.train(name, measured, simulated, hashes)
        evaluation = evaluate(outcomes, levels_matched=setup.levels.match)
        condition = Condition(
            name=name, measured_source=self.setup.measured_source, gain_db=gain_db, **evaluation.condition_fields
        )
        records = self.records(condition, outcomes, evaluation.runs, settings, hashes)
        return Scored(records, evaluation.verdict, any(outcome.status == "still learning" for outcome in outcomes))

    def records(
        self,
        condition: Condition,
        outcomes: Sequence[Outcome],
        runs: Sequence[Run],
        settings: Mapping[str, str],
        hashes: dict[str, str],
    ) -> list[RunRecord]:
        code = {"code": source_sha256("classifier")}
        return run_records(condition, outcomes, runs, {**self.setup.settings, **settings}, hashes | code)


def at_bench(
    setup: Setup, name: str, kind: TypeAdapter[Result], work: Callable[[Workbench], Result], *inputs: object
) -> Result:
    """`work(bench)`, which a later try resumes, given the same `inputs`. Once it is done, only its result is kept."""
    with workshop(name, setup.inputs, *inputs) as folder:
        result = folder / "result.json"
        if not result.exists():
            write_text(result, kind.dump_json(work(Workbench(setup, folder / "bench"))).decode())
        shutil.rmtree(folder / "bench", ignore_errors=True)
        return kind.validate_json(result.read_bytes())


def background_name(density_per_m: int | None) -> str:
    return "dense_limit" if density_per_m is None else f"background-{density_per_m}"
