"""Score anyone's simulator from two stacks of chips."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from sas_fidelity.classifier.architecture import TUNED
from sas_fidelity.classifier.guards import check_sizes
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.search_space import MAX_TRIALS, MOST_PARAMETERS
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.core.errors import printable
from sas_fidelity.fidelity.arguments import (
    MAX_REPEATS,
    AnyChips,
    Networks,
    RangeAxes,
    Scales,
    checked_count,
    checked_model,
    checked_networks,
    checked_sides,
    checked_switch,
    comparison_maker,
)
from sas_fidelity.fidelity.evaluation import evaluate, judge_control
from sas_fidelity.fidelity.provenance import as_tuned, run_records
from sas_fidelity.fidelity.records import Condition, Trial
from sas_fidelity.fidelity.result import Score, ScoredChips
from sas_fidelity.runtime.fingerprints import array_sha256, source_sha256


def score(
    measured: AnyChips,
    simulated: AnyChips,
    measured_groups: ArrayLike | None = None,
    simulated_groups: ArrayLike | None = None,
    independent: bool = False,
    networks: Networks = None,
    seed: int = 0,
    *,
    scale: Scales = None,
    range_axis: RangeAxes = None,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
    schedule: Schedule | Mapping[str, Any] | None = None,
    repeats: int = 1,
    controls: bool = True,
    tune: int = 0,
    tuning_store: Path | str | None = None,
    progress: bool = False,
) -> Score:
    """Train small CNNs to tell two stacks (chips, y, x) apart, and report each one's test AUC and α.

    Arrays are linear amplitudes, real or complex, unless `scale` is "db" or "display". Range grows with y, unless
    `range_axis` is "x", "-y" or "-x". Either may be a pair: measured, then simulated. `match_levels` brings the
    simulated side to the measured side's grey levels, which are then not compared. The networks see each chip's top
    `dynamic_range_db`, by default enough to reach the measured chips' shadows.

    Groups name each chip's scene: equal labels, in either class, fall on the same side of the split. A class with no
    groups is split in runs of neighbouring chips, or chip by chip if they are `independent`.

    `networks` is names from the study's fourteen (all by default) and "resnet18", or a mapping from names to
    architectures. `repeats` trains that many times, with the seeds that follow, and reports the spread; all else
    describes the first. `tune` adds the network "tuned", the best of that many trials within the training scenes;
    they resume from the folder `tuning_store`.
    """
    sides = checked_sides((measured, simulated), (measured_groups, simulated_groups), scale, range_axis)
    check_sizes(sides[0].values.shape, sides[1].values.shape)
    chosen, left_out = checked_networks(networks, sides[0].values.shape[1:])
    schedule = checked_model("schedule", Schedule, {} if schedule is None else schedule)
    seed, repeats = checked_count("seed", seed), checked_count("repeats", repeats, 1, MAX_REPEATS)
    tune = checked_count("tune", tune, 0, MAX_TRIALS)
    controls = checked_switch("controls", controls)
    make = comparison_maker(sides, independent, match_levels, dynamic_range_db, range_axis)
    comparison = make(seed)
    is_test = comparison.is_test(seed)

    # Only now, so that bad input is refused without the seconds that torch takes to load.
    from sas_fidelity.classifier.controls import train_controls
    from sas_fidelity.classifier.network import trained_network
    from sas_fidelity.classifier.training import train_networks

    store = None if tuning_store is None else Path(tuning_store)

    def train(own_seed: int) -> tuple[list[Outcome], list[Trial]]:
        # Levels are matched, and networks tuned, afresh for each seed, whose test pool holds another's training scenes.
        own = make(own_seed) if comparison.levels_matched and own_seed != seed else comparison
        chips, outcomes, trials = (*own.zeta, *own.scenes), [], []
        if tune:
            from sas_fidelity.fidelity.tuning import train_tuned

            tuned = train_tuned(*chips, tune, schedule, own_seed, store=store, label="tuning" if progress else None)
            outcomes, trials = [tuned.outcome], tuned.trials
        outcomes += train_networks(*chips, chosen, schedule, own_seed, "training" if progress else None)
        return sorted(outcomes, key=lambda outcome: (outcome.architecture.parameters, outcome.network)), trials

    (outcomes, trials), *others = map(train, range(seed, seed + repeats))
    evaluation = evaluate(
        outcomes,
        [outcome for repeat, _ in others for outcome in repeat],
        comparison.grouped,
        comparison.levels_matched,
        names=comparison.names,
        turned=sides[0].range_axis != sides[1].range_axis,
    )
    condition = Condition(
        name="score",
        measured_source=printable(sides[0].source),
        simulated_source=printable(sides[1].source),
        sides=comparison.noticed,
        **evaluation.condition_fields,
    )
    zeta, scenes, range_db = comparison.zeta[0], comparison.scenes[0], comparison.dynamic_range_db
    trained = (
        train_controls(zeta, scenes, chosen, schedule, seed, range_db, comparison.levels_matched) if controls else {}
    )
    known = independent or sides[0].scenes is not None
    checks = [judge_control(name, "measured chips", own, known) for name, own in trained.items()]
    settings = {"seed": seed, "independent": independent, **comparison.settings}
    settings |= {f"training.{name}": value for name, value in schedule}
    hashes = {name: array_sha256(side.values) for name, side in zip(CLASSES, sides, strict=True)}
    hashes["code"] = source_sha256("classifier", "fidelity")
    as_text = {name: str(value) for name, value in settings.items()}
    records = [
        as_tuned(record, trials, MOST_PARAMETERS) if record.run.network == TUNED else record
        for record in run_records(condition, outcomes, evaluation.runs, as_text, hashes)
    ]
    logits = {outcome.network: outcome.test_scores[-1] for outcome in outcomes if outcome.status != "failed"}
    chips = ScoredChips(comparison.names, comparison.scenes, is_test, logits)
    records = [record.model_copy(update={"least_real": chips.least_real(record.run.network)}) for record in records]
    return Score(records, left_out, {outcome.network: trained_network(outcome) for outcome in outcomes}, checks, chips)
