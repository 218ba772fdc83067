"""The reader, against what the independent writer put into the files."""

import h5py
import numpy as np
import pytest

from sas_fidelity.airsas.characterization import read_home_positions, read_waveform
from sas_fidelity.airsas.layout import scene_files
from sas_fidelity.airsas.patterns import read_pattern
from sas_fidelity.airsas.recordings import read_airsas_sonar, read_scene, read_stored_image
from sas_fidelity.core.errors import InputError
from tests.airsas import airsas_writer as writer

SMALL = {"n_pings": 101, "n_samples": 190, "n_background_points": 20, "image_shape": (4, 6)}


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    """The same scenes in both axis orders, the second with its patterns in dB."""
    options = {"sets": [(3, 4)], "channels": (1, 2, 3, 4), **SMALL}
    return [
        writer.write_data_set(tmp_path_factory.mktemp("airsas"), transposed=other, patterns_in_db=other, **options)
        for other in (False, True)
    ]


@pytest.mark.parametrize("channel", [1, 2, 3, 4])
@pytest.mark.parametrize("order", [0, 1])
def test_a_scene_holds_what_was_written(roots, order, channel):
    path = scene_files(roots[order], 3, 4)[1]
    recording = read_scene(roots[order], path, channel)
    pings, (image, x_m, y_m) = recording.pings, read_stored_image(path, channel)
    with h5py.File(roots[0] / "scenes/t3e4_02.h5") as file:
        carriage_m = np.outer(file["na/position"][0], [1, 0, 0]) - [0, 0, writer.PLANE_M]
        np.testing.assert_array_equal(pings.samples, file[f"ch{channel}/ts"][:].astype(np.float32))
        np.testing.assert_allclose(pings.sound_speed_m_s, 331.6 + 0.61 * file["na/temperature"][:].mean(axis=0))
        np.testing.assert_array_equal(image, file[f"ch{channel}/img_re"][:] + 1j * file[f"ch{channel}/img_im"][:])
    np.testing.assert_allclose(pings.tx_m, writer.HOMES_M[0] + carriage_m)
    np.testing.assert_allclose(pings.rx_m, writer.HOMES_M[channel] + carriage_m)
    np.testing.assert_allclose(recording.replica, writer.pulse(), atol=1e-6)
    assert (pings.start_s, recording.source) == (pytest.approx(-23.4e-5), "airsas")
    assert (y_m.size, x_m.size) == (4, 6)


@pytest.mark.parametrize("order", [0, 1])
def test_the_sonar_is_estimated_from_the_files(roots, order):
    sonar = read_airsas_sonar(roots[order], scene_files(roots[order], 3, 4), 2, tilt_deg=25)
    np.testing.assert_allclose(sonar.tx_m[0], [0.25, 0, 0.7], atol=5e-5)
    np.testing.assert_allclose(sonar.rx_m[0], [0.22, 0, 0.74], atol=5e-5)
    assert (sonar.n_pings, sonar.n_samples, list(sonar.band_hz)) == (101, 190, [10e3, 30e3])
    assert sonar.rail.step_m == pytest.approx(writer.STEP_M, rel=1e-3)
    assert sonar.rail.temperature_c == pytest.approx(writer.TEMPERATURE_C, abs=0.02)
    assert sonar.rail.humidity_percent == writer.HUMIDITY_PERCENT
    assert sonar.position_error_m == pytest.approx(writer.POSITION_ERROR_M, rel=0.2)
    assert sonar.sound_speed_error_m_s == pytest.approx(0.61 * writer.TEMPERATURE_ERROR_C, rel=0.2)
    for pattern, gain in (
        (sonar.transmitter.pattern, writer.speaker_gain),
        (sonar.receiver.pattern, writer.microphone_gain),
    ):
        np.testing.assert_allclose(pattern.gain, gain(pattern.angles_deg, pattern.frequencies_hz[:, None]), atol=1e-6)


