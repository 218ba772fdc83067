"""The fitted seabed against the SASSED snippets that its fit never saw, and what each of its effects bought.

python -m benchmarks.real_seabed SASSED [real] [unseen] [effects]
"""

import argparse
from collections.abc import Collection
from pathlib import Path

import numpy as np

import sas_fidelity as sf
from sas_fidelity.chip_files.cutting import tiles
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, normalise
from sas_fidelity.classifier.speckle import logistic_scores
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.checks import Array
from sas_fidelity.diagnosis.ladder import plan_ladder
from sas_fidelity.fidelity.gap import Sample, gap_between
from sas_fidelity.rendering.effects import SCENE_EFFECTS, keeping
from sas_fidelity.statistics.bank import chip_statistics

MODEL = Path(__file__).parents[1] / "examples/real_seabed.yaml"
UNSEEN = [f"snippet_{number:02}" for number in (7, 9, 11, 13, 15, 17)]  # as `real_seabed.py --refit` prints them
TILE_PX, PICTURES, RUNG_PICTURES, SEEDS, SPLITS = 96, 20, 16, (0, 1, 2), 10
Side = tuple[Array, Array]  # tiles, and their scenes


def simulated(seed: int, count: int, effects: Collection[str] = SCENE_EFFECTS) -> Side:
    recipe = sf.Recipe(MODEL)
    cut = [tiles(keeping(recipe.draw(seed, n, stratified=True), effects).shown(), TILE_PX) for n in range(count)]
    return np.concatenate(cut), np.repeat([f"simulated {number}" for number in range(count)], len(cut[0]))


def sample(side: Side) -> Sample:
    return Sample(chip_statistics(normalise(side[0], "display"), PAPERS_RANGE_DB), side[1])


def regression_auc(*sides: Sample) -> float:
    """Of the verdict's regression: the mean over random halvings of each side's scenes."""
    rng, statistics = np.random.default_rng(0), np.concatenate([side.statistics for side in sides])
    labels, aucs = np.repeat([0, 1], [len(side.scenes) for side in sides]), []
    for _ in range(SPLITS):
        test = np.concatenate([np.isin(own.scenes, rng.permutation(np.unique(own.scenes))[::2]) for own in sides])
        aucs.append(pool_auc(logistic_scores(statistics[~test], labels[~test], statistics[test]), labels[test]))
    return float(np.mean(aucs))


def score(title: str, first: Side, second: Side, seed: int) -> None:
    result = sf.score(first[0], second[0], first[1], second[1], scale="display", seed=seed, controls=False)
    print(f"{title}, seed {seed}: gap {result.gap}. {result.verdict.sentence}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["real", "unseen", "effects"])
    arguments = parser.parse_args()
    real = sf.read_chip_set(arguments.folder, tile=TILE_PX, range_axis="x", groups="files")
    is_unseen = np.isin(real.scenes, UNSEEN)
    unseen, seen = ((real.values[kept], real.scenes[kept]) for kept in (is_unseen, ~is_unseen))
    if "real" in arguments.parts:
        for seed in SEEDS:
            score("The other real snippets", unseen, seen, seed)
    if "unseen" in arguments.parts:
        score("Flat", unseen, simulated(0, PICTURES, ()), 0)
        for seed in SEEDS:
            score("Fitted", unseen, simulated(seed, PICTURES), seed)
    if "effects" in arguments.parts:
        plan, whole = plan_ladder("seabed", SCENE_EFFECTS), sample((real.values, real.scenes))
        for name, effects in (plan.climb | plan.left_out).items():
            own = sample(simulated(0, RUNG_PICTURES, effects))
            print(f"{name:22} gap {gap_between(whole, own)}, AUC {regression_auc(whole, own):.2f}", flush=True)


if __name__ == "__main__":
    main()
