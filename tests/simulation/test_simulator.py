"""Whole scenes: their statistics, their errors and the stand-in."""

from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

import sas_fidelity as sf
from sas_fidelity.airsas.layout import scene_files
from sas_fidelity.airsas.recordings import read_airsas_sonar, read_scene
from sas_fidelity.core.point_scene import PointScene
from sas_fidelity.core.presets import AirSas
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.points import simulate_scene
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets
from tests.airsas.airsas_writer import write_data_set
from tests.measures import error_db
from tests.simulation.reference import echo_spectra, sphere_sum
from tests.simulation.rigs import INTERFACE, RIG, SONAR, STAND_IN

STEADY = replace(SONAR, position_error_m=0.0, sound_speed_error_m_s=0.0)
SPHERE = Targets(nominal_m=((0.75, 0.866),), square_m=0, diameter_m=0.102, reflection=1)
DENSITIES = (32, 128, 512, None)
N_SCENES = 8


def decibels(intensity):
    return 10 * np.log10(intensity)


def image(pings, x_m, y_m):
    compressed = sf.compress(sf.clean(pings, pulse_s=RIG.pulse_s, low_hz=10e3), SONAR.pulse)
    return sf.beamform(compressed, x_m, y_m, field_of_view_deg=120)


@pytest.fixture(scope="module")
def backgrounds():
    """By density: the pings of a few scenes."""
    makers = {density: Simulator(SONAR, Model()).backgrounds(INTERFACE, density) for density in DENSITIES}
    return {
        density: [make(np.random.default_rng([density or 0, scene])) for scene in range(N_SCENES)]
        for density, make in makers.items()
    }


@pytest.fixture(scope="module")
def speckle(backgrounds):
    """By density: pixels (scenes, y, x) about a resolution cell apart, over the dense scenes' rms in each row."""
    x_m, y_m = np.arange(0.6, 0.9, 0.008), np.arange(0.4, 1.0, 0.012)
    images = {
        density: np.array([image(pings, x_m, y_m) for pings in scenes]) for density, scenes in backgrounds.items()
    }
    level = np.log(np.mean(np.abs([images[512], images[None]]) ** 2, axis=(0, 1, 3)))
    trend = np.exp(np.polyval(np.polyfit(y_m, level, 2), y_m) / 2)[:, None]
    return {density: pixels / trend for density, pixels in images.items()}


@pytest.mark.parametrize("density", [512, None])
def test_dense_speckle_is_rayleigh(speckle, density):
    envelope = np.abs(speckle[density])
    assert envelope.mean() / envelope.std() == pytest.approx(1.913, abs=0.05)
    assert np.std(envelope**2) / np.mean(envelope**2) == pytest.approx(1, abs=0.05)


def test_sparser_fields_are_spikier(speckle):
    contrast = [np.std(np.abs(speckle[density]) ** 2) / np.mean(np.abs(speckle[density]) ** 2) for density in DENSITIES]
    assert contrast[0] > 2 * contrast[1] > 2.2 * contrast[2]


@pytest.mark.parametrize("density", DENSITIES)
def test_a_pixels_mean_over_scenes_is_zero(speckle, density):
    coherent = np.mean(np.abs(speckle[density].mean(axis=0)) ** 2) / np.mean(np.abs(speckle[density]) ** 2)
    assert coherent == pytest.approx(1 / N_SCENES, rel=0.12)


@pytest.mark.parametrize("density", [32, None])
def test_amplitudes_are_circular_gaussians_without_a_mean(density):
    rng = np.random.default_rng(0)
    strips = INTERFACE.draw_points(10 * density, rng) if density else INTERFACE.draw_gaussian_field(0.003, rng)
    x_m, y_m, amplitudes = map(np.concatenate, zip(*strips, strict=True))
    assert np.sum(np.abs(amplitudes) ** 2) == pytest.approx(0.033 * INTERFACE.area_m2, rel=0.01)
    unit = amplitudes / amplitudes.std()
    assert max(abs(unit.mean()), abs(np.mean(unit**2))) < 0.015
    counts = np.histogram2d(x_m, y_m, 40, [INTERFACE.x_m, INTERFACE.y_m])[0]
    assert counts.sum() == len(x_m)
    if density:  # strips leave no mark: the counts are Poisson
        assert len(x_m) == round(INTERFACE.area_m2 * 320**2)
        assert counts.var() / counts.mean() == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("density", DENSITIES)
