"""Other simulators in the study's own sonar, scenes, imaging and training, for the ladder, transfer and fit."""

import shutil
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pydantic import TypeAdapter

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.devices import training_device
from sas_fidelity.classifier.normalisation import magnitudes
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.chips import write_chips
from sas_fidelity.core.pings import Recording
from sas_fidelity.core.sonar import read_sonar
from sas_fidelity.diagnosis.ladder import Cost
from sas_fidelity.fidelity.findings import Verdict
from sas_fidelity.fidelity.jobs import Job, Result
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.fidelity.running import run_jobs
from sas_fidelity.imaging.composites import calibration_gain_db, composite, mean_intensity
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.fingerprints import array_sha256, files_sha256, sha256, work_key
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.runtime.resume import workshop
from sas_fidelity.simulation.model import Effect, Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.stand_in import SOURCE, StandIn
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.study.common.folders import SONAR, scene_name
from sas_fidelity.study.common.params import Params, Seed
from sas_fidelity.study.common.plan import MEASURED, SceneSet
from sas_fidelity.study.runs.networks import listed_networks
from sas_fidelity.study.runs.sides import Levels
from sas_fidelity.study.sets.chips import Imager
from sas_fidelity.study.sets.composites import lay_out, measured_abouts, measured_source, why_no_composites
from sas_fidelity.study.sets.scenes import Scenes, Writer, fill_in_scenes, scene_rng

Found = TypeVar("Found")
Files = tuple[Path, ...]  # a set's chips, for each scene of the study's composites


class Sum(NamedTuple):
    """A set alone, or with another added at a gain."""

    shared: Files
    added: Files | None = None
    gain_db: float = 0.0


def why_no_other_simulators() -> str | None:
    """Their chips are laid on measured ones, and their intervals resample whole scenes."""
    if reason := why_no_composites():
        return reason
    grouped = all(about.grouped for about in measured_abouts())
    return None if grouped else f"the scenes of {measured_source()} are not known; set measured.groups"


class Setup:
    """With the networks that the parameter `field` lists. `inputs` is all that it was made from."""

    def __init__(self, field: str) -> None:
        params = Params()
        self.networks, self.image, self.layout = listed_networks(field), Imager(params), lay_out()
        self.schedule, self.seed = params.read("training", Schedule), params.read("seeds.training", Seed)
        self.targets, self.interface = params.read("targets", Targets), params.read("interface", Interface)
        self.levels, self.scene_seed = Levels.read(params), params.read("seeds.scenes", Seed)
        self._sonar, self._model = read_sonar(SONAR / "sonar.h5"), params.read("model", Model)
        self.stand_in = params.read("stand_in", StandIn).simulator(self._sonar, self.interface)

        targets, background = measured_abouts()
        self.measured_source, self.settings = measured_source(), targets.settings | background.settings | params.used
        if self.measured_source != SOURCE:  # there is no stand-in, and its block only gives the effects their sizes
            self.settings = {name.replace("stand_in.", "effects."): value for name, value in self.settings.items()}
        self.chips_used = (*targets.used, *background.used)
        counts, origin = self.layout.counts, self.layout.origin
        self.scene_names = origin.scenes if origin else [Path(scene_name(index)).stem for index in range(len(counts))]
        self.groups = np.repeat(self.scene_names, counts)  # each chip's scene
        data = files_sha256(SONAR, *(own.folder for own in MEASURED.values()))
        self.inputs = data, self.settings, self.networks, self.layout, training_device()

    def files(self, own: SceneSet) -> Files:
        """Of one of the study's own sets."""
        return tuple(self.layout.paths(own))

    def simulator(self, effects: Collection[Effect]) -> Simulator:
        """The study's model, with these effects as the stand-in has them."""
        return Simulator(self._sonar, self._model.switched_on(effects, self.stand_in.model))

    def amplitudes(self, *sums: Sum) -> Array:
        """|γ| (chips, y, x) of one sum after another."""

        def of_scene(own: Sum, index: int) -> Array:
            chips = self.layout.read(own.shared, index)
            if own.added:
                chips = composite(chips, self.layout.read(own.added, index), own.gain_db)
            return np.asarray(magnitudes(chips.values), np.float32)

        return np.concatenate([of_scene(own, index) for own in sums for index in range(len(self.scene_names))])

    def compare(self, measured: Sequence[Sum], simulated: Sequence[Sum], seed: int) -> Comparison:
        scenes = np.tile(self.groups, len(measured))
        first, second = (
            ChipSet(self.amplitudes(*sums), scenes, scale="linear", kind="complex") for sums in (measured, simulated)
        )
        return self.levels.compare(first, second, seed, oriented=True, overwrite=True)


