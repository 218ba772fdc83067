import sys
from pathlib import Path

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.cli.main import main
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.report.pictures import chips_picture
from tests.matlab_files import write_as_matlab
from tests.measures import error_db

TX_M = np.array([0.0, 0.0, 0.3]) + np.outer(np.arange(81), [0.005, 0, 0])
POINT_M = np.array([0.15, 0.45, 0.0])
SONAR = {
    "tx_m": TX_M,
    "rx_m": TX_M + np.array([0.03, 0, 0.04]),
    "pulse": sf.chirp(30e3, 10e3, 0.5e-3, 1e5),
    "sample_rate_hz": 1e5,
    "n_samples": 500,
    "sound_speed_m_s": 343.0,
}
MATLAB_SCENE = {name: np.transpose(value) for name, value in SONAR.items()} | {
    "points_m": POINT_M[:, None],
    "amplitudes": 2j,
}


@pytest.fixture
def sasfid(tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and returns its error message, or 0."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["sasfid", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return run


@pytest.fixture
def recording(sasfid):
    made = sf.Recording(sf.simulate_points([POINT_M], [1], **SONAR), SONAR["pulse"])
    sf.write_recording("a.h5", made)
    return made


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


def brightest_m(path):
    chips = sf.read_chips(path)
    _, row, column = np.unravel_index(np.abs(chips.values).argmax(), chips.values.shape)
    return chips.x_m[0, column], chips.y_m[0, row]


def test_a_newcomer_gets_an_image_in_two_commands(sasfid):
    assert sasfid("simulate first.h5 --example") == sasfid("beamform first.pings.h5") == 0
    assert brightest_m("first.chips.h5") == pytest.approx((0.75, 0.7), abs=0.002)
    assert sf.read_chips("first.chips.h5").source == "example"
    assert all(Path(f"first.{kind}.png").read_bytes().startswith(b"\x89PNG") for kind in ("pings", "chips"))


@pytest.mark.parametrize("options", ["--x-m 0 0.2 --y-m 0.3 0.5", "--chip-at 0.15,0.45 --chip-px 16"])
def test_the_default_spacing_is_recorded(sasfid, recording, options):
    assert sasfid(f"beamform a.h5 {options}") == 0
    chips = sf.read_chips("a.chips.h5")
    np.testing.assert_allclose(np.diff([chips.x_m, chips.y_m]), 0.003)


def test_a_scene_from_matlab_gives_the_librarys_pings(sasfid):
    pattern = sf.BeamPattern([0, 90], [0], [[1, 0.2]])
    options = {f"tx_pattern/{name}": table.T for name, table in pattern.stored.items()}
    write_as_matlab("a.h5", "scene", **MATLAB_SCENE | options, tx_axis=[0, 1, 0], absorption_db_m=3)
    assert sasfid("simulate a.h5 --out new/b.h5") == 0
    transmitter = sf.Transducer(pattern, np.array([0, 1, 0]))
    expected = sf.simulate_points([POINT_M], [2j], transmitter=transmitter, absorption_db_m=3, **SONAR)
    written = sf.read_recording("new/b.h5")
    assert error_db(written.pings.samples, expected.samples) < -100
    np.testing.assert_array_equal(written.replica, SONAR["pulse"])


def test_silent_pings_are_pointed_out(sasfid, capsys):
    write_as_matlab("a.h5", "scene", **MATLAB_SCENE | {"points_m": [[0], [50], [0]]})
    assert sasfid("simulate a.h5") == 0
    assert "silent" in capsys.readouterr().err


def test_pings_from_matlab_are_imaged_on_the_grid_asked_for(sasfid, recording):
    matrices = {name: np.transpose(value) for name, value in vars(recording.pings).items()}
    write_as_matlab("b.h5", "pings", replica=recording.replica, **matrices)
    assert sasfid("beamform b.h5 --x-m -0.1 0.3 --y-m 0.3 0.5 --z-m 0.02 --pixel-m 0.01 --field-of-view-deg 40") == 0
    x_m, y_m, chips = np.linspace(-0.1, 0.3, 41), np.linspace(0.3, 0.5, 21), sf.read_chips("b.chips.h5")
    expected = sf.beamform(sf.compress(recording.pings, recording.replica), x_m, y_m, 0.02, 40)
    assert error_db(chips.values[0], expected) < -80


def test_chips_are_those_that_the_study_would_make(sasfid, recording):
    options = "--chip-at 0.15,0.45 --chip-at 0.2,0.4 --chip-px 40 --clean-below-hz 15000 --field-of-view-deg 120"
    assert sasfid(f"beamform a.h5 {options}") == 0
    settings = {"side_px": 40, "pixel_m": 0.003, "field_of_view_deg": 120, "low_hz": 15e3}
    expected = form_chips(recording, [[0.15, 0.45], [0.2, 0.4]], **settings)
    assert error_db(sf.read_chips("a.chips.h5").values, expected.values) < -80


def test_chips_focus_on_the_plane_asked_for(sasfid):
    sf.write_recording("a.h5", sf.Recording(sf.simulate_points([[0.15, 0.45, 0.1]], [1], **SONAR), SONAR["pulse"]))
    assert sasfid("beamform a.h5 --chip-at 0.15,0.45 --chip-px 41 --z-m 0.1") == 0
    assert brightest_m("a.chips.h5") == pytest.approx((0.15, 0.45))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("beamform a.h5 --out a.h5 --force", "a.h5 is the input"),
        ("beamform link.h5 --out a.h5 --force", "a.h5 is the input"),
        ("simulate a.h5 --example --force", "a.h5 exists"),
        ("beamform a.h5 --out empty.h5", "empty.h5 exists"),
        ("beamform a.h5 --out b.png", "must end in .h5"),
        ("beamform a.h5 --out a.h5/b.h5", "b.h5: cannot be written"),
        ("beamform absent.h5", "absent.h5: no such file"),
        ("beamform empty.h5", "empty.h5: the file is empty"),
        ("simulate a.h5", "a.h5: the attribute format must be 'sas-fidelity scene'"),
        ("beamform a.h5 --pixel-m 1e-7", "the limit for these pings is 67,108,864"),
        ("beamform a.h5 --pixel-m 1e-320", "the limit"),
        ("beamform a.h5 --chip-at 0,1 --chip-px 99999", "lower --chip-px"),
        ("beamform a.h5 --pixel-m 0", "--pixel-m must be positive"),
        ("beamform a.h5 --x-m 1 0", "--x-m must ascend"),
        ("beamform a.h5 --y-m 0 nan", "--y-m holds NaN"),
        ("beamform a.h5 --y-m 50 50.1", "all zero"),
        ("beamform a.h5 --chip-at 0,5,1,5", "--chip-at takes two numbers"),
        ("beamform a.h5 --chip-at 0,1 --x-m 0 1", "cannot go with"),
    ],
)
def test_a_bad_request_gets_one_line_and_changes_no_file(sasfid, recording, line, message):
    Path("empty.h5").touch()
    Path("link.h5").symlink_to("a.h5")
    before, said = contents(), sasfid(line)
    assert message in said
    assert "\n" not in said
    assert contents() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points_m": [[0], [np.nan], [0]]}, "points_m holds NaN"),
        ({"tx_m": TX_M}, "tx_m must have shape (pings, 3)"),
        ({"amplitudes": [1, 2]}, "amplitudes must have shape (1)"),
        ({"pulse": np.zeros(5)}, "pulse is empty or all zero"),
        ({"pulse": np.ones(2_000_001)}, "pulse has 2,000,001 samples, but the limit"),
        ({"n_samples": 10.5}, "n_samples must be a whole number"),
        ({"n_samples": 1e12}, "n_samples must be a whole number from 1 to"),
        ({"tx_axis": [0, 1, 0]}, "tx_pattern and tx_axis must be given together"),
        ({"absorption": 1}, "'absorption' is not one of"),
        (
            dict.fromkeys(["points_m", "tx_m", "rx_m"], np.ones((3, 400_000))) | {"amplitudes": np.ones(400_000)},
            "points_m and tx_m make 160,000,000,000 echoes",
        ),
    ],
)
def test_a_bad_scene_is_named_with_the_cause(sasfid, change, message):
    path = write_as_matlab(Path("a.h5"), "scene", **MATLAB_SCENE | change)
    assert sasfid("simulate a.h5").startswith(f"error: a.h5: {message}")
    assert list(Path().iterdir()) == [path]