def test_the_mean_spectrum_is_lamberts_integral_at_any_density(backgrounds, density):
    nominal, ping_numbers = Simulator(SONAR, Model()).nominal, np.arange(10, 200, 20)
    frequencies_hz, pulse = (part[100:300] for part in nominal.spectrum(1000))
    cells = (np.arange(16) + 0.5) / 16
    x_m, y_m = np.meshgrid(*(low + (high - low) * cells for low, high in (INTERFACE.x_m, INTERFACE.y_m)))
    points_m, expected = np.column_stack([x_m.ravel(), y_m.ravel(), np.zeros(x_m.size)]), 0
    for ping in ping_numbers:
        out_m, back_m = points_m - nominal.tx_m[ping], points_m - nominal.rx_m[ping]
        sines = 0.7 * 0.74 / np.linalg.norm(out_m, axis=1) / np.linalg.norm(back_m, axis=1)
        expected += sines @ np.abs(pulse * echo_spectra(nominal, ping, out_m, back_m, frequencies_hz)) ** 2
    expected *= 0.033 * INTERFACE.area_m2 / x_m.size / len(ping_numbers)
    found = np.mean(np.abs(np.fft.rfft([pings.samples for pings in backgrounds[density]])) ** 2, axis=(0, 1))[100:300]
    np.testing.assert_allclose(decibels((found / expected).reshape(4, -1).mean(axis=1)), 0, atol=0.3)


def test_scenes_do_not_depend_on_the_number_of_workers(monkeypatch, backgrounds):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    for density in (32, 512):
        pings = Simulator(SONAR, Model()).backgrounds(INTERFACE, density)(np.random.default_rng([density, 0]))
        np.testing.assert_array_equal(pings.samples, backgrounds[density][0].samples)


def test_targets_lie_anywhere_in_their_squares():
    targets, rng = SPHERE.model_copy(update={"square_m": 0.3048}), np.random.default_rng(0)
    offsets_m = np.concatenate([targets.draw_poses(rng)[0] for _ in range(500)]) - [0.75, 0.866]
    np.testing.assert_allclose([-offsets_m.min(axis=0), offsets_m.max(axis=0)], 0.1524, atol=3e-3)


def test_the_papers_model_has_one_pattern_one_bounce_and_no_noise():
    pings = Simulator(STEADY, Model(calibration=3)).targets(SPHERE)(np.random.default_rng(0))
    sonar = Simulator(STEADY, Model(pattern_hz=None)).nominal.thinned(1)
    piston = sf.piston_pattern(0.0191, 10e3, SONAR.sound_speed_m_s[0])
    sonar = replace(sonar, transmitter=sf.Transducer(piston, [0, 1, -np.tan(np.radians(25))]))
    expected = sphere_sum(sonar, np.array([[0.75, 0.866, 0.051]]), 0.051, 1, [(0, 0), (1, 0), (0, 1)])
    assert error_db(pings.samples[100], 3 * expected[0]) < -50


@pytest.mark.parametrize("error", ["position_error_m", "sound_speed_error_m_s"])
def test_each_ping_has_its_own_error_which_the_record_does_not_know(error):
    sphere = SPHERE.model_copy(update={"nominal_m": ((1.6, 0.5),), "diameter_m": 0.002})
    steady, shaken = (
        Simulator(sonar, Model(most_bounces=0)).targets(sphere)(np.random.default_rng(0))
        for sonar in (STEADY, replace(STEADY, **{error: getattr(SONAR, error)}))
    )
    for name in ("tx_m", "rx_m", "sound_speed_m_s"):
        np.testing.assert_array_equal(getattr(shaken, name), getattr(steady, name))
    path_errors_m = np.angle(np.fft.rfft(shaken.samples)[:, 200] / np.fft.rfft(steady.samples)[:, 200])
    path_errors_m *= SONAR.sound_speed_m_s[0] / (2 * np.pi * 20e3)
    range_m = np.linalg.norm(steady.tx_m - [1.6, 0.5, 0], axis=1)
    slope = (1.6 - steady.tx_m[:, 0]) / range_m if error == "position_error_m" else range_m / SONAR.sound_speed_m_s[0]
    draws = path_errors_m / (2 * slope)
    assert np.diff(draws).std() / np.sqrt(2) == pytest.approx(getattr(SONAR, error), rel=0.15)


