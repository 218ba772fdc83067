"""Runs the parts, and prints their figures."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.calibration import coverage, power, settling, starts, verdicts
from benchmarks.calibration.trials import SAME_AND_SUBTLE, SUBTLE
from sas_fidelity.core.errors import InputError

TRIALS, ALARM_TRIALS, POWER_TRIALS = 200, 1000, 40


def show_verdicts(_: Path) -> None:
    print("The verdict, on 32 + 32 scenes.")
    print(f"  no difference: {_shares(verdicts.findings('no difference', ALARM_TRIALS))}")
    print(f"  no difference, split by chip: {_shares(verdicts.findings('no difference', TRIALS, by_chip=True))}")
    print(f"  texture: {_shares(verdicts.findings('texture', TRIALS))}")


def show_halves(pictures: Path) -> None:
    print(
        f"The verdict, on random halves of real images: {_shares(verdicts.findings_on_halves(pictures, ALARM_TRIALS))}"
    )


def _shares(found: Counter[str]) -> str:
    shares = ", ".join(f"{finding} {count / found.total():.1%}" for finding, count in sorted(found.items()))
    return f"{shares}, of {found.total()} trials"


def show_coverage(_: Path) -> None:
    print("95 % intervals. Widths are also given over the 95 % range of the trials' AUCs, and of their errors.")
    for near_auc in coverage.TEXTURES_DB:
        for design, own in coverage.coverage(near_auc, TRIALS).items():
            print(
                f"  {own.trials} trials, true AUC {own.true_auc:.3f}, {design:17} covered {own.covered:.1%},"
                f" width {own.width:.3f}, {own.width / own.auc_range:.2f} and {own.width / own.error_range:.2f} times"
            )


def show_starts(_: Path) -> None:
    print(f"Runs of each network, out of {TRIALS}.")
    for task in SAME_AND_SUBTLE:
        for name, counts in (
            starts.starts(task, TRIALS, ("E", "H")) | starts.starts(task, TRIALS, ("narrow",))
        ).items():
            print(f"  {task}, {name}: " + ", ".join(f"{counts[event]} {event}" for event in starts.EVENTS))


def show_power(_: Path) -> None:
    print(f"Scenes of each class for 80 % power, then the power in {POWER_TRIALS} trials at each number of scenes.")
    for name, gap in SUBTLE.items():
        for test in power.TESTS:
            curve = power.power_curve(test, gap, POWER_TRIALS)
            rungs = ", ".join(f"{scenes}: {share:.0%}" for scenes, share in curve.items())
            print(f"  {name:8}{test:19}{power.scenes_needed(curve):4.0f}   {rungs}")


def show_settling(study: Path) -> None:
    print("α over six training seeds on one split, its span, and the change of the highest with four times the effort.")
    for condition in settling.CONDITIONS:
        for network, (runs, longer) in settling.settling(study, condition).items():
            alphas = np.array([run.alpha for run in runs], float)
            marked = sum(run.status != "trained" for run in runs)
            print(
                f"  {condition:28}{network}  {' '.join(f'{value:.2f}' for value in alphas)}  span {np.ptp(alphas):.3f},"
                f" change {np.array(longer.alpha, float) - alphas.max():+.3f}, {marked} marked"
            )


PARTS: dict[str, Callable[[Path], None]] = {
    "verdicts": show_verdicts,
    "coverage": show_coverage,
    "starts": show_starts,
    "power": show_power,
    "settling": show_settling,
    "halves": show_halves,
}


def run(parts: Sequence[str], folder: Path = Path()) -> None:
    """By default every part but two, which need a `folder`: settling a finished study, and halves real images."""
    if unknown := [part for part in parts if part not in PARTS]:
        raise InputError(f"there is no calibration part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    for part in parts or [part for part in PARTS if part not in ("settling", "halves")]:
        PARTS[part](folder)