class Workbench:
    """Sets are ordered, and then made in one pool. Each scene and network goes to `folder` as it is finished."""

    def __init__(self, setup: Setup, folder: Path) -> None:
        self.setup, self.folder, self._orders = setup, folder.absolute(), dict[Path, Scenes]()
        self._surveys: dict[Files, list[tuple[float, str]]] = {}

    def order_simulated(
        self, simulator: Simulator, own: SceneSet, targets: Targets | None = None, under: SceneSet | None = None
    ) -> Files:
        """It has the random streams of the study's set of that name, so simulators differ in physics alone.

        A background that lies `under` a set of targets has their shadows.
        """
        setup, targets = self.setup, targets or self.setup.targets

        def prepare() -> Writer:
            start_s = time.thread_time()
            fresh = Simulator(simulator.sonar, simulator.model)  # so that its tables go when the set is done
            is_targets = own.part == "targets"
            make = fresh.targets(targets) if is_targets else fresh.backgrounds(setup.interface, own.density)
            setup_s = time.thread_time() - start_s

            def write(index: int, to: Path) -> None:
                start_s = time.thread_time()
                solids_m = fresh.solids_m(targets, scene_rng(setup.scene_seed, under.name, index)) if under else None
                maker = make if solids_m is None else fresh.backgrounds(setup.interface, own.density, solids_m)
                pings = maker(scene_rng(setup.scene_seed, own.name, index))
                cost = Cost(setup_s=setup_s, scene_s=time.thread_time() - start_s)
                write_text(to.with_suffix(".json"), cost.model_dump_json())
                write_chips(to, setup.image(Recording(pings, simulator.sonar.pulse, own.name)))

            return write

        return self._order(work_key(simulator.model, own, targets, under), prepare)

    def order_imaged(self, name: str, read: Callable[[int], Recording]) -> Files:
        """The set whose scene i is `read(i)`."""
        image = self.setup.image
        return self._order(name, lambda: lambda index, to: write_chips(to, image(read(index))))

    def _order(self, name: str, prepare: Callable[[], Writer]) -> Files:
        count = len(self.setup.scene_names)
        self._orders[self.folder / name] = Scenes(count, prepare)
        return tuple(self.folder / name / scene_name(index) for index in range(count))

    def make_sets(self, label: str) -> None:
        fill_in_scenes(self._orders, label)

    def cost(self, simulated: Files) -> Cost:
        costs = [Cost.model_validate_json(path.with_suffix(".json").read_bytes()) for path in simulated]
        return Cost(setup_s=median(own.setup_s for own in costs), scene_s=median(own.scene_s for own in costs))

    def gain_db(self, measured: Sequence[Files], simulated: Sequence[Files]) -> float:
        """One gain that brings all the simulated sets to the level of the measured ones."""
        sides = ([level for files in sets for level, _ in self._survey(files)] for sets in (measured, simulated))
        return calibration_gain_db(*sides)

    def sha256(self, *sums: Sum) -> str:
        """Of the values, wherever their files lie."""
        sets = [files for own in sums for files in (own.shared, own.added) if files]
        gains = repr([own.gain_db for own in sums])
        return sha256([*(digest for files in sets for _, digest in self._survey(files)), gains])

    def _survey(self, files: Files) -> list[tuple[float, str]]:
        """Each scene's mean intensity and hash."""

        def of_scene(index: int) -> tuple[float, str]:
            chips = self.setup.layout.read(files, index)
            return mean_intensity(chips), array_sha256(chips.values)

        if files not in self._surveys:
            self._surveys[files] = parallel_map(of_scene, range(len(files)))
        return self._surveys[files]

    def fidelity_job(
        self, name: str, measured: Sequence[Sum], simulated: Sequence[Sum], settings: Mapping[str, str], **fields: Any
    ) -> Job:
        """`fields` are those of its condition."""
        setup, hashes = self.setup, {"measured": self.sha256(*measured), "simulated": self.sha256(*simulated)}
        condition = Condition(name=name, measured_source=setup.measured_source, chips_used=setup.chips_used, **fields)
        load, folder = partial(setup.compare, measured, simulated), self.folder / work_key(name, hashes)
        return Job(condition, load, setup.networks, [setup.seed], {**setup.settings, **settings}, hashes, folder=folder)

    def train(self, jobs: Sequence[Job], label: str) -> dict[Job, Result]:
        return dict(zip(jobs, run_jobs(jobs, self.setup.schedule, label), strict=True))


def verdict_of(result: Result) -> tuple[Verdict, bool]:
    """And whether any network was still learning."""
    verdict = result.records[0].condition.verdict
    assert verdict is not None
    return verdict, any(outcome.status == "still learning" for outcome in result.outcomes)


def at_bench(
    setup: Setup, name: str, kind: TypeAdapter[Found], work: Callable[[Workbench], Found], *inputs: object
) -> Found:
    """`work(bench)`, which a later try resumes, given the same `inputs`. Once it is done, only its result is kept."""
    with workshop(name, setup.inputs, *inputs) as folder:
        result = folder / "result.json"
        if not result.exists():
            write_text(result, kind.dump_json(work(Workbench(setup, folder / "bench"))).decode())
        shutil.rmtree(folder / "bench", ignore_errors=True)
        return kind.validate_json(result.read_bytes())
