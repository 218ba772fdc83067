"""Images against geometry and closed forms."""

import numpy as np
import pytest

import sas_fidelity as sf
from benchmarks.scenes import SILENT, image_errors_db, ping_errors_db, wall_shadow_m
from sas_fidelity.rendering.wavenumber_route import TileSum
from tests.measures import error_db

SONAR = sf.Sonar.preset("water-300khz", noise_level_db=None)


def level_db(image):
    return 10 * np.log10(np.mean(np.abs(image) ** 2))


@pytest.mark.parametrize(("height_m", "range_m", "altitude_m"), [(0.5, 45, 10), (0.2, 55, 5), (1, 31, 20)])
def test_a_walls_shadow_is_as_long_as_geometry_says(tmp_path, height_m, range_m, altitude_m):
    expected_m = height_m * range_m / (altitude_m - height_m)
    assert wall_shadow_m(tmp_path, height_m, range_m, altitude_m) == pytest.approx(expected_m, abs=0.025)


@pytest.mark.parametrize("errors_db", [ping_errors_db, image_errors_db])
def test_a_meshed_sphere_plate_and_cylinder_match_their_closed_forms(tmp_path, errors_db):
    assert max(map(abs, errors_db(tmp_path).values())) < 1


@pytest.mark.parametrize(("at_m", "lift_m"), [((0, 45), 0), ((-7, 32), 1.5), ((4, 59), 0.4)])
def test_a_small_sphere_is_laid_over_and_as_sharp_as_theory_says(at_m, lift_m):
    sphere = sf.Sphere(at_m=at_m, diameter_m=0.04, burial_m=-lift_m, diffuse_db=None)
    expected_m = np.sqrt((np.hypot(at_m[1], 10 - lift_m - 0.02) - 0.02) ** 2 - 100)
    offsets_m = np.linspace(-0.06, 0.06, 241)
    image = np.abs(sf.render(sf.Scene(SILENT, [sphere]), SONAR, at_m[0] + offsets_m, expected_m + offsets_m))
    row, column = np.unravel_index(image.argmax(), image.shape)
    assert np.abs(offsets_m[[row, column]]).max() < 0.002
    assert 20 * np.log10(image.max() / 0.01) == pytest.approx(0, abs=0.75)  # the beam favours height
    widths_m = [np.ptp(offsets_m[cut > image.max() / np.sqrt(2)]) for cut in (image[row], image[:, column])]
    assert widths_m == pytest.approx(SONAR.resolution_m * np.array([1, np.hypot(1, 10 / at_m[1])]), rel=0.1)


def test_a_shadow_fills_in_at_its_edges_further_from_the_target():
    post = sf.Box(at_m=(0, 45), length_m=0.6, width_m=0.1, height_m=1.2, specular=0, diffuse_db=None)
    x_m, y_m = np.array([-0.25, 0, 0.25]), np.arange(45.1, 50, 0.0125)
    images = np.array([sf.render(sf.Scene(targets=[post]), SONAR, x_m, y_m, seed) for seed in range(4)])
    lit_db = level_db(sf.render(sf.Scene(), SONAR, x_m, y_m))
    assert level_db(images[:, :40, ::2]) < lit_db - 18
    assert level_db(images[:, -100:, 1]) < lit_db - 15
    assert -10 < level_db(images[:, -100:, ::2]) - lit_db < -3


def test_bounces_put_a_spheres_echo_at_the_paths_of_its_mirror_image():
    seabed, centre_m = sf.Seabed(strength_db=-200, fine_roughness_m=0), 0.55
    scene = sf.Scene(seabed, [sf.Sphere(at_m=(0, 45), diameter_m=0.1, burial_m=-0.5, diffuse_db=None)])
    straight_m, mirrored_m = np.hypot(45, [10 - centre_m, 10 + centre_m])
    slants_m = np.array([straight_m - 0.05, (straight_m + mirrored_m) / 2 - 0.05 * 45 / 46.1, mirrored_m - 0.05])
    peaks = np.abs(sf.render(scene, SONAR, [0], np.sqrt(slants_m**2 - 100))[:, 0])
    reflection = abs(seabed.material.reflection(np.arctan(10 / 45), 0.005))
    assert 20 * np.log10(peaks / 0.025 / [1, 2 * reflection, reflection**2]) == pytest.approx(0, abs=0.7)


def test_a_slope_scatters_by_lamberts_law_and_a_ridge_casts_a_shadow():
    ridge = sf.HeightMap(heights_m=np.outer([0, 0.2, 0, 0], [1, 1]), x_m=(-1, 1), y_m=(43, 49))
    cliff = sf.HeightMap(heights_m=np.outer([0.5, 0], [1, 1]), x_m=(-1, 1), y_m=(45, 45.01))
    x_m, y_m = np.arange(-3, 3, 0.024), np.arange(43.8, 44.2, 0.0125)
    sloping, flat = (sf.render(sf.Scene(sf.Seabed(height_map=each)), SONAR, x_m, y_m) for each in (ridge, None))
    grazing_rad = np.arctan([9.9 / 44, 10 / 44]) + np.array([np.arctan(0.1), 0])
    expected_db = -np.diff(10 * np.log10(np.sin(grazing_rad) ** 2 / np.cos(grazing_rad)))[0]
    assert level_db(sloping) - level_db(flat) == pytest.approx(expected_db, abs=0.3)
    # The image holds none of the cliff itself.
    behind = sf.render(sf.Scene(sf.Seabed(height_map=cliff)), SONAR, x_m, [47.32, 47.41])
    assert level_db(behind[0]) < level_db(behind[1]) - 15


