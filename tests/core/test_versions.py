"""The files in version_1 are one small scene, its pings and its image, as the release before baseband wrote them."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.core.point_scene import PointScene, read_point_scene, write_point_scene
from sas_fidelity.simulation.points import simulate_scene
from tests.matlab_files import write_as_matlab
from tests.measures import error_db

RELEASED = Path(__file__).with_name("version_1")
WATER = sf.Sonar.preset("water-300khz").covering(0, 45).thinned(3)
SCENE = PointScene(np.array([[0.0, 45, 0]]), np.array([[1], [2j], [3]]), WATER)


def layout(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return file.attrs["format_version"], names


def test_released_files_open_whole_and_lead_to_each_other():
    recording, chips = sf.read_recording(RELEASED / "pings.h5"), sf.read_chips(RELEASED / "chips.h5")
    assert (recording.source, chips.source, recording.pings.carrier_hz) == ("released", "released", 0)
    assert error_db(simulate_scene(read_point_scene(RELEASED / "scene.h5")).samples, recording.pings.samples) < -80
    image = sf.beamform(sf.compress(recording.pings, recording.replica), chips.x_m[0], chips.y_m[0])
    assert error_db(image, chips.values[0]) < -80


def test_what_version_1_can_hold_is_still_written_as_it_was(tmp_path):
    sf.write_recording(tmp_path / "pings.h5", sf.read_recording(RELEASED / "pings.h5"))
    write_point_scene(tmp_path / "scene.h5", read_point_scene(RELEASED / "scene.h5"))
    for name in ("pings.h5", "scene.h5"):
        assert layout(tmp_path / name) == layout(RELEASED / name)


@pytest.mark.parametrize("change", [{"carrier_hz": 0}, {"velocity_m_s": (0, 0, 0)}, {}])
def test_baseband_or_motion_makes_version_2_which_older_releases_refuse(tmp_path, change):
    pings = replace(simulate_scene(SCENE), **change)
    sf.write_recording(tmp_path / "a.h5", sf.Recording(pings, WATER.pulse))
    assert layout(tmp_path / "a.h5")[0] == 2
    np.testing.assert_equal(vars(sf.read_recording(tmp_path / "a.h5").pings), vars(pings))


def test_an_underwater_scene_gives_the_same_pings_from_its_file(tmp_path):
    write_point_scene(tmp_path / "a.h5", SCENE)
    assert layout(tmp_path / "a.h5")[0] == 2
    assert error_db(simulate_scene(read_point_scene(tmp_path / "a.h5")).samples, simulate_scene(SCENE).samples) < -80


def test_a_rectangle_from_matlab_needs_only_its_size(tmp_path):
    record = {"pulse": [1, 0], "sample_rate_hz": 1e5, "n_samples": 9, "sound_speed_m_s": 1500, "carrier_hz": 3e5}
    places = {"points_m": [0, 1, 0], "amplitudes": 1, "tx_m": [0, 0, 1], "rx_m": [0, 0, 1], "tx_axis": [0, 1, 0]}
    size = {"tx_pattern/width_m": 0.05, "tx_pattern/height_m": 0.01, "tx_pattern/sound_speed_m_s": 1500}
    matrices = {name: np.reshape(value, (-1, 1)) for name, value in (record | places | size).items()}
    scene = read_point_scene(write_as_matlab(tmp_path / "a.h5", "scene", version=2.0, **matrices))
    assert scene.sonar.transmitter.pattern.rectangle == (0.05, 0.01, 1500, 0)
