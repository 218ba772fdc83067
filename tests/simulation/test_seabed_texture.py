"""Shells, hills, scarps, ragged borders, pointed ripples, sparse points and penumbras, against their definitions."""

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.simulation.sight import Horizons, over_relief
from sas_fidelity.simulation.streams import Streams

X_M, Y_M = 0.05 * np.arange(-200, 200), 0.04 * np.arange(1000, 1500)
CELL_M2, SAND = 0.05 * 0.04, 10**-2.2


def surface(x_m=X_M, y_m=Y_M, **fields):
    return sf.Seabed(**fields).surface(x_m, y_m, Streams(np.random.default_rng(0)))


def test_shells_have_their_number_and_strength():
    lambert = surface(strength_db=-200, shells={"per_m2": 5, "strength_db": -40, "spread_db": 3}).lambert
    mean_m2 = 1e-4 * np.exp((3 * np.log(10) / 10) ** 2 / 2)
    assert lambert.mean() == pytest.approx(5 * mean_m2, rel=0.08)
    assert np.mean(lambert > 1e-12) / CELL_M2 == pytest.approx(5, rel=0.15)


@pytest.mark.parametrize("points_per_m", [20, 200])
def test_sparse_points_are_poisson_and_keep_the_level(points_per_m):
    share = surface(points_per_m=points_per_m).lambert / SAND
    assert share.mean() == pytest.approx(1, abs=0.01)
    assert share.var() == pytest.approx(1 / (points_per_m**2 * CELL_M2), rel=0.03)


def test_pointed_ripples_have_narrow_crests_and_the_same_height():
    ripples = {"amplitude_m": 0.05, "wavelength_m": 0.7}
    round_m, pointed_m = (surface(ripples=ripples, ripple_sharpness=share).heights_m for share in (0, 1))
    assert np.mean(round_m > 0) == pytest.approx(1 / 2, abs=0.02)
    assert np.mean(pointed_m > 0) == pytest.approx(1 / 3, abs=0.04)
    assert 0.04 < pointed_m.max() <= 0.05
    assert pointed_m.min() >= -0.05


def test_a_raised_patch_rides_on_the_hills():
    fields = {"hills_m": 0.1, "hill_length_m": 1, "patches": [{"seabed": {}, "length_m": 1, "height_m": 0.5}]}
    hills_m, both_m = surface(**fields | {"patches": []}).heights_m, surface(**fields).heights_m
    assert hills_m.std() == pytest.approx(0.1, rel=0.15)
    assert np.quantile(both_m - hills_m, [0.1, 0.9]) == pytest.approx([0, 0.5], abs=1e-6)
    assert sf.Seabed(**fields).span_m == pytest.approx((-0.3, 0.8))


def test_a_ragged_border_is_longer_and_holds_the_same_share():
    patch = {"seabed": {}, "length_m": 1.5, "height_m": 1}
    even, ragged = (surface(patches=[patch | {"raggedness": share}]).heights_m > 0.5 for share in (0, 0.2))
    assert ragged.mean() == pytest.approx(even.mean(), abs=0.03)
    # By Rice's formula, crossings go as the root of the mean square wavenumber.
    assert np.diff(ragged).sum() / np.diff(even).sum() == pytest.approx(np.sqrt(0.8 + 0.2 * 8**2), rel=0.2)


def test_any_window_shows_the_same_ground():
    inner = {"shells": {"per_m2": 50}, "roughness_m": 0.02, "points_per_m": 30}
    fields = {"hills_m": 0.1, "patches": [{"seabed": inner, "share": 0.5, "raggedness": 0.1, "height_m": 0.2}]}
    whole, part = surface(**fields), surface(X_M[100:300], Y_M[50:250], **fields)
    for own, of_whole in zip(part, whole, strict=True):
        assert np.allclose(own, of_whole[50:250, 100:300], atol=1e-4)


@pytest.mark.parametrize("penumbra_m", [0, 0.1])
def test_a_shadow_fades_over_the_penumbra_in_both_routes(penumbra_m):
    x_m, y_m = X_M[:5], 40 + 0.01 * np.arange(300)
    heights_m = np.where(y_m[:, None] + 0 * x_m < 40.005, 0.4, 0).astype(np.float32)
    depths_m = 10 - (10 - 0.4) * y_m / 40  # of the ground, under the ray that grazes the wall
    wanted = np.clip(1 - depths_m / (penumbra_m + 0.0025), 0, 1)[1:]
    swept = Horizons(heights_m, x_m, y_m, np.array([0, 10]), np.zeros(1), penumbra_m).lit(slice(None))
    points_m = np.column_stack([0 * y_m + x_m[2], y_m - 1e-6, 0 * y_m])[1:]
    traced = over_relief(heights_m, x_m, y_m - 2e-6, 0.4, points_m, [x_m[2], 0, 10] - points_m, penumbra_m)
    for lit in (swept.reshape(-1, 5)[1:, 2], traced):
        assert np.abs(lit - wanted).mean() < 0.01
