"""Lines of sight, against a plain test of every ray with every triangle."""

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.simulation.scene import Drawing
from sas_fidelity.simulation.sight import RAYS, Horizons, Screen
from tests.measures import error_db


def blocked(start_m, ends_m, triangles_m):
    """(ends,): solves start + s (end - start) = a + u (b - a) + v (c - a)."""
    a, b, c = triangles_m.swapaxes(0, 1)
    matrices = np.stack(np.broadcast_arrays((start_m - ends_m)[:, None], b - a, c - a), axis=-1)
    s, u, v = np.linalg.solve(matrices, (start_m - a)[..., None])[..., 0].T
    return ((s > 0) & (s < 1) & (u >= 0) & (v >= 0) & (u + v <= 1)).any(axis=0)


@pytest.mark.parametrize("line_m", [(0, 2), (3.2, 4), (7, 1.5)], ids=["before", "above", "behind"])
def test_a_screen_blocks_the_rays_that_meet_a_triangle(line_m):
    sizes = {"diameter_m": 1, "q_length_m": 1.4, "stroke_m": 0.2, "thickness_m": 0.2}
    triangles_m = sf.Letter(at_m=(0, 3), letter="Q", sizes=sizes, roll_deg=50, pitch_deg=10, heading_deg=30).posed(1)
    points_m = np.random.default_rng(0).uniform([-0.7, 2.3, -0.2], [0.7, 3.9, 0.8], (60, 3))
    words, squints = Screen(triangles_m, line_m, 0.6).hidden(points_m, 0.1, 1.0), (np.arange(RAYS) + 0.5) / RAYS - 0.4
    found = (words[:, None] >> np.arange(RAYS, dtype=np.uint64)) & 1
    ends_m = [[[x - t * np.hypot(y - line_m[0], z - line_m[1]), *line_m] for t in squints] for x, y, z in points_m]
    expected = np.array([blocked(*ray, triangles_m) for ray in zip(points_m, np.array(ends_m), strict=True)])
    assert 0.05 < expected.mean() < 0.95
    assert np.array_equal(found, expected)


def test_the_sweep_of_horizons_agrees_with_marching_each_ray():
    seabed = sf.Seabed(rocks={"per_m2": 6, "diameter_m": 0.15}, roughness_m=0.02)
    ground = Drawing(sf.Scene(seabed), sf.Sonar.preset("water-300khz"), 0).ground((-1, 1), (43, 46))
    squints, points_m = np.array([-0.05, 0, 0.02]), ground.scatterers().points_m
    horizons = Horizons(ground.heights_m, ground.x_m, ground.y_m, np.array([0, 10]), squints, ground.penumbra_m)
    swept, inside = np.concatenate([horizons.lit(slice(50)), horizons.lit(slice(50, None))]), abs(points_m[:, 0]) < 0.8
    for squint, lit in zip(squints, swept.T, strict=True):
        towards = [0, 0, 10] - points_m
        towards[:, 0] = -squint * np.hypot(towards[:, 1], towards[:, 2])
        marched = ground.cleared(points_m, towards)
        assert 0.3 < marched.mean() < 0.9
        echoes = inside * np.maximum(np.sum(towards * ground.normals.reshape(-1, 3), axis=1), 0)
        assert error_db(echoes * lit, echoes * marched) < -28  # each cell counts as it does in an image
