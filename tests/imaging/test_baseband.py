"""Baseband pings, and sonars that move during the ping."""

from dataclasses import replace

import numpy as np
import pytest

import sas_fidelity as sf
from benchmarks.sonar import baseband_against_passband, focus_m
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.imaging.defaults import default_pixel_m, default_spans_m
from tests.imaging.reference import Tones, track_m
from tests.measures import error_db

WATER = sf.Sonar.preset("water-300khz", noise_level_db=None)
AXIS_M = np.arange(-20, 21) * 0.003


def peak_of(pings, centre_m=(0, 45)):
    image = sf.beamform(pings, centre_m[0] + AXIS_M, centre_m[1] + AXIS_M)
    row, column = np.unravel_index(np.abs(image).argmax(), image.shape)
    return (AXIS_M[column], AXIS_M[row]), image[row, column]


@pytest.mark.parametrize(("carrier_hz", "range_m"), [(0, 1), (300e3, 1), (300e3, 45), (900e3, 300)])
@pytest.mark.parametrize("velocity_m_s", [(0, 0, 0), (3, -2, 1)])
def test_the_image_is_the_sum_at_each_echos_true_arrival(carrier_hz, range_m, velocity_m_s):
    tx_m, start_s = track_m(9), (2 * range_m - 1) / 1500
    tones = Tones(tx_m, tx_m + 0.1, 1500, start_s, 400, (-35e3, 35e3) if carrier_hz else (10e3, 30e3))
    pings = replace(tones.pings, carrier_hz=carrier_hz, velocity_m_s=velocity_m_s)
    x_m, y_m = np.linspace(-0.3, 0.3, 70), range_m + np.linspace(0, 0.5, 19)
    pixels_m, expected = np.stack(np.broadcast_arrays(x_m, y_m[:, None], 0.2), axis=-1), 0
    for p in range(9):
        time_s = np.zeros(pixels_m.shape[:2])
        for _ in range(8):
            heard_m = tones.rx_m[p] + time_s[..., None] * velocity_m_s
            time_s = sum(np.linalg.norm(pixels_m - place_m, axis=-1) for place_m in (tx_m[p], heard_m)) / 1500
        expected += tones.at(p, time_s - start_s) * np.exp(2j * np.pi * carrier_hz * time_s)
    assert error_db(sf.beamform(pings, x_m, y_m, 0.2), expected) < -40


@pytest.mark.parametrize("range_m", [30, 60])
@pytest.mark.parametrize(
    "options", [{}, {"moving": False}, {"pulse_s": 0.04}, {"sweep": "hyperbolic", "pulse_s": 0.04}]
)
def test_a_point_focuses_to_the_theoretical_resolution(range_m, options):
    sonar = sf.Sonar.preset("water-300khz", **options)
    assert sonar.resolution_m == pytest.approx((0.05 / 2, 1500 / (2 * 60e3)), rel=0.05)
    assert focus_m(sonar, range_m) == pytest.approx(sonar.resolution_m, rel=0.1)


def test_baseband_and_passband_give_one_image():
    assert baseband_against_passband() > 0.999


def test_a_moving_sonar_puts_a_point_in_its_place_with_its_phase_unless_the_motion_is_ignored():
    pings = sf.simulate_points([[0, 45, 0]], [1j], WATER.covering(AXIS_M, 45 + AXIS_M))
    place_m, value = peak_of(sf.compress(pings, WATER.pulse))
    assert place_m == (0, 0)
    assert np.angle(value) == pytest.approx(np.pi / 2, abs=0.02)
    assert peak_of(sf.compress(replace(pings, velocity_m_s=(0, 0, 0)), WATER.pulse))[0][0] < -0.04


@pytest.mark.parametrize("doppler", [True, False])
def test_a_long_real_pulse_focuses_from_a_moving_sonar_as_from_a_still_one(doppler):
    tx_m, pulse = np.outer(np.arange(-40, 41), [0.03, 0, 0]), sf.chirp(30e3, 15e3, 0.05, 1e5)
    sonar = sf.Sonar(tx_m, tx_m + 0.3, 1500, pulse, 1e5, 5600, start_s=0.011, doppler=doppler)
    moving, still = (
        sf.compress(sf.simulate_points([[0, 10, 0]], [1], sonar, velocity_m_s=velocity_m_s), pulse, doppler=doppler)
        for velocity_m_s in ((1.5, 0.3, 0), (0, 0, 0))
    )
    assert sf.beamform(moving, [0], [10]) == pytest.approx(sf.beamform(still, [0], [10]), rel=0.03)


