"""Flaws that laboratory files have: a few are mended and announced, and many are refused."""

import shutil

import h5py
import numpy as np
import pytest

from sas_fidelity.airsas.patterns import read_pattern
from sas_fidelity.airsas.recordings import read_airsas_sonar, read_scene
from sas_fidelity.core.errors import InputError
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.seabed.routes import direct_sum, lambert_sum
from sas_fidelity.simulation.simulator import Simulator
from tests.airsas import airsas_writer as writer
from tests.simulation.rigs import rig_sonar, with_patterns

HZ = np.array([10e3, 20e3, 30e3])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    options = {"n_pings": 201, "n_samples": 100, "image_shape": (2, 2), "sets": [(1, 2)], "scenes": 1}
    return writer.write_data_set(tmp_path_factory.mktemp("airsas"), **options)


def read(root):
    path = root / "scenes/t1e2_01.h5"
    return read_scene(root, path, 1).pings, read_airsas_sonar(root, [path], 1, tilt_deg=25)


def spoilt(original, tmp_path, name, where, value):
    root = shutil.copytree(original, tmp_path / "airsas")
    with h5py.File(root / "scenes/t1e2_01.h5", "r+") as file:
        file[f"na/{name}"][where] = value
    return root


@pytest.mark.parametrize(
    ("name", "where", "value"),
    [
        ("temperature", np.s_[:, 77], 0),
        ("temperature", np.s_[1, 0], 0),
        ("temperature", np.s_[0, 50:60], 0),
        ("temperature", np.s_[0, 200], 25),
        ("temperature", np.s_[0, 3], -999),
        ("temperature", np.s_[:, 3], np.inf),
        ("humidity", np.s_[0, 9], np.nan),
        ("humidity", np.s_[0, 9], 0),
        ("position", np.s_[0, 0], np.nan),
        ("position", np.s_[0, 90], 0),
        ("position", np.s_[0, 200], 0),
    ],
)
def test_a_dropout_is_bridged_and_announced(original, tmp_path, capsys, name, where, value):
    true_pings, true_sonar = read(original)
    assert not capsys.readouterr().err
    pings, sonar = read(spoilt(original, tmp_path, name, where, value))
    assert f"t1e2_01.h5: na/{name} has " in (notes := capsys.readouterr().err)
    assert f"(the first is {value if np.isfinite(value) else 'nan'}); bridged" in notes
    np.testing.assert_allclose(pings.sound_speed_m_s, true_pings.sound_speed_m_s, atol=0.15)
    np.testing.assert_allclose(pings.tx_m, true_pings.tx_m, atol=5 * writer.POSITION_ERROR_M)
    assert sonar.rail == pytest.approx(true_sonar.rail, rel=0.05)
    for field in (
        "sound_speed_error_m_s",
        "position_error_m",
    ):
        assert getattr(sonar, field) == pytest.approx(getattr(true_sonar, field), rel=0.05)


@pytest.mark.parametrize(
    ("name", "where", "value", "words"),
    [
        ("temperature", np.s_[0, 50:61], 0, "11 of 201 readings.*at most 5% are bridged"),
        ("temperature", np.s_[0, 20:], 0, "at most 5%"),
        ("temperature", np.s_[0], 0, "a probe is dead"),
        ("temperature", np.s_[:], 0, "a probe is dead"),
        ("humidity", np.s_[:], np.nan, "201 of 201"),
        ("position", np.s_[0, ::10], np.nan, "at most 5%"),
    ],
)
def test_a_log_with_more_lost_is_refused(original, tmp_path, name, where, value, words):
    with pytest.raises(InputError, match=f"t1e2_01.h5: na/{name}.*{words}"):
        read(spoilt(original, tmp_path, name, where, value))


def pattern_from(root, angles_deg, gain, notes=None):
    (folder := root / "characterization data").mkdir(exist_ok=True)
    np.savetxt(folder / "p.csv", np.column_stack([angles_deg, 20 * np.log10(gain)]), "%.5f", ",")
    return read_pattern(root, "p.csv", notes)


