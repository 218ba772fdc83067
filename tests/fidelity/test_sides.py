"""sf.score and sf.diagnose on sides that differ in grey mapping, orientation, level or range."""

from collections import Counter

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy.ndimage import gaussian_filter

import sas_fidelity as sf
from sas_fidelity.core.chip_set import QUARTER_TURNS
from tests.classifier.seabeds import MAPPINGS, eight_bits, seabed

(SEA, SCENES), (MODEL, MODEL_SCENES) = seabed(0), seabed(1)
QUICK = {"networks": "H", "schedule": {"min_steps": 20, "max_steps": 40, "check_every": 10}, "controls": False}


def score(measured=SEA, simulated=MODEL, **options):
    return sf.score(measured, simulated, SCENES, MODEL_SCENES, **QUICK | options)


def test_two_grey_mappings_are_told_apart_until_the_levels_are_matched():
    pictures = MAPPINGS["root"](SEA), MAPPINGS["top 40 dB"](MODEL)
    assert score(*pictures, scale="display").verdict.finding == "told apart"
    verdict = score(*pictures, match_levels=True).verdict
    assert verdict.finding == "not told apart" and verdict.levels_matched and "not compared" in verdict.sentence


@pytest.mark.parametrize(
    ("fault", "named"), [({"speckle_px": (1.2, 1.2)}, "blur"), ({"texture_db": 0}, "missing texture")]
)
def test_faults_are_still_seen_and_named_with_matched_levels(fault, named):
    sides = MAPPINGS["tone mapped"](seabed(0, side=64)[0][1::2]), seabed(1, side=64, **fault)[0][1::2]
    options = {"independent": True, "match_levels": True}
    result = sf.score(*sides, **options, **QUICK)
    diagnosis = sf.diagnose(*sides, **options, score=result)
    assert result.verdict.finding == "told apart" and diagnosis.faults == [named]
    assert diagnosis.evidence.auc == pytest.approx(result.table.auc[0])
    with pytest.raises(sf.InputError, match="match_levels=True"):
        sf.diagnose(sides[0], sides[0], independent=True, score=result)


def test_each_repeat_matches_the_levels_afresh():
    sides = MAPPINGS["root"](SEA), MODEL
    run = score(*sides, match_levels=True, repeats=2).records[0].run
    assert run.repeat_aucs == [score(*sides, match_levels=True, seed=1).table.auc[0]]


@pytest.mark.parametrize("axis", ["x", "-y", "-x"])
def test_a_turned_side_scores_as_it_did_upright(axis):
    turned = np.rot90(MODEL, QUARTER_TURNS[axis], axes=(1, 2))
    result = score(SEA, turned, range_axis=("y", axis))
    assert_frame_equal(result.table, score().table)
    diagnosis = sf.diagnose(SEA, turned, SCENES, MODEL_SCENES, range_axis=("y", axis), score=result)
    assert diagnosis.clues == sf.diagnose(SEA, MODEL, SCENES, MODEL_SCENES).clues
    assert diagnosis.evidence.auc == pytest.approx(result.table.auc[0])


def test_chip_sets_bring_their_scenes_scale_and_names():
    names = np.char.add("file ", np.arange(64).astype(str))
    sides = (
        sf.ChipSet(MAPPINGS["decibels"](SEA), SCENES, names, "db"),
        sf.ChipSet(abs(MODEL), MODEL_SCENES, scale="linear"),
    )
    result = sf.score(*sides, **QUICK)
    chips = result.chips
    assert result.verdict.p_value is not None and chips.name[:64].tolist() == names.tolist()
    assert (chips.logit_H.notna() == (chips.pool == "test")).all()
    worst, named = chips.loc[chips.logit_H[:64].idxmax()], result.records[0].least_real[0]
    assert (named.name, named.scene, named.logit) == (worst["name"], worst.scene, worst.logit_H)
    assert sf.diagnose(*sides, score=result).evidence.examples[3].name == named.name


def test_a_loud_simulator_with_no_phase_is_reported_and_not_failed():
    result = score(SEA, np.complex64(1024 * abs(MODEL)))
    assert_frame_equal(result.table, score().table)
    assert result.sides.level_difference_db == pytest.approx(60, abs=1)
    assert "dB louder" in repr(result) and "measured uniform, simulated all zero" in repr(result)


def test_the_result_states_the_range():
    bright = seabed(0, highlight_db=42)[0]
    result = score(bright)
    assert result.dynamic_range_db > 70 and f"top {result.dynamic_range_db:g} dB" in repr(result)
    assert result.records[0].settings["dynamic_range_db"] == str(result.dynamic_range_db)
    assert score(bright, dynamic_range_db=40).dynamic_range_db == 40


NOISE = np.random.default_rng(0).uniform(size=MODEL.shape)


@pytest.mark.parametrize("match_levels", [False, True])
@pytest.mark.parametrize(
    "simulated", [np.ones(MODEL.shape), np.zeros(MODEL.shape, np.uint8), NOISE], ids=["ones", "zeros", "noise"]
)
def test_a_plainly_bad_simulator_is_scored(simulated, match_levels):
    verdict = score(SEA, simulated, match_levels=match_levels).verdict
    assert verdict.auc > 0.95 and verdict.finding == "told apart"


DRAWN_OUT = [seabed(seed, speckle_px=(0.6, 1.4))[0] for seed in (0, 1)]
AXIS_M = np.tile(np.arange(48.0), (64, 1))


