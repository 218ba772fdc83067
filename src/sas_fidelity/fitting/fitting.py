"""Fit anyone's simulator to measured chips."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import ArrayLike
from tqdm import tqdm

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.core.checks import positive_number
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError, announce, printable
from sas_fidelity.fidelity.arguments import (
    AnyChips,
    RangeAxes,
    Scales,
    checked_count,
    checked_side,
    checked_switch,
    comparison_maker,
)
from sas_fidelity.fidelity.gap import Sample, gap_between
from sas_fidelity.fitting.calls import Calls, Check, Describe, Request
from sas_fidelity.fitting.findings import differences, findings
from sas_fidelity.fitting.intervals import estimate
from sas_fidelity.fitting.moments import Moments, Objective
from sas_fidelity.fitting.records import Call, Fit, FitRecord
from sas_fidelity.fitting.search import Search, call_budget
from sas_fidelity.fitting.sides import (
    Describer,
    check_not_blank,
    hold_out,
    labelled,
    simulated_side,
    statistics_of,
    with_simulated,
)
from sas_fidelity.fitting.simulators import Function, Program
from sas_fidelity.fitting.space import Point, Space, Values
from sas_fidelity.runtime import cluster
from sas_fidelity.runtime.atomic import remove_stale_scratch
from sas_fidelity.runtime.fingerprints import array_sha256, code_sha256, work_key

_TRIES = 3


def fit(
    simulate: Callable[[Values, int], Any] | Program,
    parameters: Mapping[str, Any],
    measured: AnyChips,
    measured_groups: ArrayLike | None = None,
    independent: bool = False,
    seed: int = 0,
    *,
    measured_labels: ArrayLike | None = None,
    scale: Scales = None,
    range_axis: RangeAxes = None,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
    start: Mapping[str, Any] | None = None,
    max_calls: int | None = None,
    rough: bool = False,
    jobs: int | None = None,
    timeout_s: float | None = None,
    store: Path | str | None = None,
    progress: bool = False,
) -> Fit:
    """Find the parameters with which `simulate(values, seed)` comes closest to the measured chips, with intervals.

    `simulate` returns chips, or (chips, groups). Each parameter has a range (low, high), or a set of options. The
    search starts at `start`, by default in the middle of the ranges. A third of the measured scenes is held out, to
    score the result. Chips, groups and the options up to `dynamic_range_db` are as in `score`. Where the measured chips
    have labels and `simulate` returns a `ChipSet` with labels, each call is thinned to the measured mix of classes.

    `rough` has Optuna search the whole of the ranges first, for a simulator with several good regions or sudden
    changes. A function is called here, one call at a time. With `jobs` above 1 or a `timeout_s`, and on the cluster,
    each call has a process of its own. Calls are kept in the folder `store`, from which a stopped fit resumes.
    """
    space, seed = Space.of(parameters), checked_count("seed", seed)
    origin, rough = space.point(start or {}), checked_switch("rough", rough)
    least, usual = call_budget(space, rough)
    max_calls = usual if max_calls is None else checked_count("max_calls", max_calls, least)
    jobs = None if jobs is None else checked_count("jobs", jobs, 1)
    timeout_s = None if timeout_s is None else positive_number("timeout_s", timeout_s)
    side = checked_side(0, measured, measured_groups, scale, range_axis)
    side = labelled("measured", side, measured_labels)
    as_side = partial(simulated_side, scale, range_axis)
    if isinstance(simulate, Program):
        simulate.check(space.names)
        simulator: Function | Program = replace(simulate, as_side=as_side)
    elif callable(simulate):
        apart = (jobs or 1) > 1 or timeout_s is not None or bool(os.environ.get(cluster.VARIABLE))
        simulator, jobs = Function(simulate, as_side, apart), jobs if apart else 1
    else:
        raise InputError(f"simulate must be a function of (parameters, seed), not {type(simulate).__name__}")

    def compare(simulated: ChipSet) -> Comparison:
        if measured_labels is not None and simulated.labels is None:
            how = "give --labels for both" if isinstance(simulate, Program) else "return a ChipSet with labels"
            raise InputError(f"the measured chips have labels and the simulated have none; {how}")
        return comparison_maker((side, simulated), independent, match_levels, dynamic_range_db, range_axis)(seed)

    scenes, held_out = hold_out(compare(side), seed)
    describer = partial(Describer.of, independent=independent, is_fitted=~held_out)
    hashes = {"measured": array_sha256(side.values), "simulator": simulator.fingerprint, "code": code_sha256()}
    labels = None if side.labels is None else side.labels.tolist()
    options = side.scale, scenes.tolist(), labels, independent, seed, scale, range_axis, match_levels, dynamic_range_db
    with (
        _folder(store, work_key(hashes, options)) as folder,
        tqdm(desc="simulating", total=max_calls, unit="call", disable=not progress, ncols=100) as bar,
    ):
        calls = Calls(simulator, folder, jobs, timeout_s, bar)
        begun = _begin(calls, space, origin, compare, describer, seed)
        if not calls.still_hold(begun.describe):
            announce("the simulator does not give what it gave before, so its earlier calls are not used")
            calls.forget()
            begun = _begin(calls, space, origin, compare, describer, seed)
        before = begun.comparison
        whole = Sample(statistics_of(before, 0), scenes)
        objective, seen = Objective(whole.statistics[~held_out], scenes[~held_out]), dict[str, Moments]()

        def ask(wanted: Sequence[tuple[Point, int]]) -> list[Moments | None]:
            requests = [Request(space.values(point), own_seed) for point, own_seed in wanted]
            found = [own and Moments.of(own.statistics, own.scenes) for own in calls.samples(requests, begun.describe)]
            seen.update({repr(request): own for request, own in zip(requests, found, strict=True) if own})
            return found

        search = Search(space, objective, ask, max_calls - len(calls.made) - 1, np.random.default_rng([seed, 1]))
        first = begun.describe(before.sides[1])
        outcome = search.run(begun.point, Moments.of(first.statistics, first.scenes), begun.seed, rough)
        found = estimate(outcome)
        fitted = space.values(found.point)
        after = _try_in_turn(calls, [Request(fitted, search.new_seed()) for _ in range(_TRIES)], begun.describe)[1]
        calls.forget_failures()
        bar.total = bar.n
    if calls.resumed:
        announce(f"{calls.resumed} of the {len(calls.made)} calls were taken from {store}")

    last, unseen = begun.describe(after), whole.part(held_out)
    grouped = independent or side.scenes is not None
    misfits = {request: outcome.misfit(moments) for request, moments in seen.items()}
    settings = {"seed": seed, "independent": independent, "max_calls": max_calls, "rough": rough, **before.settings}
    record = FitRecord(
        simulator=printable(simulator.name),
        measured_source=printable(side.source),
        parameters=findings(space, found, begun.point),
        gap_before=gap_between(unseen, first, seed, grouped),
        gap_after=gap_between(unseen, last, seed, grouped),
        has_settled=found.has_settled,
        gap_to_all=gap_between(whole, last, seed),
        fitted_scenes=[printable(scene) for scene in dict.fromkeys(before.scenes[0][~held_out])],
        held_out_scenes=[printable(scene) for scene in dict.fromkeys(before.scenes[0][held_out])],
        differences=differences(whole, first, last),
        calls=[
            Call(**request._asdict(), seconds=seconds, error=error, misfit=misfits.get(repr(request)))
            for request, seconds, error in calls.made.values()
        ],
        settings={name: str(value) for name, value in settings.items()},
        hashes=hashes,
    )
    return Fit(record, held_out, before.without_zeta(), with_simulated(before, after, independent))


@contextmanager
def _folder(store: Path | str | None, key: str) -> Iterator[Path]:
    if store is None:  # a cluster's workers share the current folder, but not the one for temporary files
        with TemporaryDirectory(prefix=".fitting-", dir="." if os.environ.get(cluster.VARIABLE) else None) as scratch:
            yield Path(scratch).resolve()
        return
    folder = Path(store, key[:32]).resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{store}: cannot keep the calls there ({error.strerror})") from None
    with FileLock(folder / "lock"):
        remove_stale_scratch(folder)
        yield folder


class _Begun(NamedTuple):
    """The first call that worked."""

    point: Point
    seed: int
    comparison: Comparison
    describe: Describe


def _begin(
    calls: Calls,
    space: Space,
    start: Point,
    compare: Callable[[ChipSet], Comparison],
    describer: Callable[[Comparison], Describe],
    seed: int,
) -> _Begun:
    """This call passes every check of `score`, and sets the scales and the levels for all the others."""
    rng = np.random.default_rng([seed, 0])
    points = [start, *(space.drawn(rng) for _ in range(_TRIES))]
    requests = [Request(space.values(point), int(rng.integers(2**31))) for point in points]
    place, side = _try_in_turn(calls, requests, check_not_blank)
    comparison = compare(side)
    return _Begun(points[place], requests[place].seed, comparison, describer(comparison))


def _try_in_turn(calls: Calls, requests: Sequence[Request], check: Check) -> tuple[int, ChipSet]:
    for place, request in enumerate(requests):
        if (side := calls.chips(request, check)) is not None:
            return place, side
    raise calls.give_up()
