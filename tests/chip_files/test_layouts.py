"""Folders and stacks are scenes only where their names show it."""

import re
import shlex

import numpy as np
import pytest

import sas_fidelity as sf
from tests.chip_files.chip_writer import npy, speckle
from tests.cli.command import run, succeeded

CHIPS = speckle(0, (2, 16, 16))


def filled(root, names, groups):
    for name in names:
        (root / name).mkdir(parents=True)
        if groups == "files":
            npy(root / f"{name}.npy", CHIPS)
        else:
            for number, chip in enumerate(CHIPS):
                npy(root / name / f"{number}.npy", chip)
    return root


@pytest.mark.parametrize("groups", ["folders", "files"])
@pytest.mark.parametrize(
    "names",
    [
        "scene01 scene02",
        "line_04 line_05 run-3",
        "DiveA DiveB",
        "2024-05-01 2024-05-02",
        " ".join(map(str, range(16))),
        "t0e3_01 t0e3_02 t0e3_03 t0e3_04 t0e3_05",
        "mine_1 mine_2 mine_3 rock_1 rock_2 rock_3",
        "class0_scene1 class1_scene2",
    ],
)
def test_plain_scenes_are_taken(tmp_path, groups, names):
    assert set(sf.read_chip_set(filled(tmp_path, names.split(), groups)).scenes) == set(names.split())


@pytest.mark.parametrize("groups", ["folders", "files"])
@pytest.mark.parametrize(
    "names",
    [
        "mine rock",
        "0 1 2 3 4 5 6 7 8 9",
        "0 1",
        "train test",
        "run1_mine run1_rock",
        "survey_mine survey_rock",
        "mine_2024-05-01 rock_2024-05-01",
        "pipeline shoreline rock",
        "cone cylinder wedge rock tyre wreck sand mud ripples grass",
        "2S1 BMP2 BRDM2 BTR60 BTR70 D7 T62 T72 ZIL131 ZSU23_4",
        "0_cone 1_cylinder 2_wedge 3_rock 4_tyre 5_wreck",
        " ".join(f"class{number}" for number in range(10)),
    ],
)
def test_what_may_be_classes_is_asked_about(tmp_path, groups, names):
    root = filled(tmp_path, names.split(), groups)
    with pytest.raises(sf.InputError, match=f"scenes, or classes.*--groups {groups}.*--independent"):
        sf.read_chip_set(root)
    assert set(sf.read_chip_set(root, groups=groups).scenes) == set(names.split())
    assert sf.read_chip_set(root, independent=True).scenes is None
    assert len(set(sf.read_chip_set(root, tile=8).scenes)) == 2 * len(names.split())


def test_the_option_offered_for_scenes_within_classes_finds_them(tmp_path):
    root = filled(tmp_path, ["mine/north", "mine/south", "rock/south"], "folders")
    with pytest.raises(sf.InputError) as refusal:
        sf.read_chip_set(root)
    (pattern,) = shlex.split(re.search(r"--group-pattern (\S+)", str(refusal.value))[1])
    assert list(sf.read_chip_set(root, group_pattern=pattern).scenes) == ["north"] * 2 + ["south"] * 4


@pytest.mark.parametrize("groups", ["folders", "files"])
def test_tiles_keep_the_scenes_that_are_named(tmp_path, groups):
    chips = sf.read_chip_set(filled(tmp_path, ["scene1", "scene2"], groups), tile=8)
    assert list(chips.scenes) == ["scene1"] * 8 + ["scene2"] * 8


def test_a_folder_that_simulate_and_beamform_filled_gives_its_chips(tmp_path):
    succeeded(run("simulate", "--example", tmp_path / "ring.h5"))
    with pytest.raises(sf.InputError, match="holds pings, not chips; image it with"):
        sf.read_chip_set(tmp_path)
    places = ["--chip-at", "0.75,0.7", "--chip-at", "0.5,0.7", "--chip-px", 16, "--pixel-m", 0.004]
    succeeded(run("beamform", tmp_path / "ring.pings.h5", *places))
    (tmp_path / "copy.chips.h5").write_bytes((tmp_path / "ring.chips.h5").read_bytes())
    chips = sf.read_chip_set(tmp_path)
    np.testing.assert_array_equal(chips.values[2:], sf.read_chips(tmp_path / "ring.chips.h5").values)
    np.testing.assert_allclose(chips.pixel_m, np.full((4, 2), 0.004))
    assert len(set(chips.scenes)) == 2
    assert "2 x .png" in chips.summary
