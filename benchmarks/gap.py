"""The gap against FID and KID, and whether its value and its interval can be trusted. No fault here chose a statistic.

    python -m benchmarks.gap [peers] [steadiness] [halves] [--folder REAL_IMAGES]

The peers need timm and transformers, and download ResNet-18 and DINOv2.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import sas_fidelity as sf
from benchmarks.mines import CLASSES, FAULTS, Mines, draw, faulty
from benchmarks.timing import cpu_seconds
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, needed_range_db, normalise
from sas_fidelity.core.checks import Array
from sas_fidelity.fidelity.gap import Sample, gap_between
from sas_fidelity.statistics.bank import chip_statistics

STRENGTH = 0.25
SCENES = (3, 4, 6, 8, 12, 16, 24)
RIGHT_SHARE, DRAWS, TRIALS = 0.9, 100, 200
_FAULTY_SCENES, _TRUE_SCENES = 60, 180
Distance = Callable[[Sample, Sample], float]


def fid(measured: Sample, simulated: Sample) -> float:
    """|m₁ - m₂|² + tr C₁ + tr C₂ - 2 tr √(C₁ C₂). With C = AᵀA, the last trace is the nuclear norm of A₁ A₂ᵀ."""
    one, other = measured.statistics, simulated.statistics
    first, second = ((own - own.mean(0)) / np.sqrt(len(own) - 1) for own in (one, other))
    spreads = np.square(first).sum() + np.square(second).sum() - 2 * np.linalg.norm(first @ second.T, "nuc")
    return float(np.square(one.mean(0) - other.mean(0)).sum() + spreads)


def kid(measured: Sample, simulated: Sample) -> float:
    """The unbiased MMD², with the kernel (x·y / d + 1)³."""

    def mean(one: Sample, other: Sample) -> float:
        kernel = (one.statistics @ other.statistics.T / one.statistics.shape[1] + 1) ** 3
        return float(kernel.mean(where=~np.eye(len(kernel), dtype=bool) if one is other else True))

    return mean(measured, measured) + mean(simulated, simulated) - 2 * mean(measured, simulated)


def _pretrained() -> Iterator[tuple[str, Callable[[Array], Array]]]:
    """Each network's features of ζ, enlarged to the 224 pixels that it was trained on."""
    import timm
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    resnet = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    dino = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    @torch.inference_mode()
    def features(network: Callable, zeta: Array) -> Array:
        batches = torch.tensor((zeta[:, None] + 1) / 2).split(6)
        enlarged = (torch.nn.functional.interpolate(batch, 224, mode="bilinear") for batch in batches)
        return torch.cat([network((batch - mean) / spread) for batch in enlarged]).double().numpy()

    yield "ResNet-18", partial(features, resnet.to(memory_format=torch.channels_last))
    yield "DINOv2", partial(features, lambda batch: dino(batch).pooler_output)


def _some(pool: Sample, scenes: Array) -> Sample:
    return pool.part(np.isin(pool.scenes, scenes))


def chips_needed(distance: Distance, pools: dict[str | None, Sample]) -> dict[str, float]:
    """For each fault, the chips a side at which it lies farther than a perfect simulator in 90 % of draws."""
    names = {fault: np.unique(pool.scenes) for fault, pool in pools.items()}
    right = []
    for count in SCENES:
        rng, found = np.random.default_rng(count), []
        for _ in range(DRAWS):
            measured, perfect = (_some(pools[None], own) for own in rng.choice(names[None], (2, count), replace=False))
            wrong = [_some(pools[fault], rng.choice(names[fault], count, replace=False)) for fault in FAULTS]
            found.append([distance(measured, own) for own in (perfect, *wrong)])
        right.append((np.array(found)[:, 1:] > np.array(found)[:, :1]).mean(0))
    rising = np.maximum.accumulate(right) + 1e-9 * np.array(SCENES)[:, None]
    log_chips = np.log(len(CLASSES) * np.array(SCENES))
    needed = (np.exp(np.interp(RIGHT_SHARE, shares, log_chips, right=np.inf)) for shares in rising.T)
    return dict(zip(FAULTS, needed, strict=True))


