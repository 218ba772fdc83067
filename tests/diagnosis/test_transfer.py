"""Target classifiers on held-out scenes, and the loss in their AUC."""

import numpy as np
import pytest
from scipy.special import ndtr

from benchmarks.calibration.trials import train_networks
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.errors import InputError
from sas_fidelity.diagnosis.transfer import auc_loss, check_held_out, held_out, mixture, summarise, task_runs
from sas_fidelity.report.wording import outcome
from tests.classifier.made_up import TINY, speckle

SCENES = np.repeat([f"scene {index:02}" for index in range(16)], 2)
TEST = held_out(SCENES, 3)
TRAINING = sorted(set(SCENES) - set(TEST))


def classes(seed, blurs=(1, 3)):
    return np.stack([normalise(speckle(seed + blur, blur=blur)) for blur in blurs])


def train(zeta):
    outcomes = train_networks(Stacks(*zeta, SCENES, SCENES), {"tiny": TINY}, Schedule(min_steps=60, max_steps=60), 3)
    check_held_out(outcomes, TEST)
    return outcomes


@pytest.fixture(scope="module")
def baseline():
    return train(classes(0))


def test_a_true_simulator_loses_nothing_and_a_false_one_everything(baseline):
    true, false = (train(mixture(classes(0), classes(10, blurs), SCENES, TRAINING)) for blurs in ((1, 3), (3, 1)))
    assert summarise(true, 0, baseline).loss.value == pytest.approx(0, abs=0.02)
    assert summarise(false, 0, baseline).loss.low > 0.9
    (run,) = task_runs(false)
    assert run.auc < 0.1
    assert (run.alpha, run.alpha_low, run.alpha_high) == (None, None, None)
    assert outcome(run) == f"AUC {run.auc:.3f}"  # neither an α nor a leak


def test_the_held_out_scenes_play_no_part_in_training(baseline):
    (other,) = train(mixture(classes(0), classes(20, (3, 1)), SCENES, TEST))
    assert np.array_equal(other.weights, baseline[0].weights)
    assert not np.array_equal(other.test_scores, baseline[0].test_scores)
    assert sorted(set(other.test_groups)) == TEST


def test_scenes_that_are_copies_are_refused():
    zeta = classes(0)
    zeta[:, 2:4] = zeta[:, :2]
    with pytest.raises(InputError, match="identical chips"):
        train(zeta)


def test_the_interval_of_the_loss_covers_the_truth_where_a_scenes_chips_are_alike():
    rng, labels, scenes = np.random.default_rng(0), np.repeat([0, 1], 112), np.tile(np.repeat(np.arange(16), 7), 2)

    def noise():  # of unit variance, and nearly all of it common to a scene's chips of one class
        return 0.96 * rng.normal(size=32).repeat(7) + 0.28 * rng.normal(size=224)

    truth, covered = ndtr(1.5 / 2**0.5) - ndtr(0.75 / 2**0.5), []
    for _ in range(300):
        shared = noise()
        before, after = (gap * labels + 0.8 * shared + 0.6 * noise() for gap in (1.5, 0.75))
        loss = auc_loss(before[None], after[None], labels, scenes)
        covered.append(loss.low <= truth <= loss.high)
    assert 0.91 < np.mean(covered) < 0.99
