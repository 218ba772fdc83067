import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import sas_fidelity as sf
from benchmarks.calibration.trials import train_networks
from sas_fidelity.classifier.architecture import ResNet18
from sas_fidelity.classifier.backends import choose_backend
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.devices import DeviceChips
from sas_fidelity.classifier.network import initial_weights, save_weights
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.outcome import read_outcome, write_outcome
from sas_fidelity.classifier.race import Start
from sas_fidelity.classifier.resnet import flat_state, load_flat_state
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import split_chips
from tests.classifier.made_up import pools_of, speckle

SHARP, BLURRED = normalise(speckle(0, 16)), normalise(speckle(1, 16, blur=2))
SHORT = Schedule(batch_size=8, min_steps=2, max_steps=2)


def plain_resnet():
    from torchvision.models import resnet18

    network = resnet18(num_classes=1)
    network.conv1 = nn.Conv2d(1, 64, 7, stride=2, padding=3, bias=False)
    return network


def train(measured=SHARP, simulated=BLURRED):
    return train_networks(Stacks(measured, simulated, None, None), {"resnet18": ResNet18()}, SHORT, 0)[0]


def test_its_files_load_in_torchvision_and_give_the_same_scores(tmp_path):
    state = torch.get_rng_state()
    outcome = train()
    assert torch.equal(torch.get_rng_state(), state)
    write_outcome(tmp_path / "resnet18.h5", outcome)
    save_weights(tmp_path / "resnet18.pt", read_outcome(tmp_path / "resnet18.h5"))
    plain = plain_resnet().eval()
    plain.load_state_dict(torch.load(tmp_path / "resnet18.pt", weights_only=True))
    test_chips = np.concatenate([SHARP, BLURRED])[split_chips(SHARP, BLURRED, None, None, 0).is_test]
    assert_allclose(plain(torch.tensor(test_chips[:, None, 2:26, 2:26])).detach()[:, 0], outcome.test_scores[-1], 1e-4)
    assert sum(part.numel() for part in plain.parameters()) == outcome.architecture.parameters
    assert plain.bn1.running_mean.all() and outcome.status != "failed"


@pytest.mark.long
def test_a_step_is_pytorchs_adam_at_a_tenth_of_the_rate():
    pools = pools_of(SHARP, BLURRED)
    chips, rng = DeviceChips(pools, "cpu"), np.random.default_rng(0)
    start = Start(ResNet18(), choose_backend(ResNet18(), chips), chips, SHORT, np.random.default_rng(0)).run()
    first_batch = chips.cut(pools.draw(rng, 1, 8)[0])
    plain = load_flat_state(plain_resnet(), initial_weights(ResNet18(), first_batch, rng))
    optimiser = torch.optim.Adam(plain.parameters(), 0.001, fused=True)
    for crops in pools.draw(rng, 2, 8):
        optimiser.zero_grad()
        nn.BCEWithLogitsLoss()(plain(chips.cut_zeta(crops))[:, 0], torch.tensor(crops[:, 0]).float()).backward()
        optimiser.step()
    assert (start.weights[2] - flat_state(plain)).abs().max() < 1e-4


@pytest.mark.long
def test_the_test_chips_reach_neither_its_weights_nor_its_running_statistics():
    in_test = split_chips(SHARP, BLURRED, None, None, 0).is_test[:16, None, None]
    before, after = train(), train(np.where(in_test, SHARP - 1, SHARP))
    assert before.weights.tobytes() == after.weights.tobytes()
    assert (before.test_scores != after.test_scores).any()


@pytest.mark.long
def test_it_learns_in_score_and_gets_no_alpha_when_dead():
    options = {"networks": "resnet18", "independent": True, "controls": False}
    measured, simulated = speckle(0), speckle(1, blur=2)
    result = sf.score(measured, simulated, schedule={"batch_size": 8, "min_steps": 30, "max_steps": 30}, **options)
    assert result.table.auc[0] > 0.95
    measured[:, 2:-2, 2:-2] = simulated[:, 2:-2, 2:-2] = 100  # every centre crop is the same
    run = sf.score(measured, simulated, schedule=SHORT.model_copy(update={"max_restarts": 1}), **options).records[0].run
    assert (run.status, run.restarts, run.alpha) == ("failed", 1, None)
