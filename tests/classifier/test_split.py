import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sas_fidelity.classifier.split import split_chips
from sas_fidelity.core.errors import InputError
from tests.classifier.made_up import pools_of, speckle

seeds = st.integers(0, 1000)


def chips(measured=64, simulated=64):
    return speckle(0, measured, (4, 4)), speckle(1, simulated, (4, 4))


@given(seeds, st.integers(0, 16))
def test_a_scene_falls_on_one_side_whichever_classes_it_is_in_and_each_class_is_halved(seed, shift):
    scenes = np.random.default_rng(seed).permutation(np.arange(16).repeat(4))
    split = split_chips(*chips(), scenes, scenes[::-1] + shift, seed)
    groups = np.append(scenes, scenes[::-1] + shift)
    assert not set(groups[split.is_test]) & set(groups[~split.is_test])
    assert [half.sum() for half in np.split(split.is_test, 2)] == [32, 32]


@pytest.mark.parametrize("spell", [float, str, np.float32, lambda scene: str(scene).encode()])
def test_a_label_is_one_scene_however_it_is_spelt(spell):
    scenes = np.arange(16).repeat(4)
    split = split_chips(*chips(), scenes, [spell(scene) for scene in scenes], 0)
    assert split.groups[:64].tolist() == split.groups[64:].tolist()


def test_the_seed_chooses_the_split():
    first, again, other = (split_chips(*chips(), range(64), range(64), seed).is_test.tolist() for seed in (0, 0, 1))
    assert first == again != other


@given(seeds)
def test_copies_never_straddle_the_split(seed):
    measured, simulated = chips()
    measured[40:50], simulated[20:30] = measured[:10], measured[5:15]
    split = split_chips(measured, simulated, range(64), range(100, 164), seed)
    contents = np.array([chip.tobytes().hex() for chip in (*measured, *simulated)])
    assert not set(contents[split.is_test]) & set(contents[~split.is_test])


@given(seeds)
def test_without_groups_runs_of_neighbours_stay_together(seed):
    for side in np.split(split_chips(*chips(80, 48), None, None, seed).is_test, [80]):
        runs = side.reshape(8, -1)
        assert (runs == runs[:, :1]).all()
        assert runs[:, 0].sum() == 4


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["one"] * 64, "simulated_groups: too few groups"),
        ([0] * 60 + [1] * 4, "simulated_groups: too few groups, or too uneven"),
        (range(63), "simulated_groups must have one label for each of 64 chips"),
        ([*range(63), None], "simulated_groups has no label for chip 63"),
        ([np.nan, *range(63)], "simulated_groups has no label for chip 0"),
    ],
)
def test_groups_that_cannot_be_split_are_refused(groups, message):
    with pytest.raises(InputError, match=message):
        split_chips(*chips(), None, groups, 0)


def test_batches_are_balanced_random_crops_of_the_training_pool_and_tests_take_the_centre():
    pools = pools_of(speckle(0, 16, (28, 70)), speckle(1, 80, (28, 70)))
    batches = pools.draw(np.random.default_rng(0), 100, 32)
    crops = batches.reshape(-1, 5)
    assert (batches[..., 0].sum(1) == 16).all()
    assert {*map(tuple, crops[:, :2])} == {*map(tuple, pools.training[:, :2])}
    assert not {*map(tuple, crops[:, :2])} & {*map(tuple, pools.test[:, :2])}
    assert {*map(tuple, crops[:, 2:4])} == {(top, left) for top in range(5) for left in range(11)}
    assert (pools.test[:, 2:4] == (2, 5)).all()
