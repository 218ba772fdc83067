"""Where each chip's scene comes from. The same weights as `sf.score` with these labels means the same split."""

# ruff: noqa: F811

import numpy as np
import pytest

from sas_fidelity.classifier import comparison
from tests.chip_files.chip_writer import each, npy, speckle
from tests.cli.command import refused, succeeded
from tests.cli.scoring_rig import rig  # noqa: F401

SIDES = speckle(1).astype(np.complex64), speckle(2).astype(np.complex64)
IN_FOURS = np.arange(24) // 4
SCATTERED = [f"Bucht {'äöüéèà'[chip % 6]}" for chip in range(24)]
ROWS = [("file", "group"), *((f"chip{chip + 1}.npy", scene) for chip, scene in enumerate(SCATTERED))]


def folders(root, name):
    return [each(root / side, chips, name, npy) for side, chips in zip(("sea", "model"), SIDES, strict=True)]


def stacks(root, sides=SIDES):
    return [npy(root / name, chips) for name, chips in zip(("sea.npy", "model.npy"), sides, strict=True)]


def table(root, rows, separator=",", ending="\n", encoding="utf-8"):
    (root / "groups.csv").write_bytes("".join(separator.join(map(str, row)) + ending for row in rows).encode(encoding))
    return root / "groups.csv"


@pytest.mark.parametrize("name", ["run{scene}/{number}.npy", "unzipped/run{scene}/port/{number}.npy"])
def test_subfolders_are_scenes_by_default(rig, tmp_path, name):
    finished = rig.assert_same(folders(tmp_path, name), *SIDES, IN_FOURS, IN_FOURS)
    assert "6 groups from folders" in finished.err


def test_stacks_are_scenes_by_default(rig, tmp_path):
    paths = [each(tmp_path / str(i), np.split(chips, 6), "run{number}.npy", npy) for i, chips in enumerate(SIDES)]
    rig.assert_same(paths, *SIDES, IN_FOURS + 1, IN_FOURS + 1)


def test_the_default_can_be_turned_off(rig, tmp_path):
    paths = folders(tmp_path, "{scene}/{number}.npy")
    assert "no groups" in rig.assert_same([*paths, "--groups", "none"], *SIDES).err
    rig.assert_same([*paths, "--independent", "--seed", 3], *SIDES, independent=True, seed=3)


@pytest.mark.parametrize(
    ("name", "pattern"), [("c{number}_s{scene}.npy", r"_s(\d+)"), ("a/{scene}/{number}.npy", r"a/(.)/")]
)
def test_a_pattern_finds_the_scene(rig, tmp_path, name, pattern):
    rig.assert_same([*folders(tmp_path, name), "--group-pattern", pattern], *SIDES, IN_FOURS, IN_FOURS)


TABLES = {
    "clean": (ROWS, {}),
    "semicolons": (ROWS, {"separator": ";"}),
    "mark and CRLF": (ROWS, {"ending": "\r\n", "encoding": "utf-8-sig"}),
    "Windows": (ROWS, {"separator": ";", "ending": "\r\n", "encoding": "cp1252"}),
    "Unicode text": (ROWS, {"separator": "\t", "encoding": "utf-16"}),
    "title": ([("Trial 4, by scene", ""), (), *ROWS], {"separator": ";"}),
    "empty rows": ([*ROWS[:5], (), ("", ""), *ROWS[5:], ("", "")], {}),
    "no header, shuffled": (ROWS[:0:-1], {}),
    "more columns": ([("Range", "Scene", "File name"), *(("1,5", s, n) for n, s in ROWS[1:])], {"separator": ";"}),
    "retyped": (
        [ROWS[0], *((f" {n[:-4].upper()}", s.upper().replace(" ", "\xa0") if len(n) > 9 else s) for n, s in ROWS[1:])],
        {},
    ),
    "Windows paths": ([ROWS[0], *((rf"D:\x\{side}\{n}", s) for side in ("sea", "model") for n, s in ROWS[1:])], {}),
}


@pytest.mark.parametrize("case", TABLES)
def test_a_table_reads_as_a_clean_one_does(rig, tmp_path, case):
    path = table(tmp_path, TABLES[case][0], **TABLES[case][1])
    rig.assert_same([*folders(tmp_path, "chip{number}.npy"), "--groups", path], *SIDES, SCATTERED, SCATTERED)


@pytest.mark.parametrize("first", [0, 1])
def test_a_table_numbers_the_chips_of_a_stack(rig, tmp_path, first):
    rows = [
        ("chip", "scene"),
        *((f"{chip + first},0", f"{chip % 6},0" if chip % 5 else chip % 6) for chip in range(24)),
    ]
    scenes = np.arange(24) % 6
    rig.assert_same([*stacks(tmp_path), "--groups", table(tmp_path, rows, ";")], *SIDES, scenes, scenes)


def test_a_scene_is_the_same_with_and_without_leading_zeros(rig, tmp_path):
    sea = each(tmp_path / "sea", SIDES[0], "scene{scene:03}/{number}.npy", npy)
    model = each(tmp_path / "model", SIDES[1], "Scene{scene}/{number}.npy", npy)
    scenes = [f"scene{scene:03}" for scene in IN_FOURS]
    rig.assert_same([sea, model], *SIDES, scenes, scenes)


def test_each_side_may_have_its_own_way(rig, tmp_path):
    paths, runs = (
        [folders(tmp_path, "run{scene}/{number}.npy")[0], stacks(tmp_path)[1]],
        [f"run{chip % 6}" for chip in range(24)],
    )
    options = ["--groups", "auto", "--groups", table(tmp_path, enumerate(runs))]
    rig.assert_same([*paths, *options], *SIDES, sorted(runs), runs)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ROWS[:-1], "no row gives a group for 'chip24.npy'"),
        ([*ROWS, ("chip3.npy", "other")], "line 26"),
        ([(*row, "x") for row in [*ROWS[:-1], ("chip24.npy", "")]], "line 25: the group is empty"),
        ([(*row, "x") for row in ROWS[1:]], "head two of them"),
        ([(name, name < "chip8") for name, _ in ROWS], "too few groups"),
        ([], "no row has two cells"),
    ],
)
def test_a_faulty_table_is_explained(rig, tmp_path, rows, words):
    refused(rig.run(*folders(tmp_path, "chip{number}.npy"), "--groups", table(tmp_path, rows)), words)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--groups folders", "lies in no subfolder"),
        ("--groups absent.csv", "no file 'absent.csv'"),
        ("--group-pattern scene", "does not match"),
        ("--group-pattern (", "not a regular expression"),
        ("--groups files --group-pattern sea", "not both"),
    ],
)
def test_groups_that_cannot_be_found_are_explained(rig, tmp_path, options, words):
    refused(rig.run(*stacks(tmp_path), *options.split()), words)


@pytest.mark.parametrize("seed", range(3))
def test_copies_of_a_chip_never_straddle_the_split(rig, tmp_path, monkeypatch, seed):
    splits, split_chips = [], comparison.split_chips
    monkeypatch.setattr(comparison, "split_chips", lambda *a, **k: splits.append(split_chips(*a, **k)) or splits[-1])
    measured = np.concatenate([SIDES[0], SIDES[0][:12]])
    simulated = np.concatenate([SIDES[1], SIDES[0][12:]])
    succeeded(rig.run(*stacks(tmp_path, (measured, simulated)), "--independent", "--seed", seed))
    is_test = splits[0].is_test
    assert 0 < is_test[:24].sum() < 24
    np.testing.assert_array_equal(is_test[:24], np.concatenate([is_test[24:36], is_test[60:]]))
