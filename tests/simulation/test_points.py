import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate, hilbert

import sas_fidelity as sf
from sas_fidelity.core.transducers import OMNIDIRECTIONAL
from tests.measures import error_db
from tests.simulation.reference import direct_sum

PULSE = sf.chirp(30e3, 10e3, 0.5e-3, 100e3)
AHEAD = [0.0, 1.0, 0.0]
DEFAULTS = {
    "points_m": [AHEAD],
    "amplitudes": [1.0],
    "tx_m": np.zeros((1, 3)),
    "rx_m": np.zeros((1, 3)),
    "pulse": PULSE,
    "sample_rate_hz": 100e3,
    "n_samples": 1500,
    "sound_speed_m_s": 343.0,
}


def simulate(**changes):
    return sf.simulate_points(**(DEFAULTS | changes)).samples


def reference(length=4096, **changes):
    plain = {"transmitter": OMNIDIRECTIONAL, "receiver": OMNIDIRECTIONAL, "absorption_db_m": np.zeros_like}
    given = SimpleNamespace(**(DEFAULTS | plain | changes))
    given.n_pings = len(given.tx_m)
    given.sound_speed_m_s = np.broadcast_to(given.sound_speed_m_s, given.n_pings)
    return direct_sum(given, np.array(given.points_m), np.array(given.amplitudes), length=length)


@given(st.integers(0, 2**32), st.sampled_from([1, 7, 40]), st.booleans(), st.booleans())
def test_any_geometry_matches_the_float64_sum(seed, n_points, directive, absorbing):
    rng = np.random.default_rng(seed)
    origin_m = rng.uniform(-1e6, 1e6, 3)  # map coordinates
    scene = {
        "points_m": origin_m + rng.uniform([-1, 0.5, -1], [1, 1.5, 1], (n_points, 3)),
        "amplitudes": rng.normal(size=(n_points, 2)) @ [1, 1j],
        "tx_m": origin_m + rng.uniform(-0.2, 0.2, (3, 3)),
        "rx_m": origin_m + rng.uniform(-0.2, 0.2, (3, 3)),
        "sound_speed_m_s": rng.uniform(330, 350, 3),
    }
    if directive:
        angles_deg = np.arange(0, 181, 15)
        measured = sf.BeamPattern(angles_deg, [10e3, 20e3, 30e3], rng.uniform(0.5, 1, (3, angles_deg.size)))
        piston = sf.piston_pattern(0.0191, np.linspace(0, 50e3, 21))
        scene["transmitter"] = sf.Transducer(piston, AHEAD + rng.normal(0, 0.05, (3, 3)))
        scene["receiver"] = sf.Transducer(measured, rng.normal(size=3))
    if absorbing:
        scene["absorption_db_m"] = sf.air_absorption_db_m
    assert error_db(simulate(**scene), reference(2048, **scene)) < -48


@pytest.mark.parametrize(
    ("rate_hz", "band_hz", "speed_m_s", "range_m", "absorption"),
    [
        (100e3, (5e3, 45e3), 343, 2, sf.air_absorption_db_m),
        (100e3, (30e3, 10e3), 343, 30, sf.air_absorption_db_m),
        (1e6, (30e3, 10e3), 343, 5, sf.air_absorption_db_m),
        (1e6, (30e3, 10e3), 343, 15, sf.air_absorption_db_m),
        (250e3, (35e3, 45e3), 343, 10, partial(sf.air_absorption_db_m, humidity_percent=80)),
        (48e3, (2e3, 18e3), 343, 50, partial(sf.air_absorption_db_m, humidity_percent=10)),
        (1e6, (90e3, 150e3), 1500, 100, lambda frequency_hz: 0.034 * (frequency_hz / 1e5) ** 1.3),
    ],
)
def test_other_sonars_match_the_float64_sum_near_and_far(rate_hz, band_hz, speed_m_s, range_m, absorption):
    n_samples = int(2.2 * range_m / speed_m_s * rate_hz)
    scene = {
        "tx_m": np.outer([-0.1, -1], AHEAD) * range_m,
        "rx_m": np.outer([-0.1, -1], AHEAD) * range_m,
        "points_m": [[0.01, 0, 0]],
        "pulse": sf.chirp(*band_hz, 1e-3, rate_hz),
        "sample_rate_hz": rate_hz,
        "n_samples": n_samples,
        "sound_speed_m_s": speed_m_s,
        "absorption_db_m": absorption,
    }
    for found, expected in zip(simulate(**scene), reference(2 * n_samples, **scene), strict=True):
        assert error_db(found, expected) < -40


def test_points_past_one_block_add_up():
    rng = np.random.default_rng(0)
    scene = {"points_m": rng.uniform(0.3, 1, (700, 3)), "amplitudes": rng.normal(size=700)}
    assert error_db(simulate(**scene), reference(2048, **scene)) < -50


def test_an_echo_is_the_delayed_pulse_over_both_ranges():
    expected = np.zeros(1500)
    expected[600:650] = PULSE / (1.5 * 0.558)
    assert error_db(simulate(points_m=[[0, 1.5, 0]], rx_m=[[0.558, 1.5, 0]])[0], expected) < -55


def test_the_echo_from_two_metres_is_a_quarter_of_that_from_one():
    near, far = (np.linalg.norm(simulate(points_m=[[0, range_m, 0]])) for range_m in (1, 2))
    assert far / near == pytest.approx(0.25, rel=1e-3)


