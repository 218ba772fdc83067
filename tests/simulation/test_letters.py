"""The letters: their shape, their echoes and shadows against a slow sum, and their images."""

import numpy as np
import pytest

import sas_fidelity as sf
from sas_fidelity.core.errors import InputError
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.facets import OPEN_M, facet_echoes
from sas_fidelity.simulation.targets.letters import FACETS_PER_WAVELENGTH, LetterSizes, letter_facets
from sas_fidelity.simulation.targets.placing import Targets
from tests.measures import error_db
from tests.simulation.reference import echo_spectra
from tests.simulation.rigs import MODELS, SONAR, rig_sonar, with_errors

SIZES = LetterSizes()
FACET_M = SONAR.sound_speed_m_s[0] / 30e3 / FACETS_PER_WAVELENGTH
PLACE_M = np.array([[0.75, 0.866]])
LETTER = Targets(nominal_m=((0.75, 0.866),), square_m=0, diameter_m=0.102, reflection=1, shape="Q")


def solid(points_m):
    """Whether points (..., 3) are inside the Q or its mirror image."""
    x_m, y_m, z_m = np.moveaxis(points_m, -1, 0)
    ring = (np.hypot(x_m, y_m) > 0.0635) & (np.hypot(x_m, y_m) < 0.1016)
    return (ring | ((abs(y_m) < 0.01905) & (x_m > 0.09) & (x_m < 0.1487))) & (abs(z_m) < 0.01905)


def slow_q(sonar, facets, heading_deg, reflection, bounces, length=1024):
    """The sum over facets in the scene's frame, with each ray traced in three dimensions."""
    cosine, sine = np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))
    turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
    centres_m, normals = facets.centres_m.T @ turn.T + [*PLACE_M[0], 0], facets.normals.T @ turn.T
    frequencies_hz, pulse = sonar.spectrum(length)

    def leg(place_m, bounced):
        flip = np.array([1, 1, -1 if bounced else 1])
        toward = place_m * flip - centres_m
        toward /= np.linalg.norm(toward, axis=1, keepdims=True)
        rays_m = facets.centres_m.T[:, None] + np.arange(0.0005, 0.09, 0.001)[:, None] * (toward @ turn)[:, None]
        return centres_m * flip - place_m, (toward * normals).sum(axis=1) * ~solid(rays_m).any(axis=1)

    spectra = np.zeros((sonar.n_pings, len(pulse)), complex)
    for ping, speed_m_s in enumerate(sonar.sound_speed_m_s):
        for out, back in bounces:
            (out_m, cos_in), (back_m, cos_out) = leg(sonar.tx_m[ping], out), leg(sonar.rx_m[ping], back)
            lit = (cos_in > 0) & (cos_out > 0)
            weights = reflection ** (out + back) * (facets.areas_m2 * (cos_in + cos_out))[lit]
            echoes = echo_spectra(sonar, ping, out_m[lit], back_m[lit], frequencies_hz)
            spectra[ping] += 0.5j * frequencies_hz / speed_m_s * (weights @ echoes)
    return np.fft.irfft(spectra * pulse)[:, : sonar.n_samples]


@pytest.mark.parametrize(("letter", "length_m", "tail_m2"), [("O", 0.2032, 0), ("Q", 0.2503, 0.0381 * 0.04770)])
def test_the_facets_close_a_letter_of_the_data_sets_size(letter, length_m, tail_m2):
    centres_m, normals, areas_m2, *_ = letter_facets(letter, SIZES, FACET_M)
    np.testing.assert_allclose(np.ptp(centres_m[:2], axis=1), [length_m, 0.2032], atol=1e-4)
    volume_m3 = (np.pi * (0.1016**2 - 0.0635**2) + tail_m2) * 0.01905
    np.testing.assert_allclose((centres_m * normals) @ areas_m2, volume_m3, rtol=1e-3)  # Gauss's theorem, by axis


