"""The study's own model, fitted to its measured backgrounds, and then scored."""

from functools import partial

import numpy as np
from pydantic import TypeAdapter

from sas_fidelity.classifier.normalisation import magnitudes
from sas_fidelity.core.checks import Array
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.pings import Recording
from sas_fidelity.fidelity.records import RunRecord, write_records
from sas_fidelity.fitting.fitting import fit
from sas_fidelity.fitting.space import Values
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.study.common.folders import FIT, FIT_RUNS, write_json
from sas_fidelity.study.common.params import Params, in_the_studys_words
from sas_fidelity.study.common.plan import MEASURED, simulated_background
from sas_fidelity.study.optional.fit_settings import FitSettings, ModelFit
from sas_fidelity.study.optional.workbench import (
    Setup,
    Sum,
    Workbench,
    at_bench,
    verdict_of,
    why_no_other_simulators,
)
from sas_fidelity.study.sets.scenes import scene_rng

_Found = tuple[ModelFit, list[RunRecord]]


def write_fit() -> None:
    params = Params()
    wanted = params.read("fit", FitSettings)
    if reason := why_no_other_simulators():
        found, records = ModelFit(left_out={"fit": reason}), list[RunRecord]()
    else:
        work = partial(_fit_and_score, wanted, params.used)
        found, records = at_bench(Setup("fit.networks"), "fit", TypeAdapter(_Found), work, wanted)
    write_records(FIT_RUNS, records)
    write_json(FIT, found)


def _simulator(setup: Setup, wanted: FitSettings, values: Values) -> tuple[Simulator, int | None]:
    """And its density."""
    plain = setup.simulator(())
    model, density = wanted.applied(values, plain.model)
    return Simulator(plain.sonar, model), density


def _simulate(setup: Setup, wanted: FitSettings, values: Values, seed: int) -> tuple[Array, Array]:
    simulator, density = _simulator(setup, wanted, values)
    make = simulator.backgrounds(setup.interface, density)

    def chips(index: int) -> Array:
        recording = Recording(make(scene_rng(seed, "fit", index)), simulator.sonar.pulse, "fit")
        return magnitudes(setup.image(recording).values)

    scenes = parallel_map(chips, range(wanted.scenes))
    return np.concatenate(scenes), np.repeat(range(wanted.scenes), len(scenes[0]))


def _fit_and_score(wanted: FitSettings, used: dict[str, str], bench: Workbench) -> _Found:
    setup = bench.setup
    measured, start = Sum(setup.files(MEASURED["background"])), wanted.start(setup.simulator(()).model)
    with in_the_studys_words():
        fitted = fit(
            partial(_simulate, setup, wanted),
            wanted.fitted,
            ChipSet(setup.amplitudes(measured), setup.groups, source=setup.measured_source),
            seed=setup.seed,
            scale="linear",
            range_axis=("y", "y"),
            match_levels=setup.levels.match,
            dynamic_range_db=setup.levels.dynamic_range_db,
            start=start,
            max_calls=wanted.max_calls,
            rough=wanted.rough,
            store=bench.folder / "calls",
            progress=True,
        )
    record = fitted.record.model_copy(update={"simulator": "the study's model", "settings": used | setup.settings})

    ordered = {}
    for name, values in (("fit_start", start), ("fit", fitted.values)):
        simulator, density = _simulator(setup, wanted, values)
        ordered[name] = bench.order_simulated(simulator, simulated_background(density)), values
    bench.make_sets("the fitted model's scenes")
    jobs = [
        bench.fidelity_job(name, [measured], [Sum(files)], {f"fitted.{key}": str(at) for key, at in values.items()})
        for name, (files, values) in ordered.items()
    ]
    before, after = bench.train(jobs, "the fitted model's networks").values()
    found = ModelFit(record=record, verdict_before=verdict_of(before)[0], verdict_after=verdict_of(after)[0])
    return found, [*before.records, *after.records]
