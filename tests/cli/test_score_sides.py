"""Sides that differ in format are refused, since a network would learn the difference."""

# ruff: noqa: F811

import numpy as np
import pytest
from PIL import Image

from tests.chip_files.chip_writer import amplitudes, chips_last, decibels, each, hdf5, levels, npy, speckle
from tests.cli.command import refused, succeeded
from tests.cli.scoring_rig import rig  # noqa: F401

SEA, MODEL = speckle(1), speckle(2)


def stacks(folder, *sides):
    return [npy(folder / name, chips) for name, chips in zip(("sea.npy", "model.npy"), sides, strict=True)]


def standardised(values):
    return (values - values.mean()) / values.std()


DIFFERENT = {
    "size": (SEA, MODEL[:, :, :40], "48 x 48", "48 x 40", "cut them alike"),
    "turned": (SEA[:, :40], MODEL[:, :, :40], "40 x 48", "transposed", "--axes"),
    "phase": (SEA, amplitudes(MODEL), "complex", "floating-point", "--scale linear"),
    "depth": (levels(SEA), levels(MODEL, np.uint16), "8-bit", "16-bit", "same type and depth"),
    "picture": (levels(SEA), amplitudes(MODEL), "8-bit", "floating-point", "same type and depth"),
    "half": (amplitudes(SEA).astype(np.float16), amplitudes(MODEL), "half-precision", "same type"),
    "once 8-bit": (levels(SEA) / 255, levels(MODEL, np.uint16) / 65535, "rounded to 8 bits", "round both alike"),
    "scale": (decibels(SEA), amplitudes(MODEL), "decibels", "linear amplitudes", "--scale db --scale linear"),
    "16-bit scale": ((1e4 * abs(SEA)).astype(np.uint16), levels(MODEL, np.uint16), "sea.npy", "--scale"),
    "8-bit scale": ((50 * abs(SEA)).astype(np.uint8), levels(MODEL), "look linear", "logarithmic", "one scale"),
}


@pytest.mark.parametrize("case", DIFFERENT)
def test_unlike_sides_get_the_cause_and_the_remedy(rig, tmp_path, case):
    measured, simulated, *words = DIFFERENT[case]
    refused(rig.run(*stacks(tmp_path, measured, simulated)), *words)


@pytest.mark.parametrize(
    ("convert", "scale"),
    [
        (lambda chips: decibels(chips) + 120, "db"),
        (lambda chips: levels(chips) / np.float32(255), "display"),
        (lambda chips: standardised(decibels(chips)), "display"),
        (lambda chips: (1e4 * abs(chips)).astype(np.uint16), "linear"),
    ],
)
def test_a_scale_that_the_values_leave_open_must_be_named(rig, tmp_path, convert, scale):
    sides = convert(SEA), convert(MODEL)
    paths = stacks(tmp_path, *sides)
    refused(rig.run(*paths), "sea.npy", "scale cannot be told", "--scale linear, db or display")
    rig.assert_same([*paths, "--scale", scale], *sides, scale=scale)


def test_the_real_part_alone_is_not_taken_for_decibels(rig, tmp_path):
    paths = stacks(tmp_path, 10 * SEA.real, 10 * MODEL.real)
    refused(rig.run(*paths), "scale cannot be told")
    refused(rig.run(*paths, "--scale", "linear"), "sea.npy #1", "which linear amplitudes cannot")


def test_a_bright_target_leaves_the_scale_evident(rig, tmp_path):
    sides = [chips.copy() for chips in (SEA, MODEL)]
    for chips in sides:
        chips[:, 20:26, 20:26] *= 30
    assert "linear amplitudes" in succeeded(rig.run(*stacks(tmp_path, *map(amplitudes, sides)))).err
    assert "decibels" in succeeded(rig.run(*stacks(tmp_path, *(decibels(chips) - 20 for chips in sides)))).err
    assert "decibels" in succeeded(rig.run(*stacks(tmp_path, *(decibels(chips) - 2 for chips in sides)))).err


def test_the_remedy_for_complex_against_magnitudes_works(rig, tmp_path):
    rig.assert_same([*stacks(tmp_path, SEA, abs(MODEL)), "--scale", "linear"], SEA, MODEL)


def test_the_remedy_for_decibels_against_amplitudes_works(rig, tmp_path):
    level_db = decibels(SEA)
    paths = stacks(tmp_path, level_db, amplitudes(MODEL))
    refused(rig.run(*paths, "--scale", "db"), "decibels", "linear amplitudes")
    options = ["--scale", "dB", "--scale", "linear"]
    rig.assert_same([*paths, *options], level_db, amplitudes(MODEL), scale=("db", "linear"))


@pytest.mark.parametrize(("name", "options"), [("{number}.png", {}), ("{number}.jpg", {"quality": 95})])
def test_unlike_compression_is_refused(rig, tmp_path, name, options):
    sea = each(tmp_path / "sea", levels(SEA), "{number}.jpg", lambda p, c: Image.fromarray(c).save(p, quality=75))
    model = each(tmp_path / "model", levels(MODEL), name, lambda p, c: Image.fromarray(c).save(p, **options))
    refused(rig.run(sea, model), "lossy JPEG", "losslessly")


def test_square_chips_that_matlab_transposed_are_noticed(rig, tmp_path):
    sides = [speckle(seed, blur_pixels=(0.4, 1)) for seed in (1, 2)]
    from_python = hdf5(tmp_path / "sea.h5", {"chips": sides[0]})
    from_h5write = hdf5(tmp_path / "model.h5", {"chips": chips_last(sides[1]).T})
    refused(rig.run(from_python, from_h5write), "along x", "transposed", "--axes nyx --axes nxy")
    rig.assert_same([from_python, from_h5write, "--axes", "nyx", "--axes", "nxy"], *sides)


@pytest.mark.parametrize("blur_pixels", [(0.4, 1), (0, 0), (0.55, 0.5)])
def test_a_simulator_with_another_resolution_is_scored(rig, tmp_path, blur_pixels):
    sides = speckle(1, blur_pixels=(0.4, 1)), speckle(2, blur_pixels=blur_pixels)
    rig.assert_same([hdf5(tmp_path / "sea.h5", {"chips": sides[0]}), npy(tmp_path / "model.npy", sides[1])], *sides)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--scale power", "linear, db or display"),
        ("--scale db", "complex chips are linear"),
        ("--scale db --scale db --scale db", "once for both sides, or twice"),
        ("--axes xyz", "such as yxn"),
        ("--networks Z", "no network 'Z'"),
        ("--networks A", "too small for A"),
    ],
)
def test_a_bad_option_is_named(rig, tmp_path, options, words):
    refused(rig.run(*stacks(tmp_path, SEA, MODEL), *options.split()), words)


def test_too_few_chips_is_an_error_and_not_a_perfect_score(rig, tmp_path):
    refused(rig.run(*stacks(tmp_path, SEA, MODEL[:5])), "simulated", "too few")
