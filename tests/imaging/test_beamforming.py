import os
import subprocess
import sys
import threading
from dataclasses import replace

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sas_fidelity as sf
from sas_fidelity.imaging import beamforming
from sas_fidelity.imaging.general_route import sum_any_geometry
from sas_fidelity.imaging.geometry import Area, view_of
from sas_fidelity.imaging.straight_route import find_lattice, sum_straight_track
from sas_fidelity.runtime.parallel import parallel_map
from tests.imaging.reference import RATE_HZ, RX_OFFSET_M, SPEED_M_S, Tones, hand_built_echo, tones_on_track, track_m
from tests.measures import error_db

X_M = -0.05 + 0.003 * np.arange(131)
Y_M = 0.02 + 0.011 * np.arange(37)
FIELDS_OF_VIEW = st.sampled_from([None, 30, 90, 120, 180, 250, 360])


def lattice_of(pings, x_m=X_M, field_of_view_deg=None):
    areas = [Area(x_m, Y_M)]
    return find_lattice(pings, areas, view_of(pings, areas, 0.0, field_of_view_deg))


def both_routes(pings, x_m, y_m, field_of_view_deg=None):
    areas = [Area(x_m, y_m)]
    view = view_of(pings, areas, 0.0, field_of_view_deg)
    lattice = find_lattice(pings, areas, view)
    return sum_straight_track(pings, areas, view, lattice)[0], sum_any_geometry(pings, areas, view)[0]


@given(seed=st.integers(0, 999), shape=st.tuples(*[st.integers(1, 70)] * 3), field_of_view_deg=FIELDS_OF_VIEW)
def test_any_geometry_matches_the_exact_sum(seed, shape, field_of_view_deg):
    rng = np.random.default_rng(seed)
    tx_m, rx_m = rng.uniform(-0.5, 0.5, (2, shape[0], 3))
    tones = Tones(tx_m, rx_m, rng.uniform(330, 350, shape[0]), start_s=rng.uniform(-1e-3, -2e-4))
    grid = rng.uniform(-0.5, 0.5, shape[1]), rng.uniform(-0.5, 0.9, shape[2]), rng.uniform(-0.2, 0.2)
    image, exact = sf.beamform(tones.pings, *grid, field_of_view_deg), tones.image(*grid, field_of_view_deg)
    assert image.shape == exact.shape
    assert np.linalg.norm(image - exact) <= 10 ** (-45 / 20) * np.linalg.norm(exact)


@given(
    n_pings=st.integers(48, 70),
    columns=st.integers(40, 140),
    step_m=st.sampled_from([0.005, -0.005, 0.003, 0.0015, 0.012]),
    pixel_m=st.sampled_from([0.003, -0.003, 0.006]),
    left_m=st.floats(-0.2, 0.2),
    baseline_m=st.floats(-0.3, 0.3),
    field_of_view_deg=st.sampled_from([None, 60, 120, 180]),
)
def test_straight_track_matches_the_exact_sum(n_pings, columns, step_m, pixel_m, left_m, baseline_m, field_of_view_deg):
    tx_m = track_m(n_pings, step_m)
    tones = Tones(tx_m, tx_m + np.array([baseline_m, 0.1, -0.2]), start_s=-6.2e-4)
    x_m, y_m = left_m + pixel_m * np.arange(columns), np.array([0.7, -0.1, 0.0, 0.1, 0.31, 0.5])
    assert lattice_of(tones.pings, x_m, field_of_view_deg)
    image = sf.beamform(tones.pings, x_m, y_m, 0.05, field_of_view_deg)
    assert error_db(image, tones.image(x_m, y_m, 0.05, field_of_view_deg)) < -45


@pytest.mark.parametrize("band_hz", [(38e3, 42e3), (1e3, 20e3), (0, 100)])
def test_other_bands_are_within_40_db(band_hz):
    tones = tones_on_track(band_hz=band_hz)
    assert error_db(sf.beamform(tones.pings, X_M, Y_M), tones.image(X_M, Y_M)) < -40


def test_the_lattice_is_found_only_where_it_holds():
    pings = tones_on_track().pings
    assert (lattice_of(pings).lines, lattice_of(pings).combs) == (5, 3)
    assert lattice_of(replace(pings, tx_m=pings.tx_m.astype(np.float32)), X_M.astype(np.float32).astype(float))
    nudge = np.arange(60) == 7
    assert not lattice_of(replace(pings, sound_speed_m_s=SPEED_M_S + 0.01 * nudge))
    for axis in np.eye(3):
        assert not lattice_of(replace(pings, tx_m=pings.tx_m + 1e-5 * np.outer(nudge, axis)))
        assert not lattice_of(replace(pings, rx_m=pings.rx_m + 1e-5 * np.outer(nudge, axis)))
    assert not lattice_of(pings, X_M * 1.001)
    assert not lattice_of(pings, np.zeros(50))
    assert not lattice_of(pings, field_of_view_deg=200)


