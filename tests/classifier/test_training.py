import dataclasses
from itertools import chain, repeat

import cloudpickle
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from torch import nn

from benchmarks.calibration.trials import train_networks
from sas_fidelity.classifier import backends, race
from sas_fidelity.classifier.architecture import NETWORKS, Architecture, is_light
from sas_fidelity.classifier.backends import KernelBackend
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.devices import DeviceChips
from sas_fidelity.classifier.network import build_network, features, initial_weights, mirrored, save_weights
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.outcome import read_outcome, write_outcome
from sas_fidelity.classifier.race import Start
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.classifier.stepper import Adam
from sas_fidelity.classifier.training import make_trainer
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.statistics.bank import chip_statistics
from tests.classifier.made_up import TINY, pools_of, speckle, training_logits

SHARP, ALSO_SHARP, BLURRED = normalise(speckle(0)), normalise(speckle(1)), normalise(speckle(1, blur=2))
SHORT = Schedule(min_steps=20, max_steps=40, check_every=10)


def train(measured=SHARP, simulated=BLURRED, schedule=SHORT, seed=0):
    return train_networks(Stacks(measured, simulated, None, None), {"tiny": TINY}, schedule, seed)[0]


def test_light_networks_get_four_times_the_steps_and_the_rate_falls_to_nothing():
    light, costly = (Schedule().course(NETWORKS[name]) for name in "HE")
    assert (light.checks, light.heat_steps) == ([100, 300, *range(400, 4801, 400)], 400)
    assert (costly.checks, costly.heat_steps) == (list(range(100, 1201, 100)), 100)
    assert_allclose(costly.rates[[0, 600, 900, 1199]], [0.01, 0.01, 0.005, 0], atol=1e-6)
    assert [name for name, network in NETWORKS.items() if is_light(network)] == list("HKLMN")


@pytest.mark.parametrize("name", "HE")
@pytest.mark.parametrize(("fewest", "most"), [(1, 1), (20, 40), (2000, 2000)])
def test_no_network_passes_the_schedules_bounds(name, fewest, most):
    checks = Schedule(min_steps=fewest, max_steps=most).course(NETWORKS[name]).checks
    assert fewest in checks and checks[-1] == most


def test_an_easy_task_takes_three_short_starts_and_still_300_steps():
    run = evaluate([train(schedule=Schedule())]).runs[0]
    assert (run.steps, run.total_steps, run.status, run.runner_up_auc) == (300, 500, "trained", None)
    assert run.auc_by_step == pytest.approx({100: 1, 200: 1, 300: 1}, abs=0.05)
    assert run.short_aucs == pytest.approx([1, 1, 1], abs=0.05)


def test_a_plateau_gets_the_whole_race_and_a_loss_of_ln_2_is_not_death():
    outcome = train(SHARP, SHARP, Schedule())
    run = evaluate([outcome]).runs[0]
    assert (run.steps, run.total_steps, run.restarts, run.alpha) == (1200, 2 * 1200 + 6 * 100, 0, 1)
    assert (len(run.short_aucs), run.runner_up_alpha) == (8, 1)
    assert outcome.training_loss[-100:].mean() == pytest.approx(np.log(2), abs=0.02)


def test_training_ends_at_the_first_check_that_separates_the_training_pool():
    schedule = Schedule(learning_rate=0.001, min_steps=1, max_steps=1000, check_every=1, starts=1)
    chips = DeviceChips(pools_of(SHARP, BLURRED), "cpu")
    start = Start(TINY, KernelBackend(TINY, chips.pools), chips, schedule, np.random.default_rng(1))
    assert start.run(1).status == "still learning"
    *earlier, last = start.run().aucs.values()
    assert (max(earlier) < last == 1) and start.status == "trained"


def test_the_starting_weights_do_not_decide_alpha():
    """A small, faint target on a background that both classes share: single starts often never find it."""
    rng = np.random.default_rng(0)
    measured = rng.rayleigh(size=(96, 72, 72)) * gaussian_filter(rng.lognormal(0, 3, (96, 72, 72)), (0, 6, 6)) ** 0.2
    simulated = measured.copy()
    simulated[:, 32:38, 32:38] *= 0.3
    zeta, names = (normalise(measured), normalise(simulated)), map(str, range(6))
    outcomes = train_networks(Stacks(*zeta, range(96), range(96)), dict.fromkeys(names, NETWORKS["H"]), Schedule(), 0)
    runs = evaluate(outcomes).runs
    assert max(run.alpha for run in runs) < 0.15
    assert max(alpha(auc) for run in runs for auc in run.short_aucs) > 0.3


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
        outcomes = train_networks(Stacks(SHARP, ALSO_SHARP, None, None), dict.fromkeys(names, TINY), SHORT, seed)
        return {outcome.network: outcome.weights.tobytes() + outcome.test_scores.tobytes() for outcome in outcomes}

    alone = weights(1, "abcd")
    assert weights(4, "dcba") == alone
    assert weights(2, "c")["c"] == alone["c"] != weights(2, "c", seed=1)["c"]


