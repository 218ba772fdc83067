"""`sf.transfer`, on small chips whose classes are bars at different angles."""

import numpy as np
import pytest
import torch
from torch import nn

import sas_fidelity as sf
from sas_fidelity.fidelity.arguments import checked_sides, comparison_maker
from sas_fidelity.sim_to_real import training
from sas_fidelity.sim_to_real.folds import Turn, make_folds
from sas_fidelity.sim_to_real.learners import choose_learner, default_network
from sas_fidelity.sim_to_real.losses import Answers, estimate, find_losses
from tests.sim_to_real.bars import NAMES, QUICK, bars


def transfer(measured, simulated, **options):
    labels = {"measured_labels": measured.labels, "simulated_labels": simulated.labels}
    return sf.transfer(
        measured.values, simulated.values, measured.scenes, simulated.scenes, **labels, **QUICK | options
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


def test_a_true_simulator_loses_nothing(store):
    worth = transfer(bars(0), bars(1), store=store)
    assert worth.record.measured_accuracy.value > 0.95
    assert worth.loss_low < 0 < worth.loss_high < 0.15
    assert (worth.finding, worth.scenes_needed) == ("no loss shown", 0)


def test_a_class_that_is_drawn_wrongly_is_named_and_measured_scenes_make_it_up(store):
    worth = transfer(bars(0), bars(1, drawn_as={"upright": "slanted"}), store=store, measured_percent=[100])
    assert worth.finding == "loss"
    assert worth.loss == pytest.approx(worth.table.loss.mean())
    assert worth.table.loss.is_monotonic_decreasing
    assert "upright" in worth.table.label[:2].tolist()
    assert worth.mixtures.measured_scenes.tolist() == [0, 6]
    assert worth.mixtures.loss[1] < worth.loss / 2


def test_a_class_that_one_side_lacks(store):
    simulated = bars(1, names=("FLAT", "slanted", "bare"))
    worth = transfer(bars(0), simulated, store=store)
    assert worth.table.iloc[0][["label", "simulated_accuracy", "simulated_chips"]].tolist() == ["upright", 0, 0]
    assert "The simulation has no 'upright'" in repr(worth)
    assert "No measured chip is 'bare'" in repr(worth)


@pytest.mark.parametrize(
    ("measured", "options"),
    [
        (bars(0, drawn_as=dict.fromkeys(NAMES, "bare")), {}),
        (bars(0), {"schedule": {"max_steps": 1, "learning_rate": 1e-9}}),
    ],
)
def test_a_classifier_that_did_not_learn_gives_no_loss(measured, options):
    worth = transfer(measured, bars(1), **options)
    assert worth.finding == "did not learn"
    assert np.isnan([worth.loss, worth.loss_low, worth.loss_high, *worth.table.loss]).all()
    assert worth.scenes_needed is None


def test_a_store_spares_the_measured_training_and_changes_nothing(store, monkeypatch):
    transfer(bars(0), bars(1), store=store)
    alone, trained, train = transfer(bars(0), bars(2)), [], training._Trainer.train
    monkeypatch.setattr(training._Trainer, "train", lambda self, turn: trained.append(turn) or train(self, turn))
    assert transfer(bars(0), bars(2), store=store).record == alone.record
    assert {turn.measured_scenes for turn in trained} == {0}


def own_network(classes):
    """It takes only whole chips, has a frozen layer, and draws random numbers."""
    frozen = nn.AvgPool2d(4), nn.Conv2d(1, 2, 1).requires_grad_(False)
    return nn.Sequential(*frozen, nn.BatchNorm2d(2), nn.Flatten(), nn.Dropout(0.1), nn.Linear(2 * 6 * 6, classes))


def test_a_users_model_learns_repeats_itself_and_is_left_as_it_was():
    module, options = own_network(3), {"schedule": {"max_steps": 40, "learning_rate": 0.03}}
    weights, stream = module[-1].weight.clone(), torch.get_rng_state()
    first, second, copied = (transfer(bars(0), bars(1), network=own, **options) for own in [own_network] * 2 + [module])
    assert first.record == second.record
    assert all(own.record.simulated_accuracy.value > 0.7 for own in (first, copied))
    assert torch.equal(weights, module[-1].weight) and torch.equal(stream, torch.get_rng_state())


def test_layers_that_a_function_reuses_carry_nothing_from_one_fold_to_the_next():
    backbone = nn.Sequential(nn.AvgPool2d(4), nn.Flatten(), nn.Linear(36, 8))
    weights = backbone[-1].weight.clone()
    options = {"network": lambda classes: nn.Sequential(backbone, nn.Linear(8, classes)), "schedule": {"max_steps": 3}}
    transfer(bars(0), bars(1), **options)
    assert torch.equal(weights, backbone[-1].weight)


@pytest.mark.parametrize("network", [None, own_network])
def test_any_network_may_take_all_the_steps_asked_for(network):
    learner = choose_learner(network, {"max_steps": 3000}, (24, 24), 3)
    assert learner.schedule.course(learner.design).checks[-1] == 3000


@pytest.mark.parametrize(
    ("simulated", "options", "words"),
    [
        (bars(1, names=("flat", "bare")), {}, "two classes or more must be on both sides"),
        (bars(1), {"network": own_network(5)}, r"logits \(n, 3\), but for n = 4 it gave \(4, 5\)"),
        (bars(1), {"network": lambda classes: nn.Conv2d(3, classes, 3)}, r"take \(n, 1, 24, 24\).* but failed"),
        (bars(1), {"network": nn.BatchNorm1d}, "but failed: expected 2D or 3D input"),
        (bars(1), {"network": lambda classes: None}, "NoneType, which is no torch.nn.Module"),
        (bars(1), {"schedule": {"max_steps": 1e3}}, "schedule.max_steps must be a whole number"),
        (bars(1), {"network": "K,L"}, "network"),
        (bars(1), {"repeats": 1}, "repeats must be a whole number, 2 to"),
        (bars(1), {"measured_percent": [0]}, "measured_percent"),
    ],
)
def test_bad_arguments_are_named(simulated, options, words):
    with pytest.raises(sf.InputError, match=words):
        transfer(bars(0), simulated, **options)


def folds_of(measured, simulated):
    sides = checked_sides((measured, simulated), (None, None), None, None)
    return make_folds(comparison_maker(sides, False, False, None, None)(0), 4, 2, 0)


def test_no_scene_and_no_copy_of_a_chip_is_both_trained_on_and_tested():
    measured, simulated = bars(0), bars(1)
    simulated.scenes[:6], simulated.values[-1] = measured.scenes[:6], 1.1 * measured.values[-1] ** 1.1
    folds, scenes = folds_of(measured, simulated), np.concatenate([measured.scenes, simulated.scenes])
    for count in (None, 0, 2):
        turns = [Turn(1, fold, count) for fold in range(4)]
        assert (sum(map(folds.is_test, turns))[folds.is_measured] == 1).all()
        for is_training, is_test in ((folds.is_training(turn), folds.is_test(turn)) for turn in turns):
            assert not set(scenes[is_training]) & set(scenes[is_test])
            assert not (is_training[-1] and is_test[len(measured.values) - 1])
            assert len(set(scenes[is_training & folds.is_measured])) == (9 if count is None else count)


def test_a_lone_copy_among_thousands_of_chips_is_held_out_with_its_original():
    measured, rng = bars(0), np.random.default_rng(1)
    values = rng.rayleigh(size=(2500, *measured.values.shape[1:]))
    values[[1001, 2498]] = 1.1 * measured.values[[3, -1]] ** 1.1
    simulated = sf.ChipSet(values, scenes=np.arange(2500) // 50 + 100, labels=rng.choice(NAMES, 2500))
    scenes = folds_of(measured, simulated).scenes
    count = len(measured.values)
    assert scenes[[count + 1001, count + 2498]].tolist() == scenes[[3, count - 1]].tolist()


def test_chips_sorted_by_class_with_no_scenes_give_every_fold_every_class():
    sides = [bars(seed) for seed in (0, 1)]
    folds = folds_of(*(sf.ChipSet(own.values[np.argsort(own.labels)], labels=np.sort(own.labels)) for own in sides))
    assert len(set(zip(folds.labels, folds.fold[0], strict=True))) == 3 * 4


def test_a_class_in_one_scene_is_refused():
    measured = bars(0)
    measured.labels[:2] = "rare"
    with pytest.raises(sf.InputError, match="the class 'rare' lies in too few scenes"):
        folds_of(measured, bars(1))


@pytest.mark.parametrize("shape", [(8, 8), (12, 300), (28, 28), (96, 96), (350, 350), (2048, 2048)])
def test_our_network_fits_any_chips(shape):
    assert default_network(shape).fits(shape)


@pytest.mark.parametrize(("of_scenes", "of_seeds"), [(0.2, 0), (0.05, 0.05)])
def test_the_interval_covers_where_scenes_or_seeds_differ(of_scenes, of_seeds):
    rng, labels, scenes = np.random.default_rng(0), np.tile([0, 0, 0, 0, 1, 2], 24), np.repeat(np.arange(24), 6)
    covered = []
    for _ in range(300):
        chances = (
            np.array([0.4, 0.5, 0.6])[labels] + rng.normal(0, of_scenes, 24)[scenes] + rng.normal(0, of_seeds, (3, 1))
        )
        found = estimate((rng.random(144) < chances).astype(float), labels, scenes)
        covered.append(found.low <= 0.5 <= found.high)
    assert 0.92 < np.mean(covered) < 0.995


def test_a_mixtures_interval_follows_its_own_classifiers_and_not_the_simulations():
    folds = folds_of(bars(0), bars(1))
    turns = [Turn(repeat, fold, count) for count in (None, 0) for repeat in range(2) for fold in range(4)]
    turns += [Turn(0, fold, 9) for fold in range(4)]

    def reach(failing):
        """Those turns take every chip for the first class, and the rest make no mistake."""
        answers = {turn: Answers(folds.labels[folds.is_test(turn)] * (turn not in failing), 1) for turn in turns}
        loss = find_losses(folds, answers).mixtures[-1].loss
        return loss.high - loss.value

    assert reach([Turn(1, fold, 0) for fold in range(4)]) == reach([]) < 0.05
    assert reach([Turn(0, 0, 9)]) > 0.35  # twice the loss, as one fold of four may well have been none
