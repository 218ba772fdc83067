"""`sasfid airsas check`, on files from the independent writer."""

import re
import shutil

import h5py
import numpy as np
import pytest

from tests.airsas.airsas_writer import write_data_set
from tests.cli.command import refused, run, succeeded

SMALL = {"n_pings": 81, "n_samples": 800, "n_background_points": 50, "targets_m": [(0.45, 0.8)]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_data_set(tmp_path_factory.mktemp("airsas"), **SMALL)


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "airsas")


def assert_images_agree(finished):
    coherence, phase_deg = map(float, re.search(r"coherence (\S+) .* phase (\S+) deg", finished.out).groups())
    assert coherence > 0.995
    assert abs(phase_deg) < 2  # it would be 7 without the allowance for the authors' early look-up


def test_a_sound_copy_is_described(root):
    finished = succeeded(run("airsas", "check", root))
    for words in ("t1e2 (solid sphere, flat interface): 2 scenes", "81 pings, 5.000 mm apart", "No problems"):
        assert words in finished.out
    assert_images_agree(finished)


def test_any_channel_and_set_can_be_checked_in_the_other_axis_order(tmp_path):
    options = {"scenes": 1, "channels": (3,), "sets": ((4, 1), (0, 4)), "transposed": True, "patterns_in_db": True}
    root = write_data_set(tmp_path, **options, **SMALL)
    sets = ["--target", 4, "--environment", 1, "--background-environment", 4]
    assert_images_agree(succeeded(run("airsas", "check", root, *sets, "--channel", 3)))
    assert "ch1/ts is missing" in refused(run("airsas", "check", root, *sets), "2 problems").out
    assert "no t1e2_NN.h5 files" in refused(run("airsas", "check", root)).out


def changing(name, change):
    def spoil(path):
        with h5py.File(path, "r+") as file:
            values = change(file[name][:])
            del file[name]
            file[name] = values

    return spoil


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "not a whole"),
        (lambda path: path.write_bytes(b""), "empty"),
        (changing("ch1/ts", lambda ts: ts[:-1]), "(80, 800), but na/position lists 81 pings"),
        (changing("ch1/ts", lambda ts: ts[:, :-1]), "(81, 799)"),
        (changing("ch1/ts", lambda ts: np.where(ts == ts.max(), np.nan, ts)), "ch1/ts holds NaN"),
        (changing("ch1/ts", lambda ts: ts * (np.arange(81) != 5)[:, None]), "1 of the 81 pings"),
        (changing("na/temperature", lambda celsius: celsius + 273.15), "outside -40 to 60"),
        (changing("na/humidity", lambda percent: percent[:, :9]), "na/humidity has shape (1, 9)"),
        (changing("na/position", lambda position_m: position_m * np.nan), "na/position holds NaN"),
        (changing("na/position", lambda position_m: position_m * 1000), "metres"),
    ],
)
def test_a_bad_scene_is_named_in_one_line(root, spoil, cause):
    spoil(path := root / "scenes/t0e3_02.h5")
    finished = refused(run("airsas", "check", root), "1 problem")
    (line,) = [line for line in finished.out.splitlines() if line.startswith("Problem")]
    assert line.startswith(f"Problem: {path}: ")
    assert cause in line


def test_what_was_bridged_is_listed_and_is_no_problem(root):
    changing("na/temperature", lambda celsius: celsius * (np.arange(81) != 40))(root / "scenes/t1e2_01.h5")
    finished = succeeded(run("airsas", "check", root))
    assert re.search(r"Mended: .*t1e2_01.h5: na/temperature has 1 of 81 readings", finished.out)
    assert_images_agree(finished)


def test_the_authors_notes_on_the_chosen_sets_are_shown(root):
    notes = root / "characterization data/notes.csv"
    notes.write_text('File,Note\nt0e3_02.h5,"door slammed, \x1b[2Jtwice"\nt3e1_07.h5,fan on\nAll,mic 2 hums\n')
    out = succeeded(run("airsas", "check", root)).out
    assert "Authors' note: t0e3_02.h5, door slammed, \\x1b[2Jtwice\n" in out
    assert "mic 2 hums" in out and "fan on" not in out
    notes.unlink()
    assert "notes.csv: no such file" in succeeded(run("airsas", "check", root)).out


def test_every_problem_is_listed(root):
    for name in ("scenes/t1e2_01.h5", "scenes/t0e3_01.h5", "characterization data/micPattern.csv"):
        (root / name).write_bytes(b"")
    assert_images_agree(refused(run("airsas", "check", root), "3 problems"))


def test_a_wrong_geometry_shows_in_the_image(root):
    path = root / "characterization data/sensorCoordinates.csv"
    path.write_text(path.read_text().replace("1.3432", "1.3632"))
    assert "sensor coordinates" in refused(run("airsas", "check", root), "1 problem").out


def test_a_wrong_folder_is_named(root):
    refused(run("airsas", "check", root / "absent"), "no such folder", "sasfid airsas fetch")
    refused(run("airsas", "check", root / "scenes"), "not the root")
