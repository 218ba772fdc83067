from dataclasses import replace

import numpy as np
import pytest
from scipy.special import eval_legendre, spherical_jn, spherical_yn

import sas_fidelity as sf
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets

WATER = {"sound_speed_m_s": 1490, "density_kg_m3": 1027}
CARBIDE, PLASTIC = sf.Solid(14_900, 6853, 4171), sf.Solid(1150, 2200, 950)


def test_the_standard_calibration_sphere_has_its_target_strengths():
    found_db = sf.sphere_target_strength_db([38e3, 120e3, 200e3], 0.01905, solid=CARBIDE, **WATER)
    np.testing.assert_allclose(found_db, [-42.39, -39.48, -39.24], atol=0.01)
    assert sf.sphere_target_strength_db(1e5, 2, sound_speed_m_s=1500) == pytest.approx(0, abs=0.01)


def by_boundary_conditions(ka, angles_rad, solid):
    """Each mode from its three equations at the surface: normal stress, normal displacement and shear stress."""
    x1, x2 = (ka * 1490 / speed / np.sqrt(1 - 1j * solid.loss) for speed in (solid.longitudinal_m_s, solid.shear_m_s))
    total, contrast = 0, 1027 / solid.density_kg_m3 * x2**2
    for n in range(int(1.2 * ka) + 15):
        (j, dj), (j1, dj1), (j2, dj2) = ((spherical_jn(n, x), x * spherical_jn(n, x, True)) for x in (ka, x1, x2))
        h, dh, order = j + 1j * spherical_yn(n, ka), dj + 1j * ka * spherical_yn(n, ka, True), n * (n + 1)
        equations = [
            [contrast * h, (2 * order - x2**2) * j1 - 4 * dj1, 2 * order * (dj2 - j2)],
            [-dh, dj1, order * j2],
            [0, 2 * (j1 - dj1), 2 * dj2 + (x2**2 - 2 * order + 2) * j2],
        ]
        scattered = np.linalg.solve(equations, [-contrast * j, dj, 0])[0]
        total += -2j / ka * (2 * n + 1) * scattered * eval_legendre(n, np.cos(angles_rad))
    return total


@pytest.mark.parametrize("solid", [CARBIDE, PLASTIC, replace(PLASTIC, loss=0.05)])
@pytest.mark.parametrize("ka", [0.05, 1.3, 7.4, 61.0])
def test_every_angle_meets_the_boundary_conditions(solid, ka):
    angles_rad = np.linspace(0, np.pi, 7)
    found = sf.sphere_form_function(ka, angles_rad, solid=solid, **WATER)
    np.testing.assert_allclose(found, by_boundary_conditions(ka, angles_rad, solid), rtol=1e-5)


def test_a_heavy_solid_is_rigid_and_only_a_lossy_one_absorbs():
    ka = np.array([0, 2, 30.0])
    heavy = sf.sphere_form_function(ka, solid=replace(CARBIDE, density_kg_m3=1e12), **WATER)
    np.testing.assert_allclose(heavy, sf.sphere_form_function(ka), atol=1e-5)
    cosines, weights = np.polynomial.legendre.leggauss(64)
    for loss, is_lossless in ((0, True), (0.05, False)):
        form = sf.sphere_form_function(9, np.arccos(np.append(cosines, 1)), solid=replace(PLASTIC, loss=loss), **WATER)
        scattered_share = weights @ np.abs(form[:-1]) ** 2 * 9 / (4 * form[-1].imag)  # by the optical theorem
        assert scattered_share == pytest.approx(1) if is_lossless else 0 < scattered_share < 0.9


@pytest.mark.parametrize("loss", [0.03, 0])
def test_in_air_a_plastic_sphere_adds_faint_ringing_and_none_of_it_comes_early(loss):
    sonar = sf.Sonar.preset("airsas", first_x_m=0, n_pings=2)
    targets = Targets(
        nominal_m=((0, 1),), square_m=0, diameter_m=0.102, reflection=0, solid=replace(PLASTIC, loss=loss)
    )
    rigid, elastic = (
        Simulator(sonar, Model())
        .targets(targets.model_copy(update={"shape": shape}))(np.random.default_rng(0))
        .samples[0]
        for shape in ("sphere", "elastic_sphere")
    )
    change, arrival = (
        np.abs(elastic - rigid) / np.abs(rigid).max(),
        np.argmax(np.abs(rigid) > 0.1 * np.abs(rigid).max()),
    )
    assert 1e-4 < change.max() < 1e-2
    assert change[: arrival - 5].max() < 0.05 * change.max()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sf.Solid(1000, 2000, 0), "shear_m_s must be positive"),
        (lambda: sf.Solid(14_900, 4171, 6853), "shear_m_s must be under"),
        (lambda: sf.sphere_form_function(1, solid=CARBIDE), "the fluid's sound_speed_m_s and density_kg_m3"),
        (lambda: sf.sphere_form_function(1000, solid=sf.Solid(1000, 1500, 1), **WATER), "the limit is 100,000"),
    ],
)
def test_bad_input_is_refused_by_name(make, words):
    with pytest.raises(sf.InputError, match=words):
        make()
