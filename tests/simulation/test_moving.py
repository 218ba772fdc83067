"""Baseband, gates, rectangles and motion in the point sum."""

from dataclasses import replace

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.simulation.paths import MIRROR
from sas_fidelity.simulation.points import point_sum
from tests.measures import error_db
from tests.simulation.moving_reference import moving_sum

SONAR = sf.Sonar.preset("water-300khz", noise_level_db=None, pulse_s=2e-3).covering((-1, 1), (44, 46)).thinned(3)
RNG = np.random.default_rng(0)
POINTS_M, AMPLITUDES = RNG.uniform([-1, 44, 0], [1, 46, 0], (3, 3)), np.array([1, 1j, -2])
CODE = np.convolve(np.repeat(RNG.choice([-1, 1], 40), 4), np.hanning(9))
SLOW = {"carrier_hz": 0, "pulse": sf.chirp(10e3, 25e3, 2e-3, 8e4), "band_hz": (10e3, 25e3)}


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"doppler": False},
        {"velocity_m_s": (0, 0, 0)},
        {"velocity_m_s": (1.5, 1, -0.5)},
        {"pulse": sf.chirp(330e3, 270e3, 2e-3, 8e4, sweep="hyperbolic", carrier_hz=3e5)},
        {"pulse": CODE, "velocity_m_s": (1, 2, 0)},
        {"sound_speed_m_s": [1499, 1500, 1501], "start_s": SONAR.start_s + 3e-6},
        {"transmitter": sf.Transducer(sf.rectangle_pattern(0.1, 0.02, 1500), (0.2, 1, -0.3), along=(1, 0, 0.4))},
        {"receiver": sf.Transducer(sf.rectangle_pattern(0.2, 0, 1500, frequency_hz=3e5), (0, 1, 0))},
        SLOW,
        SLOW | {"velocity_m_s": (3, 5, 0)},
    ],
    ids=lambda change: "+".join(change),
)
def test_every_ping_matches_the_definition(change):
    sonar = replace(SONAR, **change)
    found, expected = sf.simulate_points(POINTS_M, AMPLITUDES, sonar).samples, moving_sum(sonar, POINTS_M, AMPLITUDES)
    assert max(map(error_db, found, expected)) < -42


@pytest.mark.parametrize("left_out", [{"doppler": False}, {"velocity_m_s": (0, 0, 0)}])
def test_the_motion_and_its_doppler_effect_both_matter_at_this_speed(left_out):
    expected = moving_sum(SONAR, POINTS_M, AMPLITUDES)
    assert error_db(sf.simulate_points(POINTS_M, AMPLITUDES, SONAR, **left_out).samples, expected) > -25


@pytest.mark.parametrize("change", [{}, SLOW])
def test_a_gate_is_a_cut_of_the_whole_record_even_through_an_echo(change):
    first = round(SONAR.start_s * SONAR.sample_rate_hz) + 150
    whole = sf.simulate_points(POINTS_M, AMPLITUDES, SONAR, **change, start_s=0, n_samples=first + 500)
    gated = sf.simulate_points(POINTS_M, AMPLITUDES, SONAR, **change, start_s=first / 8e4, n_samples=60)
    assert error_db(gated.samples, whole.samples[:, first : first + 60]) < -50


def test_amplitudes_may_change_from_ping_to_ping():
    amplitudes = AMPLITUDES * [[1, 0, 0], [0, 2, 1], [1j, 1, 0]]
    assert (
        error_db(sf.simulate_points(POINTS_M, amplitudes, SONAR).samples, moving_sum(SONAR, POINTS_M, amplitudes)) < -45
    )


def test_a_bounce_is_a_mirrored_receiver_and_a_response_filters_the_pulse():
    points_m, receiver = POINTS_M + np.array([0, 0, 0.3]), SONAR.receiver
    mirrored = replace(SONAR, rx_m=SONAR.rx_m * MIRROR, receiver=replace(receiver, axis=receiver.axis * MIRROR))
    found = point_sum(SONAR, points_m, AMPLITUDES, back_m=points_m * MIRROR, response=lambda at_hz: 0 * at_hz + 2j)
    assert error_db(found, moving_sum(mirrored, points_m, 2j * AMPLITUDES)) < -45


def test_a_rectangle_hears_nothing_behind_it():
    assert not sf.simulate_points(POINTS_M * [1, -1, 1], AMPLITUDES, SONAR).samples.any()


@pytest.mark.parametrize("change", [{}, SLOW])
def test_noise_has_its_level_and_follows_the_seed(change):
    first, again, other = (sf.simulate_points([], [], SONAR, **change, noise_rms=0.3, seed=seed) for seed in (1, 1, 2))
    assert np.sqrt(np.mean(np.abs(first.samples) ** 2)) == pytest.approx(0.3, rel=0.06)
    assert np.array_equal(first.samples, again.samples)
    assert not np.array_equal(first.samples, other.samples)
