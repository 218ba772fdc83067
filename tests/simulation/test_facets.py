"""Faceted plates and spheres against their closed forms, through the same sum that makes the letters."""

import numpy as np
import pytest

from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.targets.facets import OPEN_M, Facets, facet_echoes
from sas_fidelity.simulation.targets.letters import FACETS_PER_WAVELENGTH, divided
from tests.measures import error_db
from tests.simulation.reference import form_function
from tests.simulation.rigs import SONAR

SPEED_M_S, RANGE_M, N_SAMPLES = 343.0, 10.0, 6250
BAND = slice(625, 1876, 25)
FREQUENCIES_HZ = np.fft.rfftfreq(N_SAMPLES, 1e-5)[BAND]  # 10 to 30 kHz
K = 2 * np.pi * FREQUENCIES_HZ / SPEED_M_S
FACET_M = SPEED_M_S / 30e3 / FACETS_PER_WAVELENGTH
WIDTH_M, HEIGHT_M, RADIUS_M = 0.08, 0.05, 0.051


def convex(centres_m, normals, areas_m2):
    arrays = (np.reshape(array, (3, -1)).astype(np.float32, order="C") for array in (centres_m, normals))
    areas_m2 = areas_m2.ravel().astype(np.float32)
    return Facets(*arrays, areas_m2, np.zeros(areas_m2.size, np.int32), np.full((1, 1), OPEN_M, np.float32), 0.0)


def plate():
    """Upright, and facing +x."""
    (y_m, widths_m), (z_m, heights_m) = (divided(-side_m / 2, side_m / 2, FACET_M) for side_m in (WIDTH_M, HEIGHT_M))
    y_m, z_m = np.meshgrid(y_m, z_m)
    return convex([0 * y_m, y_m, z_m], [0 * y_m + 1, 0 * y_m, 0 * y_m], np.outer(heights_m, widths_m))


def sphere(facet_m=FACET_M):
    along_m, widths_m = divided(0, np.pi * RADIUS_M, facet_m)
    count = int(2 * np.pi * RADIUS_M / facet_m)
    polar, around = np.meshgrid(along_m / RADIUS_M, 2 * np.pi * np.arange(count) / count)
    normals = np.array([np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)])
    return convex(RADIUS_M * normals, normals, widths_m * np.sin(polar) * 2 * np.pi * RADIUS_M / count)


def amplitudes(facets, tx_deg, rx_deg, heading_deg=0.0):
    """(pings, frequencies): the amplitude of a point at the origin with the same echo, for level bearings from +x."""
    tx_m, rx_m = (
        RANGE_M * np.column_stack([np.cos(rad), np.sin(rad), 0 * rad]) for rad in np.radians([tx_deg, rx_deg])
    )
    sonar = Sonar(tx_m, rx_m, SPEED_M_S, SONAR.pulse, 1e5, N_SAMPLES)
    samples = facet_echoes(facets, sonar, np.zeros((1, 2)), np.array([heading_deg]), 0.0, 0)
    unit = np.fft.rfft(SONAR.pulse, N_SAMPLES)[BAND] * np.exp(-2j * K * RANGE_M) / RANGE_M**2
    return np.fft.rfft(samples)[:, BAND] / unit


def worst_db(found, expected):
    return np.abs(20 * np.log10(np.abs(found / expected))).max()


def test_a_plate_at_broadside_returns_its_area_over_the_wavelength():
    found, expected = amplitudes(plate(), [0], [0]), 1j * WIDTH_M * HEIGHT_M * FREQUENCIES_HZ / SPEED_M_S
    assert worst_db(found, expected) < 0.05
    assert error_db(found[0], expected) < -25  # the phase too, but for the wavefront's curve


@pytest.mark.parametrize("tx_deg", [None, 20], ids=["monostatic", "bistatic"])
def test_a_turned_plate_has_the_sinc_pattern(tx_deg):
    rx_deg = np.arange(-60.0, 61, 2)
    tx_deg = rx_deg if tx_deg is None else np.full_like(rx_deg, tx_deg)
    found = amplitudes(plate(), tx_deg + 35, rx_deg + 35, heading_deg=35)
    angles_rad = np.radians([tx_deg, rx_deg])[..., None]
    phase = K * WIDTH_M / 2 * np.sin(angles_rad).sum(axis=0)
    expected = 1j * K * WIDTH_M * HEIGHT_M / (4 * np.pi) * np.cos(angles_rad).sum(axis=0) * np.sinc(phase / np.pi)
    lobes = (np.abs(np.sin(phase)) > 0.3) | (np.abs(phase) < 1)  # a null has no level to compare
    assert worst_db(found[lobes], expected[lobes]) < 0.2
    assert error_db(found, expected) < -25


def test_a_plate_is_dark_unless_both_transducers_face_it():
    found = amplitudes(plate(), [180, 100, 0, 80], [180, 0, 100, 0])
    assert np.any(found, axis=1).tolist() == [False, False, False, True]


@pytest.mark.parametrize(("apart_deg", "least_ka"), [(0, 9), (15, 9), (30, 14)])
def test_the_studys_sphere_matches_the_exact_series_within_1_db(apart_deg, least_ka):
    """ka runs to 28. What is left is mostly the creeping wave, which the approximation lacks."""
    large = least_ka <= K * RADIUS_M
    found = amplitudes(sphere(), [10], [10 + apart_deg])[:, large]
    expected = RADIUS_M / 2 * form_function(K[large] * RADIUS_M, np.radians([180 - apart_deg])).conj()
    assert worst_db(found, expected) < 1
    assert error_db(found, expected) < -18


def test_a_sphere_converges_on_the_kirchhoff_integral():
    turn = np.exp(2j * K * RADIUS_M)
    expected = RADIUS_M / 2 * (turn - (turn - 1) / (2j * K * RADIUS_M))
    found = [amplitudes(sphere(scale * FACET_M), [10], [10])[0] for scale in (2, 1, 0.5)]
    assert worst_db(found[0], expected) > 1
    assert max(worst_db(finer, expected) for finer in found[1:]) < 0.15