def test_force_replaces_an_earlier_output(sasfid, recording):
    Path("a.chips.h5").write_text("earlier")
    assert sasfid("beamform a.h5 --force") == 0
    assert brightest_m("a.chips.h5") == pytest.approx(POINT_M[:2], abs=0.002)


def test_a_picture_keeps_a_lone_pixel_in_its_place_and_a_title_as_text():
    values = np.zeros((1, 3, 4000))
    values[0, 2, 1001] = 5
    figure = chips_picture(sf.Chips(values), r"$\bad$")
    figure.draw_without_rendering()
    drawn = figure.axes[0].images[0]
    assert np.argwhere(drawn.get_array() == 0).tolist() == [[2, 200]]
    assert drawn.get_extent() == [-0.5, 3999.5, -0.5, 2.5]


def test_the_underwater_example_is_imaged_in_baseband(sasfid, capsys):
    assert sasfid("simulate a.h5 --example --preset water-300khz") == 0
    assert sasfid("beamform a.pings.h5 --chip-at 0,40.25 --chip-px 64 --clean-below-hz 270000") == 0
    chips = sf.read_chips("a.chips.h5")
    row, column = np.unravel_index(np.abs(chips.values[0]).argmax(), (64, 64))
    on_axis_m = 10 / np.tan(np.arctan2(10, [30, 60]).mean())
    assert (chips.x_m[0, column], chips.y_m[0, row]) == pytest.approx((0, on_axis_m), abs=0.005)
    assert "undersampled" not in capsys.readouterr().err
    assert "a sonar of its own" in sasfid("simulate a.h5 --preset airsas --force")


def test_a_preset_serves_a_file_of_points_alone(sasfid):
    write_as_matlab(Path("a.h5"), "scene", points_m=POINT_M[:, None], amplitudes=2)
    assert sasfid("simulate a.h5 --preset airsas --seed 3") == 0
    expected = sf.simulate_points([POINT_M], [2], sf.Sonar.preset("airsas"), seed=3)
    np.testing.assert_array_equal(sf.read_recording("a.pings.h5").pings.samples, expected.samples)


def test_an_undersampled_scene_is_simulated_with_a_note(sasfid, capsys):
    write_as_matlab(Path("a.h5"), "scene", **MATLAB_SCENE | {"tx_m": TX_M[::4].T, "rx_m": TX_M[::4].T})
    assert sasfid("simulate a.h5") == 0
    assert "undersampled" in capsys.readouterr().err
