"""Classes and transfer on made-up mines: `python -m benchmarks.classes [PART ...]`."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import stats

import sas_fidelity as sf
from benchmarks.mines import CLASSES, FAULTS, Mines, draw, faulty
from sas_fidelity.sim_to_real.result import Worth

NETWORKS = "E,H"  # the finest of those that fit these chips and are cheap
OTHER_MIXES = {
    "mixed scenes": (("mine",) * 4 + ("rock", "seabed"), ("mine", "rock") + ("seabed",) * 4),
    "rare class": (("mine",) + ("rock", "seabed") * 4, ("mine",) * 4 + ("rock", "seabed")),
}


def _side(model: Mines, seed: int, scenes: int = 24, classes: tuple[str, ...] = CLASSES) -> sf.ChipSet:
    chips, labels, names = draw(model, seed, scenes, classes)
    return sf.ChipSet(chips, names, labels=labels)


def _worth(measured: sf.ChipSet, simulated: sf.ChipSet, store: str, seed: int = 0) -> Worth:
    return sf.transfer(measured, simulated, seed=seed, measured_percent=(), store=store)


def mix(trials: int = 20) -> None:
    print("A true simulator with another mix of classes:")
    for first, (name, mixes) in enumerate(OTHER_MIXES.items()):
        findings, by_class, by_gap, unlabelled = Counter[str](), 0, 0, 0
        for seed in range(100 * first, 100 * first + trials):
            sides = [_side(Mines(), 2 * seed + side, classes=own) for side, own in enumerate(mixes)]
            result = sf.score(*sides, networks="H", seed=seed, controls=False)
            findings[result.verdict.finding] += 1
            by_class += (result.classes.finding == "told apart").any()
            by_gap += result.gap.low > 0
            unlabelled += sf.gap(*(own.values for own in sides), *(own.scenes for own in sides)).low > 0
        print(f"  {name}: {dict(findings)}; some class told apart in {by_class}.")
        print(f"    The gap's interval lay above 0 in {by_gap}, and without labels in {unlabelled}.", flush=True)


def losses(trials: int = 20) -> None:
    """Every trial has fresh scenes on both sides. A true simulator's loss is 0, which its interval should cover."""
    models = {"true": Mines(), "15 % too sharp": Mines(resolution_px=0.85 * Mines().resolution_px)}
    models["half-length mines"] = faulty("short mines")
    with TemporaryDirectory() as store:
        for place, (name, model) in enumerate(models.items(), 1):
            seeds = range(trials if name == "true" else trials // 4)
            found = [
                _worth(_side(Mines(), 1000 + seed), _side(model, 1000 + 100 * place + seed), store, seed)
                for seed in seeds
            ]
            values, reaches = [own.loss for own in found], [own.loss_high - own.loss for own in found]
            covered, worst = (
                sum(own.loss_low <= 0 <= own.loss_high for own in found),
                [own.table.label[0] for own in found],
            )
            print(
                f"{name}: mean loss {np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f}), intervals of"
                f" ±{np.mean(reaches):.3f} that cover 0 in {covered} of {len(found)}; worst {dict(Counter(worst))}",
                flush=True,
            )


def prediction(scenes: int = 48) -> None:
    """Each fault at half and at full strength, against one measured side."""
    measured, rows = _side(Mines(), 2000, scenes), []
    with TemporaryDirectory() as store:
        for seed, (fault, strength) in enumerate(((name, own) for name in FAULTS for own in (0.5, 1)), 2001):
            simulated = _side(faulty(fault, strength), seed, scenes)
            result, worth = (
                sf.score(measured, simulated, networks=NETWORKS, controls=False),
                _worth(measured, simulated, store),
            )
            scores = {
                "1 - alpha": 1 - result.verdict.alpha,
                "gap": result.gap.value,
                "worst gap": result.classes.gap[0],
            }
            rows.append({"fault": fault, "strength": strength, "loss": worth.loss, "low": worth.loss_low, **scores})
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    for name in scores:
        print(f"{name}: rank correlation with the loss {stats.spearmanr(table[name], table.loss).statistic:.2f}")


def mstar(folder: Path) -> None:
    """Real classes: chips from 17° play the simulation of those from 15°. `folder` holds TRAIN and TEST."""
    sides = [sf.read_chip_set(folder / name, labels="folders", independent=True) for name in ("TEST", "TRAIN")]
    print(sf.transfer(*sides, independent=True))


PARTS: dict[str, Callable[[], None]] = {"mix": mix, "losses": losses, "prediction": prediction}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.classes")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (the default); mstar")
    parser.add_argument("--folder", type=Path, default=Path(), help="MSTAR's TARGETS folder")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        start_s = time.process_time()
        mstar(arguments.folder) if part == "mstar" else PARTS[part]()
        print(f"{part}: {time.process_time() - start_s:.0f} CPU seconds", flush=True)