def test_the_route_leaves_no_mark_that_could_give_provenance_away():
    noise = np.random.default_rng(0).normal(size=(60, 1200, 2)) @ [1, 1j]
    assert error_db(*both_routes(replace(tones_on_track().pings, samples=noise), X_M, Y_M, 120)) < -70


def test_both_routes_leave_out_pixels_on_the_very_edge_of_the_view():
    pings = replace(tones_on_track().pings, samples=np.ones((60, 1200), complex))
    x_mm, y_mm, ping_mm = 3 * np.arange(100), np.arange(40), 5 * np.arange(60)
    seen_by = (np.abs(x_mm[:, None] - ping_mm) < y_mm[:, None, None]).sum(axis=-1)
    for image in both_routes(pings, x_mm / 1000, y_mm / 1000, 90):
        np.testing.assert_allclose(image, seen_by, atol=1e-3)


def test_pixels_outside_the_record_get_nothing():
    tones = tones_on_track(start_s=2.2e-3, n_samples=43, band_hz=(0, 100))
    exact = tones.image(X_M, Y_M)
    assert (exact[0] == 0).any()
    assert (exact[-1] == 0).all()
    for image in both_routes(tones.pings, X_M, Y_M):
        assert (image[exact == 0] == 0).all()
        assert error_db(image, exact) < -40
    for start_s in (-1.0, 1.0):
        assert not np.any(both_routes(replace(tones.pings, start_s=start_s), X_M, Y_M))


@pytest.mark.parametrize("speed_m_s", [SPEED_M_S, np.linspace(340, 345, 60)])
def test_a_frame_far_from_its_origin_loses_nothing(speed_m_s):
    near = tones_on_track(speed_m_s=speed_m_s).pings
    east_m, north_m, up_m = shift_m = np.array([5e5, 6e6, -2000])
    far = replace(near, tx_m=near.tx_m + shift_m, rx_m=near.rx_m + shift_m)
    image = sf.beamform(far, X_M + east_m, Y_M + north_m, up_m, 120)
    assert error_db(image, sf.beamform(near, X_M, Y_M, 0.0, 120)) < -70


def test_a_long_range_loses_nothing():
    tones = tones_on_track(speed_m_s=np.linspace(343, 343.001, 60), start_s=2 * 2000 / SPEED_M_S - 1e-3)
    assert error_db(sf.beamform(tones.pings, X_M, Y_M + 2000), tones.image(X_M, Y_M + 2000)) < -45


@pytest.mark.parametrize("kind", [int, float, complex])
def test_a_ramp_read_at_10_25_gives_10_25(kind):
    ramp = replace(hand_built_echo(np.ones(1), 0), samples=np.arange(40, dtype=kind)[None])
    at = np.array([10.25, 0.1, 20, 38.9])
    image = sf.beamform(ramp, x_m=[0.0], y_m=at / RATE_HZ * SPEED_M_S / 2)
    np.testing.assert_allclose(image[:, 0].real, at, atol=1e-4)


@pytest.mark.parametrize("duration_s", [0.5e-3, 1e-3])
@pytest.mark.parametrize("group_delay", [0, 62])
def test_a_hand_built_echo_is_imaged_at_its_range(duration_s, group_delay):
    pulse = sf.chirp(30e3, 10e3, duration_s, RATE_HZ)
    pings = hand_built_echo(pulse, 600 + group_delay, start_s=-group_delay / RATE_HZ)
    y_m = 1.029 + 2e-4 * np.arange(-100, 101)
    profile = sf.beamform(sf.compress(pings, pulse), x_m=[0.0], y_m=y_m)[:, 0]
    assert np.abs(profile).argmax() == 100
    assert abs(np.angle(profile[100])) < 1e-3


def test_slant_range_resolution_is_about_9_mm():
    pulse = sf.chirp(30e3, 10e3, 0.5e-3, RATE_HZ)
    pings = sf.compress(sf.clean(hand_built_echo(pulse, 600), pulse_s=0.5e-3, low_hz=10e3), pulse)
    power = np.abs(sf.beamform(pings, x_m=[0.0], y_m=np.arange(1, 1.06, 1e-4))) ** 2
    assert (power > power.max() / 2).sum() * 1e-4 == pytest.approx(0.009, abs=0.0012)


def test_real_pings_are_made_analytic():
    tones = tones_on_track(start_s=-4e-3)
    real = replace(tones.pings, samples=tones.pings.samples.real)
    assert error_db(sf.beamform(real, X_M, Y_M), tones.image(X_M, Y_M)) < -45


