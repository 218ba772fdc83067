"""Each estimator against a closed form."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.special import polygamma

from sas_fidelity.diagnosis import estimators
from sas_fidelity.diagnosis.statistics import LEVEL_EDGES_DB, PROFILE_PX, WIDE, describe

DB = 10 / np.log(10)
SHAPE = (4, 256, 256)


def speckle(rng, sigma_px=(0, 0)):
    field = gaussian_filter(rng.normal(size=SHAPE) + 1j * rng.normal(size=SHAPE), (0, *sigma_px), mode="wrap")
    return field / field.std()


def described(chips, scale="linear"):
    own = describe(chips, np.arange(len(chips)), scale, np.arange(len(chips)))
    return {name: values.mean() for name, values in own.statistics.items()} | own.curves


def test_rayleigh_speckle():
    found = described(speckle(np.random.default_rng(0)))
    assert found["scintillation"] == pytest.approx(1, abs=0.02)
    assert found["whole_scintillation"] == pytest.approx(1, abs=0.02)
    assert found["inverse_k_shape"] == pytest.approx(0, abs=0.01)
    assert found["level_spread"] == pytest.approx(DB * np.pi / np.sqrt(6), abs=0.05)
    assert found["texture"] == pytest.approx(0, abs=0.02)
    assert found["contrast"] == pytest.approx(DB * np.log((np.log(256**2) + np.euler_gamma) / np.log(2)), abs=0.6)
    assert found["levels"] == pytest.approx(-np.diff(np.exp(-(10 ** (LEVEL_EDGES_DB / 10)))), abs=0.002)
    assert found["spectrum_along"] == pytest.approx(1, abs=0.05)
    assert found["fine_spectrum"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("shape", [1, 2, 8])
def test_k_distributed_speckle(shape):
    rng = np.random.default_rng(1)
    found = described(speckle(rng) * np.sqrt(rng.gamma(shape, 1 / shape, SHAPE)))
    assert found["inverse_k_shape"] == pytest.approx(1 / shape, rel=0.02, abs=0.01)
    assert found["scintillation"] == pytest.approx(1 + 2 / shape, rel=0.04)
    assert found["level_spread"] == pytest.approx(DB * np.sqrt(polygamma(1, 1) + polygamma(1, shape)), rel=0.02)
    assert found["texture"] == pytest.approx(0, abs=0.04)


def test_correlation_lengths_and_spectrum():
    """A Gaussian filter σ gives intensities the correlation exp(-lag² / 2σ²), whose 1/e length is √2 σ."""
    found = described(speckle(np.random.default_rng(2), (2, 1.2)))
    for axis, sigma_px in (("across", 2), ("along", 1.2)):
        assert found[f"correlation_{axis}"] == pytest.approx(np.sqrt(2) * sigma_px, rel=0.06)
        exact = np.sqrt(2 * np.pi) * sigma_px * np.exp(-2 * (np.pi * sigma_px * estimators.FREQUENCIES) ** 2)
        past_the_local_mean = 2 / WIDE.box_px < estimators.FREQUENCIES
        assert found[f"spectrum_{axis}"][past_the_local_mean] == pytest.approx(exact[past_the_local_mean], abs=0.15)


def test_texture_is_the_covariance_of_levels_whatever_the_trend():
    rng, sigma_px, spread_db = np.random.default_rng(3), 6, 3
    patches = gaussian_filter(rng.normal(size=SHAPE), (0, sigma_px, sigma_px), mode="wrap")
    patchy = speckle(rng) * 10 ** (spread_db * patches / patches.std() / 20)
    y, x = np.mgrid[-20:21, -20:21]
    exact = spread_db**2 * np.exp(-(x**2 + y**2) / (4 * sigma_px**2))[np.maximum(abs(x), abs(y)) > 8].mean()
    for slope_db in (0, -12):
        found = described(patchy * 10 ** (np.linspace(0, slope_db, 256)[:, None] / 20))
        assert found["texture"] == pytest.approx(exact, rel=0.25)
        assert found["range_slope"] == pytest.approx(slope_db, abs=0.8)


def test_two_echoes():
    y, x = np.mgrid[-50:50, -30:70]
    intensity = sum(
        height * np.exp(-((y - at_px) ** 2) / (2 * 1.5**2) - x**2 / (2 * 3**2)) for at_px, height in ((0, 1), (20, 0.5))
    )
    found = described(np.sqrt(intensity)[None])
    half_height = 2 * np.sqrt(2 * np.log(2))
    assert (found["peak_across"], found["peak_along"]) == pytest.approx((1.5 * half_height, 3 * half_height), rel=0.02)
    assert (found["echo_ahead"], found["echo_behind"]) == pytest.approx((0, 1 / 3), abs=0.001)
    assert found["echo_length"] == pytest.approx(20 + 1.5 * (1.036 + 0.524), abs=0.2)  # normal quantiles of 0.15, 0.7
    assert found["range_profile"][PROFILE_PX == 20] == pytest.approx(0.5, abs=0.001)


def test_every_scale_gives_what_it_can():
    field = speckle(np.random.default_rng(4), (1, 1))[:1, :64, :80]
    level_db = 20 * np.log10(np.abs(field))
    found = described(field)
    for other in (described(1e-20 * np.abs(field)), described(level_db + 60, "db")):
        for name, value in found.items():
            assert other[name] == pytest.approx(value, rel=1e-3, abs=1e-3), name
    display = described(3 * np.maximum(level_db, level_db.max() - 40), "display")
    assert found.keys() - display.keys() == {"scintillation", "whole_scintillation", "inverse_k_shape"}
    assert display["correlation_along"] == pytest.approx(found["correlation_along"], rel=0.01)
