"""The ladder of physics: each rung's chips, and their score."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pydantic import TypeAdapter

from sas_fidelity.diagnosis.ladder import Climber, Cost, Costs, Ladder, Rung, climbers, plan_ladder
from sas_fidelity.fidelity.jobs import Job
from sas_fidelity.fidelity.records import RunRecord, write_records
from sas_fidelity.simulation.model import Effect, Part, acting_on
from sas_fidelity.simulation.stand_in import SOURCE
from sas_fidelity.study.common.folders import LADDER, LADDER_RUNS, LADDER_SECONDS, scene_file, write_json
from sas_fidelity.study.common.params import Params
from sas_fidelity.study.common.plan import (
    MEASURED,
    PARTS,
    SIMULATED_TARGETS,
    other_measured,
    simulated_background,
)
from sas_fidelity.study.optional.seabed_ladder import climb_seabed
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
    part: Climber
    name: str
    effects: tuple[Effect, ...]
    simulated: dict[Part, Files]
    unshadowed: dict[Part, Files]  # these set the levels, or a gain would make up for the shadows


def write_ladder() -> None:
    params = Params()
    wanted = params.read("ladder", LadderSettings)
    if scene_file():
        ladder, records, costs = climb_seabed()
    elif reason := why_no_other_simulators():
        ladder, records, costs = Ladder(left_out={"ladder": reason}), list[RunRecord](), Costs()
    else:
        work = partial(_climb, wanted, params.used)
        ladder, records, costs = at_bench(Setup("ladder.networks"), "ladder", TypeAdapter(_Climbed), work, wanted)
    write_records(LADDER_RUNS, records)
    write_json(LADDER, ladder)
    write_json(LADDER_SECONDS, costs)


def _climb(wanted: LadderSettings, used: dict[str, str], bench: Workbench) -> _Climbed:
    setup, steps = bench.setup, []

    def order(part: Part, effects: Sequence[Effect], shadow: bool) -> Files:
        scenes = SIMULATED_TARGETS if part == "targets" else simulated_background(_density(wanted, effects))
        under = SIMULATED_TARGETS if part == "background" and shadow else None
        return bench.order_simulated(setup.simulator(acting_on(part, effects)), scenes, under=under)

    for climber in climbers(wanted.effects):
        plan = plan_ladder(climber, wanted.effects)
        parts = [part for part in PARTS if climber in (part, "scene")]
        for name, effects in (plan.climb | plan.left_out).items():
            sets = ({part: order(part, effects, shadow) for part in parts} for shadow in ("shadow" in effects, False))
            steps.append(_Step(climber, name, effects, *sets))
    shadowed = _shadowed_scenes(bench) if wanted.measured_shadows and "shadow" in wanted.effects else None
    bench.make_sets("the rungs' scenes")
    results = bench.train([_job(bench, wanted, step, shadowed) for step in steps], "the rungs' networks")

    rungs, costs = [], Costs(rungs={part: {} for part in climbers(wanted.effects)})
    for (part, name, effects, simulated, _), (job, result) in zip(steps, results.items(), strict=True):
        verdict, learning = verdict_of(result)
        gain_db = job.condition.gain_db or 0.0
        rungs.append(
            Rung(part=part, name=name, effects=effects, gain_db=gain_db, verdict=verdict, still_learning=learning)
        )
        own = list(map(bench.cost, simulated.values()))
        costs.rungs[part][name] = Cost(setup_s=sum(c.setup_s for c in own), scene_s=sum(c.scene_s for c in own))
    ladder = Ladder(
        measured_source=setup.measured_source,
        measured_shadows=wanted.measured_shadows,
        effects=wanted.effects,
        rungs=rungs,
        provenance=used | setup.settings,
    )
    return ladder, [record for result in results.values() for record in result.records], costs


def _density(wanted: LadderSettings, effects: Sequence[Effect]) -> int | None:
    return None if "dense_limit" in effects else wanted.density


def _shadowed_scenes(bench: Workbench) -> Sum:
    """Real targets that cast shadows were recorded with their background. The stand-in's is made again under them."""
    setup = bench.setup
    targets = setup.files(MEASURED["targets"])
    if setup.measured_source != SOURCE:
        return Sum(targets)
    return Sum(bench.order_simulated(setup.stand_in, MEASURED["background"], under=MEASURED["targets"]), targets)


def _job(bench: Workbench, wanted: LadderSettings, step: _Step, shadowed: Sum | None) -> Job:
    """A simulated part joins the measured other part, as in Figures 2 (hatched) and 3b, or the simulated one."""
    files = {part: bench.setup.files(MEASURED[part]) for part in PARTS}
    settings = {"ladder.effects": ", ".join(step.effects) or "none"}
    if "background" in step.simulated:
        settings["ladder.density"] = str(_density(wanted, step.effects) or "dense limit")
    gains_db = {part: bench.gain_db([files[part]], [own]) for part, own in step.unshadowed.items()}
    measured = Sum(files["background"], files["targets"])
    if step.part == "scene":
        measured, settings["ladder.measured_shadows"] = shadowed or measured, str(wanted.measured_shadows)
        # Where the measured parts cannot be had apart, the simulator's own balance of them stands.
        gain_db = gains_db["targets"] - gains_db["background"] if measured.added else 0.0
        simulated = Sum(step.simulated["background"], step.simulated["targets"], gain_db)
    else:
        ((part, gain_db),) = gains_db.items()
        simulated = Sum(files[other_measured(part).part], step.simulated[part], gain_db)
    return bench.fidelity_job(f"ladder_{step.part}_{step.name}", [measured], [simulated], settings, gain_db=gain_db)
