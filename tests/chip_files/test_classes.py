"""Each chip's class, from folders, files, tables and the project's own files."""

import h5py
import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.core.labels import as_labels, spelt_alike


def write(root, *paths, count=1):
    for number, path in enumerate(paths):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        np.save(root / path, np.random.default_rng(number).random((count, 8, 8)))
    return root


def as_list(values):
    return None if values is None else values.tolist()


@pytest.mark.parametrize(
    ("paths", "labels", "scenes"),
    [
        (["mine/a", "mine/b", "rock/a"], ["mine", "mine", "rock"], None),
        (
            ["zip/mine/north/a", "zip/mine/south/a", "zip/rock/north/a"],
            ["mine", "mine", "rock"],
            ["north", "south", "north"],
        ),
        (["line1/mine/a", "line1/rock/a", "line2/Mine/a"], ["mine", "rock", "mine"], ["line1", "line1", "line2"]),
        (["mine/a", "mine/b"], ["mine", "mine"], None),
    ],
)
def test_folders_name_the_classes_and_the_other_folders_the_scenes(tmp_path, paths, labels, scenes):
    chips = sf.read_chip_set(write(tmp_path, *paths), labels="folders")
    assert (chips.labels.tolist(), as_list(chips.scenes)) == (labels, scenes)


def test_stacks_of_one_class_are_no_scenes_and_a_scenes_stacks_stay_together(tmp_path):
    by_class = sf.read_chip_set(write(tmp_path / "a", "mine", "rock", count=2), labels="files")
    assert (by_class.labels.tolist(), by_class.scenes) == (["mine", "mine", "rock", "rock"], None)
    assert sf.read_chip_set(write(tmp_path / "c", "mine/all", "rock/all", count=2), labels="folders").scenes is None
    both = sf.read_chip_set(write(tmp_path / "b", "mine/x", "mine/y", "rock/x", count=2), labels="folders")
    assert both.scenes.tolist() == list("xxyyxx")


@pytest.mark.parametrize(
    "text",
    [
        "file,label\na.npy,1\nb.npy,2\nc.npy,1.0\n",
        "Survey 4\n\nType;File Name;Class\ntrain;c;01\ntrain;B.NPY;2\ntest;D:\\chips\\a.npy;1\n",
        "a,1\nb,2\nc,1\nother,3\n",
    ],
)
def test_a_table_labels_files(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    chips = sf.read_chip_set(write(tmp_path / "chips", "a", "b", "c"), labels=tmp_path / "labels.csv")
    assert chips.labels.tolist() == ["1", "2", "1"]


@pytest.mark.parametrize(
    ("text", "scenes"),
    [
        ("target\nclutter\nTarget\n", None),
        ("Class\ntarget\nclutter\ntarget\n", None),
        ("label,\ntarget,\nclutter,\ntarget,\n", None),
        ("label,note\ntarget,a\nclutter,\ntarget,b\n", None),
        (",label\n0,target\n1,clutter\n2,target\n", None),
        ("chip,label\n3,target\n2,clutter\n1,target\n", None),
        ("label,scene\ntarget,x\nclutter,x\ntarget,y\n", ["x", "x", "y"]),
    ],
)
def test_a_table_labels_the_chips_of_a_stack(tmp_path, text, scenes):
    (tmp_path / "labels.csv").write_text(text)
    chips = sf.read_chip_set(write(tmp_path, "all", count=3) / "all.npy", labels=tmp_path / "labels.csv")
    assert (chips.labels.tolist(), as_list(chips.scenes)) == (["target", "clutter", "target"], scenes)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("file,label\na,mine\n", "no row gives a label for 'b.npy'"),
        ("file,label\na,mine\nb,NaN\n", "line 3: the label is 'NaN'"),
        ("file,label\na,mine\nb,mine\na,rock\n", "in class 'rock', but an earlier line says 'mine'"),
        ("file,scene\na,1\nb,2\n", "lists scenes"),
        ("mine\nrock\n", "does not say which file"),
    ],
)
def test_a_table_that_leaves_doubt_is_refused(tmp_path, text, words):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(sf.InputError, match=words):
        sf.read_chip_set(write(tmp_path / "chips", "a", "b"), labels=tmp_path / "labels.csv")


def test_a_short_table_in_utf_8_is_not_taken_for_another_encoding(tmp_path):
    (tmp_path / "labels.csv").write_text("file,label\na1.npy,mine\nΩ3.npy,sea grass\n", "utf-8")
    chips = sf.read_chip_set(write(tmp_path / "chips", "a1", "Ω3"), labels=tmp_path / "labels.csv")
    assert chips.labels.tolist() == ["mine", "sea grass"]


def test_tiles_keep_the_class_of_their_image(tmp_path):
    for name, rows in (("mine", 16), ("rock", 8)):
        np.save(tmp_path / name, np.random.default_rng(0).random((rows, 8)))
    assert sf.read_chip_set(tmp_path, labels="files", tile=8).labels.tolist() == ["mine", "mine", "rock"]


def test_the_projects_own_files_need_no_option(tmp_path):
    values = np.random.default_rng(0).random((2, 8, 8))
    sf.write_chips(tmp_path / "east.h5", sf.Chips(values, labels=["mine", "Böje"]))
    sf.write_chips(tmp_path / "west.h5", sf.Chips(values))
    with pytest.raises(sf.InputError, match=r"west\.h5: holds no labels"):
        sf.read_chip_set(tmp_path)
    with h5py.File(tmp_path / "west.h5", "a") as file:
        file["labels"] = [[1.0, 2.0]]  # as MATLAB writes numbers
    chips = sf.read_chip_set(tmp_path)
    assert chips.labels.tolist() == ["mine", "Böje", "1", "2"]
    assert chips.scenes.tolist() == ["east", "east", "west", "west"]
    assert sf.read_chips(tmp_path / "east.h5").labels.tolist() == ["mine", "Böje"]


def test_sides_spell_a_class_alike_and_keep_unlike_classes_apart():
    first, second = as_labels("a", ["Mine ", 1, "1.5"], 3), as_labels("b", [[b"MINE"], ["1.0"], ["1.05"]], 3)
    assert spelt_alike([first, second])[1].tolist() == ["Mine", "1", "1.05"]
    with pytest.raises(sf.InputError, match="first at index 1"):
        as_labels("a", ["mine", float("nan")], 2)
