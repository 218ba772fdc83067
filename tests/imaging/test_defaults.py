from dataclasses import replace

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.imaging.defaults import default_pixel_m, default_spans_m
from tests.imaging.reference import RATE_HZ, hand_built_echo

TURN = np.linspace(0, 2 * np.pi, 36, endpoint=False)
LINE = np.linspace(0, 6, 36)


@pytest.mark.parametrize(("top_hz", "pixel_m"), [(30e3, 0.003), (13e3, 0.007)])
def test_the_pixel_is_a_quarter_of_the_shortest_wavelength(top_hz, pixel_m):
    pulse = sf.chirp(top_hz, top_hz / 3, 2e-3, RATE_HZ)
    assert default_pixel_m(sf.Recording(hand_built_echo(pulse, 300), pulse)) == pixel_m


@pytest.mark.parametrize("has_replica", [True, False])
@pytest.mark.parametrize("speeds_m_s", [(325, 343, 360), (1420, 1500, 1560)])
def test_no_echo_and_no_weather_changes_a_sonars_pixel(has_replica, speeds_m_s):
    rng = np.random.default_rng(0)
    for top_hz in np.linspace(20e3, 32e3, 25):  # across the steps from 4 to 3 mm, and from 2 to 1 cm
        pulse = sf.chirp(top_hz, 10e3, 1e-3, RATE_HZ)
        echo = hand_built_echo(pulse, 300)
        scenes = [
            replace(echo, samples=echo.samples + rng.normal(0, noise, 1000), sound_speed_m_s=speed_m_s)
            for noise, speed_m_s in zip((0, 0.3, 10), speeds_m_s, strict=True)
        ]
        assert len({default_pixel_m(sf.Recording(pings, pulse if has_replica else None)) for pings in scenes}) == 1


@pytest.mark.parametrize(
    ("x_m", "y_m", "spans_m"),
    [
        (LINE, 0 * LINE, [(0, 6), (0, 4)]),
        (LINE / 6, 0 * LINE, [(-1.5, 2.5), (0, 4)]),
        (np.cos(TURN), np.sin(TURN), [(-1, 1), (-1, 1)]),
        (0 * LINE, LINE, [(-4, 4), (-4, 10)]),
    ],
)
def test_the_extent_follows_the_track(x_m, y_m, spans_m):
    track_m = np.column_stack([x_m, y_m, np.full(36, 4.0)])
    pings = sf.Pings(np.zeros((36, 10)), 100, track_m, track_m, 100)  # a range of 5 m, from 3 m above the plane
    np.testing.assert_allclose(default_spans_m(pings, z_m=1), spans_m, atol=1e-12)
    with pytest.raises(sf.InputError, match="short of the plane"):
        default_spans_m(pings, z_m=-2)
