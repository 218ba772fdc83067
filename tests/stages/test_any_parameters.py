"""Whatever a parameter is set to, the check passes or gives one line."""

import copy
import json
from contextlib import chdir
from functools import reduce
from operator import getitem

from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from sas_fidelity.core.errors import InputError
from sas_fidelity.stages import check
from tests.stages.studies import ROOT

DEFAULTS = YAML(typ="safe").load(ROOT / "params.yaml")
EXTREMES = [None, True, 0, -1, 1, 10**30, 1e-320, 1e308, -1e308, float("nan"), float("inf"), "", "1", "a\nb"]
VALUES = st.recursive(
    st.sampled_from(EXTREMES) | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "enabled"]), inner, max_size=2),
    max_leaves=4,
)


def places(block, path=()):
    inner = block.items() if isinstance(block, dict) else enumerate(block) if isinstance(block, list) else ()
    return [place for key, value in inner for place in ((*path, key), *places(value, (*path, key)))]


def refusal(folder, place, change):
    """The message, or None, after `change(block, key)` at this place of the defaults."""
    params = copy.deepcopy(DEFAULTS)
    change(reduce(getitem, place[:-1], params), place[-1])
    YAML(typ="safe").dump(params, folder / "params.yaml")
    try:
        with chdir(folder):
            check.main()
    except InputError as error:
        assert str(error).startswith("params.yaml: ")
        assert "\n" not in str(error)
        return str(error)


PLACES = st.sampled_from(places(DEFAULTS))


@settings(max_examples=150)
@given(place=PLACES, value=VALUES)
def test_any_value_passes_or_is_refused_in_one_line(tmp_path_factory, place, value):
    message = refusal(tmp_path_factory.getbasetemp(), place, lambda block, key: block.__setitem__(key, value))
    if any(word in json.dumps(value) for word in ("NaN", "Infinity")):
        assert place[0] in message


@given(place=PLACES.filter(lambda place: isinstance(place[-1], str) and place[-2:-1] != ("simulators",)))
def test_any_misspelt_name_is_named(tmp_path_factory, place):
    message = refusal(
        tmp_path_factory.getbasetemp(), place, lambda block, key: block.update({f"{key}x": block.pop(key)})
    )
    assert f"{'.'.join(place)}x is not a parameter" in message