@pytest.mark.parametrize(
    ("model", "most_bounces", "heading_deg"), [("model", 0, 250.0), ("model", 1, 20.0), ("broadband", 2, 130.0)]
)
def test_echoes_and_shadows_match_a_traced_sum(model, most_bounces, heading_deg):
    sonar = with_errors(Simulator(SONAR, MODELS[model]).nominal, 2)
    facets = letter_facets("Q", SIZES, 2 * FACET_M)
    bounces = [path for path in np.ndindex(2, 2) if sum(path) <= most_bounces]
    expected = slow_q(sonar, facets, heading_deg, -0.8, bounces)
    shadowed, unshadowed = (
        error_db(facet_echoes(body, sonar, PLACE_M, np.array([heading_deg]), -0.8, most_bounces), expected)
        for body in (facets, facets._replace(clearance_m=np.full_like(facets.clearance_m, OPEN_M)))
    )
    assert shadowed < -30
    if most_bounces:  # shadows matter most on the strong paths, off a wall and the interface
        assert unshadowed > shadowed + 10


@pytest.mark.parametrize("letter", [pytest.param("O", marks=pytest.mark.long), "Q"])
def test_echoes_converge_as_the_facets_shrink(letter):
    sonar = Simulator(SONAR, Model()).nominal.thinned(12)
    *coarser, finest = (
        facet_echoes(letter_facets(letter, SIZES, scale * FACET_M), sonar, PLACE_M, np.array([200.0]), 1.0, 2)
        for scale in (2, 1, 0.5, 0.25)
    )
    double, usual, half = (error_db(samples, finest) for samples in coarser)
    assert half < usual < -30 < double


def image(targets, x_m, y_m):
    pings = Simulator(SONAR, Model()).targets(targets)(np.random.default_rng(0))
    return sf.beamform(sf.compress(pings, SONAR.pulse), 0.75 + x_m, 0.866 + y_m, field_of_view_deg=120)


def test_an_o_shows_its_near_outer_wall_and_its_far_inner_wall():
    y_m = np.linspace(-0.15, 0.15, 150)
    level = np.abs(image(LETTER.model_copy(update={"shape": "O"}), np.zeros(1), y_m)).reshape(2, -1)
    np.testing.assert_allclose(y_m[level.argmax(axis=1) + np.array([0, 75])], [-0.1016, 0.0635], atol=0.005)


@pytest.mark.parametrize("heading_deg", [10, 170, 270])
def test_a_q_differs_from_an_o_most_at_its_tail(heading_deg):
    axis_m = np.arange(-0.2, 0.2, 0.005)
    q, o = (image(LETTER.model_copy(update={"shape": s, "heading_deg": heading_deg}), axis_m, axis_m) for s in "QO")
    row, column = np.unravel_index(np.argmax(np.abs(q) - np.abs(o)), q.shape)
    assert abs(axis_m[column] + 1j * axis_m[row] - 0.125 * np.exp(1j * np.radians(heading_deg))) < 0.035


def test_each_target_has_its_own_uniform_heading():
    _, headings_deg = LETTER.model_copy(update={"nominal_m": ((0, 1),) * 4000}).draw_poses(np.random.default_rng(0))
    np.testing.assert_allclose(np.histogram(headings_deg, 4, (0, 360))[0], 1000, rtol=0.1)


def test_letters_add_and_those_out_of_reach_are_silent():
    steady = Simulator(rig_sonar(n_pings=5, position_error_m=0.0, sound_speed_error_m_s=0.0), Model())
    first, second, both, far = (
        steady.targets(LETTER.model_copy(update={"nominal_m": places_m, "heading_deg": 0}))(np.random.default_rng(0))
        for places_m in ([(0.4, 0.6)], [(0.7, 1.0)], [(0.4, 0.6), (0.7, 1.0)], [(0.4, 1e5)])
    )
    assert error_db(both.samples, first.samples + second.samples) < -90
    assert not far.samples.any()


def test_a_letter_of_too_many_facets_is_refused():
    with pytest.raises(InputError, match="q_length_m"):
        letter_facets("O", SIZES, 1e-4)
