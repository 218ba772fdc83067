from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.signal import hilbert

import sas_fidelity as sf
from sas_fidelity.core.presets import AirSas
from tests.measures import error_db

WATER = sf.Sonar.preset("water-300khz", altitude_m=10)
RECORD = {"range_m": (30, 60), "pulse": np.ones(8), "sample_rate_hz": 8e4, "sound_speed_m_s": 1500, "carrier_hz": 3e5}


def test_seawater_absorbs_as_ainslie_and_mccolm_say():
    assert 1e3 * sf.seawater_absorption_db_m(300e3, 10, 35, 8) == pytest.approx(76, abs=0.5)
    fresh_db_m = 0.00049 * np.exp(-10 / 27) * 100**2 / 1e3  # viscosity alone
    np.testing.assert_allclose(sf.seawater_absorption_db_m([0, 100e3], salinity_ppt=0), [0, fresh_db_m])
    assert sf.seawater_absorption_db_m(300e3, depth_m=3000) < 0.8 * sf.seawater_absorption_db_m(300e3)


@pytest.mark.parametrize(("sweep", "midway_hz"), [("linear", 200e3), ("hyperbolic", 150e3)])
def test_a_chirp_sweeps_its_frequency_or_its_period_and_is_the_same_in_baseband(sweep, midway_hz):
    arguments, options = (300e3, 100e3, 4e-3, 1e6), {"sweep": sweep, "window": "hann"}
    analytic = hilbert(sf.chirp(*arguments, **options))
    assert np.angle(analytic[2000] / analytic[1999]) / (2 * np.pi) * 1e6 == pytest.approx(midway_hz, rel=1e-3)
    carrier = np.exp(2j * np.pi * 0.2 * np.arange(4000))
    assert error_db(sf.chirp(*arguments, **options, carrier_hz=200e3) * carrier, analytic) < -80


def test_the_air_preset_is_the_studys_sonar():
    params = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_text())
    assert AirSas(**params["sonar"]) == AirSas()
    assert sf.Sonar.preset("airsas", n_pings=7).tx_m[-1] == pytest.approx([0.28, 0, 0.7])


def test_the_water_preset_has_even_phase_centres_and_hears_its_whole_swath():
    assert WATER.band_hz == (270e3, 330e3)
    assert WATER.n_pings == 32 * len(np.unique(WATER.tx_m, axis=0))
    np.testing.assert_allclose(np.diff((WATER.tx_m + WATER.rx_m)[:, 0] / 2), 1 / 60, atol=1e-9)
    np.testing.assert_allclose(WATER.velocity_m_s, np.full((WATER.n_pings, 3), [1.5, 0, 0]), atol=1e-9)
    near, far = (WATER.covering((-10, 10), y_m) for y_m in (30, 60))
    assert near.start_s > WATER.start_s
    assert far.tx_m[-1, 0] + 0.5 > 10 + 60 * np.tan(np.radians(WATER.field_of_view_deg / 2))


@pytest.mark.parametrize(
    ("attitude_deg", "offset_m", "axis"),
    [
        ((0, 0, 90), (0, 1, 0), (-1, 0, 0)),  # yaw swings the bow to port
        ((0, 90, 0), (0, 0, -1), (0, 1, 0)),  # pitch lowers it
        ((90, 0, 0), (1, 0, 0), (0, 0, 1)),  # roll lifts the port side
        ((90, 0, 90), (0, 1, 0), (0, 0, 1)),  # about the vehicle's own keel
    ],
)
def test_attitude_turns_the_offsets_and_the_beams(attitude_deg, offset_m, axis):
    track = sf.Track.straight((0, 0, 10), (3, 0, 10), 1.5, attitude_deg)
    sonar = sf.Sonar.on_track(track, [1], rx_offsets_m=[(1, 0, 0)], moving=False, **RECORD)
    np.testing.assert_allclose(sonar.rx_m - [1.5, 0, 10], [offset_m], atol=1e-9)
    np.testing.assert_allclose(sonar.receiver.axis, [axis], atol=1e-9)
    assert not sonar.velocity_m_s.any()


def test_on_a_circle_the_sonar_looks_inward_and_its_receivers_follow_the_turn():
    track = sf.Track.circle((0, 0, 10), 40, 1.5)
    times_s = track.times_every(10)
    np.testing.assert_allclose(times_s, np.arange(26) * 10 / 1.5, rtol=1e-6)
    sonar = sf.Sonar.on_track(track, times_s, rx_offsets_m=[(0.5, 0, 0)], **RECORD)
    np.testing.assert_allclose(sonar.transmitter.axis[:, :2], -sonar.tx_m[:, :2] / 40, atol=1e-6)
    for after_s in (0.04, 0.06, 0.08):
        true_m = (0.5 - 40j) * np.exp(1j * (times_s + after_s) * 1.5 / 40)
        assert np.abs((sonar.rx_m + after_s * sonar.velocity_m_s) @ [1, 1j, 0] - true_m).max() < 1e-5