def test_flat_sand_has_the_level_of_its_scattering_strength_over_a_resolution_cell():
    image = sf.render(sf.Scene(), SONAR, np.arange(-2, 2, 0.024), np.arange(44, 46, 0.0125))
    expected_db = -22 + 10 * np.log10(100 / 2125 * np.prod(SONAR.resolution_m))
    assert level_db(image) == pytest.approx(expected_db, abs=1)
    assert np.std(np.abs(image) ** 2) / np.mean(np.abs(image) ** 2) == pytest.approx(1, abs=0.05)


def test_masks_cover_the_highlight_and_the_shadow_of_each_target():
    box = sf.Box(at_m=(-0.7, 45), length_m=0.8, width_m=0.4, height_m=0.3)
    scene, x_m, y_m = (
        sf.Scene(targets=[box, sf.Cone(at_m=(0.7, 45))]),
        np.arange(-1.5, 1.5, 0.01),
        np.arange(44, 48, 0.01),
    )
    (highlight, shadow), image = sf.masks(scene, SONAR, x_m, y_m), sf.render(scene, SONAR, x_m, y_m)
    assert highlight.shape == shadow.shape == (2, *image.shape)
    laid_over_m = np.sqrt(np.array([44.8, 45.2]) ** 2 + 9.7**2 - 100)
    assert y_m[highlight[0].any(axis=1)][[0, -1]] == pytest.approx(laid_over_m, abs=0.025)
    assert y_m[shadow[0].any(axis=1)][[0, -1]] == pytest.approx([laid_over_m[1], 45.2 * 10 / 9.7], abs=0.025)
    assert x_m[shadow[0].any(axis=0)][[0, -1]] == pytest.approx([-1.1, -0.3], abs=0.011)
    rest_db = level_db(image[~(highlight | shadow).any(axis=0)])
    for bright, dark in zip(highlight, shadow, strict=True):
        assert level_db(image[bright]) > rest_db + 10
        assert 20 * np.log10(np.median(np.abs(image[dark]))) < rest_db - 15


def test_a_wholly_buried_target_is_silent_and_says_so(capsys):
    scene, pixels_m = sf.Scene(targets=[sf.Box(at_m=(0, 45), burial_m=0.6)]), (np.arange(-1, 1, 0.1), [44.7, 45, 45.5])
    assert error_db(sf.render(scene, SONAR, *pixels_m), sf.render(sf.Scene(), SONAR, *pixels_m)) < -35
    assert not np.any(sf.masks(scene, SONAR, *pixels_m))
    assert "targets[0] lies wholly under the seabed" in capsys.readouterr().err


def test_a_target_is_screened_only_from_those_in_front_of_it(monkeypatch):
    places_m = np.random.default_rng(0).uniform((-2, 43), (2, 48), (16, 2))
    boxes = [sf.Box(at_m=at_m, length_m=0.4, width_m=0.1, height_m=0.2, heading_deg=20) for at_m in places_m]
    request = sf.Scene(sf.Seabed(fine_roughness_m=0), boxes), SONAR, np.arange(-2, 2, 0.05), np.arange(43, 48, 0.03)
    counts, in_front_of = [], TileSum._in_front_of

    def counting(self, target):
        counts.append(len(targets := in_front_of(self, target)))
        return targets

    monkeypatch.setattr(TileSum, "_in_front_of", counting)
    image = sf.render(*request)
    assert 1 < np.mean(counts) < 4
    monkeypatch.setattr(TileSum, "_in_front_of", lambda self, _: self._targets)
    assert np.array_equal(image, sf.render(*request))


def test_a_scene_of_too_many_triangles_is_refused(monkeypatch):
    monkeypatch.setattr("sas_fidelity.simulation.scene.MOST_TRIANGLES", 40)
    with pytest.raises(sf.InputError, match="first 3 targets pass a scene's limit of 40 triangles"):
        sf.render(sf.Scene(targets=[sf.Box(at_m=(0, 45))] * 9), SONAR, [0], [45])


def test_any_window_shows_the_same_scene_in_any_order_of_pixels():
    seabed = sf.Seabed(ripples={"amplitude_m": 0.02, "wavelength_m": 0.4}, rocks={"per_m2": 1}, roughness_m=0.01)
    scene = sf.Scene(seabed, [sf.Cylinder(at_m=(0, 44), heading_deg=30)])
    x_m, y_m = np.arange(-1.5, 1.5, 0.02), np.arange(41, 49, 0.02)  # two tiles, which meet in the shadow
    whole = sf.render(scene, SONAR, x_m, y_m, 3)
    assert error_db(sf.render(scene, SONAR, x_m[100:40:-1], y_m[190:260], 3), whole[190:260, 100:40:-1]) < -22
    assert error_db(sf.render(scene, SONAR, x_m, y_m, 4), whole) > -3
