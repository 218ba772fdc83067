"""The work of the ladder stage: each rung's chips, and their score."""

from functools import partial

from pydantic import TypeAdapter

from sas_fidelity.diagnosis.ladder import Cost, Costs, Ladder, Rung, plan_ladder
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.simulation.model import Effect, Part
from sas_fidelity.stages.beyond import LadderSettings
from sas_fidelity.stages.held_scenes import amplitudes, level_gain_db
from sas_fidelity.stages.study_setup import CHIPS, Setup
from sas_fidelity.stages.workbench import Workbench, at_bench, background_name

_SHARED: dict[Part, Part] = {"targets": "background", "background": "targets"}
_Step = tuple[Rung, list[RunRecord], Cost]
_STEP = TypeAdapter(_Step)


def climb(wanted: LadderSettings, used: dict[str, str]) -> tuple[Ladder, list[RunRecord], Costs]:
    """Each part is simulated in turn and joined to the measured other part, as in Figures 2 (hatched) and 3b."""
    setup = Setup("ladder.networks", wanted.networks)
    measured = {part: setup.read_set(CHIPS / f"measured_{part}") for part in _SHARED}
    measured_sum = amplitudes(measured["background"], measured["targets"])

    def step(part: Part, name: str, effects: tuple[Effect, ...], bench: Workbench) -> _Step:
        settings, simulator = {"ladder.effects": ", ".join(effects) or "none"}, setup.simulator(effects)
        if part == "targets":
            chips, cost = bench.simulate(simulator, "simulated_targets", setup.targets)
        else:
            density = None if "dense_limit" in effects else wanted.density
            chips, cost = bench.simulate(simulator, background_name(density), density)
            settings["ladder.density"] = str(density or "dense limit")
        gain_db = level_gain_db(measured[part], chips)
        simulated_sum = amplitudes(measured[_SHARED[part]], chips, gain_db)
        own, verdict, learning = bench.score(f"ladder_{part}_{name}", measured_sum, simulated_sum, settings, gain_db)
        rung = Rung(part=part, name=name, effects=effects, gain_db=gain_db, verdict=verdict, still_learning=learning)
        return rung, own, cost

    rungs, records, costs = [], [], Costs(rungs={part: {} for part in _SHARED})
    for part in _SHARED:
        plan = plan_ladder(part, wanted.effects)
        for name, effects in (plan.climb | plan.left_out).items():
            work = partial(step, part, name, effects)
            rung, own, costs.rungs[part][name] = at_bench(setup, f"{part}_{name}", _STEP, work, effects, wanted.density)
            rungs.append(rung)
            records += own
    ladder = Ladder(
        measured_source=setup.measured_source, effects=wanted.effects, rungs=rungs, provenance=used | setup.settings
    )
    return ladder, records, costs