def test_a_heading_may_wrap_round():
    track = sf.Track([0, 1], [(0, 0, 0), (-1, 0, 0)], [(0, 0, 179), (0, 0, -179)])
    np.testing.assert_allclose(track.turned(np.array([0.5]), np.eye(3)[:1]), [(-1, 0, 0)], atol=1e-9)


def test_gaps_between_phase_centres_are_named_and_overlaps_are_not():
    assert sf.Sonar.preset("water-300khz", ping_interval_s=0.3).undersampling() is None
    assert "0.0333 m apart" in WATER.at(slice(None, None, 2)).undersampling()
    backward = np.arange(WATER.n_pings).reshape(-1, 32)[:, ::-1].ravel()
    assert WATER.at(backward).undersampling() is None


@pytest.mark.parametrize(("spacing_m", "is_sampled"), [(0.01, True), (0.03, False)])
def test_an_array_with_no_rectangles_is_judged_by_its_phase_centres_too(spacing_m, is_sampled):
    tx_m = np.outer(np.repeat(np.arange(5), 8) * 4 * spacing_m, [0, 1, 0])
    rx_m = tx_m + np.outer(np.tile(np.arange(8)[::-1], 5) * spacing_m, [0, 1, 0])
    sonar = sf.Sonar(tx_m, rx_m, 343.0, sf.chirp(30e3, 10e3, 1e-3, 1e5), 1e5, 100)
    assert (sonar.undersampling() is None) == is_sampled


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sf.Sonar.preset("water"), "choose airsas or water-300khz"),
        (lambda: sf.Sonar.preset("water-300khz", altitude=10), "no option altitude; it has altitude_m"),
        (lambda: sf.Sonar.preset("water-300khz", altitude_m=-1), "altitude_m: .* greater than 0"),
        (lambda: sf.Sonar.preset("water-300khz", range_m=(60, 30)), "range_m and x_m must ascend"),
        (lambda: sf.Sonar.preset("water-300khz", x_m=(0, 1e9)), "the limit is"),
        (lambda: sf.Sonar.preset("water-300khz", speed_m_s=2.5, ping_interval_s=0.35), "undersampled"),
        (lambda: sf.Sonar.preset("water-300khz", n_receivers=4), "overlap.*undersampled"),
        (lambda: sf.Sonar.preset("airsas", step_m=0.02), "undersampled.* 0.02 m apart"),
        (lambda: WATER.covering(100, 45), "no ping sees x from 100"),
        (lambda: WATER.covering(0, 100), "outside the range gate"),
        (lambda: WATER.covering(0, 10), "outside the range gate"),
        (lambda: WATER.covering([], 45), "x_m is empty"),
        (lambda: replace(WATER, carrier_hz=0), "pulse must hold real numbers, or else be baseband"),
        (lambda: replace(WATER, velocity_m_s=(100, 0, 0)), "velocity_m_s reaches 0.067"),
        (lambda: replace(WATER, start_s=-1), "start_s must not be negative"),
        (lambda: replace(WATER, band_hz=(1e3, 2e3)), "band_hz must ascend"),
        (lambda: sf.chirp(270e3, 330e3, 1e-3, 5e4, carrier_hz=3e5), "start_hz is 270000, which would alias"),
        (lambda: sf.chirp(0, 1e3, 1e-3, 5e4, sweep="hyperbolic"), "start_hz must be positive"),
        (lambda: sf.chirp(0, 1e3, 1e-3, 5e4, window="han ning"), "window must be"),
        (lambda: sf.rectangle_pattern(-1, 1, 1500), "width_m must not be negative"),
        (lambda: sf.Transducer(sf.rectangle_pattern(1, 1, 1500), (1, 0, 0)).sides, "must differ from axis"),
        (lambda: sf.seawater_absorption_db_m(1e5, temperature_c=283), "temperature_c must lie"),
        (lambda: sf.Track([0, 0], np.eye(3)[:2]), "time_s of a track must ascend"),
        (lambda: sf.Sonar.on_track(sf.Track([0, 1], np.eye(3)[:2]), [2], **RECORD), "within the track's, 0 to 1 s"),
    ],
)
def test_bad_input_gets_one_line_with_its_cause(make, words):
    with pytest.raises(sf.InputError, match=rf"^[^\n]*{words}[^\n]*$"):
        make()
