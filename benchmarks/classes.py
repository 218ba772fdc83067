"""Classes and transfer on made-up mines: `python -m benchmarks.classes PART ...`."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import sas_fidelity as sf
from benchmarks.mines import CLASSES, FAULTS, Mines, draw, faulty

LEAST: dict[str, Any] = {"folds": 2, "repeats": 2, "measured_percent": ()}  # of training that a transfer allows
OTHER_MIXES = {
    "mixed scenes": (("mine",) * 4 + ("rock", "seabed"), ("mine", "rock") + ("seabed",) * 4),
    "rare class": (("mine",) + ("rock", "seabed") * 4, ("mine",) * 4 + ("rock", "seabed")),
}


def _side(model: Mines, seed: int, scenes: int = 24, classes: tuple[str, ...] = CLASSES) -> sf.ChipSet:
    chips, labels, names = draw(model, seed, scenes, classes)
    return sf.ChipSet(chips, names, labels=labels)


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
            found = []
            for seed in range(1000, 1000 + (trials if name == "true" else trials // 5)):
                sides = _side(Mines(), seed), _side(model, seed + 100 * place)
                found.append(sf.transfer(*sides, seed=seed, store=store, **LEAST))
            values, reaches = [own.loss for own in found], [own.loss_high - own.loss for own in found]
            print(
                f"{name}: mean loss {np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f}), intervals of"
                f" ±{np.mean(reaches):.3f} that cover 0 in {sum(own.loss_low <= 0 <= own.loss_high for own in found)}"
                f" of {len(found)}; the worst class was {dict(Counter(own.table.label[0] for own in found))}",
                flush=True,
            )


def prediction(scenes: int = 64) -> None:
    """Each fault at half and at full strength, against one measured side, whose classifiers are trained once."""
    measured, rows = _side(Mines(), 2000, scenes), []
    with TemporaryDirectory() as store:
        for seed, (fault, strength) in enumerate(product(FAULTS, (0.5, 1)), 2001):
            simulated = _side(faulty(fault, strength), seed, scenes)
            result = sf.score(measured, simulated, networks="H", controls=False)
            worth = sf.transfer(measured, simulated, store=store, **LEAST)
            scores = {"-alpha": -result.verdict.alpha, "gap": result.gap.value, "worst gap": result.classes.gap[0]}
            rows.append({"fault": fault, "strength": strength, "loss": worth.loss, "low": worth.loss_low, **scores})
            print(*(f"{own:.3f}" if isinstance(own, float) else own for own in rows[-1].values()), sep="\t", flush=True)
    table = pd.DataFrame(rows)
    for name in scores:
        print(f"{name}: rank correlation with the loss {stats.spearmanr(table[name], table.loss).statistic:.2f}")


def mstar(folder: Path) -> None:
    """Real classes: chips from 17° play the simulation of those from 15°. `folder` holds TRAIN and TEST."""
    sides = [sf.read_chip_set(folder / name, labels="folders", independent=True) for name in ("TEST", "TRAIN")]
    print(sf.transfer(*sides, independent=True))


PARTS: dict[str, Callable[[], None]] = {"mix": mix, "losses": losses, "prediction": prediction}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.classes")
    parser.add_argument("parts", nargs="+", choices=[*PARTS, "mstar"])
    parser.add_argument("--folder", type=Path, default=Path(), help="MSTAR's TARGETS folder")
    arguments = parser.parse_args()
    for part in arguments.parts:
        start_s = time.process_time()
        mstar(arguments.folder) if part == "mstar" else PARTS[part]()
        print(f"{part}: {time.process_time() - start_s:.0f} CPU seconds", flush=True)