@pytest.mark.parametrize("duration_s", [0.5e-3, 1e-3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"absorption_db_m": sf.air_absorption_db_m},
        {"transmitter": sf.Transducer(sf.piston_pattern(0.0191, [10e3, 20e3, 30e3]), [0.5, 1, 0])},
    ],
)
def test_neither_the_pulse_nor_a_zero_phase_option_moves_the_peak(duration_s, options):
    pulse = sf.chirp(30e3, 10e3, duration_s, 100e3)
    ping = simulate(points_m=[[0, 1.029, 0]], pulse=pulse, **options)[0]
    assert np.abs(hilbert(correlate(ping, pulse, "valid"))).argmax() == 600


def test_an_all_ones_pattern_is_omnidirectional():
    ones = sf.Transducer(sf.BeamPattern([0, 90, 180], [10e3, 30e3], np.ones((2, 3))), [1, 0, 0])
    assert error_db(simulate(transmitter=ones, receiver=ones), simulate()) < -100


def test_a_piston_has_its_first_null_and_nothing_behind():
    null_rad = np.arcsin(3.8317 * 343 / (np.pi * 30e3 * 0.0191))
    piston = sf.Transducer(sf.piston_pattern(0.0191, 30e3), AHEAD)
    levels = [
        np.linalg.norm(simulate(points_m=[[np.sin(angle), np.cos(angle), 0]], transmitter=piston))
        for angle in (0, null_rad, 2.0)
    ]
    np.testing.assert_allclose(levels / np.linalg.norm(simulate()), [1, 0, 0], atol=1e-3)


def test_a_complex_amplitude_turns_the_phase():
    assert error_db(simulate(amplitudes=[1j])[0], (1j * hilbert(simulate()[0])).real) < -50


def test_absorption_in_air():
    np.testing.assert_allclose(sf.air_absorption_db_m([10e3, 20e3, 30e3]), [0.159, 0.524, 0.937], atol=6e-4)
    ratio = np.fft.rfft(simulate(absorption_db_m=sf.air_absorption_db_m)[0]) / np.fft.rfft(simulate()[0])
    np.testing.assert_allclose(-20 * np.log10(np.abs(ratio[[150, 300, 450]])) / 2, [0.159, 0.524, 0.937], atol=0.01)


def test_one_number_absorbs_all_frequencies_alike():
    assert error_db(simulate(absorption_db_m=3.0), simulate() * 10 ** (-6 / 20)) < -55


@pytest.mark.parametrize("absorption", [0.0, sf.air_absorption_db_m])
def test_a_record_is_the_first_half_of_one_twice_as_long(absorption):
    ranges_m = np.append(np.linspace(0.9, 1.5, 200), [3.0, 1e4, 1e12])  # across the record's end, and far past it
    scene = {"points_m": np.outer(ranges_m, AHEAD), "amplitudes": np.random.default_rng(0).normal(size=203)}
    short, long = (simulate(n_samples=n, absorption_db_m=absorption, **scene) for n in (600, 1200))
    assert error_db(short, long[:, :600]) < -50
    assert np.abs(short[:, :300]).max() < 1e-3 * np.abs(short).max()


@pytest.mark.parametrize("nothing", [[], np.empty((0, 3))])
def test_no_points_give_silent_pings(nothing):
    np.testing.assert_array_equal(simulate(points_m=nothing, amplitudes=[]), np.zeros((1, 1500)))


@pytest.mark.parametrize("field", [*DEFAULTS, "absorption_db_m"])
def test_nan_is_refused_by_name(field):
    with pytest.raises(sf.InputError, match=field):
        simulate(**{field: np.full(np.shape(DEFAULTS.get(field)), np.nan)})


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("points_m", [[0, 1]]),
        ("points_m", [[0, 1, 0], [0, 1]]),
        ("points_m", [[0, 0, 0]]),
        ("amplitudes", [1, 2]),
        ("rx_m", np.zeros((2, 3))),
        ("pulse", []),
        ("pulse", PULSE + 0j),
        ("n_samples", 0),
        ("n_samples", 10**9),
        ("sound_speed_m_s", -343),
        ("absorption_db_m", -1),
        ("absorption_db_m", lambda frequency_hz: 20.0 * (frequency_hz > 20e3)),
        ("transmitter", OMNIDIRECTIONAL.pattern),
        ("receiver", sf.Transducer(OMNIDIRECTIONAL.pattern, np.ones((2, 3)))),
    ],
)
def test_bad_input_is_refused_by_name(field, value):
    with pytest.raises(sf.InputError, match=field):
        simulate(**{field: value})


def test_the_kernels_stay_in_bounds(tmp_path):
    program = """
from tests.simulation import test_background, test_moving, test_points
test_points.test_a_record_is_the_first_half_of_one_twice_as_long(test_points.sf.air_absorption_db_m)
test_points.test_a_piston_has_its_first_null_and_nothing_behind()
test_background.test_a_record_may_end_before_the_interface_does()
test_moving.test_a_gate_is_a_cut_of_the_whole_record_even_through_an_echo({})

import numpy as np, pytest
from sas_fidelity.simulation.echo_kernels import add_even_echoes
from sas_fidelity.simulation.recorder import Recorder
with pytest.raises(IndexError):  # the checks are on, for the vector store too
    add_even_echoes(np.zeros((1, 7), "f4"), Recorder.splines, 1, np.ones(1), np.ones((1, 1), "c8"))
"""
    # Cached kernels were compiled without the checks.
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "0"}
    subprocess.run([sys.executable, "-c", program], env=environment, cwd=Path(__file__).parents[2], check=True)
