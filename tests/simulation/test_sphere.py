from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate, hilbert

import sas_fidelity as sf
from sas_fidelity.core.transducers import OMNIDIRECTIONAL
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.sphere import sphere_echoes
from tests.measures import error_db
from tests.simulation.reference import form_function, sphere_sum
from tests.simulation.rigs import MODELS, SONAR, with_errors

RADIUS_M = 0.051
PATHS = [(0, 0), (1, 0), (0, 1), (1, 1)]


def test_backscatter_values():
    found = np.abs(sf.sphere_form_function([0.05, 1, 5, 10, 100]))
    np.testing.assert_allclose(found, [0.0041614, 0.93812, 1.03981, 0.97858, 0.99924], rtol=2e-5)


def test_every_angle_matches_scipys_bessel_functions():
    ka, angles_rad = np.geomspace(1e-3, 200, 40), np.linspace(0, np.pi, 9)
    found = sf.sphere_form_function(ka, angles_rad[:, None])
    np.testing.assert_allclose(found, form_function(ka, angles_rad), rtol=1e-6, atol=1e-11)


def test_the_limits_of_small_and_large_spheres():
    angles_rad = np.linspace(0, np.pi, 7)
    rayleigh = -2 / 3 * 1e-6 * (1 - 1.5 * np.cos(angles_rad))
    np.testing.assert_allclose(sf.sphere_form_function(1e-3, angles_rad), rayleigh, rtol=1e-4)
    assert sf.sphere_form_function(0) == 0
    assert sf.sphere_form_function(3000) == pytest.approx(np.exp(-6000j), abs=2e-3)


@pytest.mark.parametrize("arguments", [(np.nan,), (-1,), (1e9,), ([1, 2], [1, 2, 3]), (1j,)])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(sf.InputError, match="ka"):
        sf.sphere_form_function(*arguments)


def test_the_first_echo_comes_a_diameter_early_with_the_mirrors_strength():
    sonar = replace(
        Simulator(SONAR, MODELS["model"]).nominal,
        tx_m=np.array([[0, 0, RADIUS_M]]),
        rx_m=np.array([[0, 0, RADIUS_M]]),
        sound_speed_m_s=np.array([340.0]),
        transmitter=OMNIDIRECTIONAL,
        absorption_db_m=np.zeros_like,
    )
    ping = sphere_echoes(sonar, np.array([[0, 1.02, RADIUS_M]]), RADIUS_M, 1, 0)[0]
    compressed = hilbert(correlate(ping, SONAR.pulse, "valid")) / np.sum(SONAR.pulse**2)
    assert np.abs(compressed).argmax() == 600 - 30
    assert compressed[570].real == pytest.approx(RADIUS_M / 2 / 1.02**2, rel=0.03)


@pytest.mark.parametrize(
    ("model", "most_bounces", "reflection", "radius_m"),
    [("model", 0, 1, RADIUS_M), ("model", 1, 1, RADIUS_M), ("broadband", 2, -0.7, RADIUS_M), ("model", 2, 1, 0.01)],
)
def test_spheres_and_their_multipath_match_the_float64_sum(model, most_bounces, reflection, radius_m):
    sonar = with_errors(Simulator(SONAR, MODELS[model]).nominal, 4)
    # The third echo straddles the record's end, and the fourth lies beyond it.
    centres_m = np.array([[x_m, y_m, radius_m] for x_m, y_m in [(0.6, 0.866), (1.2, 0.3), (0.7, 1.5), (0.7, 2.5)]])
    paths = [path for path in PATHS if sum(path) <= most_bounces]
    found = sphere_echoes(sonar, centres_m, radius_m, reflection, most_bounces)
    expected = sphere_sum(sonar, centres_m, radius_m, reflection, paths)
    assert error_db(found, expected) < -48
    assert error_db(found[:, -100:], expected[:, -100:]) < -40
