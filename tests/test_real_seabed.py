"""examples/real_seabed.py, and the committed fit against the real pictures."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from ruamel.yaml import YAML

import sas_fidelity as sf
from sas_fidelity.rendering.effects import keeping

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/real_seabed.py"))


def test_a_refit_may_go_to_either_end_of_every_range():
    model = YAML().load(EXAMPLE["MODEL"])
    for name, (low, high) in EXAMPLE["FITTED"].items():
        assert low <= EXAMPLE["entry"](model, name) <= high
    for end in (0, 1):
        sf.Recipe(model).replaced({name: ends[end] for name, ends in EXAMPLE["FITTED"].items()})


def test_the_fit_has_a_tenth_of_a_flat_seabeds_gap(sassed, tmp_path):
    recipe, reading = sf.Recipe(EXAMPLE["MODEL"]), {"tile": 96, **EXAMPLE["READING"]}
    scenes = [recipe.draw(0, number, stratified=True) for number in range(8)]
    EXAMPLE["write_pictures"](tmp_path / "fitted", scenes)
    EXAMPLE["write_pictures"](tmp_path / "flat", [keeping(drawn, ()) for drawn in scenes[:3]])
    real = sf.read_chip_set(sassed, **reading)
    fitted, flat = (sf.gap(real, sf.read_chip_set(tmp_path / name, **reading)).value for name in ("fitted", "flat"))
    assert fitted < flat / 10


def test_a_users_files_are_not_replaced(tmp_path):
    (tmp_path / "out/flat").mkdir(parents=True)
    for folder, words in (("real", "not from an earlier run"), ("out/flat", "one inside the other")):
        with pytest.raises(SystemExit, match=words):
            EXAMPLE["main"]([str(tmp_path / folder), "--out", str(tmp_path / "out")])


@pytest.mark.long
def test_it_writes_pictures_like_the_input_and_a_page(sassed, tmp_path):
    EXAMPLE["main"]([str(sassed), "--out", str(tmp_path / "out"), "--networks", "N"])
    for name in ("simulated", "flat"):
        pictures = np.array([Image.open(path) for path in (tmp_path / "out" / name).iterdir()])
        assert (pictures.shape, pictures.dtype) == ((20, 384, 512), np.uint8)
    assert "NSWC Panama City Division" in (tmp_path / "out/index.html").read_text()