def test_a_swaying_yawing_array_focuses_as_well_as_a_steady_one():
    time_s, peaks = np.linspace(0, 4, 41), []
    for sway in (0, 1):
        swing = sway * np.column_stack([np.sin(2 * time_s), np.cos(1.5 * time_s), np.sin(time_s)])
        track = sf.Track(time_s, np.outer(1.5 * time_s, [1, 0, 0]) + [-3, 0, 10] + 0.05 * swing, swing)
        sonar = sf.Sonar.on_track(
            track,
            np.arange(11) * 0.35,
            range_m=(45, 47),
            rx_offsets_m=np.outer(np.arange(-16, 16) / 30, [1, 0, 0]),
            **{name: getattr(WATER, name) for name in ("pulse", "sample_rate_hz", "carrier_hz")},
            sound_speed_m_s=1500,
        )
        place_m, value = peak_of(sf.compress(sf.simulate_points([[0, 45, 0]], [1], sonar), sonar.pulse))
        assert place_m == (0, 0)
        peaks.append(value)
    assert peaks[1] == pytest.approx(peaks[0], rel=0.03)


@pytest.mark.parametrize(("low_hz", "kept"), [(0, 3), (250e3, 3), (290e3, 2), (310e3, 1)])
def test_cleaning_baseband_keeps_the_carrier_and_cuts_below_a_true_frequency(low_hz, kept):
    tones = np.exp(2j * np.pi * np.outer([25e3, 0, -25e3], np.arange(2000) / 8e4))
    pings = sf.Pings([tones.sum(axis=0)], 8e4, [[0, 0, 0]], [[0, 0, 0]], 1500, start_s=0.04, carrier_hz=3e5)
    cleaned = sf.clean(pings, pulse_s=4e-3, low_hz=low_hz).samples[0]
    assert error_db(cleaned[200:-200], tones[:kept].sum(axis=0)[200:-200]) < -36


def test_the_default_image_of_baseband_follows_the_band_and_the_gate():
    pings = sf.simulate_points([], [], WATER.thinned(4))
    assert default_pixel_m(sf.Recording(pings, WATER.pulse)) == 0.007
    (west_m, east_m), (south_m, north_m) = default_spans_m(pings, 0)
    assert (west_m, east_m) == pytest.approx(pings.tx_m[[0, -1], 0], abs=0.3)
    assert 28 < south_m < 30 < 60 < north_m < 64


def test_the_studys_chain_images_raw_baseband():
    pings = sf.simulate_points([[0, 45, 0]], [1], WATER.covering(AXIS_M, 45 + AXIS_M))
    options = {"side_px": AXIS_M.size, "pixel_m": 0.003, "field_of_view_deg": 120, "low_hz": 10e3}
    chip = form_chips(sf.Recording(pings, WATER.pulse), [(0, 45)], **options).values[0]
    assert error_db(chip, sf.beamform(sf.compress(pings, WATER.pulse), AXIS_M, 45 + AXIS_M)) < -40


def test_real_samples_cannot_be_baseband():
    with pytest.raises(sf.InputError, match="samples is real, but carrier_hz is 300000"):
        sf.Pings(np.ones((1, 9)), 8e4, [[0, 0, 0]], [[0, 0, 0]], 1500, carrier_hz=3e5)


def test_an_arrays_aperture_does_not_grow_by_whole_transmissions():
    silence = sf.simulate_points([], [], WATER.covering((0, 1), 30), carrier_hz=0, pulse=[1], band_hz=(0, 1))
    ones = replace(silence, samples=np.ones(silence.samples.shape, complex), carrier_hz=1e-9)
    counts = sf.beamform(ones, np.linspace(0, 1, 50), [30], 0, WATER.field_of_view_deg).real
    assert np.ptp(counts) < 1.1 < 180 < counts.min()
