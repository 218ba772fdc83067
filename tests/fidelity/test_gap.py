from itertools import permutations

import numpy as np
import pytest

import sas_fidelity as sf
from benchmarks.mines import Mines, draw, faulty
from sas_fidelity.fidelity.gap import Ruler, Sample, class_gaps, gap_and_parts, gap_between, p_closer
from sas_fidelity.statistics.bank import NAMES, STATISTICS
from sas_fidelity.statistics.ruler import LEAST_SPREADS


def sample(rng, scenes, name, shift=0.0, spread=1.0, chips=4):
    """Half of the variance is the scene's."""
    values = rng.normal(size=(scenes, 1, len(NAMES))) + rng.normal(size=(scenes, chips, len(NAMES)))
    return Sample(
        shift + spread * values.reshape(-1, len(NAMES)), np.repeat([f"{name}{n}" for n in range(scenes)], chips)
    )


def test_the_gap_is_the_mean_over_pairs_of_chips_from_different_scenes():
    rng = np.random.default_rng(0)
    measured, simulated = sample(rng, 5, "scene"), sample(rng, 5, "scene", shift=0.7)

    def apart(one, other, without):
        pairs = (one.scenes[:, None] != other.scenes) & (one.scenes[:, None] != without) & (other.scenes != without)
        return np.abs(one.statistics[:, None] - other.statistics)[pairs].mean(0)

    def ratios(without=""):
        own = apart(measured, measured, without)
        excess = apart(measured, simulated, without) - (own + apart(simulated, simulated, without)) / 2
        return excess / (own + LEAST_SPREADS)

    bias = 2 * (np.mean([ratios(scene) for scene in np.unique(measured.scenes)], 0) - ratios())
    weights = (apart(measured, measured, "") + LEAST_SPREADS) / Ruler.of(measured).spread
    emphasis = [2 if own.family in ("highlight", "shadow") else 1 for own in STATISTICS]
    expected = np.average(ratios() - bias, weights=weights * emphasis)
    assert gap_between(measured, simulated).value == pytest.approx(expected)
    assert gap_and_parts(measured, simulated)[1].sum() == pytest.approx(expected)


@pytest.mark.parametrize(("scenes", "chips"), [((6, 6), 4), ((8, 40), 1)])
def test_equal_sources_have_no_gap_and_few_false_alarms(scenes, chips):
    rng = np.random.default_rng(1)
    sides = [
        [sample(rng, count, name, chips=chips) for count, name in zip(scenes, "ms", strict=True)] for _ in range(100)
    ]
    gaps = [gap_between(*pair) for pair in sides]
    values = [gap.value for gap in gaps]
    assert abs(np.mean(values)) < 3 * np.std(values) / 10
    assert sum(gap.low <= 0 <= gap.high for gap in gaps) >= 90
    assert sum(gap.p_value <= 0.05 for gap in gaps) <= 10


def test_three_scenes_never_give_a_small_p_value():
    """They can be swapped in only four ways. With these seeds, taking off the bias raises the gap above them all."""
    measured, simulated = draw(Mines(), 1, 3), draw(Mines(), 3, 3)
    assert sf.gap(measured.chips, simulated.chips, measured.scenes, simulated.scenes).p_value > 0.2


def test_the_gap_does_not_saturate_and_sees_too_little_variety():
    rng = np.random.default_rng(2)
    measured = sample(rng, 12, "m")
    far, farther = (gap_between(measured, sample(rng, 12, "s", shift)) for shift in (50, 100))
    assert farther.value == pytest.approx(2 * far.value, rel=0.05)
    narrow = gap_between(measured, sample(rng, 12, "s", spread=0.4))
    assert narrow.low > 0 and narrow.p_value < 0.01


def test_twin_scenes_do_not_hide_a_gap():
    rng = np.random.default_rng(3)
    measured = sample(rng, 30, "m")
    assert gap_between(measured, measured).value == 0
    twin, stranger = measured._replace(statistics=measured.statistics + 1), sample(rng, 30, "s", shift=1)
    assert gap_between(measured, twin).value == pytest.approx(gap_between(measured, stranger).value, rel=0.15)


def test_with_labels_the_mix_of_classes_does_not_count():
    rng = np.random.default_rng(4)

    def mixed(name, labels, mine_shift=5):
        own, labels = sample(rng, 16, name), np.tile(labels, 16)
        return Sample(own.statistics + mine_shift * (labels == "mine")[:, None], own.scenes, labels)

    measured, simulated = mixed("m", ["mine", "rock", "rock", "rock"]), mixed("s", ["mine", "mine", "mine", "rock"])
    assert gap_between(measured, simulated).p_value > 0.05
    assert gap_between(measured, simulated._replace(labels=None)).low > 0.1
    by_class = class_gaps(measured, mixed("s", ["mine", "rock", "rock", "wreck"], mine_shift=7))
    assert list(by_class) == ["mine", "rock"]
    assert by_class["mine"].low > by_class["rock"].high


def test_the_closer_version_wins_its_paired_test():
    rng = np.random.default_rng(5)
    measured, near, far = sample(rng, 12, "m"), sample(rng, 20, "a", 0.8), sample(rng, 9, "b", 1.3)
    others = {
        "near": near,
        "far": far,
        "twin": near,
        "large": sample(rng, 30, "c", 0.9),
        "same scenes": sample(rng, 8, "m"),
    }
    sets = {name: (measured, own) for name, own in others.items()}
    together = p_closer(sets)
    assert together["near"]["far"] < 0.01 and together["near"]["twin"] == 0.5
    for one, other in permutations(sets, 2):  # neither the order nor a third set decides a test
        assert together[one][other] == pytest.approx(p_closer({one: sets[one], other: sets[other]})[one][other])


def test_the_public_gap_grows_with_a_fault_whatever_the_gain_or_the_scale():
    measured = draw(Mines(), 0, 8)
    versions = [draw(faulty("pale shadows", strength), 1, 8) for strength in (0, 0.5, 1)]
    none, half, whole = (sf.gap(measured.chips, own.chips, measured.scenes, own.scenes) for own in versions)
    assert none.low < 0 < none.high < half.value < whole.low
    levels_db = [20 * np.log10(abs(chips)) for chips in (measured.chips, 30 * versions[2].chips)]
    in_db = sf.gap(*levels_db, measured.scenes, versions[2].scenes, scale="db")
    assert in_db.value == pytest.approx(whole.value, rel=1e-3)


def test_unknown_scenes_give_no_interval_and_two_scenes_no_gap():
    measured, simulated = draw(Mines(), 0, 4), draw(Mines(), 1, 4)
    guessed = sf.gap(measured.chips, simulated.chips)
    assert (guessed.low, guessed.high, guessed.p_value) == (None, None, None)
    assert sf.gap(measured.chips, simulated.chips, independent=True).p_value > 0
    with pytest.raises(sf.InputError, match="3 or more scenes on each side"):
        sf.gap(measured.chips, simulated.chips, measured.scenes, np.arange(24) % 2)


def test_halves_of_real_seabed_have_no_gap_until_one_is_blurred(sassed):
    from scipy.ndimage import gaussian_filter

    tiles = sf.read_chip_set(sassed, tile=96)
    first = np.isin(tiles.scenes, np.unique(tiles.scenes)[::2])
    values, scenes = tiles.values.astype(float), (tiles.scenes[first], tiles.scenes[~first])
    same = sf.gap(values[first], values[~first], *scenes, scale="display")
    blurred = sf.gap(values[first], gaussian_filter(values[~first], (0, 0.7, 0.7)).round(), *scenes, scale="display")
    assert same.low < 0 < same.high < blurred.low
