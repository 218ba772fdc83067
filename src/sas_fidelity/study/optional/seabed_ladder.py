"""The ladder of a scene file: what each of its effects buys, against the measured backgrounds alone."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

from sas_fidelity.classifier.devices import training_device
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.chips import write_chips
from sas_fidelity.diagnosis.ladder import Cost, Costs, Ladder, Rung, plan_ladder
from sas_fidelity.fidelity.jobs import Job
from sas_fidelity.fidelity.records import Condition, RunRecord
from sas_fidelity.fidelity.running import run_jobs
from sas_fidelity.rendering.effects import effects_in
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.resume import workshop
from sas_fidelity.study.common.folders import About, listing, scene_paths, scenes_sha256
from sas_fidelity.study.common.params import Params, Seed
from sas_fidelity.study.common.plan import MEASURED, simulated_background
from sas_fidelity.study.optional.workbench import verdict_of
from sas_fidelity.study.runs.networks import listed_networks
from sas_fidelity.study.runs.sides import Levels, load_comparison
from sas_fidelity.study.sets.scene_files import RenderedSet
from sas_fidelity.study.sets.scenes import Scenes, fill_in_scenes


def climb_seabed() -> tuple[Ladder, list[RunRecord], Costs]:
    params, measured = Params(), MEASURED["background"].folder.absolute()
    schedule, seed = params.read("training", Schedule), params.read("seeds.training", Seed)
    networks, levels, about = listed_networks("ladder.networks"), Levels.read(params), About.read(measured)
    rendered, measured_sha256 = RenderedSet(simulated_background(None)), scenes_sha256(measured)
    present = effects_in([rendered.draw(index) for index in range(rendered.count)])
    plan = plan_ladder("seabed", present)
    steps, settings = plan.climb | plan.left_out, about.settings | rendered.about.settings | params.used

    def job(name: str, folder: Path) -> Job:
        return Job(
            Condition(
                name=f"ladder_seabed_{name}",
                measured_source=about.source,
                simulated_source=rendered.about.source,
                chips_used=tuple(about.used),
            ),
            partial(load_comparison, (measured, folder), levels, overwrite=True),
            networks,
            [seed],
            settings | {"ladder.effects": ", ".join(steps[name]) or "none"},
            dict(zip(CLASSES, (measured_sha256, scenes_sha256(folder)), strict=True)),
            folder=folder / "networks",
        )

    inputs = measured_sha256, about, listing("simulated_background"), settings, networks, training_device()
    with workshop("ladder", *inputs) as work:
        for name in steps:
            rendered.about.write(work / name)
        fill_in_scenes({work / name: _timed(rendered, effects) for name, effects in steps.items()}, "the rungs' scenes")
        results = run_jobs([job(name, work / name) for name in steps], schedule, "the rungs' networks")
        costs = Costs(rungs={"seabed": {name: _cost(work / name) for name in steps}})

    rungs = [
        Rung(part="seabed", name=name, effects=effects, gain_db=0, verdict=verdict, still_learning=learning)
        for (name, effects), (verdict, learning) in zip(steps.items(), map(verdict_of, results), strict=True)
    ]
    ladder = Ladder(measured_source=about.source, effects=present, rungs=rungs, provenance=settings)
    return ladder, [record for result in results for record in result.records], costs


def _timed(rendered: RenderedSet, effects: Sequence[str]) -> Scenes:
    def write(index: int, to: Path) -> None:
        start_s = time.thread_time()
        chips = rendered.chips(index, effects)
        write_text(to.with_suffix(".seconds"), str(time.thread_time() - start_s))
        write_chips(to, chips)

    return Scenes(rendered.count, lambda: write)


def _cost(folder: Path) -> Cost:
    seconds = [float(path.with_suffix(".seconds").read_bytes()) for path in scene_paths(folder)]
    return Cost(setup_s=0, scene_s=median(seconds))
