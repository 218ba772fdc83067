from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from sas_fidelity.core.errors import InputError
from sas_fidelity.core.population import Population, replaced

DESCRIPTION = {
    "plain": 3,
    "even": [2, 4],
    "logarithmic": {"log": [0.01, 1]},
    "word": ["sand", "mud"],
    "block": {"one_of": [{"weight": 3, "kind": "a"}, {"kind": {"one_of": {"b": 1, "never": 0, "c": 1}}, "x": [0, 1]}]},
    "list": [{"at_m": [1, [5, 6]]}],
}


def draws(description, count, seed=0):
    population = Population(description, fixed={"at_m"})
    return [population.draw(seed, number) for number in range(count)]


def test_each_form_has_its_distribution():
    drawn = draws(DESCRIPTION, 1000)
    even, logarithmic = (np.array([each[key] for each in drawn]) for key in ("even", "logarithmic"))
    assert stats.kstest(even, stats.uniform(2, 2).cdf).pvalue > 0.01
    assert stats.kstest(logarithmic, stats.loguniform(0.01, 1).cdf).pvalue > 0.01
    assert abs(stats.spearmanr(even, logarithmic)[0]) < 0.1
    kinds = [each["block"]["kind"] for each in drawn]
    assert [kinds.count(kind) / 1000 for kind in "abc"] == pytest.approx([0.75, 0.125, 0.125], abs=0.04)
    assert "never" not in kinds and {each["word"] for each in drawn} == {"sand", "mud"}
    first, second = drawn[0]["list"][0]["at_m"]
    assert drawn[0]["plain"] == 3 and first == 1 and 5 < second < 6


def test_a_bound_moves_its_own_draws_smoothly_and_no_others():
    before, after = draws(DESCRIPTION, 20), draws(replaced(DESCRIPTION, {"even.1": 4.02, "new": [0, 1]}), 20)
    for one, other in zip(before, after, strict=True):
        assert other.pop("even") - 2 == pytest.approx(1.01 * (one.pop("even") - 2))
        assert other.pop("new") and one == other
    assert DESCRIPTION["even"] == [2, 4] and draws(DESCRIPTION, 1, seed=1) != draws(DESCRIPTION, 2)[1:]


def test_the_order_of_a_blocks_keys_changes_no_draw():
    assert draws({"one_of": {"sand": 3, "mud": 1}}, 20) == draws({"one_of": {"mud": 1, "sand": 3}}, 20)


def test_stratified_draws_fall_once_in_each_sixteenth():
    assert sorted(int(Population([0, 16]).draw(0, number, stratified=True)) for number in range(16, 32)) == [*range(16)]


def test_extremes_take_every_option_and_every_pair_of_ends():
    extremes = list(Population(DESCRIPTION | {name: [0, 1] for name in "pqrst"}, fixed={"at_m"}).extremes())
    assert {each["block"]["kind"] for each in extremes} == set("abc")
    assert {each["block"].get("x") for each in extremes} == {None, 0, 1}
    for one, other in combinations("pqrst", 2):
        assert len({(each[one], each[other]) for each in extremes}) == 4


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ([1, 2, 3], "a range is two bare numbers"),
        (["1", "2"], "a range is two bare numbers"),
        ([0, float("inf")], "finite"),
        ({"log": [0, 1]}, "above 0"),
        ({"one_of": []}, "weights"),
        ({"one_of": {"a": -1, "b": 2}}, "weights"),
        ({"one_of": [1], "other": 2}, "stand alone"),
    ],
)
def test_a_fault_names_its_entry(value, words):
    with pytest.raises(InputError, match=f"^seabed.size_m: .*{words}"):
        Population({"size_m": value}, "seabed")


def test_a_description_that_holds_itself_is_refused():
    endless = {}
    endless["again"] = endless
    with pytest.raises(InputError, match="the limit"):
        Population(endless)
