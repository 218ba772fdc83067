"""What `sf.fit` finds, and what it says that it cannot."""

import zlib

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.fitting.moments import Moments
from sas_fidelity.fitting.records import FitRecord
from sas_fidelity.fitting.space import Space, value_text
from tests.fitting.patches import RANGES, TRUE, draw, simulate

MEASURED = draw(1, 24)


def flags(fit):
    return {own.parameter: own.flag for own in fit.record.parameters}


def assert_found(fit, truth):
    for name, value in truth.items():
        row = fit.table.set_index("parameter").loc[name]
        assert row.constrained
        assert row.low <= value <= row.high
        assert abs(row.value - value) < 0.1 * np.ptp(RANGES.get(name, (0, 1)))


@pytest.mark.parametrize(
    "seed_of",
    [lambda values, seed: seed, lambda values, seed: 5, lambda *both: zlib.crc32(repr(both).encode())],
    ids=["smooth", "ignores its seed", "redraws"],
)
def test_hidden_parameters_are_found(seed_of):
    made = []

    def counted(values, seed):
        made.append(values)
        return simulate(values, seed_of(values, seed))

    fit = sf.fit(counted, RANGES, *MEASURED)
    assert list(fit.table.columns) == ["parameter", "value", "low", "high", "constrained"]
    assert_found(fit, TRUE)
    assert fit.calls == len(made) <= 60
    assert all(RANGES[name][0] <= value <= RANGES[name][1] for values in made for name, value in values.items())
    assert fit.gap_after.high < fit.gap_before.low
    assert FitRecord.model_validate_json(fit.record.model_dump_json()) == fit.record


def test_the_held_out_scenes_decide_the_gap_and_not_the_values():
    chips, scenes = MEASURED
    fit = sf.fit(simulate, RANGES, chips, scenes, dynamic_range_db=50)
    assert len(set(scenes[fit.held_out])) == 8
    assert not set(scenes[fit.held_out]) & set(scenes[~fit.held_out])
    other = np.where(fit.held_out[:, None, None], draw(2, 24, blur_px=2)[0], chips)
    again = sf.fit(simulate, RANGES, other, scenes, dynamic_range_db=50)
    assert again.values == fit.values
    assert again.record.leaves_a_gap
    assert not fit.record.leaves_a_gap


def test_a_parameter_that_only_spreads_the_scenes_is_found():
    fit = sf.fit(lambda values, seed: draw(seed, 24, **values), {"variety": (0, 1)}, *draw(3, 48, variety=0.3))
    assert_found(fit, {"variety": 0.3})


@pytest.mark.parametrize("redraws", [False, True])
def test_idle_parameters_and_trade_offs_are_flagged(redraws):
    def summed(values, seed):
        seed += redraws * zlib.crc32(repr(values).encode())
        return draw(seed, 12, blur_px=values["blur_px"], patches_db=values["a"] + values["b"])

    fit = sf.fit(summed, {"blur_px": RANGES["blur_px"], "a": (0, 4), "b": (0, 4), "idle": (0, 1)}, *MEASURED)
    assert flags(fit) == {"blur_px": None, "a": "trades off", "b": "trades off", "idle": "unseen"}
    assert fit.record.parameters[1].rivals == ["b"]
    assert list(fit.table.constrained) == [True, False, False, False]
    assert (fit.table.low[3], fit.table.high[3]) == (0, 1)


def test_a_parameter_on_its_bound_is_flagged():
    fit = sf.fit(simulate, RANGES | {"blur_px": (1.3, 2.5)}, *MEASURED)
    assert (fit.values["blur_px"], flags(fit)["blur_px"]) == (1.3, "on a bound")


def test_a_simulator_that_cannot_match_is_said_to_leave_a_gap():
    fit = sf.fit(simulate, RANGES, *draw(4, 24, stripes_db=6))
    assert fit.gap_after.low > 0
    assert "needs more physics" in repr(fit)


def test_choices_are_made_and_ties_flagged():
    def chosen(values, seed):
        return draw(seed, blur_px=values["blur_px"], stripes_db={"flat": 0, "ripples": 4, "dunes": 9}[values["bed"]])

    parameters = {"blur_px": RANGES["blur_px"], "bed": ["dunes", "flat", "ripples"], "idle": {1, 2}}
    fit = sf.fit(chosen, parameters, *draw(5, 24, stripes_db=4))
    assert fit.values["bed"] == "ripples"
    assert flags(fit) == {"blur_px": None, "bed": None, "idle": "close call"}


def test_choices_alone_need_no_range():
    assert sf.fit(simulate, {"blur_px": [0.5, 1.0, 2.0]}, *MEASURED).values == {"blur_px": 1.0}


def test_a_rough_search_leaves_a_false_valley():
    def valleys(values, seed):
        return draw(seed, blur_px=np.interp(values["x"], [0, 0.1, 0.2, 0.5, 1], [2, 1, 2, 1.5, 2]))

    assert sf.fit(valleys, {"x": (0, 1)}, *MEASURED, rough=True, max_calls=70).values["x"] == pytest.approx(
        0.1, abs=0.02
    )


