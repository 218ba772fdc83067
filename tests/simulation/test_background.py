import numpy as np
import pytest

from sas_fidelity.airsas.layout import scene_files
from sas_fidelity.airsas.recordings import read_airsas_sonar
from sas_fidelity.core.transducers import BeamPattern
from sas_fidelity.simulation.seabed import routes
from sas_fidelity.simulation.seabed.gridding import Gridder
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.seabed.routes import direct_sum, lambert_sum
from sas_fidelity.simulation.seabed.wavenumber import WavenumberSum
from sas_fidelity.simulation.simulator import Simulator
from tests.airsas.airsas_writer import write_data_set
from tests.measures import error_db
from tests.simulation.reference import lambert_reference
from tests.simulation.rigs import INTERFACE, MODELS, RIG, SONAR, rig_sonar, with_errors, with_patterns

MANY = 10**7


def assert_both_routes_are_exact(nominal, interface, length=2048):
    fast = lambert_sum(nominal, interface, MANY)
    assert isinstance(fast, WavenumberSum)
    sonar = with_errors(nominal, 5)
    strips = list(interface.draw_points(np.sqrt(400 / interface.area_m2), np.random.default_rng(1)))
    expected = lambert_reference(sonar, strips, length=length)
    assert error_db(direct_sum(sonar, strips), expected) < -50
    assert error_db(fast(sonar, strips), expected) < -40
    return fast


@pytest.mark.parametrize("model", MODELS)
def test_both_routes_match_the_float64_sum_borders_included(model):
    nominal = Simulator(SONAR, MODELS[model]).nominal
    fast, sonar = assert_both_routes_are_exact(nominal, INTERFACE), with_errors(nominal, 9)
    for x_m in INTERFACE.x_m:
        for y_m in INTERFACE.y_m:
            corner = [(np.array([x_m]), np.array([y_m]), np.array([1 + 1j]))]
            assert error_db(fast(sonar, corner), lambert_reference(sonar, corner)) < -40


def test_the_studys_whole_interface():
    sonar = RIG.model_copy(update={"n_pings": 1001, "n_samples": 3000}).sonar()
    interface = Interface(x_m=(0.31, 5.19), y_m=(0.06, 2.5), lambert=0.033)
    assert_both_routes_are_exact(Simulator(sonar, MODELS["model"]).nominal, interface, length=4096)


@pytest.mark.parametrize("model", MODELS)
def test_a_sonar_read_from_the_data_set(tmp_path, model):
    root = write_data_set(tmp_path, scenes=1, n_pings=161, channels=(4,), sets=((1, 2),), image_shape=(2, 2))
    sonar = read_airsas_sonar(root, scene_files(root, 1, 2), 4, tilt_deg=25)
    assert_both_routes_are_exact(Simulator(sonar, MODELS[model]).nominal, INTERFACE)


@pytest.mark.parametrize(
    "changes",
    [
        {"step_m": 0.05, "n_pings": 21},
        {"first_x_m": 0.7, "n_pings": 2},
        {"receiver_offset_m": (-0.2, -0.05, -0.1)},
        {"sample_rate_hz": 250e3, "n_samples": 2000},
        {"start_hz": 2e3, "stop_hz": 6e3, "pulse_s": 2e-3, "taper": 1},
    ],
)
def test_other_rigs(changes):
    sonar = rig_sonar(**changes)
    assert_both_routes_are_exact(Simulator(sonar, MODELS["model"]).nominal, INTERFACE, length=4096)


def test_rough_beam_patterns_keep_the_fast_route():
    angles_deg = np.arange(0, 181, 5)
    gain = np.exp(-((angles_deg / 70) ** 2)) * 10 ** (np.random.default_rng(0).normal(0, 0.4, (1, 37)) / 20)
    sonar = with_patterns(rig_sonar(n_samples=1800), BeamPattern(angles_deg, [10e3], gain), SONAR.receiver.pattern)
    interface = INTERFACE.model_copy(update={"y_m": (0.06, 2.5)})
    assert_both_routes_are_exact(Simulator(sonar, MODELS["model"]).nominal, interface)


def test_a_record_may_end_before_the_interface_does():
    nominal = Simulator(rig_sonar(n_pings=21, n_samples=560), MODELS["model"]).nominal
    interface = Interface(x_m=(0.2, 1.0), y_m=(0.2, 0.6), lambert=0.033)
    x_m, y_m = (axis.ravel() for axis in np.meshgrid(np.linspace(*interface.x_m, 3), np.linspace(*interface.y_m, 5)))
    sonar, strips = with_errors(nominal, 3), [(x_m, y_m, np.ones(15, np.complex64))]
    found = WavenumberSum(nominal, interface.x_m, interface.y_m, 16)(sonar, strips)
    assert error_db(found, lambert_reference(sonar, strips)) < -40


def test_the_direct_sum_serves_where_the_fast_route_cannot_and_says_so(monkeypatch, capsys):
    nominal = Simulator(SONAR, MODELS["model"]).nominal
    assert lambert_sum(nominal, INTERFACE, 1000) is direct_sum
    assert not capsys.readouterr().err  # where it is the quicker
    assert lambert_sum(nominal, INTERFACE.model_copy(update={"y_m": (-1, 1)}), MANY) is direct_sum
    assert lambert_sum(nominal, INTERFACE.model_copy(update={"x_m": (0, 50)}), MANY) is direct_sum
    monkeypatch.setattr(routes, "_TOLERANCE", 1e-9)
    assert lambert_sum(nominal, INTERFACE, MANY) is direct_sum
    for note, cause in zip(
        capsys.readouterr().err.splitlines(), ("under the track", "too large", "inexact"), strict=True
    ):
        assert cause in note and "one by one" in note


def test_the_direct_sum_takes_every_strip():
    sonar = Simulator(SONAR, MODELS["model"]).nominal.thinned(2)
    (points,) = INTERFACE.draw_points(20, np.random.default_rng(0))
    strips = zip(*(np.array_split(part, 150) for part in points), strict=True)
    assert error_db(direct_sum(sonar, strips), direct_sum(sonar, [points])) < -90


def test_gridding_gives_the_fourier_series():
    rng, rows, columns = np.random.default_rng(0), np.arange(-20, 21), np.arange(-4, 60)
    u, v, amplitudes = rng.uniform(0, 0.45, 300), rng.uniform(0, 0.6, 300), rng.normal(size=(300, 2)) @ [1, 1j]
    gridder = Gridder(30, columns, (0.45, 0.6))
    gridder.add(grid := gridder.grid(), u, v, amplitudes)
    expected = (amplitudes * np.exp(-2j * np.pi * np.outer(rows, u))) @ np.exp(-2j * np.pi * np.outer(v, columns))
    assert error_db(gridder.series(grid)[rows], expected) < -52


def test_one_simulator_fits_its_tables_once_for_all_densities(monkeypatch):
    def scene(simulator, density_per_m):
        return simulator.backgrounds(INTERFACE, density_per_m)(np.random.default_rng(0)).samples

    sonar = rig_sonar(n_pings=11)
    alone, shared = scene(Simulator(sonar, MODELS["model"]), 400), Simulator(sonar, MODELS["model"])
    scene(shared, None)
    monkeypatch.delattr(routes, "WavenumberSum")
    np.testing.assert_array_equal(scene(shared, 400), alone)
