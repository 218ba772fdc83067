"""Texture gives back its stated statistics, in the points and in images by either route."""

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.seabed.routes import direct_sum, lambert_sum
from sas_fidelity.simulation.seabed.texture import Ripples, patchy, rippled
from sas_fidelity.simulation.simulator import Simulator
from tests.simulation.rigs import INTERFACE, SONAR

TRACK_M = np.array([0, -0.2, 0.7])


def factors(texture, interface, spacing_m, *settings):
    """x_m, y_m and the texture's factors, each (x, y) on a grid."""
    rng = np.random.default_rng(0)
    ones = ((x_m, y_m, np.ones(len(x_m))) for x_m, y_m, _ in interface.draw_gaussian_field(spacing_m, rng))
    parts = list(map(np.concatenate, zip(*texture(interface, ones, *settings, rng), strict=True)))
    return [part.reshape(len(np.unique(parts[0])), -1) for part in parts]


def correlation_length_m(field, spacing_m):
    """The lag along the first axis at which the correlation falls to 1/e."""
    field, lags = field - field.mean(), np.arange(1, len(field) // 8)
    correlation = np.array([np.mean(field[lag:] * field[:-lag]) for lag in lags]) / field.var()
    return spacing_m * np.interp(-np.exp(-1), -np.minimum.accumulate(correlation), lags)


def strongest_wave(field, spacing_m):
    """The wavelength and direction at the centroid of the spectrum's peak, for a field (x, y)."""
    power = np.abs(np.fft.rfft2(field - field.mean(), [2 * side for side in field.shape])) ** 2
    along, across = np.fft.fftfreq(2 * field.shape[0], spacing_m), np.fft.rfftfreq(2 * field.shape[1], spacing_m)
    waves = along[:, None] + 1j * across
    wave = waves.flat[power.argmax()]
    for _ in range(3):
        wave = np.average(waves, weights=power * (np.abs(waves - wave) < 0.4 * abs(wave)))
    return 1 / abs(wave), np.angle(wave, deg=True)


@pytest.mark.parametrize(("spread_db", "length_m"), [(1.5, 0.1), (4.0, 0.05)])
def test_patches_have_their_spread_their_length_and_unit_mean_intensity(spread_db, length_m):
    interface = Interface(x_m=(-30 * length_m, 50 * length_m), y_m=(1, 1 + 80 * length_m), lambert=1)
    *_, found = factors(patchy, interface, length_m / 5, spread_db, length_m)
    level_db = 20 * np.log10(found)
    assert np.mean(found**2) == pytest.approx(1, abs=0.05)
    assert level_db.std() == pytest.approx(spread_db, rel=0.05)
    for field in (level_db, level_db.T):
        assert correlation_length_m(field, length_m / 5) == pytest.approx(length_m, rel=0.05)


@pytest.mark.parametrize(
    "ripples",
    [
        Ripples(amplitude_m=0.001, wavelength_m=0.05, direction_deg=60, irregularity=0.25),
        Ripples(amplitude_m=0.009, wavelength_m=0.06, direction_deg=135, irregularity=0.1),
    ],
    ids=["gentle", "far slopes face away"],
)
def test_ripples_have_their_wave_and_unit_mean_intensity_at_every_range(ripples):
    *_, found = factors(rippled, Interface(x_m=(-1, 3), y_m=(0.1, 2.5), lambert=1), 0.01, ripples, TRACK_M)
    found_m, found_deg = strongest_wave(found, 0.01)
    by_range = np.mean(found.reshape(400, 4, -1) ** 2, axis=(0, 2))
    assert found_m == pytest.approx(ripples.wavelength_m, rel=0.02)
    assert found_deg == pytest.approx(ripples.direction_deg, abs=1)
    np.testing.assert_allclose(by_range, 1, atol=0.01)


@pytest.mark.parametrize("amplitude_m", [0.002, 0.012])
def test_regular_ripples_follow_the_grazing_angle_on_their_slopes(amplitude_m):
    ripples = Ripples(amplitude_m=amplitude_m, wavelength_m=0.1, direction_deg=30, irregularity=0)
    x_m, y_m, found = factors(
        rippled, Interface(x_m=(0, 0.2 / np.sqrt(0.75)), y_m=(1, 2.5), lambert=1), 0.002, ripples, TRACK_M
    )
    wave = np.exp(2j * np.pi * (np.sqrt(0.75) * x_m + 0.5 * y_m) / 0.1)
    height_m = amplitude_m * np.imag(wave * np.exp(1j * np.angle(np.mean(found / wave))))
    slope = np.gradient(height_m, y_m[0], axis=1, edge_order=2)
    facing = np.maximum(0, 0.7 + slope * (y_m + 0.2))  # the normal (-slope, 1) times the step to the track
    np.testing.assert_allclose(found, facing / np.sqrt(np.mean(facing**2, axis=0)), atol=0.02)


def test_crests_wander_by_their_irregularity_over_four_wavelengths():
    ripples = Ripples(amplitude_m=1e-4, wavelength_m=0.02, direction_deg=90, irregularity=0.2)
    _, y_m, found = factors(rippled, Interface(x_m=(0, 4), y_m=(1, 3), lambert=1), 0.005, ripples, TRACK_M)
    phase = np.angle(((found - 1) * np.exp(-2j * np.pi * y_m / 0.02)).reshape(800, -1, 4).mean(axis=2))
    shift = np.unwrap(np.unwrap(phase, axis=1), axis=0) / (2 * np.pi)
    assert shift.std() == pytest.approx(0.2, rel=0.07)
    assert correlation_length_m(shift, 0.005) == pytest.approx(0.08, rel=0.07)


@pytest.mark.parametrize(("density_per_m", "direct"), [(200, True), (400, False)], ids=["direct", "wavenumber"])
def test_ripples_show_in_the_image_and_keep_its_level(density_per_m, direct):
    ripples = Ripples(amplitude_m=0.008, wavelength_m=0.08, direction_deg=60, irregularity=0)
    simulator = Simulator(SONAR, Model(ripples=ripples))
    assert (lambert_sum(simulator.nominal, INTERFACE, INTERFACE.n_points(density_per_m)) is direct_sum) == direct
    pings = simulator.backgrounds(INTERFACE, density_per_m)(np.random.default_rng(0))
    axis_m = np.arange(0.45, 1.05, 0.006)
    image = sf.beamform(sf.compress(pings, SONAR.pulse), axis_m, axis_m, field_of_view_deg=120)
    intensity = np.abs(image.T) ** 2
    found_m, found_deg = strongest_wave(intensity / intensity.mean(axis=0), 0.006)
    level_db = 20 * np.log10(pings.samples.std() / simulator.background_rms(INTERFACE))
    assert found_m == pytest.approx(0.08, rel=0.03)
    assert found_deg == pytest.approx(60, abs=2)
    assert abs(level_db) < 0.4
