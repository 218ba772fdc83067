"""Runs the benchmarks, and prints each ratio."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib

from benchmarks import backgrounds, beamforming, calibration, generating, scenes, scoring, sonar, study, training
from benchmarks.commands import command_cost
from benchmarks.yardsticks import Yardsticks, load_yardsticks
from sas_fidelity.classifier.architecture import NETWORKS
from sas_fidelity.core.errors import InputError

_WORKSTATION = 16  # cores


def _compared(plain_s: float, our_s: float, unit_s: float) -> str:
    return f"{plain_s / unit_s:8.3f} plain{our_s / unit_s:8.3f} ours{plain_s / our_s:6.1f} times"


def time_training(yardsticks: Yardsticks) -> None:
    peak_flop_per_s = training.matrix_multiply_flop_per_s()
    print(f"Training, ms a sample. Matrix multiplication reaches {peak_flop_per_s / 1e9:.0f} GFLOP/s on one thread.")
    rows = {
        name: (yardsticks.sample_s(network), training.seconds_per_sample(network), training.flop_per_sample(network))
        for name, network in (NETWORKS | training.UNTUNED).items()
    }
    rows["A to N"] = tuple(map(sum, zip(*(rows[name] for name in NETWORKS), strict=True)))
    for name, (plain_s, our_s, flop) in rows.items():
        share = flop / our_s / peak_flop_per_s
        print(f"  {name:7}{_compared(plain_s, our_s, 1e-3)}{share:6.0%} of peak")


def time_backgrounds(yardsticks: Yardsticks) -> None:
    print("Backgrounds, CPU seconds a scene over a set of 32, set-up included.")
    for density in (16, 32, 64, 90, 128, 256, 384, 512):
        plain_s, our_s = yardsticks.background_s(density), backgrounds.product_seconds(density)
        error_db = backgrounds.error_db(density)
        print(f"  {density:<7}{_compared(plain_s, our_s, 1)}{error_db:6.0f} dB")


def time_beamforming(yardsticks: Yardsticks) -> None:
    print("Beamforming, ns a pixel and ping.")
    plain_s, errors_db = yardsticks.image_s() / beamforming.scene_pairs(), beamforming.errors_db()
    for name, our_s, error_db in (
        ("the study's chips", beamforming.study_seconds_per_pixel_ping(), errors_db["study"]),
        ("chips, measured track", beamforming.study_seconds_per_pixel_ping(jittered=True), errors_db["general"]),
        ("sf.beamform, any track", beamforming.general_seconds_per_pixel_ping(), errors_db["general"]),
    ):
        print(f"  {name:23}{_compared(plain_s, our_s, 1e-9)}{error_db:6.0f} dB")


def time_scoring(_: Yardsticks) -> None:
    print(f"sasfid score, on complex chips of {scoring.SIDE} pixels.")
    for count in scoring.CHIP_COUNTS:
        print(f"  {count} chips: {scoring.score_cost(count)}")
    print("The other commands, on made-up mines.")
    for count in scoring.SCENE_COUNTS:
        for name, cost in scoring.command_costs(count):
            print(f"  sasfid {name}, {6 * count} chips a set: {cost}", flush=True)


def time_scaling(_: Yardsticks) -> None:
    print("A shortened study.")
    for count in (8, 80):
        data, rest = study.shortened_costs(count)
        print(f"  {count} scenes: {data.wall_s + rest.wall_s:.0f} s. Before training: {data}. From then on: {rest}.")


def time_study(yardsticks: Yardsticks) -> None:
    with TemporaryDirectory() as folder:
        time_cold_study(study.new_study(Path(folder)), yardsticks)


def time_cold_study(folder: Path, yardsticks: Yardsticks) -> None:
    cost, pools = study.cold_cost(folder)
    steps, cores = study.steps_run(folder), joblib.cpu_count()
    plain_s = yardsticks.study_s(steps) / cores
    print(f"The study from cold: {cost}, {study.disk_gb(folder):.1f} GB of disk, {steps.total():,} steps.")
    print(f"  Plain, over {cores} cores: {plain_s:.0f} s, so {plain_s / cost.wall_s:.1f} times.")
    print(f"  Busy: {cost.cpu_s / cost.wall_s:.2f} of {cores} cores, or {cost.cpu_s / cost.wall_s / cores:.0%}.")
    serial_s = study.serial_s(cost, pools)
    replayed_s = [study.replayed_s(pool.tasks, _WORKSTATION) for pool in pools]
    wall_s = serial_s + sum(replayed_s)
    print(f"  Replayed on {_WORKSTATION} workers: {wall_s:.0f} s, with {cost.cpu_s / wall_s:.1f} busy.")
    print(f"    {'outside the pools':28}{serial_s:7.1f} s here and there")
    for pool, own_s in zip(pools, replayed_s, strict=True):
        if pool.label:
            print(f"    {f'{pool.stage}: {pool.label}':28}{pool.wall_s:7.1f} s here,{own_s:6.1f} s there")
    for command in ("dvc status", "dvc repro", "sasfid --help"):
        print(f"  Then {command}: {min(command_cost(folder, *command.split()).wall_s for _ in range(3)):.2f} s")


PARTS: dict[str, Callable[[Yardsticks], None]] = {
    "training": time_training,
    "backgrounds": time_backgrounds,
    "beamforming": time_beamforming,
    "scoring": time_scoring,
    "scaling": time_scaling,
    "study": time_study,
    "calibration": lambda _: calibration.run([]),
    "sonar": lambda _: sonar.run(),
    "scenes": lambda _: scenes.run(),
    "generating": lambda _: generating.run(),
}


def run(parts: Sequence[str], yardsticks_file: Path | None) -> None:
    if unknown := [part for part in parts if part not in PARTS]:
        raise InputError(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(PARTS)}")
    yardsticks = load_yardsticks(yardsticks_file)
    for part in parts or ("training", "backgrounds", "beamforming"):
        PARTS[part](yardsticks)
