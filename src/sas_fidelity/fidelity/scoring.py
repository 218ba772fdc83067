"""Score anyone's simulator from two stacks of chips."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.controls import CONTROLS, control_comparison, control_networks
from sas_fidelity.classifier.guards import check_sizes
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.search_space import MAX_TRIALS
from sas_fidelity.core.errors import printable
from sas_fidelity.fidelity.arguments import (
    MAX_REPEATS,
    AnyChips,
    Networks,
    RangeAxes,
    Scales,
    checked_count,
    checked_networks,
    checked_schedule,
    checked_sides,
    checked_switch,
    comparison_maker,
)
from sas_fidelity.fidelity.evaluation import judge_control
from sas_fidelity.fidelity.jobs import Job, Search
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.fidelity.result import Score


def score(
    measured: AnyChips,
    simulated: AnyChips,
    measured_groups: ArrayLike | None = None,
    simulated_groups: ArrayLike | None = None,
    independent: bool = False,
    networks: Networks = None,
    seed: int = 0,
    *,
    measured_labels: ArrayLike | None = None,
    simulated_labels: ArrayLike | None = None,
    scale: Scales = None,
    range_axis: RangeAxes = None,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
    schedule: Schedule | Mapping[str, Any] | None = None,
    device: str | None = None,
    repeats: int = 1,
    controls: bool = True,
    tune: int = 0,
    tuning_store: Path | str | None = None,
    progress: bool = False,
    on_compared: Callable[[Comparison], object] | None = None,
) -> Score:
    """Train small CNNs to tell two stacks (chips, y, x) apart, and report each one's test AUC and α.

    Arrays are linear amplitudes, real or complex, unless `scale` is "db" or "display". Range grows with y, unless
    `range_axis` is "x", "-y" or "-x". Either may be a pair: measured, then simulated. `match_levels` brings the
    simulated side to the measured side's grey levels, which are then not compared. The networks see each chip's top
    `dynamic_range_db`, by default enough to reach the measured chips' shadows.

    Groups name each chip's scene: equal names, on either side, fall in the same half of the split. A side with no
    groups is split in runs of neighbouring chips, or chip by chip if they are `independent`. Labels name each chip's
    class: the mix of classes then does not count, and the result's `classes` scores each.

    `networks` is names from the study's fourteen (all by default) and "resnet18", or a mapping from names to
    architectures. `repeats` trains that many times, with the seeds that follow, and reports the spread; all else
    describes the first. `tune` adds the network "tuned", the best of that many trials within the training scenes;
    they resume from the folder `tuning_store`. `device` is "auto", "cpu" or "cuda", in place of the schedule's.
    `on_compared` is for `sasfid score`, which shows the checked comparison before any training starts.
    """
    groups, labels = (measured_groups, simulated_groups), (measured_labels, simulated_labels)
    sides = checked_sides((measured, simulated), groups, scale, range_axis, labels)
    check_sizes(sides[0].values.shape, sides[1].values.shape)
    chosen, left_out = checked_networks(networks, sides[0].values.shape[1:])
    schedule = checked_schedule(schedule, device)
    seed, repeats = checked_count("seed", seed), checked_count("repeats", repeats, 1, MAX_REPEATS)
    tune = checked_count("tune", tune, 0, MAX_TRIALS)
    controls = checked_switch("controls", controls)
    make = comparison_maker(sides, independent, match_levels, dynamic_range_db, range_axis)
    comparison = make(seed)
    if on_compared:
        on_compared(comparison)
    comparison.is_test(seed)  # so that too few scenes are refused at once
    settings = {"seed": seed, "independent": independent, **comparison.settings}
    settings |= {f"training.{name}": value for name, value in schedule}
    sources = printable(sides[0].source), printable(sides[1].source)
    job = Job(
        Condition(name="score", measured_source=sources[0], simulated_source=sources[1]),
        lambda own_seed: comparison if own_seed == seed else make(own_seed),
        chosen,
        range(seed, seed + repeats),
        {name: str(value) for name, value in settings.items()},
        comparison.hashes,
        Search(tune, store=None if tuning_store is None else Path(tuning_store)) if tune else None,
        differs_by_seed=comparison.levels_matched,
    )
    checks = [_control_job(name, comparison, job) for name in CONTROLS if controls]

    # Only now, so that bad input is refused without the seconds that torch takes to load.
    from sas_fidelity.classifier.network import trained_network
    from sas_fidelity.fidelity.running import run_jobs

    result, *checked = run_jobs([job, *checks], schedule, "training" if progress else None)
    known = independent or sides[0].scenes is not None
    judged = [judge_control(own.job.condition.name, "measured chips", own.outcomes, known) for own in checked]
    models = {own.network: trained_network(own.architecture, own.weights) for own in result.outcomes}
    living = [own for own in result.outcomes if own.status != "failed"]
    assert result.compared is not None
    return Score(result.records, left_out, models, judged, result.compared, living)


def _control_job(name: str, comparison: Comparison, of: Job) -> Job:
    zeta, scenes, labels = comparison.zeta[0], comparison.scenes[0], comparison.sides[0].labels
    range_db = comparison.dynamic_range_db
    return Job(
        of.condition.model_copy(update={"name": name}),
        lambda _: control_comparison(name, zeta, scenes, range_db, comparison.levels_matched, labels),
        control_networks(of.networks, zeta.shape[1:]),
        of.seeds[:1],
        may_be_too_small=True,
    )