def test_pictures_are_fitted_with_matched_levels():
    pictures = np.clip(120 + 40 * np.log(abs(MEASURED[0]) / 0.3), 0, 255).astype(np.uint8)
    with pytest.raises(sf.InputError, match="match_levels"):
        sf.fit(simulate, RANGES, pictures, MEASURED[1])
    fit = sf.fit(simulate, RANGES, pictures, MEASURED[1], match_levels=True)
    assert fit.values["blur_px"] == pytest.approx(1, abs=0.1)


def test_with_matched_levels_a_parameter_may_also_change_the_gain():
    def uneven(chips, seed):
        return abs(chips) * 10 ** np.random.default_rng([seed, 9]).normal(0, 0.1, (len(chips), 1, 1))

    def brightening(values, seed):
        chips, scenes = simulate(values, seed)
        return uneven(chips, seed) * 2.5 ** values["patches_db"], scenes

    amplitudes = uneven(MEASURED[0], 1)
    pictures = (255 * amplitudes / (amplitudes + 2 * np.median(amplitudes))).astype(np.uint8)
    start = {"blur_px": 1, "patches_db": 1}
    fit = sf.fit(brightening, RANGES, pictures, MEASURED[1], seed=1, match_levels=True, start=start)
    assert not fit.before.level_map.rounding.from_peak  # which would take the gain out by itself
    assert_found(fit, TRUE)


def test_with_labels_another_mix_of_classes_does_not_move_the_values():
    def mixed(seed, striped_scenes, plain_scenes, **values):
        parts = draw(seed, striped_scenes, stripes_db=8, **values)[0], draw(seed + 1, plain_scenes, **values)[0]
        scenes = np.arange(striped_scenes + plain_scenes).repeat(4)
        return sf.ChipSet(np.concatenate(parts), scenes, labels=np.where(scenes < striped_scenes, "striped", "plain"))

    fit = sf.fit(lambda values, seed: mixed(seed, 8, 8, **values), {"patches_db": (0, 8)}, mixed(1, 3, 21))
    assert_found(fit, {"patches_db": 3})
    assert not fit.record.leaves_a_gap


@pytest.mark.parametrize("held_as", [list, np.array, lambda labels: np.array(labels, object)])
def test_a_chip_sets_labels_may_be_numbers_in_any_container(held_as):
    def labelled(chips, scenes):
        return sf.ChipSet(chips, scenes, labels=held_as([0, 1] * (len(chips) // 2)))

    fit = sf.fit(lambda *call: labelled(*simulate(*call)), {"blur_px": (0.5, 2)}, labelled(*MEASURED), max_calls=18)
    assert not fit.record.failures


def test_unknown_scenes_withhold_the_gaps_interval():
    fit = sf.fit(lambda values, seed: simulate(values, seed)[0], RANGES, MEASURED[0])
    assert fit.gap_after.low is None
    assert "give their groups" in repr(fit)


def test_the_spread_is_the_mean_distance_between_chips_of_different_scenes():
    values, scenes = np.random.default_rng(0).normal(size=(9, 2)), np.repeat(list("bac"), 3)
    distances = abs(values[:, None] - values)[scenes[:, None] != scenes]
    np.testing.assert_allclose(Moments.of(values, scenes).values, [*values.mean(0), *distances.mean(0)])


def test_a_range_of_decades_is_logarithmic():
    space = Space.of({"wide": (1e-6, 1e-2), "plain": (1, 3)})
    assert space.values(space.point({})) == {"wide": 1e-4, "plain": 2}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"parameters": {}}, "parameters must map"),
        ({"parameters": {"a": (2, 1)}}, "low the lower"),
        ({"parameters": {"a": (0, np.nan)}}, "finite"),
        ({"parameters": {"a": (0, 1, 0.5)}}, r"must be \(low, high\)"),
        ({"parameters": {"a": 3}}, "must be a range"),
        ({"parameters": {"a": range(1000)}}, "limit is 32"),
        ({"start": {"blur_px": 9}}, "must be 0.5 to 2.5"),
        ({"start": {"blur": 1}}, "not among"),
        ({"max_calls": 5}, "23 or more"),
        ({"measured_groups": MEASURED[1] // 6}, "4 scenes, and a fit needs 6"),
        ({"measured": MEASURED[0] * np.nan}, "NaN"),
        ({"measured_labels": [0, 1] * 48}, "return a ChipSet with labels"),
        ({"simulate": lambda values, seed: sf.ChipSet(*draw(seed), labels=["mine"])}, "one label for each of the 32"),
        ({"store": __file__}, "cannot keep the calls there"),
        ({"simulate": "simulate.py"}, "must be a function"),
        ({"simulate": lambda values, seed: None}, "must return chips"),
        ({"simulate": lambda values, seed: 1 / 0}, "failed in 4 of 4 calls.*ZeroDivisionError"),
        ({"simulate": lambda values, seed: draw(seed)[0][:, :16]}, "32 x 32 pixels"),
        ({"simulate": lambda values, seed: draw(seed, 2)}, "at least 3 scenes"),
    ],
)
def test_bad_input_is_refused(arguments, words):
    given = {"simulate": simulate, "parameters": RANGES, "measured": MEASURED[0], "measured_groups": MEASURED[1]}
    with pytest.raises(sf.InputError, match=words):
        sf.fit(**given | arguments)


def test_values_are_shown_in_plain_figures():
    shown = map(value_text, (25530.46, 1500.34, 1.505066, -0.0123456, 10_000))
    assert list(shown) == ["25530", "1500.3", "1.505", "-0.01235", "10000"]
