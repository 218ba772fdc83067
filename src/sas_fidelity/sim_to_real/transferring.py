"""Price anyone's simulator: train a classifier on its chips, and test it on measured ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.classifier.architecture import OwnModel
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.errors import InputError, printable
from sas_fidelity.core.labels import listed
from sas_fidelity.fidelity.arguments import (
    MAX_REPEATS,
    AnyChips,
    RangeAxes,
    Scales,
    checked_count,
    checked_sides,
    comparison_maker,
)
from sas_fidelity.runtime.fingerprints import source_sha256
from sas_fidelity.sim_to_real.folds import Turn, make_folds
from sas_fidelity.sim_to_real.learners import AnyNetwork, Learner, choose_learner
from sas_fidelity.sim_to_real.losses import find_losses
from sas_fidelity.sim_to_real.records import TransferRecord
from sas_fidelity.sim_to_real.result import Worth

MAX_CLASSES, MAX_FOLDS = 1000, 20
MEASURED_PERCENT = (5, 10, 25, 50, 100)


def transfer(
    measured: AnyChips,
    simulated: AnyChips,
    measured_groups: ArrayLike | None = None,
    simulated_groups: ArrayLike | None = None,
    independent: bool = False,
    *,
    measured_labels: ArrayLike | None = None,
    simulated_labels: ArrayLike | None = None,
    network: AnyNetwork = None,
    seed: int = 0,
    scale: Scales = None,
    range_axis: RangeAxes = None,
    match_levels: bool = False,
    dynamic_range_db: float | None = None,
    schedule: Schedule | Mapping[str, Any] | None = None,
    device: str | None = None,
    folds: int = 4,
    repeats: int = 3,
    measured_percent: Sequence[int] = MEASURED_PERCENT,
    store: Path | str | None = None,
    progress: bool = False,
) -> Worth:
    """The balanced accuracy on held-out measured scenes that a classifier loses by training on simulated chips.

    Chips, groups and the options that describe them are as in `score`. Labels name each chip's class.

    Each of `folds` parts of the scenes is held out in turn, and all of that is done `repeats` times, with other seeds.
    For each of `measured_percent`, that share of the measured training scenes joins the simulation in a mixture.

    `network` is by default ours, sized to the chips. It may be one of A to N, an architecture, or PyTorch's: a module
    from ζ (n, 1, y, x) to logits (n, classes), or a function from the number of classes to a new one. With a folder as
    `store`, trainings are kept: a stopped call resumes, and other simulators reuse the measured side's.
    """
    groups, labels = (measured_groups, simulated_groups), (measured_labels, simulated_labels)
    sides = checked_sides((measured, simulated), groups, scale, range_axis, labels)
    if sides[0].labels is None or sides[1].labels is None:
        raise InputError("each chip's class is needed: pass measured_labels and simulated_labels")
    classes, drawn = (set(np.unique(own).tolist()) for own in (sides[0].labels, sides[1].labels))
    _check_classes(classes, drawn)
    seed, folds = checked_count("seed", seed), checked_count("folds", folds, 2, MAX_FOLDS)
    repeats = checked_count("repeats", repeats, 2, MAX_REPEATS)
    percents = [checked_count("measured_percent", own, 1, 100) for own in np.array(measured_percent, object).flat]
    if device is not None:
        schedule = dict(schedule or {}) | {"device": device}
    _, rows, columns = sides[0].values.shape
    learner = choose_learner(network, schedule or {}, (rows, columns), len(classes))
    if store is not None and isinstance(learner.design, OwnModel):
        raise InputError("store cannot tell when your own network has changed; leave it out")

    comparison = comparison_maker(sides, independent, match_levels, dynamic_range_db, range_axis)(seed)
    dealt = make_folds(comparison, folds, repeats, seed)
    most = dealt.training_scenes
    counts = sorted({max(1, round(most * percent / 100)) for percent in percents})
    turns = [Turn(repeat, fold, kept) for kept in (None, 0) for repeat in range(repeats) for fold in range(dealt.count)]
    turns += [Turn(0, fold, count) for count in counts for fold in range(dealt.count)]

    from sas_fidelity.sim_to_real.training import train_turns  # only now, so that no refusal waits for torch

    folder = None if store is None else Path(store, ".trainings")  # hidden, so that it is never read as chips
    answers = train_turns(comparison.zeta, dealt, learner, turns, folder, "training" if progress else None)
    settings = {"seed": seed, "independent": independent, "folds": dealt.count, "repeats": repeats}
    record = TransferRecord(
        **dict(find_losses(dealt, answers)),
        measured_source=printable(sides[0].source),
        simulated_source=printable(sides[1].source),
        unit="scene" if sides[0].scenes is not None else "chip" if independent else "run",
        training_scenes=most,
        tested_scenes=np.unique(dealt.scenes[dealt.is_measured]).size,
        only_simulated=sorted(drawn - classes),
        settings={name: str(value) for name, value in (settings | comparison.settings | _settings(learner)).items()},
        hashes=comparison.hashes | {"code": source_sha256("classifier", "sim_to_real")},
    )
    return Worth(record, comparison.without_zeta())


def _check_classes(measured: set[str], simulated: set[str]) -> None:
    if len(measured) > MAX_CLASSES:
        raise InputError(f"measured has {len(measured):,} classes, but the limit is {MAX_CLASSES:,}")
    if len(measured & simulated) < 2:
        raise InputError(
            f"two classes or more must be on both sides, but measured has {listed(sorted(measured))}, and simulated"
            f" has {listed(sorted(simulated))}"
        )


def _settings(learner: Learner) -> dict[str, object]:
    layers = {} if isinstance(learner.design, OwnModel) else dict(learner.design)
    return {
        "network": printable(learner.name),
        **{f"network.{name}": value for name, value in layers.items()},
        **{f"training.{name}": value for name, value in learner.schedule},
    }