@pytest.mark.parametrize("function", [sf.score, sf.diagnose])
@pytest.mark.parametrize(
    ("sides", "options", "message"),
    [
        ((MAPPINGS["root"](SEA), abs(MODEL)), {}, "8-bit.*floating-point.*match_levels=True"),
        ((MAPPINGS["root"](SEA) / 255, abs(MODEL)), {}, "rounded to 8 bits.*match_levels=True"),
        ((NOISE + 1j, abs(MODEL)), {}, "measured is complex and simulated is real"),
        ((np.random.default_rng(0).rayleigh(size=SEA.shape), MAPPINGS["decibels"](MODEL) + 99), {}, "logarithmic"),
        ((DRAWN_OUT[0], DRAWN_OUT[1].swapaxes(1, 2)), {}, "turned or transposed.*range_axis"),
        ([sf.Chips(SEA, x_m=AXIS_M * mm / 1000, y_m=AXIS_M * mm / 1000) for mm in (3, 4)], {}, "3 x 3 mm.*4 x 4 mm"),
        ((SEA, MODEL), {"range_axis": "z"}, "range_axis must be one of"),
        ((SEA, MODEL), {"range_axis": ("x", "y", "y")}, "range_axis must be one of"),
        ((SEA, sf.ChipSet(MODEL, range_axis="x")), {"range_axis": "-x"}, "simulated was read with"),
        ((SEA, MODEL), {"match_levels": "yes"}, "match_levels must be"),
        ((SEA, MODEL), {"dynamic_range_db": 0}, "dynamic_range_db must be"),
        ((SEA, MODEL), {"dynamic_range_db": np.nan}, "dynamic_range_db holds NaN"),
        ((NOISE, NOISE), {"dynamic_range_db": 50, "scale": "display"}, "no dynamic range"),
    ],
)
def test_arrays_meet_the_guards(function, sides, options, message):
    with pytest.raises(sf.InputError, match=message):
        function(*sides, **options)


def _count(title, sides_of, **options):
    """How many of ten seeds are told apart, with network H and the speckle statistics."""
    verdicts = [
        sf.score(*sides_of(seed), networks="H", seed=seed, controls=False, **options).verdict
        for seed in range(100, 110)
    ]
    told = sum(verdict.finding == "told apart" for verdict in verdicts)
    print(f"\n{title}: {told} of 10 told apart", Counter(verdict.finding for verdict in verdicts))
    return told


def _made_up(first, second, **fault):
    def sides_of(seed):
        (measured, scenes), (simulated, others) = seabed(seed), seabed(seed + 1000, **fault)
        return MAPPINGS[first](measured), MAPPINGS[second](simulated), scenes, others

    return sides_of


@pytest.mark.long
@pytest.mark.parametrize("mappings", [("top 40 dB", "gains"), ("tone mapped", "complex"), ("root", "clipped")], ids=str)
def test_one_source_under_two_mappings_is_seldom_told_apart(mappings):
    assert _count(mappings, _made_up(*mappings), match_levels=True) <= 2


@pytest.mark.long
@pytest.mark.parametrize("fault", [{"speckle_px": (1, 1)}, {"texture_db": 0}, {"shadow_db": 0}], ids=str)
def test_faults_survive_matching(fault):
    assert _count(fault, _made_up("tone mapped", "complex", **fault), match_levels=True) >= 9


@pytest.mark.long
@pytest.mark.parametrize("highlight_db", [42, 60])
def test_missing_shadows_are_seen_beside_a_bright_target(highlight_db):
    def sides_of(seed):
        (measured, scenes), (simulated, others) = (
            seabed(own, 24, highlight_db=highlight_db, shadow_db=db) for own, db in ((seed, -14), (seed + 1000, 0))
        )
        return measured, simulated, scenes, others

    assert _count(highlight_db, sides_of) >= 9


CHANGES = {
    "gamma 2.2": lambda shares, rng: shares**2.2,
    "a gamma for each tile": lambda shares, rng: shares ** rng.uniform(0.6, 1.7, (len(shares), 1, 1)),
    "blur": lambda shares, rng: gaussian_filter(shares, (0, 0.7, 0.7)),
}


@pytest.mark.long
@pytest.mark.parametrize("change", CHANGES)
def test_halves_of_the_real_seabed(sassed, change):
    tiles = sf.read_chip_set(sassed, tile=96, range_axis="x")

    def sides_of(seed):
        rng = np.random.default_rng(seed)
        first = np.isin(tiles.scenes, rng.permutation(np.unique(tiles.scenes))[:10])
        simulated = eight_bits(CHANGES[change](tiles.values[~first] / 255, rng))
        return np.uint8(tiles.values[first]), simulated, tiles.scenes[first], tiles.scenes[~first]

    told = _count(change, sides_of, match_levels=True)
    assert told >= 9 if change == "blur" else told <= 2


def test_the_real_seabed_is_not_told_from_itself_turned_and_under_another_curve(sassed):
    tiles = sf.read_chip_set(sassed, crop=96, range_axis="x")
    other = np.rot90(eight_bits((tiles.values / 255) ** 2.2), 2, axes=(1, 2))
    result = sf.score(tiles, other, independent=True, range_axis=("x", "-y"), match_levels=True, **QUICK)
    assert result.verdict.finding == "not told apart"
