import dataclasses

import cloudpickle
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

from sas_fidelity.classifier import backends, training
from sas_fidelity.classifier.architecture import Architecture
from sas_fidelity.classifier.backends import DeviceChips, KernelBackend
from sas_fidelity.classifier.network import build_network, forward, initial_weights, save_weights
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.outcome import read_outcome, write_outcome
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.classifier.training import Learner, make_trainer, train_networks
from sas_fidelity.fidelity.evaluation import evaluate
from tests.classifier.made_up import TINY, pools_of, speckle

SHARP, ALSO_SHARP, BLURRED = normalise(speckle(0)), normalise(speckle(1)), normalise(speckle(1, blur=2))
SHORT = Schedule(min_steps=20, max_steps=40, check_every=10)


def train(measured=SHARP, simulated=BLURRED, schedule=SHORT, seed=0):
    return train_networks(measured, simulated, None, None, {"tiny": TINY}, schedule, seed)[0]


def test_the_default_schedule_is_the_studys():
    schedule = Schedule()
    assert (schedule.learning_rate, schedule.batch_size, schedule.min_steps) == (0.01, 32, 300)
    assert schedule.checks == list(range(100, 1201, 100))


def test_an_easy_task_still_takes_300_steps():
    outcome = train(schedule=Schedule())
    assert (outcome.steps, outcome.status) == (300, "trained")
    assert evaluate([outcome]).runs[0].auc_by_step == pytest.approx({100: 1, 200: 1, 300: 1}, abs=0.05)


def test_a_plateau_runs_to_1200_steps_and_a_loss_of_ln_2_is_not_death():
    outcome = train(SHARP, SHARP, Schedule())
    assert (outcome.steps, outcome.restarts, evaluate([outcome]).runs[0].alpha) == (1200, 0, 1)
    assert outcome.training_loss[-100:].mean() == pytest.approx(np.log(2), abs=0.02)


def test_training_ends_at_the_first_check_that_separates_the_training_pool():
    schedule = Schedule(learning_rate=0.001, min_steps=1, max_steps=300, check_every=1)
    outcome = train(schedule=schedule, seed=1)
    assert 1 < outcome.steps < 300
    assert outcome.status == "trained"
    cut_short = train(schedule=schedule.model_copy(update={"max_steps": outcome.steps - 1}), seed=1)
    assert cut_short.status == "still learning"


def test_the_test_pool_plays_no_part_in_training():
    measured, simulated = SHARP.copy(), BLURRED.copy()
    in_test = split_chips(measured, simulated, None, None, 0).is_test.reshape(2, -1)
    measured[in_test[0]], simulated[in_test[1]] = BLURRED[in_test[1]], SHARP[in_test[0]] - 1
    before, after = train(), train(measured, simulated)
    assert_array_equal(before.weights, after.weights)
    assert (before.steps, before.status) == (after.steps, after.status)
    assert evaluate([before]).runs[0].auc != evaluate([after]).runs[0].auc


def test_results_depend_on_neither_the_workers_nor_the_other_networks(monkeypatch):
    def weights(workers, names, seed=0):
        monkeypatch.setattr("sas_fidelity.runtime.parallel.worker_count", lambda: workers)
        outcomes = train_networks(SHARP, ALSO_SHARP, None, None, dict.fromkeys(names, TINY), SHORT, seed)
        return {outcome.network: outcome.weights.tobytes() + outcome.test_scores.tobytes() for outcome in outcomes}

    alone = weights(1, "abcd")
    assert weights(4, "dcba") == alone
    assert weights(2, "c")["c"] == alone["c"] != weights(2, "c", seed=1)["c"]


def test_pytorch_trains_to_the_same_result(monkeypatch):
    by_kernels = train()
    monkeypatch.setattr(backends, "kernels_cover", lambda *_: False)
    monkeypatch.delattr(backends, "run_batch")
    by_pytorch = train()
    assert_allclose(by_pytorch.training_loss, by_kernels.training_loss, atol=1e-4)
    assert_allclose(by_pytorch.test_scores, by_kernels.test_scores, atol=1e-3)


