"""The wavenumber route against the direct sum, other tracks, and what `render` refuses."""

from dataclasses import replace

import numpy as np
import pytest

import sas_fidelity as sf
from benchmarks.scenes import SILENT, chips
from sas_fidelity.rendering.aperture import Aperture
from sas_fidelity.rendering.tiles import tiled
from tests.measures import error_db

# Short ranges need few pings.
NEAR = {"altitude_m": 3, "range_m": (8, 14), "x_m": (-2, 2), "n_receivers": 4, "noise_level_db": None}
SONAR = sf.Sonar.preset("water-300khz", **NEAR)
X_M, Y_M = np.arange(-0.5, 0.5, 0.02), np.arange(9.7, 10.8, 0.01)
RELIEF = sf.Seabed(ripples={"amplitude_m": 0.02, "wavelength_m": 0.3}, rocks={"per_m2": 3, "diameter_m": 0.08})
DEPTHS = sf.HeightMap(heights_m=np.full((2, 2), -20), x_m=(-1, 1), y_m=(9, 11))
SCENES = {
    "relief": sf.Scene(RELIEF),
    "one target behind another": sf.Scene(
        targets=[
            sf.Box(at_m=(0, 10), length_m=0.2, width_m=0.05, height_m=0.08, heading_deg=25),
            sf.Box(at_m=(0.1, 10.2), length_m=0.2, width_m=0.05, height_m=0.1, heading_deg=-40, burial_m=0.02),
        ]
    ),
    "glints and bounces": sf.Scene(
        sf.Seabed(fine_roughness_m=0), [sf.Box(at_m=(0, 10), length_m=0.2, width_m=0.03, height_m=0.06, heading_deg=1)]
    ),
}


@pytest.mark.parametrize(("name", "most_db"), list(zip(SCENES, (-30, -28, -30), strict=True)))
def test_the_wavenumber_route_is_close_to_tracing_every_ray(name, most_db):
    request = SCENES[name], SONAR, X_M, Y_M
    assert error_db(sf.render(*request), sf.render(*request, route="pings")) < most_db


@pytest.mark.long
@pytest.mark.parametrize("name", ["cylinder on ripples", "cone on mud"])
def test_whole_chips_of_the_preset_are_within_30_db(tmp_path, name):
    (scene, range_m), sonar = chips(tmp_path)[name], sf.Sonar.preset("water-300khz", noise_level_db=None)
    request = scene, sonar, np.arange(-1.5, 1.5, 0.02), range_m + np.arange(-1, 3, 0.01)
    assert error_db(sf.render(*request), sf.render(*request, route="pings")) < -30


def test_both_routes_have_the_sonars_noise_at_one_level():
    noisy = sf.Sonar.preset("water-300khz", **NEAR | {"noise_level_db": 100})
    fast, direct = (sf.render(sf.Scene(SILENT), noisy, X_M, Y_M, route=route).std() for route in ("fastest", "pings"))
    assert fast == pytest.approx(direct, rel=0.05)


@pytest.mark.parametrize("kind", ["swaying", "real pings in air"])
def test_other_sonars_are_traced_and_give_a_small_sphere_its_place_and_strength(kind, capsys):
    if kind == "swaying":
        sway_m = np.outer(0.01 * np.sin(5 * SONAR.tx_m[:, 0]), [0, 1, 0.5])
        sonar, range_m = replace(SONAR, tx_m=SONAR.tx_m + sway_m, rx_m=SONAR.rx_m + sway_m), 10
    else:
        sonar, range_m = sf.Sonar.preset("airsas", first_x_m=-0.2, n_pings=81), 1.5
    radius_m, altitude_m, offsets_m = sonar.wavelength_m * 2, sonar.tx_m[:, 2].mean(), np.linspace(-0.02, 0.02, 41)
    scene = sf.Scene(SILENT, [sf.Sphere(at_m=(0, range_m), diameter_m=2 * radius_m, diffuse_db=None)])
    laid_over_m = np.sqrt((np.hypot(range_m, altitude_m - radius_m) - radius_m) ** 2 - altitude_m**2)
    image = np.abs(sf.render(scene, sonar, offsets_m, laid_over_m + offsets_m))
    assert np.abs(offsets_m[list(np.unravel_index(image.argmax(), image.shape))]).max() < 0.003
    assert 20 * np.log10(image.max() / (radius_m / 2)) == pytest.approx(0, abs=1)
    assert "every ping is traced" in capsys.readouterr().err


