"""Very small studies whose simulated background is a scene file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from ruamel.yaml import YAML

import sas_fidelity as sf
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.ladder import Ladder
from sas_fidelity.study.common.folders import LADDER as LADDER_RECORD
from sas_fidelity.study.common.folders import listing
from tests.stages.test_beyond import LADDER
from tests.stages.test_own_measurements import SIDE, run_until, write_stacks

SCENE = {
    "sonar": {"noise_level_db": None, "x_m": [-2, 2]},
    "display": {},
    "chip": {"size_px": 2 * SIDE + 3, "looks": 1},
    "range_m": [40, 45],
    "seabed": {"ripples": {"amplitude_m": 0.03, "wavelength_m": [0.3, 0.4]}},
}
STUDY = {"measured.background_path": "real", "measured.range_axis": "x", "simulated.background_path": "scene.yaml"}


def write_sides(scene=SCENE):
    """The measured pictures are other draws of SCENE."""
    YAML().dump(scene, Path("scene.yaml"))
    Path("real").mkdir()
    recipe = sf.Recipe(SCENE)
    for number in range(4):
        Image.fromarray(np.rot90(recipe.draw(99, number).shown())).save(f"real/{number}.png")


def test_it_gives_figure_3a_and_a_ladder_of_its_own_effects(folder):
    write_sides()
    run_until("report", folder, STUDY | {"ladder": LADDER, "sweep.densities": [8], "background.density": 8})
    results = pd.read_csv("reports/results.csv")
    assert set(results.condition) == {"background", "dense_limit"}
    assert set(results.simulated_source) == {"scene.yaml"}
    sparse, dense = (sf.read_chips(f"data/chips/{name}/scene_0000.h5") for name in ("background-8", "dense_limit"))
    assert dense.values.shape == (4, SIDE, SIDE)
    assert np.mean(sparse.values > 230) > 2 * np.mean(dense.values > 230)

    flat, rippled = Ladder.model_validate_json(LADDER_RECORD.read_bytes()).rungs
    assert (flat.effects, rippled.effects) == ((), ("ripples",))
    assert rippled.verdict.gap.value < flat.verdict.gap.value / 10
    assert "a flat seabed" in Path("reports/index.html").read_text()


@pytest.mark.parametrize("path", ["scene.yaml", "elsewhere/link.yaml"])
def test_the_height_map_that_it_names_is_an_input(folder, path):
    write_sides(SCENE | {"seabed": {"height_map": {"heights_m": "map.npy", "x_m": [-5, 5], "y_m": [30, 50]}}})
    Path("elsewhere").mkdir()
    Path("elsewhere/link.yaml").symlink_to("../scene.yaml")
    hashes = []
    for height_m in (0.1, 0.2):
        np.save("map.npy", height_m * np.eye(2))
        run_until("inputs", folder, STUDY | {"simulated.background_path": path})
        hashes.append(listing("simulated_background")["sha256"])
    assert hashes[0] != hashes[1]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"measured.background_path": None}, "set measured.background_path"),
        ({"measured.targets_path": "real"}, "leave measured.targets_path null"),
        ({"imaging.chip_px": 200}, "the images of scene.yaml are"),
        ({"measured.background_path": "complex", "measured.groups": "files"}, "take out its display block"),
    ],
)
def test_sides_that_cannot_meet_are_refused_before_rendering(folder, changes, words):
    write_sides()
    write_stacks("complex", {"scene_1": 8, "scene_2": 8})
    with pytest.raises(InputError, match=words):
        run_until("simulate", folder, STUDY | changes)
