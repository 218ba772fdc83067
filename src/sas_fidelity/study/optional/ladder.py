"""The ladder of physics: each rung's chips, and their score."""

from functools import partial
from typing import NamedTuple

from pydantic import TypeAdapter

from sas_fidelity.diagnosis.ladder import Costs, Ladder, Rung, plan_ladder
from sas_fidelity.fidelity.jobs import Job
from sas_fidelity.fidelity.records import RunRecord, write_records
from sas_fidelity.simulation.model import Effect
from sas_fidelity.study.common.folders import LADDER, LADDER_RUNS, LADDER_SECONDS, write_json
from sas_fidelity.study.common.params import Params
from sas_fidelity.study.common.plan import (
    MEASURED,
    PARTS,
    SIMULATED_TARGETS,
    SceneSet,
    other_measured,
    simulated_background,
)
from sas_fidelity.study.optional.settings import LadderSettings
from sas_fidelity.study.optional.workbench import (
    Files,
    Setup,
    Sum,
    Workbench,
    at_bench,
    verdict_of,
    why_no_other_simulators,
)

_Climbed = tuple[Ladder, list[RunRecord], Costs]


class _Step(NamedTuple):
    name: str
    effects: tuple[Effect, ...]
    scenes: SceneSet
    files: Files


def write_ladder() -> None:
    params = Params()
    wanted = params.read("ladder", LadderSettings)
    if reason := why_no_other_simulators():
        ladder, records, costs = Ladder(left_out={"ladder": reason}), list[RunRecord](), Costs()
    else:
        work = partial(_climb, wanted, params.used)
        ladder, records, costs = at_bench(Setup("ladder.networks"), "ladder", TypeAdapter(_Climbed), work, wanted)
    write_records(LADDER_RUNS, records)
    write_json(LADDER, ladder)
    write_json(LADDER_SECONDS, costs)


def _climb(wanted: LadderSettings, used: dict[str, str], bench: Workbench) -> _Climbed:
    setup, steps = bench.setup, []
    for part in PARTS:
        plan = plan_ladder(part, wanted.effects)
        for name, effects in (plan.climb | plan.left_out).items():
            density = None if "dense_limit" in effects else wanted.density
            scenes = SIMULATED_TARGETS if part == "targets" else simulated_background(density)
            steps.append(_Step(name, effects, scenes, bench.order_simulated(setup.simulator(effects), scenes)))
    bench.make_sets("the rungs' scenes")
    results = bench.train([_job(bench, step) for step in steps], "the rungs' networks")

    rungs, costs = [], Costs(rungs={part: {} for part in PARTS})
    for (name, effects, scenes, files), (job, result) in zip(steps, results.items(), strict=True):
        verdict, learning = verdict_of(result)
        gain_db = job.condition.gain_db or 0.0
        rungs.append(
            Rung(
                part=scenes.part, name=name, effects=effects, gain_db=gain_db, verdict=verdict, still_learning=learning
            )
        )
        costs.rungs[scenes.part][name] = bench.cost(files)
    ladder = Ladder(
        measured_source=setup.measured_source, effects=wanted.effects, rungs=rungs, provenance=used | setup.settings
    )
    return ladder, [record for result in results.values() for record in result.records], costs


def _job(bench: Workbench, step: _Step) -> Job:
    """The simulated part joins the measured other part, as in Figures 2 (hatched) and 3b."""
    files, part = bench.setup.files, step.scenes.part
    settings = {"ladder.effects": ", ".join(step.effects) or "none"}
    if part == "background":
        settings["ladder.density"] = str(step.scenes.density or "dense limit")
    gain_db = bench.gain_db([files(MEASURED[part])], [step.files])
    measured = Sum(files(MEASURED["background"]), files(MEASURED["targets"]))
    simulated = Sum(files(other_measured(part)), step.files, gain_db)
    return bench.fidelity_job(f"ladder_{part}_{step.name}", [measured], [simulated], settings, gain_db=gain_db)
