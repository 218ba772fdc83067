"""docs/api.md is current, and lists every public name."""

import re

import sas_fidelity as sf
from docs import make_api


def test_the_page_is_current():
    assert make_api.PAGE.read_text("utf-8") == make_api.page(), "run: python docs/make_api.py"


def test_every_public_name_is_listed_once():
    listed = re.findall(r"^### (?:class )?`sf\.(\w+)`$", make_api.page(), re.M)
    assert sorted(listed) == sorted(sf.__all__), "give each name a task in docs/make_api.py"
