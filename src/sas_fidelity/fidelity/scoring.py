"""Score anyone's simulator from two stacks of chips."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.classifier.architecture import TUNED
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.outcome import Outcome
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.search_space import MAX_TRIALS, MOST_PARAMETERS
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.core.chips import Chips, Scale
from sas_fidelity.core.errors import printable
from sas_fidelity.fidelity.arguments import (
    MAX_REPEATS,
    Networks,
    checked_chips,
    checked_count,
    checked_groups,
    checked_model,
    checked_networks,
    checked_switch,
)
from sas_fidelity.fidelity.evaluation import evaluate, judge_control
from sas_fidelity.fidelity.provenance import as_tuned, run_records
from sas_fidelity.fidelity.records import Condition, Trial
from sas_fidelity.fidelity.result import Score
from sas_fidelity.runtime.fingerprints import array_sha256, source_sha256


def score(
    measured: ArrayLike | Chips,
    simulated: ArrayLike | Chips,
    measured_groups: ArrayLike | None = None,
    simulated_groups: ArrayLike | None = None,
    independent: bool = False,
    networks: Networks = None,
    seed: int = 0,
    *,
    scale: Scale = "linear",
    schedule: Schedule | Mapping[str, Any] | None = None,
    repeats: int = 1,
    controls: bool = True,
    tune: int = 0,
    tuning_store: Path | str | None = None,
    progress: bool = False,
) -> Score:
    """Train small CNNs to tell two stacks (chips, y, x) apart, and report each one's test AUC and α.

    Chips are linear amplitudes, real or complex, unless `scale` is "db" or "display". Groups name each chip's
    scene: equal labels, in either class, fall on the same side of the split. A class with no groups is split in
    runs of neighbouring chips, or chip by chip if they are `independent`. `networks` is names from the study's
    fourteen (all by default) and "resnet18", or a mapping from names to architectures. `repeats` trains that many
    times, with the seeds that follow, and reports the spread; all else describes the first. `tune` adds the network
    "tuned", the best of that many trials within the training scenes; they resume from the folder `tuning_store`.
    """
    sources: dict[str, Any] = {"measured_source": _source(measured), "simulated_source": _source(simulated)}
    measured, simulated = checked_chips(measured, simulated)
    chosen, left_out = checked_networks(networks, measured.shape[1:])
    schedule = checked_model("schedule", Schedule, {} if schedule is None else schedule)
    seed, repeats = checked_count("seed", seed), checked_count("repeats", repeats, 1, MAX_REPEATS)
    tune = checked_count("tune", tune, 0, MAX_TRIALS)
    controls = checked_switch("controls", controls)
    scenes, grouped = checked_groups((measured, simulated), (measured_groups, simulated_groups), independent)
    zeta = normalise(measured, scale, "measured"), normalise(simulated, scale, "simulated")
    comparison = *zeta, scenes[0], scenes[1]
    is_test = np.split(split_chips(*comparison, seed).is_test, [len(measured)])

    # Only now, so that bad input is refused without the seconds that torch takes to load.
    from sas_fidelity.classifier.controls import train_controls
    from sas_fidelity.classifier.network import trained_network
    from sas_fidelity.classifier.training import train_networks, training_device

    store = None if tuning_store is None else Path(tuning_store)

    def train(seed: int) -> tuple[list[Outcome], list[Trial]]:
        outcomes, trials = [], []
        if tune:  # afresh for each seed, whose test pool holds scenes that another seed tuned on
            from sas_fidelity.fidelity.tuning import train_tuned

            tuned = train_tuned(*comparison, tune, schedule, seed, store=store, label="tuning" if progress else None)
            outcomes, trials = [tuned.outcome], tuned.trials
        outcomes += train_networks(*comparison, chosen, schedule, seed, "training" if progress else None)
        return sorted(outcomes, key=lambda outcome: (outcome.architecture.parameters, outcome.network)), trials

    (outcomes, trials), *others = map(train, range(seed, seed + repeats))
    evaluation = evaluate(outcomes, [outcome for repeat, _ in others for outcome in repeat], grouped)
    condition = Condition(name="score", **sources, **evaluation.condition_fields)
    trained = train_controls(zeta[0], scenes[0], chosen, schedule, seed) if controls else {}
    known = independent or measured_groups is not None
    checks = [judge_control(name, "measured chips", own, known) for name, own in trained.items()]
    settings: dict[str, object] = {"seed": seed, "scale": scale, "independent": independent, "grouped": grouped}
    settings |= {"measured.shape": measured.shape, "simulated.shape": simulated.shape, "device": training_device()}
    settings |= {f"training.{name}": value for name, value in schedule}
    hashes = {"measured": array_sha256(measured), "simulated": array_sha256(simulated)}
    hashes["code"] = source_sha256("classifier", "fidelity")
    as_text = {name: str(value) for name, value in settings.items()}
    records = [
        as_tuned(record, trials, MOST_PARAMETERS) if record.run.network == TUNED else record
        for record in run_records(condition, outcomes, evaluation.runs, as_text, hashes)
    ]
    models = {outcome.network: trained_network(outcome) for outcome in outcomes}
    return Score(records, left_out, models, checks, scenes, is_test)


def _source(chips: ArrayLike | Chips) -> str:
    return printable(chips.source) if isinstance(chips, Chips) else "user"