def test_the_image_is_linear_in_the_samples():
    pings = tones_on_track().pings
    first, second = np.random.default_rng(1).normal(size=(2, 60, 1200, 2)) @ [1, 1j]
    a, b, both = (
        np.array(both_routes(replace(pings, samples=samples), X_M, Y_M))
        for samples in (first, second, first + 2j * second)
    )
    assert error_db(both, a + 2j * b) < -100


def test_the_memory_layout_of_the_input_does_not_matter():
    pings = tones_on_track(speed_m_s=np.linspace(340, 345, 60)).pings
    columnwise = replace(pings, **{name: np.asfortranarray(vars(pings)[name]) for name in ("samples", "tx_m", "rx_m")})
    np.testing.assert_array_equal(sf.beamform(columnwise, X_M, Y_M), sf.beamform(pings, X_M, Y_M))


@pytest.mark.parametrize("speed_m_s", [SPEED_M_S, np.linspace(340, 345, 60)])
def test_the_number_of_workers_changes_no_bit(monkeypatch, speed_m_s):
    pings, y_m = tones_on_track(speed_m_s=speed_m_s).pings, np.linspace(0, 1, 800)
    images = []
    for workers in (1, 3):
        monkeypatch.setattr(joblib, "cpu_count", lambda workers=workers: workers)
        images.append(sf.beamform(pings, X_M, y_m, field_of_view_deg=120))
    images += parallel_map(lambda _: sf.beamform(pings, X_M, y_m, field_of_view_deg=120), range(2))
    assert all(np.array_equal(image, images[0]) for image in images)


def test_a_big_job_is_shared_out_unless_it_is_a_task_itself(monkeypatch):
    pings, y_m, threads = tones_on_track().pings, np.linspace(0, 1, 800), []

    def watched(*arguments):
        threads.append(threading.get_ident())
        return sum_straight_track(*arguments)

    def task(_):
        sf.beamform(pings, X_M, y_m)
        return threading.get_ident()

    monkeypatch.setattr(beamforming, "sum_straight_track", watched)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    task(0)
    assert len(threads) == 2
    threads.clear()
    assert parallel_map(task, [0]) == threads


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x_m": [0.0, np.nan]}, "x_m holds NaN"),
        ({"y_m": [np.inf]}, "y_m holds NaN"),
        ({"z_m": np.nan}, "z_m holds NaN"),
        ({"x_m": np.zeros((2, 2))}, "x_m must have shape"),
        ({"y_m": []}, "y_m is empty"),
        ({"field_of_view_deg": np.nan}, "field_of_view_deg holds NaN"),
        ({"field_of_view_deg": 0}, "field_of_view_deg must be positive"),
        ({"field_of_view_deg": 400}, "field_of_view_deg must be at most 360"),
        ({"x_m": np.zeros(10**5), "y_m": np.zeros(10**5)}, "x_m and y_m ask for 10,000,000,000 pixels"),
    ],
)
def test_bad_requests_are_refused_by_name(change, message):
    with pytest.raises(sf.InputError, match=message):
        sf.beamform(hand_built_echo(np.ones(1), 0), **{"x_m": X_M, "y_m": Y_M} | change)


@pytest.mark.parametrize("level", [1e-50, 1e40])
def test_levels_beyond_single_precision_are_refused(level):
    with pytest.raises(sf.InputError, match="samples peaks at"):
        sf.beamform(hand_built_echo(np.full(1, level), 0), X_M, Y_M)


def run_awkward_shapes():
    for n_pings, n_samples, start_s in ((24, 1, 2e-3), (25, 9, 2e-3), (34, 281, 0.0), (62, 1200, -1e-3)):
        tx_m = track_m(n_pings)
        pings = Tones(tx_m, tx_m + RX_OFFSET_M, start_s=start_s, n_samples=n_samples).pings
        for field_of_view_deg in (None, 120):
            both_routes(pings, X_M, Y_M, field_of_view_deg)
    sf.beamform(pings, [0.0, 1e30], [-1e30, 0.3, 1e160])


def test_the_kernels_stay_in_bounds(tmp_path):
    script = """
import numba, numpy as np, pytest
from sas_fidelity.imaging.kernels import _add_pixels
from tests.imaging.test_beamforming import run_awkward_shapes
run_awkward_shapes()
with pytest.raises(IndexError):  # the checks do reach the vector loads
    add = numba.njit(lambda sums, fine, index: _add_pixels(sums, fine, index, fine, 0))
    add(np.zeros(16, "f4"), np.zeros(8, "f4"), np.full(8, 6, "i4"))
"""
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "1"}
    checked["PYTHONPATH"] = os.pathsep.join(sys.path)
    run = subprocess.run([sys.executable, "-c", script], env=checked, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