def about(axis_deg, angles_deg, shape=writer.speaker_gain):
    return shape(np.abs((np.asarray(angles_deg) - axis_deg + 180) % 360 - 180)[:, None], HZ)


@pytest.mark.parametrize("shape", [writer.speaker_gain, writer.microphone_gain])
@pytest.mark.parametrize(
    ("axis_deg", "angles_deg"),
    [
        (90, range(0, 181, 5)),
        (90, range(-180, 181, 5)),
        (180, range(0, 360, 1)),
        (180, range(-180, 181, 5)),
        (180, range(0, 181, 5)),
        (180, range(90, 271, 2)),
        (270, range(0, 361, 10)),
        (-125, range(-180, 180, 5)),
    ],
)
def test_the_axis_of_a_pattern_is_found(tmp_path, shape, axis_deg, angles_deg):
    pattern = pattern_from(tmp_path, angles_deg, about(axis_deg, angles_deg, shape), notes := [])
    np.testing.assert_allclose(pattern.gain.T, about(0, pattern.angles_deg, shape), atol=1e-5)
    assert len(notes) == 1 and "taken as the axis" in notes[0]


def test_a_pattern_with_no_single_lobe_or_in_radians_is_refused(tmp_path):
    angles_deg = np.arange(-180, 181, 5)
    with pytest.raises(InputError, match=r"p\.csv: there is no single main lobe"):
        pattern_from(tmp_path, angles_deg, about(0, np.abs(angles_deg) - 90))
    with pytest.raises(InputError, match="must be in degrees"):
        pattern_from(tmp_path, np.radians(angles_deg), about(0, angles_deg))


@pytest.mark.parametrize("gap", ["NaN", "", "#N/A", "-Inf"])
def test_a_gap_in_a_pattern_is_bridged_and_many_are_refused(tmp_path, gap):
    writer.write_characterization(tmp_path)
    path = tmp_path / "characterization data/speakerPattern.csv"
    whole = read_pattern(tmp_path, path.name)
    rows = [line.split(",") for line in path.read_text().splitlines()]

    def with_gaps(lines):
        for line in lines:
            rows[line][2] = gap
        path.write_text("\n".join(map(",".join, rows)))
        return read_pattern(tmp_path, path.name, notes)

    notes = []
    np.testing.assert_allclose(with_gaps([37]).gain, whole.gain, atol=0.015)
    assert len(notes) == 1 and "20 kHz has 1 of 73 readings" in notes[0]
    with pytest.raises(InputError, match=r"speakerPattern\.csv: the gain at 20 kHz has 4 of 73"):
        with_gaps([3, 4, 5])


def noisy_pattern(root, shape, noise_db, seed, notes=None):
    angles_deg = np.arange(181)
    noise = 10 ** (np.random.default_rng(seed).normal(0, noise_db, (181, 3)) / 20)
    return pattern_from(root, angles_deg, about(0, angles_deg, shape) * noise, notes)


@pytest.mark.parametrize("shape", [writer.speaker_gain, writer.microphone_gain])
@pytest.mark.parametrize("noise_db", [0.1, 0.5])
def test_noise_is_smoothed_and_moves_no_axis(tmp_path, shape, noise_db):
    pattern = noisy_pattern(tmp_path, shape, noise_db, 7, notes := [])
    assert np.std(pattern.gain.T - about(0, pattern.angles_deg, shape)) < 0.4 * noise_db / 8.7
    assert len(notes) == 1 and "smoothed" in notes[0]


@pytest.mark.long
def test_noisy_patterns_keep_the_fast_route(tmp_path):
    tx, rx = (noisy_pattern(tmp_path, shape, 0.1, 8) for shape in (writer.speaker_gain, writer.microphone_gain))
    sonar = with_patterns(rig_sonar(n_pings=1001, n_samples=3000), tx, rx)
    interface = Interface(x_m=(0.31, 5.19), y_m=(0.06, 2.5), lambert=0.033)
    assert lambert_sum(Simulator(sonar, Model()).nominal, interface, 10**6) is not direct_sum
