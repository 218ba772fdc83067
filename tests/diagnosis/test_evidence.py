"""Evidence maps are exact, and lie where the evidence is."""

import numpy as np
import pytest
import torch
from scipy.ndimage import center_of_mass

import sas_fidelity as sf
from benchmarks.spheres import Spheres, draw
from sas_fidelity.classifier.architecture import NETWORKS
from sas_fidelity.classifier.comparison import make_comparison
from sas_fidelity.classifier.devices import one_torch_thread
from sas_fidelity.classifier.network import build_network
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.core.chip_set import ChipSet
from sas_fidelity.diagnosis.clues import Raster
from sas_fidelity.diagnosis.evidence import evidence_map, receptive_field
from sas_fidelity.report.score_diagnosis import score_sections
from sas_fidelity.report.sections import Picture

SCENES = np.arange(48) // 2


def centre_px(raster):
    """The (y, x) of the centroid of all that stands above half of the peak."""
    values, (left, right, bottom, top) = raster.values, raster.extent
    row, column = center_of_mass(np.maximum(values - values.max() / 2, 0))
    return bottom + (row + 0.5) * (top - bottom) / len(values), left + (column + 0.5) * (right - left) / values.shape[1]


@pytest.mark.parametrize("name", NETWORKS)
@one_torch_thread()
def test_a_map_averages_to_the_logit_and_a_position_sees_its_own_square(name):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = build_network(NETWORKS[name])
    for weight in network.parameters():
        weight.data.abs_()  # so that no unit is silent, and every pixel seen has a gradient
    zeta = np.random.default_rng(0).random((280, 294), np.float32)
    terms, (_, right, _, top) = evidence_map(network, zeta)
    chip = torch.tensor(zeta, requires_grad=True)
    crop = chip[None, None, 20:260, 21:273]
    assert terms.mean() == pytest.approx(network(crop).item(), rel=1e-4)

    network[:-3](crop)[0, :, -1, -1].sum().backward()
    rows, columns = np.nonzero(chip.grad.numpy())
    side_px, step_px = receptive_field(network)
    assert np.ptp(rows) + 1 == np.ptp(columns) + 1 == side_px
    assert (rows.mean(), columns.mean()) == pytest.approx((top - step_px / 2, right - step_px / 2))


@pytest.fixture(scope="module")
def patched():
    """Speckle whose simulated side is flat in a square about (y, x) = (24, 52)."""
    sides = np.random.default_rng(0).rayleigh(size=(2, 48, 70, 84))
    sides[1, :, 18:31, 46:59] = 1.2
    sides[0, 40] = 2 * sides[0, 2]  # one chip in two scenes, which the split merges
    arguments = (*sides, SCENES, SCENES)
    return arguments, sf.score(*arguments, networks="H", seed=3, controls=False)


def test_evidence_falls_on_a_local_fault(patched):
    arguments, score = patched
    evidence = sf.diagnose(*arguments, score=score).evidence
    least_real = evidence.examples[-1]
    assert (least_real.side, least_real.looks) == ("simulated", "least real")
    for raster in (evidence.gap, least_real.evidence):
        assert centre_px(raster) == pytest.approx((24, 52), abs=9)  # the square, or its rim


def test_the_examples_are_the_ends_of_the_scores_own_test_pool(patched):
    arguments, score = patched
    zeta = [normalise(side) for side in arguments[:2]]
    test = np.flatnonzero(split_chips(*zeta, SCENES, SCENES, 3).is_test[:48])
    logits = score.models["H"](torch.tensor(zeta[0][test, None, 5:65, 6:78])).detach().numpy()[:, 0]
    evidence = sf.diagnose(*arguments, score=score).evidence
    assert [example.index for example in evidence.examples[:4]] == list(test[logits.argsort()][[0, 1, -2, -1]])
    assert [example.looks for example in evidence.examples[:4]] == ["most real"] * 2 + ["least real"] * 2
    assert evidence.auc == pytest.approx(score.table.auc[0])


def test_a_score_of_something_else_is_refused(patched):
    (measured, simulated, *groups), score = patched
    for arguments, options, cause in [
        ((simulated, measured, *groups), {}, "other measured chips"),
        ((measured, simulated), {}, "other groups"),
        ((measured, simulated, *(np.roll(own, 1) for own in groups)), {}, "other groups"),
        ((measured, simulated, *groups), dict.fromkeys(["measured_labels", "simulated_labels"], SCENES % 2), "labels"),
        ((measured, simulated, *groups), {"scale": "db"}, "scale='linear'"),
        ((measured, simulated, *groups), {"network": "K"}, "can be mapped are: H"),
    ]:
        with pytest.raises(sf.InputError, match=cause):
            sf.diagnose(*arguments, score=score, **options)


def test_the_sections_of_a_score(patched):
    arguments, score = patched
    (section,), _ = score_sections(make_comparison(*(ChipSet(side, SCENES) for side in arguments[:2]), 3), score)
    assert section.blocks[0].text == sf.diagnose(*arguments).sentence
    assert sum(isinstance(block, Picture) for block in section.blocks) == 3


@pytest.mark.long
@pytest.mark.parametrize("seed", [100, 102, 104])
def test_evidence_falls_on_a_target_that_lacks_an_echo(seed):
    measured, simulated = abs(draw(Spheres(), seed)), abs(draw(Spheres(most_bounces=1), seed + 1))
    score = sf.score(measured, simulated, independent=True, networks="H", controls=False)
    evidence = sf.diagnose(measured, simulated, independent=True, score=score).evidence
    first, second = (np.mean((side / side.max((1, 2), keepdims=True)) ** 2, 0) for side in (measured, simulated))
    lacking = Raster.of(first - second, evidence.mean_zeta[0].extent)
    assert centre_px(evidence.gap) == pytest.approx(centre_px(lacking), abs=evidence.field_px)