def test_a_twin_of_a_data_sets_scene_forms_the_same_image(tmp_path):
    """The files have uneven positions, a drifting sound speed and a group delay; the twin needs none of them."""
    scene = {"n_pings": 201, "targets_m": ((0.75, 0.866),), "jitter_m": 0, "image_shape": (2, 2)}
    root = write_data_set(tmp_path, scenes=1, sets=((1, 2),), **scene)
    paths = scene_files(root, 1, 2)
    nominal = Simulator(read_airsas_sonar(root, paths, 1, tilt_deg=25), Model()).nominal
    twin = simulate_scene(PointScene([[0.75, 0.866, 0]], [0.025], replace(nominal, absorption_db_m=0)))
    x_m, y_m = np.linspace(0.73, 0.77, 15), np.linspace(0.84, 0.89, 15)
    assert error_db(image(twin, x_m, y_m), image(read_scene(root, paths[0], 1).pings, x_m, y_m)) < -35


def test_the_stand_ins_noise_is_white_and_30_db_below_a_background_in_every_scene():
    simulator = STAND_IN.simulator(SONAR, INTERFACE)
    make = simulator.backgrounds(INTERFACE, None)
    backgrounds = np.array([make(np.random.default_rng(seed)).samples for seed in range(N_SCENES)])
    for samples in (backgrounds[0], simulator.targets(SPHERE)(np.random.default_rng(0)).samples):
        # Before the first echo. Turning the phase of a pulse that has a mean leaves a faint, slow tail there.
        noise = samples[:, :300] - samples[:, :300].mean()
        assert decibels(np.mean(backgrounds**2) / np.mean(noise**2)) == pytest.approx(30, abs=0.4)
        spectrum = np.mean(np.abs(np.fft.fft2(noise).reshape(3, 67, 4, 75)) ** 2, axis=(1, 3))
        np.testing.assert_allclose(spectrum, spectrum.mean(), rtol=0.1)


def test_the_stand_in_adds_broadband_patterns_the_tweeter_and_the_double_bounce():
    quiet = STAND_IN.model_copy(update={"noise_below_background_db": 200})
    pings = quiet.simulator(STEADY, INTERFACE).targets(SPHERE)(np.random.default_rng(0))
    sonar = Simulator(STEADY, Model(pattern_hz=None)).nominal.thinned(1)
    flat = sphere_sum(sonar, np.array([[0.75, 0.866, 0.051]]), 0.051, 1, [(0, 0), (1, 0), (0, 1), (1, 1)])[0]
    expected = np.fft.irfft(np.fft.rfft(flat) / np.sqrt(1 + (np.fft.rfftfreq(1000, 1e-5) / 25e3) ** 4))
    assert error_db(pings.samples[100], expected) < -50


def test_the_stand_ins_background_is_patchy():
    def contrast(patchiness_db):
        simulator = STAND_IN.model_copy(update={"patchiness_db": patchiness_db}).simulator(SONAR, INTERFACE)
        pings = simulator.backgrounds(INTERFACE, None)(np.random.default_rng(0))
        intensity = np.abs(image(pings, np.arange(0.5, 1.0, 0.006), np.arange(0.5, 1.0, 0.01))) ** 2
        return np.std(intensity / intensity.mean(axis=1, keepdims=True))

    assert contrast(6) > 1.25 * contrast(0)


@pytest.mark.parametrize(
    ("field", "value"), [("stop_hz", 60e3), ("pulse_s", 1), ("receiver_offset_m", (0, 0, -1)), ("step_m", np.nan)]
)
def test_an_impossible_rig_is_refused_by_name(field, value):
    with pytest.raises(ValidationError, match=field):
        AirSas(**(dict(RIG) | {field: value}))
