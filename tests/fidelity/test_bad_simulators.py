"""Simulators that an AUC passes. Each kind must be caught in nine seeds of ten, and equal sides must not be."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import sas_fidelity as sf
from sas_fidelity.classifier.copies import is_copy
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.fidelity.evaluation import evaluate
from tests.classifier.made_up import TINY
from tests.fidelity.planted import even, layout, outcome, planted_scores

SCENES = np.arange(128) // 4
QUICK = {"networks": {"tiny": TINY}, "schedule": {"min_steps": 30, "max_steps": 30, "starts": 1}, "controls": False}


def chips(rng, count=128):
    """Patchy speckle, with a resolution and a patchiness for each scene."""
    scenes = []
    for _ in range(count // 4):
        real, imaginary, patches = rng.normal(size=(3, 4, 40, 40))
        strength = np.exp(rng.uniform(0, 5) * gaussian_filter(patches, (0, 4, 4)))
        blur_px = rng.uniform(0.8, 1.1)
        scenes.append(abs(gaussian_filter(strength * (real + 1j * imaginary), (0, blur_px, blur_px))))
    return np.concatenate(scenes)


def with_noise(rng, which):
    simulated = chips(rng)
    simulated[which] = rng.rayleigh(size=simulated[which].shape)
    return simulated


def jittered(rng, stack):
    return stack * rng.lognormal(0, 0.05, stack.shape)


def verdicts(simulate, **options):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        measured = chips(rng)
        yield sf.score(measured, simulate(rng, measured), SCENES, SCENES + 32, seed=seed, **QUICK | options).verdict


KINDS = {  # the simulator, the findings that catch it, and what the sentence must say
    "the same chips": (lambda _, measured: measured, {"copies"}, "128 of 128 simulated chips are copies"),
    "near-copies": (
        lambda rng, measured: 3 * jittered(rng, np.roll(measured[::-1, :, ::-1], 2, axis=1)),
        {"copies", "told apart"},
        "near-copies of measured ones (chip 0;",
    ),
    "20 chips repeated": (
        lambda rng, _: np.resize(chips(rng, 20), (128, 40, 40)),
        {"too little variety", "told apart"},
        "108 of 128 simulated chips are copies or near-copies of other simulated ones",
    ),
    "20 chips repeated with noise": (
        lambda rng, _: jittered(rng, rng.permutation(np.resize(chips(rng, 20), (128, 40, 40)))),
        {"too little variety", "told apart"},
        "108 of 128 simulated chips",
    ),
    "one chip": (
        lambda rng, _: np.resize(chips(rng, 4)[0], (128, 40, 40)),
        {"told apart", "too little variety"},
        "127",
    ),
    "a constant": (lambda _, measured: np.ones_like(measured), {"told apart"}, "told apart on"),
    "noise in one chip of 16": (
        lambda rng, _: with_noise(rng, slice(3, None, 16)),
        {"told apart"},
        "of 128 simulated chips are outliers",
    ),
    "noise in 4 scenes of 32": (lambda rng, _: with_noise(rng, slice(16)), {"told apart"}, "are outliers"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_plainly_bad_simulator_is_caught_and_named(kind):
    simulate, findings, words = KINDS[kind]
    assert sum(verdict.finding in findings and words in verdict.sentence for verdict in verdicts(simulate)) >= 9


def test_equal_sides_are_left_alone():
    found = list(verdicts(lambda rng, _: chips(rng)))
    assert sum(not verdict.screen.sentences() for verdict in found) >= 9
    assert sum(verdict.finding == "not told apart" for verdict in found) >= 8


def test_two_unusual_real_pictures_are_no_bad_minority(sassed):
    """Any split of these twenty is a true simulator, also one that gives it the two oddest."""
    real, rng, convicted = sf.read_chip_set(sassed, tile=96), np.random.default_rng(0), 0
    oddest = ["snippet_05", "snippet_11"]
    for _ in range(10):
        is_second = np.isin(real.scenes, [*oddest, *rng.permutation(np.setdiff1d(real.scenes, oddest))[:4]])
        sides = [sf.ChipSet(real.values[own], real.scenes[own], kind=real.kind) for own in (~is_second, is_second)]
        convicted += sf.compare(sides[0], {"true": sides[1]}, train=False).ranking.versions[0].screen.has_bad_minority
    assert convicted <= 1


def test_a_bad_minority_is_named_by_its_files_and_copies_get_no_alpha():
    rng, names = np.random.default_rng(0), np.array([f"run/{chip}.npy" for chip in range(128)])
    measured, simulated = chips(rng), sf.ChipSet(with_noise(rng, slice(3, None, 16)), SCENES + 32, names, "linear")
    verdict = sf.score(measured, simulated, SCENES, **QUICK).verdict
    assert set(verdict.screen.strays.names) == set(names[3::16]) and verdict.screen.strays.names[0] in verdict.sentence
    rows = sf.score(measured, measured, SCENES, SCENES, **QUICK).rows
    assert rows.finding.tolist() == ["copies"] and rows.verdict_alpha.isna().all()


def test_chips_that_share_a_background_are_no_copies():
    first = chips(np.random.default_rng(0), 4)[:1]
    second = first.copy()
    second[0, 14:26, 14:26] = first[0, :12, :12]
    assert is_copy(*normalise(np.concatenate([first, 2 * first])))
    assert not is_copy(*normalise(np.concatenate([first, second])))


def test_a_sample_that_could_detect_nothing_passes_nothing():
    labels, scenes = layout(even(0, 4, 20), even(4, 4, 20))
    rng = np.random.default_rng(0)
    found = [evaluate([outcome(planted_scores(rng, 0.85, labels, scenes, 0.95), labels, scenes)]) for _ in range(40)]
    blind = [own.verdict for own in found if own.verdict.finding != "told apart"]
    assert {verdict.finding for verdict in blind if verdict.auc > 0.8} == {"too few scenes"}
