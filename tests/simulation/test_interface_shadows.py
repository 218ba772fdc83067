"""The study's targets hide its interface, against rays that are met with exact spheres."""

import numpy as np
import pytest

from sas_fidelity.imaging.beamforming import beamform
from sas_fidelity.imaging.compression import compress
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.points import point_sum
from sas_fidelity.simulation.shadows import Shadows
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets
from tests.simulation.rigs import INTERFACE, SONAR

RADIUS_M = 0.051
TARGETS = Targets(nominal_m=[(0.6, 0.6), (0.75, 0.7)], square_m=0.1, diameter_m=2 * RADIUS_M, reflection=1)


def blocked(points_m, places_m, centre_m):
    """(pings, points)."""
    rays_m, gaps_m = places_m[:, None] - points_m, centre_m - points_m
    shares = np.clip(np.sum(rays_m * gaps_m, axis=2) / np.sum(rays_m**2, axis=2), 0, 1)
    return np.linalg.norm(gaps_m - shares[..., None] * rays_m, axis=2) < RADIUS_M


def test_each_ping_loses_the_points_that_either_of_its_legs_cannot_see():
    sonar = Simulator(SONAR, Model()).nominal
    places_m = np.array(TARGETS.nominal_m)
    strips = list(INTERFACE.draw_points(100, np.random.default_rng(0)))
    shadows = Shadows(sonar, np.concatenate([TARGETS.body(place_m, 0).posed(0.002) for place_m in places_m]))
    assert len(list(shadows.noting(strips))) == len(strips)

    x_m, y_m, amplitudes = map(np.concatenate, zip(*strips, strict=True))
    points_m = np.column_stack([x_m, y_m, 0 * x_m])
    legs = [blocked(points_m, ends_m, [*at_m, RADIUS_M]) for ends_m in (sonar.tx_m, sonar.rx_m) for at_m in places_m]
    exact = point_sum(sonar, points_m, (amplitudes * np.any(legs, axis=0)).__getitem__, lambert=True)
    assert np.sum((shadows.hidden_echoes - exact) ** 2) < 0.01 * np.sum(exact**2)


@pytest.mark.parametrize("shape", ["sphere", "Q"])
def test_the_image_is_dark_beneath_the_targets_of_the_same_scene(shape):
    simulator = Simulator(SONAR, Model())
    targets = TARGETS.model_copy(update={"nominal_m": ((0.75, 0.6),), "square_m": 0.3, "shape": shape})
    solids_m = simulator.solids_m(targets, np.random.default_rng(1))
    x_m, y_m = np.arange(0.4, 1.1, 0.005), np.arange(0.3, 1, 0.005)

    def image(make):
        return beamform(compress(make(np.random.default_rng(1)), SONAR.pulse), x_m, y_m, 0, 120)

    plain, shadowed = (image(simulator.backgrounds(INTERFACE, 128, solids)) for solids in (None, solids_m))
    echo, lost = np.abs(image(simulator.targets(targets))) ** 4, np.abs(plain - shadowed) ** 2
    (echo_x_m, lost_x_m), (echo_y_m, lost_y_m) = (
        [np.average(at_m, weights=each.sum(axis)) for each in (echo, lost)] for axis, at_m in enumerate((x_m, y_m))
    )
    assert abs(lost_x_m - echo_x_m) < 0.04 and 0 < lost_y_m - echo_y_m < 0.2
    darkest = lost > 0.2 * lost.max()
    assert np.mean(np.abs(shadowed[darkest]) ** 2) < 0.25 * np.mean(np.abs(plain[darkest]) ** 2)
