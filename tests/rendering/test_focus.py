"""A processor's windows and errors, against what each must do to the image of one small sphere."""

import numpy as np
import pytest

import sas_fidelity as sf

SONAR = sf.Sonar.preset("water-300khz", noise_level_db=None, x_m=(-2, 2))
X_M, Y_M = np.arange(-100, 101) * 0.01, 45 + np.arange(-100, 101) * 0.005
SILENT = sf.Seabed(strength_db=-200, fine_roughness_m=1)
POINT = sf.Scene(SILENT, [sf.Sphere(diameter_m=0.02, at_m=(0, 45), diffuse_db=None)])


def intensity(route="fastest", **focus):
    return np.abs(sf.render(POINT, SONAR, X_M, Y_M, looks=1, route=route, focus=sf.Focus(**focus))) ** 2


@pytest.fixture(scope="module")
def sharp():
    return intensity()


@pytest.mark.parametrize("error", [{"defocus_rad": 8}, {"jitter_rad": 0.7}])
def test_a_phase_error_moves_energy_along_track_alone(sharp, error):
    blurred = intensity(**error)
    assert blurred.max() < 0.75 * sharp.max()
    assert blurred.sum() == pytest.approx(sharp.sum(), rel=0.01)
    # As a motion error does, it also shifts an echo in range, by its phase over the wavenumber: 3 mm at most.
    rows, sharp_rows = blurred.sum(axis=1), sharp.sum(axis=1)
    assert np.average(Y_M, weights=rows) == pytest.approx(np.average(Y_M, weights=sharp_rows), abs=0.003)
    assert np.cov(Y_M, aweights=rows, ddof=0) == pytest.approx(np.cov(Y_M, aweights=sharp_rows, ddof=0), rel=0.15)


def test_jitter_lowers_the_peak_as_ruze_says(sharp):
    assert intensity(jitter_rad=0.4).max() / sharp.max() == pytest.approx(np.exp(-(0.4**2)), abs=0.05)


def test_range_sidelobes_have_the_power_that_was_asked(sharp):
    added = intensity(range_sidelobes_db=-10).sum() / sharp.sum() - 1
    assert added == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize(("taper", "axis"), [("band_taper", 1), ("squint_taper", 0)])
def test_a_taper_lowers_the_sidelobes_of_its_own_axis(taper, axis):
    plain, tapered = (intensity(**{taper: share}).sum(axis=axis) for share in (0.01, 1))
    assert tapered[:70].sum() / tapered.sum() < plain[:70].sum() / plain.sum() / 10


@pytest.mark.long
def test_both_routes_have_the_same_errors():
    focus = {"squint_taper": 0.7, "defocus_rad": 5, "jitter_rad": 0.5, "range_sidelobes_db": -10}
    fast, direct = intensity(**focus), intensity("pings", **focus)
    assert np.corrcoef(np.sqrt(fast).ravel(), np.sqrt(direct).ravel())[0, 1] > 0.98


def test_errors_that_a_track_cannot_take_are_refused():
    with pytest.raises(sf.InputError, match="only band_taper"):
        sf.render(sf.Scene(), sf.Sonar.preset("airsas"), [1, 1.1], [1, 1.1], focus=sf.Focus(defocus_rad=1))
