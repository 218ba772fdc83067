"""The seabed's relief has the sizes that it is given, and changes smoothly with them."""

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.simulation.seabed.sediments import SEDIMENTS
from sas_fidelity.simulation.streams import Streams
from tests.measures import error_db

AXIS_M = np.arange(512) * 0.025


def surface(seed=0, axis_m=AXIS_M, **fields):
    return sf.Seabed(**fields).surface(axis_m, 40 + axis_m, Streams(np.random.default_rng(seed)))


def test_roughness_has_its_height_and_its_power_law():
    heights_m = surface(roughness_m=0.02, roughness_length_m=1, roughness_exponent=3.5).heights_m
    assert heights_m.std() == pytest.approx(0.02, rel=0.1)
    power = np.abs(np.fft.fft2(heights_m * np.outer(*[np.hanning(512)] * 2))) ** 2
    cycles_m = np.hypot(*np.meshgrid(*[np.fft.fftfreq(512, 0.025)] * 2))
    low, high = (power[np.abs(cycles_m / at - 1) < 0.2].mean() for at in (4, 12))
    assert np.log(low / high) / np.log(3) == pytest.approx(3.5, abs=0.3)


def test_ripples_have_their_wavelength_direction_and_height():
    heights_m = surface(ripples={"amplitude_m": 0.03, "wavelength_m": 0.4, "direction_deg": 60}).heights_m
    power, cycles_m = np.abs(np.fft.fft2(heights_m)[:256]) ** 4, np.fft.fftfreq(512, 0.025)
    wave = np.average(cycles_m + 1j * cycles_m[:256, None], weights=power)
    assert (1 / abs(wave), np.degrees(np.angle(wave))) == pytest.approx((0.4, 60), rel=0.05)
    assert np.ptp(heights_m) / 2 == pytest.approx(0.03, rel=0.1)


def test_rocks_and_patches_cover_their_share():
    rocky = surface(rocks={"per_m2": 3, "diameter_m": 0.2, "spread": 0})
    assert np.mean(rocky.heights_m > 0) == pytest.approx(1 - np.exp(-3 * np.pi * 0.01), rel=0.15)
    lambert = surface(patches=[{"seabed": {"sediment": "mud"}, "share": 0.3, "length_m": 0.5}]).lambert
    assert np.mean(lambert < (lambert.min() + lambert.max()) / 2) == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(
    "fields",
    [
        lambda k: {"roughness_m": 0.01 * k, "roughness_exponent": 3 * k, "roughness_length_m": k},
        lambda k: {"ripples": {"amplitude_m": 0.02, "wavelength_m": 0.4 * k, "direction_deg": 70 * k}},
        lambda k: {"rocks": {"per_m2": 5 * k, "diameter_m": 0.1 * k}},
        lambda k: {"patches": [{"seabed": {"roughness_m": 0.01}, "share": 0.5 * k, "length_m": k}]},
        lambda k: {"patchiness_db": 3 * k, "patch_length_m": 0.3 * k},
        lambda k: {"roughness_m": k - 1, "rocks": {"per_m2": k - 1}, "patchiness_db": k - 1},
    ],
)
def test_with_one_seed_a_slight_change_of_the_seabed_or_the_target_changes_the_image_slightly(fields):
    sonar, x_m, y_m = sf.Sonar.preset("water-300khz"), np.arange(-1, 1, 0.02), np.arange(44, 46, 0.02)

    def image(k):
        box = sf.Box(at_m=(k - 1, 45), length_m=0.3 * k, width_m=0.1, height_m=0.1 * k, heading_deg=30 * k)
        return sf.render(sf.Scene(sf.Seabed(**fields(k)), [box]), sonar, x_m, y_m)

    assert error_db(image(1 + 1e-5), image(1)) < -35


def test_reflection_is_rayleighs():
    sand = SEDIMENTS["sand"]._replace(fine_roughness_m=0, loss_db_per_wavelength=1e-9)
    assert sand.reflection(np.pi / 2, 0.005) == pytest.approx((1.9 * 1.1 - 1) / (1.9 * 1.1 + 1))
    assert abs(sand.reflection(np.arccos(1 / 1.1) - 0.01, 0.005)) == pytest.approx(1)
    assert abs(sand._replace(loss_db_per_wavelength=0.8).reflection(0.2, 0.005)) < 0.95


def test_addressed_numbers_are_white_and_the_same_wherever_they_are_asked_for():
    streams, cells = Streams(np.random.default_rng(0)), np.arange(-150, 150)
    speckle = streams.speckle("a", cells[:, None], cells)
    assert np.array_equal(streams.speckle("a", cells[7:9, None], cells[100:]), speckle[7:9, 100:])
    correlation = np.abs(np.fft.ifft2(np.abs(np.fft.fft2(speckle)) ** 2)).ravel() / speckle.size
    assert correlation[0] == pytest.approx(1, abs=0.02)
    assert correlation[1:].max() < 0.02
    assert abs(np.vdot(speckle, streams.speckle("b", cells[:, None], cells))) < 0.02 * speckle.size