def show_peers(_: Path) -> None:
    drawn = {None: draw(Mines(), 0, _TRUE_SCENES)}
    drawn |= {fault: draw(faulty(fault, STRENGTH), seed, _FAULTY_SCENES) for seed, fault in enumerate(FAULTS, 1)}
    range_db = needed_range_db(drawn[None].chips, "linear")

    def pools(describe: Callable[[Array], Array]) -> dict[str | None, Sample]:
        return {
            fault: Sample(describe(normalise(own.chips, dynamic_range_db=range_db)), own.scenes)
            for fault, own in drawn.items()
        }

    ours = pools(partial(chip_statistics, dynamic_range_db=range_db))
    needed = {"gap": chips_needed(lambda *sides: gap_between(*sides, grouped=False).value, ours)}
    one, other = draw(Mines(), 20), draw(Mines(), 21)
    chip_s = {"sf.gap": cpu_seconds(lambda: sf.gap(one.chips, other.chips, one.scenes, other.scenes)) / 288}
    for network, features in _pretrained():
        start_s, theirs = time.process_time(), pools(features)
        chip_s[network] = (time.process_time() - start_s) / sum(len(own.chips) for own in drawn.values())
        needed |= {f"{test.__name__.upper()}, {network}": chips_needed(test, theirs) for test in (fid, kid)}

    most = len(CLASSES) * SCENES[-1]
    print(f"Chips a side that put {STRENGTH} of a fault behind a perfect simulator; inf is more than {most}.")
    print(f"  {'':30}" + "".join(f"{name:>16}" for name in needed))
    for fault, (kind, _) in FAULTS.items():
        print(f"  {kind:9}{fault:21}" + "".join(f"{own[fault]:16.0f}" for own in needed.values()))
    counted = np.minimum([list(own.values()) for own in needed.values()], most)
    means = np.exp(np.log([*counted, counted[1:].min(0)]).mean(1)).round()
    print(f"  Geometric means, counting inf as {most}: {means[:-1]}; of the best peer for each fault: {means[-1]}")
    print("  CPU ms a chip: " + ", ".join(f"{name} {1e3 * own_s:.2f}" for name, own_s in chip_s.items()))


def show_steadiness(_: Path) -> None:
    """The truth is the gap between two pools so large that its own error hardly counts."""

    def pool(model: Mines, seed: int) -> Sample:
        chips, _, scenes = draw(model, seed, 600)
        return Sample(chip_statistics(normalise(chips, dynamic_range_db=60), 60), scenes)

    print(f"The mean gap, and the share of {TRIALS} intervals that cover the truth and of p-values under 0.05.")
    measured, rng = pool(Mines(), 100), np.random.default_rng(0)
    cases = [("too sharp", 0.5), ("no texture", 1), ("long shadows", 1), ("short mines", 1), ("pale shadows", 0.25)]
    models = {"none": Mines(), "too little variety": Mines(variety=0)}
    models |= {f"{fault}, {strength}": faulty(fault, strength) for fault, strength in cases}
    for seed, (name, model) in enumerate(models.items(), 101):
        simulated = pool(model, seed)
        truth = 0 if name == "none" else gap_between(measured, simulated).value
        line = f"  {name:20}truth {truth:.4f}"
        for count in (8, 24, 80):
            drawn = (
                [_some(own, rng.choice(np.unique(own.scenes), count, replace=False)) for own in (measured, simulated)]
                for _ in range(TRIALS)
            )
            line += f" | {len(CLASSES) * count} chips: {_summary([gap_between(*sides) for sides in drawn], truth)}"
        print(line, flush=True)


def show_halves(pictures: Path) -> None:
    tiles, rng = sf.read_chip_set(pictures, tile=96), np.random.default_rng(0)
    pool = Sample(chip_statistics(normalise(tiles.values, "display"), PAPERS_RANGE_DB), tiles.scenes)
    halves = (np.array_split(rng.permutation(np.unique(pool.scenes)), 2) for _ in range(5 * TRIALS))
    gaps = [gap_between(_some(pool, one), _some(pool, other)) for one, other in halves]
    print(f"{len(gaps)} random halves of real images: {_summary(gaps, 0)}")


def _summary(gaps: list, truth: float) -> str:
    value, covered, found = np.mean([[own.value, own.low <= truth <= own.high, own.p_value <= 0.05] for own in gaps], 0)
    return f"{value:.4f} {covered:.1%} {found:.1%}"


if __name__ == "__main__":
    parts = {"peers": show_peers, "steadiness": show_steadiness, "halves": show_halves}
    parser = argparse.ArgumentParser("python -m benchmarks.gap")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--folder", type=Path, default=Path(), help="real images, for halves")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.folder)