def test_the_end_of_the_track_fades_and_leaves_the_rest_at_its_level(capsys):
    x_m, end_m = np.arange(0, 7, 0.02), SONAR.tx_m[:, 0].max()
    image = sf.render(sf.Scene(), SONAR, x_m, Y_M[:15])
    whole = sf.render(sf.Scene(), SONAR, x_m[:75], Y_M[:15])
    assert error_db(image[:, :75], whole) < -25
    assert image[:, x_m > end_m + 1].std() < 0.1 * whole.std()
    assert "option x_m" in capsys.readouterr().err


def test_both_routes_open_the_range_gate_as_far_as_the_pixels_need():
    request = sf.Scene(), SONAR, X_M[20:30], Y_M[:15] + 10
    assert error_db(sf.render(*request), sf.render(*request, route="pings")) < -25


def test_very_fine_pixels_are_shared_among_tiles():
    x_m = np.linspace(-0.5, 0.5, 10_001)
    assert [len(columns) for _, columns in tiled(Aperture(SONAR), x_m, Y_M[:1])] == [4096, 4096, 1809]
    assert error_db(sf.render(sf.Scene(), SONAR, x_m, [10])[:, :-1:200], sf.render(sf.Scene(), SONAR, X_M, [10])) < -25


def test_a_scenes_pings_are_baseband_and_beamform_to_the_rendered_speckle():
    scene, x_m, y_m = sf.Scene(), X_M[15:35], Y_M[:30]
    pings = scene.pings(SONAR.covering(X_M, Y_M), (-0.4, 0.4), (9.5, 10.2), seed=2)
    assert (pings.carrier_hz, pings.samples.dtype) == (300e3, np.complex64)
    image = sf.beamform(sf.compress(pings, SONAR.pulse), x_m, y_m, 0, SONAR.field_of_view_deg)
    rendered = sf.render(scene, SONAR, x_m, y_m, seed=2)
    assert np.vdot(image, rendered).real > 0.95 * np.linalg.norm(image) * np.linalg.norm(rendered)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"x_m": []}, "x_m is empty"),
        ({"y_m": [np.nan]}, "y_m holds NaN"),
        ({"y_m": [-10.0]}, "looks along"),
        ({"x_m": [500.0]}, "no ping sees"),
        ({"x_m": [0, 1e4], "y_m": [1, 1e4]}, "resolution cells, but the limit"),
        ({"x_m": np.arange(0, 40, 0.1)}, "no ping sees"),
        ({"y_m": np.ma.masked_equal([10, -9999], -9999)}, "y_m has masked values"),
        ({"y_m": 1000 * Y_M}, "absorbed: check its unit"),
        ({"seed": -1}, "seed must"),
        ({"looks": 5}, "looks must"),
        ({"route": "quick"}, "route must"),
        ({"sonar": "water-300khz"}, "sonar must be a Sonar"),
        ({"scene": sf.Seabed()}, "scene must be a Scene"),
        ({"sonar": SONAR.at(slice(None, None, 3))}, "undersampled"),
        ({"scene": sf.Scene(targets=[sf.Box(at_m=(0, 10), height_m=4)])}, r"targets\[0\] reaches z = 4"),
        ({"scene": sf.Scene(sf.Seabed(roughness_m=2))}, "must lie under the sonar"),
        ({"scene": sf.Scene(sf.Seabed(height_map=DEPTHS))}, "not depths"),
    ],
)
def test_a_bad_request_gets_one_line(change, words):
    with pytest.raises(sf.InputError, match=words) as error:
        sf.render(**{"scene": sf.Scene(), "sonar": SONAR, "x_m": X_M, "y_m": Y_M} | change)
    assert "\n" not in str(error.value)


def test_a_mark_for_missing_heights_is_no_pit():
    with pytest.raises(sf.InputError, match="missing data"):
        sf.HeightMap(heights_m=[[0, 0.1], [-9999, 0]], x_m=(-1, 1), y_m=(9, 11))
