"""Pictures, their tiles, and the scene of the real seabed with its effects taken out."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sas_fidelity as sf
from sas_fidelity.chip_files.cutting import tiles
from sas_fidelity.rendering.effects import SCENE_EFFECTS, effects_in, keeping
from sas_fidelity.rendering.pictures import Display
from sas_fidelity.simulation.streams import Streams

MODEL = Path(__file__).parents[2] / "examples/real_seabed.yaml"


@pytest.fixture(scope="module")
def drawn():
    return sf.Recipe(MODEL).draw(0, 0)


def test_the_tone_mapping_is_schlicks():
    level = np.array([0, 0.05, 0.1, 0.5, 1])
    gain = 0.3 * 0.9 / (0.1 * 0.7)
    grey = Display().picture(1j * (3 + 7 * level))
    assert grey.tolist() == np.floor(255 * gain * level / ((gain - 1) * level + 1) + 1e-9).tolist()
    assert not Display().picture(np.ones((2, 2))).any()


def test_tiles_are_those_that_a_stored_picture_is_cut_into(tmp_path):
    picture = np.random.default_rng(0).integers(256, size=(70, 52), dtype=np.uint8)
    Image.fromarray(np.rot90(picture)).save(tmp_path / "one.png")
    assert np.array_equal(tiles(picture, 16), sf.read_chip_set(tmp_path, tile=16, range_axis="x").values)


def test_with_no_effect_the_seabed_is_flat_and_uniform(drawn):
    flat = keeping(drawn, ())
    heights_m, lambert = flat.scene.seabed.surface(drawn.x_m, drawn.y_m, Streams(np.random.default_rng(0)))
    assert not heights_m.any()
    assert np.ptp(lambert) < 1e-5 * lambert.mean()
    assert (flat.sonar.noise_rms, flat.focus.smear_cells) == (0, (0, 0))


def test_the_effects_of_a_scene_are_found(drawn):
    assert effects_in([drawn]) == SCENE_EFFECTS
    assert effects_in([keeping(drawn, ["ripples", "noise"])]) == ("ripples", "noise")
