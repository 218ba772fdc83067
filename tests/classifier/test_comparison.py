"""What is checked, and what is noticed, when two sides become one comparison."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sas_fidelity.classifier.comparison import make_comparison
from sas_fidelity.classifier.controls import control_comparison
from sas_fidelity.classifier.normalisation import needed_range_db, normalise
from sas_fidelity.classifier.sides import as_magnitudes
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.core.errors import InputError
from tests.classifier.seabeds import MAPPINGS, eight_bits, seabed

(SEA, SCENES), (MODEL, MODEL_SCENES) = seabed(0), seabed(1)


def compared(measured=SEA, simulated=MODEL, seed=0, **options):
    return make_comparison(ChipSet(measured, SCENES), ChipSet(simulated, MODEL_SCENES), seed, **options)


def test_at_40_db_zeta_is_the_papers_to_the_byte_and_can_take_the_chips_memory():
    amplitudes = abs(SEA)
    papers = np.maximum(-1, 1 + np.log10(amplitudes / amplitudes.max((1, 2), keepdims=True)))
    assert compared(amplitudes, abs(MODEL), dynamic_range_db=40).zeta[0].tobytes() == papers.tobytes()
    assert (amplitudes == abs(SEA)).all()
    assert compared(amplitudes, abs(MODEL), dynamic_range_db=40, overwrite=True).zeta[0] is amplitudes
    assert amplitudes.tobytes() == papers.tobytes()


def test_a_comparison_loads_neither_torch_nor_the_layers_above():
    code = (
        "import sys, sas_fidelity.classifier.comparison; assert not {'torch', 'sas_fidelity.fidelity'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("highlight_db", [12, 42, 60])
def test_the_range_reaches_the_measured_shadows_and_serves_both_sides(highlight_db):
    bright = seabed(0, highlight_db=highlight_db)[0]
    comparison = compared(bright, MODEL)
    range_db = comparison.dynamic_range_db
    assert highlight_db + 14 + 10 < range_db <= highlight_db + 50
    assert np.mean(comparison.zeta[0][::2] == -1) < 0.02
    level_db = 20 * np.log10(abs(MODEL) / abs(MODEL).max((1, 2), keepdims=True))
    assert_allclose(comparison.zeta[1], np.maximum(-1, 1 + 2 * level_db / range_db), atol=1e-5)
    assert compared(MODEL, bright).dynamic_range_db == compared(MODEL, MODEL).dynamic_range_db


@pytest.mark.parametrize("filling", [0, 1e-6, 1e-30])
def test_padding_does_not_widen_the_range(filling):
    padded = np.random.default_rng(0).rayleigh(size=(16, 48, 48))
    padded[:, :20] = filling
    with np.errstate(divide="ignore"):
        assert needed_range_db(padded, "linear") == needed_range_db(20 * np.log10(padded), "db") == 40


def test_the_blurred_control_blurs_amplitudes_at_any_range():
    zeta = normalise(SEA, dynamic_range_db=120)
    _, blurred, *_ = control_comparison("blurred", zeta, SCENES, 120)
    _, at_60, *_ = control_comparison("blurred", normalise(SEA, dynamic_range_db=60), SCENES, 60)
    assert_allclose(60 * (blurred - 1), 30 * (at_60 - 1), atol=0.2)


def test_with_matched_levels_the_blurred_control_has_the_measured_histogram():
    zeta = compared(match_levels=True).zeta[0]
    sharp, blurred, *_ = control_comparison("blurred", zeta, SCENES, levels_matched=True)
    assert (sharp == zeta).all()
    assert (np.sort(blurred.reshape(64, -1)) == np.sort(zeta.reshape(64, -1))).all()
    assert np.diff(blurred).std() < np.diff(sharp).std() / 1.5


@pytest.mark.parametrize(
    ("simulated", "louder_db", "phase"),
    [
        (MODEL, 0, "uniform"),
        (1000 * abs(MODEL) + 0j, 60, "all zero"),
        (0.1j * abs(MODEL), -20, "not uniform"),
        (abs(MODEL) * np.sign(MODEL.real) + 0j, 0, "not uniform"),
    ],
)
def test_level_and_phase_are_noticed(simulated, louder_db, phase):
    noticed = compared(SEA, simulated).noticed
    assert noticed.level_difference_db == pytest.approx(louder_db, abs=1)
    assert (noticed.measured.phase, noticed.simulated.phase) == ("uniform", phase)
    sides = ChipSet(SEA, SCENES), ChipSet(simulated, MODEL_SCENES)
    assert make_comparison(*map(as_magnitudes, sides), 0).noticed == noticed


def test_the_level_is_the_same_in_decibels_and_unknown_in_pictures():
    sides = ChipSet(MAPPINGS["decibels"](SEA) + 7, scale="db"), ChipSet(abs(SEA), scale="linear")
    assert make_comparison(*sides, 0).noticed.level_difference_db == pytest.approx(-7, abs=1e-3)
    noticed = make_comparison(*(ChipSet(MAPPINGS["root"](own), scale="display") for own in (SEA, MODEL)), 0).noticed
    assert noticed.level_difference_db is None and noticed.dynamic_range_db is None


def test_one_scene_is_one_however_it_is_spelt():
    numbers = np.arange(64) // 4
    sides = ChipSet(SEA, [f"Scene{n:02}" for n in numbers]), ChipSet(MODEL, [f"scene{n}" for n in numbers])
    first, second = make_comparison(*sides, 0).scenes
    assert first.tolist() == second.tolist() == sides[0].scenes


def test_independent_chips_share_no_scene_across_the_sides():
    comparison = make_comparison(ChipSet(SEA), ChipSet(MODEL[:20]), 0, independent=True)
    assert np.unique(np.concatenate(comparison.scenes)).size == 84 and comparison.grouped
    assert [own.sum() for own in comparison.is_test(0)] == [32, 10]


def test_independent_chips_that_were_made_from_each_other_stay_together():
    simulated = np.concatenate([SEA[:40], MODEL[40:]])
    sides = ChipSet(MAPPINGS["top 40 dB"](SEA)), ChipSet(simulated)
    first, second = make_comparison(*sides, 0, independent=True, match_levels=True).scenes
    assert np.flatnonzero(first == second).tolist() == list(range(40))


def test_pixel_spacings_must_agree_between_the_sides_and_within_one():
    three_mm, mixed = np.full((64, 2), 0.003), np.full((64, 2), 0.003)
    mixed[40:, 1] = 0.004
    make_comparison(ChipSet(SEA, pixel_m=three_mm), ChipSet(MODEL, pixel_m=1.01 * three_mm), 0)
    for first, second, odd in [
        (three_mm, three_mm * 4 / 3, "4 x 4 mm in simulated chip 0"),
        (mixed, None, "3 x 4 mm in measured chip 40"),
        (None, mixed, "3 x 4 mm in simulated chip 40"),
    ]:
        with pytest.raises(InputError, match=f"3 x 3 mm in .*, but {odd}"):
            make_comparison(ChipSet(SEA, pixel_m=first), ChipSet(MODEL, pixel_m=second), 0)


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_matched_chips_all_have_a_measured_histogram(mapping):
    measured = MAPPINGS["root"](SEA)
    comparison = compared(measured, MAPPINGS[mapping](MODEL), match_levels=True)
    (first, scale), (second, _) = (comparison.chips(side, slice(None)) for side in (0, 1))
    ascending = np.sort(np.concatenate([first, second]).reshape(128, -1))
    assert scale == "display" and (ascending == ascending[0]).all()
    assert set(ascending[0]) <= set(measured.ravel())
    assert np.median(ascending) == pytest.approx(np.median(measured), abs=2)


def test_matching_keeps_the_order_of_a_chips_pixels():
    comparison = compared(MAPPINGS["root"](SEA), MODEL, match_levels=True)
    matched, rounded = comparison.chips(1, slice(1))[0].ravel(), comparison.level_map.rounding(1, MODEL[0]).ravel()
    assert (np.diff(rounded[abs(MODEL[0]).argsort(axis=None)]) >= 0).all()
    assert (np.diff(matched[np.lexsort((matched, rounded))]) >= 0).all()


@pytest.mark.parametrize("curve", [np.square, np.sqrt, lambda shares: (shares - 0.2) / 0.4])
def test_a_picture_under_a_second_curve_is_matched_exactly(curve):
    """The curve merges some levels, spreads others, or clips."""
    picture = MAPPINGS["root"](SEA)
    sides = ChipSet(picture, SCENES), ChipSet(eight_bits(curve(picture / 255)), SCENES)
    first, second = make_comparison(*sides, 0, match_levels=True).zeta
    assert (first == second).all()


def test_the_levels_are_fitted_on_the_seeds_training_scenes_alone():
    measured = MAPPINGS["root"](SEA)
    before = compared(measured, MODEL, match_levels=True)
    is_test = before.is_test(0)
    changed = (
        np.where(own[:, None, None], chips // 2, chips)
        for own, chips in zip(is_test, (measured, 100 * abs(MODEL)), strict=True)
    )
    before, after = compared(measured, 100 * abs(MODEL), match_levels=True), compared(*changed, match_levels=True)
    for side in (0, 1):
        assert (before.zeta[side][~is_test[side]] == after.zeta[side][~is_test[side]]).all()
    assert (compared(measured, MODEL, 1, match_levels=True).level_map.levels != before.level_map.levels).any()


def test_a_simulator_of_two_levels_does_not_coarsen_the_measured_side():
    masks = abs(MODEL) > np.median(abs(MODEL))
    kept, _ = compared(abs(SEA), np.float32(masks), match_levels=True).chips(0, slice(1))
    order = abs(SEA[0]).argsort(axis=None)
    assert np.corrcoef(kept.argsort(axis=None).argsort(), order.argsort())[0, 1] > 0.999