def test_the_pytorch_path_keeps_its_tensors_on_the_chips_device():
    # The meta device holds no numbers, but like a GPU it is not the CPU.
    pools, rng = pools_of(SHARP, BLURRED), np.random.default_rng(0)
    chips = DeviceChips(pools, "meta")
    assert isinstance(backends.choose_backend(TINY, chips), backends.TorchBackend)
    crops = chips.cut(pools.draw(rng, 1, 4)[0])
    assert forward(TINY, initial_weights(TINY, crops, rng), crops).device.type == "meta"


def test_a_step_is_pytorchs_adam_on_the_plain_module():
    pools, rng = pools_of(SHARP, BLURRED), np.random.default_rng(0)
    chips, module = DeviceChips(pools, "cpu"), build_network(TINY)
    weights = initial_weights(TINY, chips.cut(pools.training), rng)
    nn.utils.vector_to_parameters(weights.clone(), module.parameters())
    learner, optimiser = Learner(KernelBackend(TINY, pools), weights, 0.01), torch.optim.Adam(module.parameters(), 0.01)
    for crops in pools.draw(rng, 10, 32):
        learner.step(crops)
        optimiser.zero_grad()
        nn.BCEWithLogitsLoss()(module(chips.cut(crops))[:, 0], torch.tensor(crops[:, 0]).float()).backward()
        optimiser.step()
    assert_allclose(learner.weights, nn.utils.parameters_to_vector(module.parameters()).detach(), atol=1e-4)


def test_every_filter_starts_with_zero_mean_and_unit_variance():
    deep = Architecture(pre_pool=1, filters=2, blocks=((3, 3), (3,), (2,)), pools=(2, 2))
    maps, module = torch.tensor(SHARP[:, None]), build_network(deep).requires_grad_(False)
    weights = initial_weights(deep, maps, np.random.default_rng(0))
    nn.utils.vector_to_parameters(weights, module.parameters())
    assert_allclose(forward(deep, weights, maps), module(maps)[:, 0], atol=1e-5)
    for layer in module:
        maps = layer(maps)
        if isinstance(layer, nn.Conv2d):
            assert_allclose(torch.var_mean(maps, (0, 2, 3), correction=0), [[1, 1], [0, 0]], atol=1e-4)


def test_a_dead_network_restarts(monkeypatch):
    gains = iter([0, 0, 1])
    monkeypatch.setattr(training, "initial_weights", lambda *arguments: next(gains) * initial_weights(*arguments))
    outcome = train()
    assert (outcome.restarts, outcome.abandoned_steps, outcome.status) == (2, 20, "trained")
    assert evaluate([outcome]).runs[0].auc > 0.95


def test_saved_weights_load_in_plain_pytorch_and_give_the_same_scores(tmp_path):
    outcome = train()
    for name in ("tiny.pt", "again.pt"):
        save_weights(tmp_path / name, outcome)
    first_block = nn.Conv2d(1, 3, 3), nn.ReLU(), nn.AvgPool2d(2)
    last_block = nn.Conv2d(3, 3, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1)
    plain = nn.Sequential(*first_block, *last_block, nn.Flatten(), nn.Linear(3, 1))
    plain.load_state_dict(torch.load(tmp_path / "tiny.pt", weights_only=True))
    test_chips = np.concatenate([SHARP, BLURRED])[split_chips(SHARP, BLURRED, None, None, 0).is_test]
    logits = plain(torch.tensor(test_chips[:, None, 2:26, 2:26])).detach()
    assert_allclose(logits[:, 0], outcome.test_scores[-1], atol=1e-4)
    assert (tmp_path / "tiny.pt").read_bytes() == (tmp_path / "again.pt").read_bytes()


def test_an_outcome_survives_its_file(tmp_path):
    outcome = train()
    outcome = dataclasses.replace(outcome, test_groups=np.char.add(outcome.test_groups, " ζ"))
    write_outcome(tmp_path / "tiny.h5", outcome)
    np.testing.assert_equal(vars(read_outcome(tmp_path / "tiny.h5")), vars(outcome))


def test_a_trainer_for_many_seeds_travels_with_one_copy_of_the_chips():
    zeta = np.random.default_rng(0).random((2, 16, 128, 128), np.float32)
    trainer = make_trainer(*zeta, None, None, Schedule(), range(5))
    assert zeta.nbytes < len(cloudpickle.dumps(trainer)) < 1.1 * zeta.nbytes