def test_pytorch_trains_to_the_same_result(monkeypatch):
    by_kernels = train()
    monkeypatch.setattr(backends, "kernels_cover", lambda *_: False)
    monkeypatch.delattr(backends, "take_steps")
    by_pytorch = train()
    assert_allclose(by_pytorch.training_loss, by_kernels.training_loss, atol=1e-4)
    assert_allclose(by_pytorch.test_scores, by_kernels.test_scores, atol=1e-3)


def test_the_pytorch_path_keeps_its_tensors_on_the_chips_device():
    # The meta device holds no numbers, but like a GPU it is not the CPU.
    pools, rng = pools_of(SHARP, BLURRED), np.random.default_rng(0)
    chips = DeviceChips(pools, "meta")
    assert isinstance(backends.choose_backend(TINY, chips), backends.TorchBackend)
    crops = chips.cut(pools.draw(rng, 1, 4)[0])
    assert features(TINY, initial_weights(TINY, crops, rng), crops).device.type == "meta"


def test_a_step_is_pytorchs_adam_on_the_plain_module():
    pools, rng = pools_of(SHARP, BLURRED), np.random.default_rng(0)
    chips, module = DeviceChips(pools, "cpu"), build_network(TINY)
    weights = initial_weights(TINY, chips.cut(pools.training), rng)
    nn.utils.vector_to_parameters(weights.clone(), module.parameters())
    batches, rates, state = pools.draw(rng, 10, 32), np.linspace(0.01, 0.002, 10), Adam.starting_from(weights)
    for part in (slice(4), slice(4, None)):
        KernelBackend(TINY, pools).learn(state, batches[part], rates[part])
    optimiser = torch.optim.Adam(module.parameters())
    for crops, optimiser.param_groups[0]["lr"] in zip(batches, rates, strict=True):
        optimiser.zero_grad()
        logits = training_logits(module, chips.cut(crops))[:, 0]
        nn.BCEWithLogitsLoss()(logits, torch.tensor(crops[:, 0]).float()).backward()
        optimiser.step()
    assert_allclose(state.weights, nn.utils.parameters_to_vector(module.parameters()).detach(), atol=1e-4)

    plain_weights, scores = KernelBackend(TINY, pools).assess(state.weights)
    assert_allclose(scores, training_logits(module, chips.cut(pools.training))[:, 0].detach(), atol=1e-2)
    nn.utils.vector_to_parameters(plain_weights, module.parameters())
    assert_allclose(scores, module(chips.cut(pools.training))[:, 0].detach(), atol=1e-3)


def test_mirrored_weights_see_the_mirror_image():
    crops = torch.tensor(SHARP[:, None])
    weights = initial_weights(TINY, crops, np.random.default_rng(0))
    assert_allclose(features(TINY, mirrored(TINY, weights), crops), features(TINY, weights, crops.flip(-1)), atol=1e-5)


def test_every_filter_starts_with_zero_mean_and_unit_variance():
    deep = Architecture(pre_pool=1, filters=2, blocks=((3, 3), (3,), (2,)), pools=(2, 2))
    maps, module = torch.tensor(SHARP[:, None]), build_network(deep).requires_grad_(False)
    weights = initial_weights(deep, maps, np.random.default_rng(0))
    nn.utils.vector_to_parameters(weights, module.parameters())
    assert_allclose(features(deep, weights, maps), module[:-1](maps), atol=1e-5)
    for layer in module:
        maps = layer(maps)
        if isinstance(layer, nn.Conv2d):
            assert_allclose(torch.var_mean(maps, (0, 2, 3), correction=0), [[1, 1], [0, 0]], atol=1e-4)


@pytest.mark.parametrize(("dead", "restarts"), [(2, 0), (9, 2)])
def test_dead_starts_leave_the_race_and_more_follow_if_all_died(monkeypatch, dead, restarts):
    gains = chain([0] * dead, repeat(1))
    monkeypatch.setattr(race, "initial_weights", lambda *arguments: next(gains) * initial_weights(*arguments))
    run = evaluate([train()]).runs[0]
    assert (run.restarts, run.status, len(run.short_aucs)) == (restarts, "trained", max(8 - dead, 1))
    assert run.auc > 0.95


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
    trainer = make_trainer(Stacks(*zeta, None, None), [chip_statistics(side, 40) for side in zeta], range(5))
    assert zeta.nbytes < len(cloudpickle.dumps(trainer)) < 1.1 * zeta.nbytes