def test_square_arrays_follow_the_order_of_the_positions(tmp_path):
    read = []
    for transposed in (False, True):
        options = SMALL | {"n_samples": 101, "image_shape": (4, 4), "targets_m": [(0.3, 0.1)]}
        root = writer.write_data_set(tmp_path / str(transposed), scenes=1, transposed=transposed, **options)
        with h5py.File(path := scene_files(root, 1, 2)[0], "r+") as file:
            file["ch1/img_re"][(0, 3)[:: -1 if transposed else 1]] = 1
        read.append((read_scene(root, path, 1).pings.samples, read_stored_image(path, 1)[0]))
    np.testing.assert_equal(*read)
    assert read[1][1][0, 3].real == 1


@pytest.mark.parametrize("angles_deg", [range(0, 181, 5), range(0, 360, 5), range(180, -181, -5)])
def test_any_range_of_angles_gives_the_same_pattern(tmp_path, angles_deg):
    writer.write_characterization(tmp_path, angles_deg=angles_deg)
    pattern = read_pattern(tmp_path, "speakerPattern.csv")
    np.testing.assert_allclose(pattern.gain[0], writer.speaker_gain(np.arange(0, 181, 5), 10e3), atol=1e-6)


def all_tables(root):
    pattern = read_pattern(root, "speakerPattern.csv")
    return vars(read_waveform(root)), read_home_positions(root, 3), vars(pattern)


RESAVED = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "title": lambda text: "AirSAS, as measured\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n"),
    "empty column": lambda text: "".join(f",{line}\n" for line in text.splitlines()),
}


@pytest.mark.parametrize("change", RESAVED)
def test_tables_that_a_spreadsheet_saved_read_the_same(tmp_path, change):
    writer.write_characterization(tmp_path, patterns_in_db=True)
    expected = all_tables(tmp_path)
    for path in tmp_path.glob("*/*.csv"):
        path.write_bytes(RESAVED[change](path.read_text()).encode())
    (path := next(tmp_path.glob("*/acq*"))).rename(path.with_name("acquisitionParams.csv"))
    np.testing.assert_equal(all_tables(tmp_path), expected)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("acquistionParams", ",100000", ",100", "line 2: sample_rate_hz"),
        ("acquistionParams", ",100000", ',"100,000"', "thousands separator"),
        ("acquistionParams", ",23.4", ",", "line 3: group_delay_samples is ''"),
        ("acquistionParams", "Coupling,AC\n", "", "at least 13 settings"),
        ("acquistionParams", "Coupling,AC\n", "Coupling,AC\nGain,2\n", "start_hz is 'LFM'"),
        ("sensorCoordinates", "0.25", "n/a", "line 2: x is 'n/a'"),
        ("sensorCoordinates", "1.3032", "1303.2", "in metres"),
        ("sensorCoordinates", "Mic 4,0.22,0.01,1.2632\n", "", "expected 5 rows"),
        ("speakerPattern", "\n0,1.000000", "\n0,94", "neither linear"),
        ("speakerPattern", "\n0,1.000000", "\n0,loud", "line 38"),
    ],
)
def test_a_surprise_in_a_table_is_named(tmp_path, name, old, new, words):
    writer.write_characterization(tmp_path)
    path = tmp_path / "characterization data" / f"{name}.csv"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{name}.*{words}"):
        all_tables(tmp_path)


def test_scenes_are_listed_by_number(tmp_path):
    (tmp_path / "scenes").mkdir()
    for name in ("t1e2_100.h5", "t1e2_11.h5", "T1E2_02.H5", "._t1e2_01.h5", "t1e3_01.h5", "noise_01.h5"):
        (tmp_path / "scenes" / name).touch()
    assert [path.name for path in scene_files(tmp_path, 1, 2)] == ["T1E2_02.H5", "t1e2_11.h5", "t1e2_100.h5"]
    with pytest.raises(InputError, match=r"no t2e2_NN.h5 files \(sets there: t1e2, t1e3\)"):
        scene_files(tmp_path, 2, 2)
