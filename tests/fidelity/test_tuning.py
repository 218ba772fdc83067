import dataclasses
import multiprocessing
import os
import signal
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sas_fidelity as sf
from benchmarks.calibration.trials import train_networks
from sas_fidelity.classifier.architecture import NETWORKS, crop_shape
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.search_space import MOST_FLOP_PER_PIXEL, choose_architecture
from sas_fidelity.classifier.split import split_chips
from sas_fidelity.fidelity import tuning
from sas_fidelity.fidelity.jobs import Job, Search
from sas_fidelity.fidelity.records import Condition, read_records, write_records
from sas_fidelity.fidelity.running import run_jobs
from tests.classifier.made_up import TINY, speckle

SHARP, BLURRED = normalise(speckle(0, 48)), normalise(speckle(1, 48, blur=2))
SCENES = np.arange(12).repeat(4)
SHORT = Schedule(batch_size=8, min_steps=2, max_steps=6, check_every=2)
TRIALS = 12  # the last round is the sampler's own choice


def tune(measured=SHARP, simulated=BLURRED, trials=TRIALS, schedule=SHORT, seed=0, **options):
    stacks, condition = Stacks(measured, simulated, SCENES, SCENES), Condition(name="", measured_source="")
    return run_jobs([Job(condition, lambda _: stacks, {}, [seed], search=Search(trials, **options))], schedule)[0]


def assert_same(first, second):
    assert first.trials == second.trials
    assert first.outcomes[0].architecture == second.outcomes[0].architecture
    assert first.outcomes[0].weights.tobytes() == second.outcomes[0].weights.tobytes()


@pytest.fixture(scope="module")
def unbroken():
    return tune()


@pytest.fixture
def started(monkeypatch):
    """The arguments of each trial that trains."""
    calls, Start = [], tuning.Start
    monkeypatch.setattr(tuning, "Start", lambda *arguments: calls.append(arguments) or Start(*arguments))
    return calls


def test_changing_the_test_chips_changes_neither_the_architecture_nor_any_weight(unbroken):
    measured, simulated = SHARP.copy(), BLURRED.copy()
    in_test = split_chips(measured, simulated, SCENES, SCENES, 0).is_test.reshape(2, -1)
    measured[in_test[0]], simulated[in_test[1]] = BLURRED[in_test[1]], SHARP[in_test[0]] - 1
    changed = tune(measured, simulated)
    assert_same(changed, unbroken)
    assert (changed.outcomes[0].test_scores != unbroken.outcomes[0].test_scores).all()


def test_validation_takes_whole_scenes_of_the_training_pool(started):
    tune(trials=1)
    pools = started[0][2].pools
    scene_of = {chip.tobytes(): scene for side in (SHARP, BLURRED) for chip, scene in zip(side, SCENES, strict=True)}
    fitted, validating = (
        {scene_of[pools.zeta[label][chip].tobytes()] for label, chip in crops[:, :2]}
        for crops in (pools.training, pools.test)
    )
    tested = set(np.tile(SCENES, 2)[split_chips(SHARP, BLURRED, SCENES, SCENES, 0).is_test])
    assert sorted([*fitted, *validating, *tested]) == list(range(12))


def test_the_winner_has_the_highest_validation_auc_and_retrains_on_the_whole_pool(unbroken):
    (winner,) = (trial for trial in unbroken.trials if trial.won)
    complete = [trial for trial in unbroken.trials if trial.state == "complete"]
    assert winner.validation_auc == max(trial.validation_auc for trial in complete)
    schedule = SHORT.model_copy(update={"learning_rate": winner.learning_rate})
    (alone,) = train_networks(Stacks(SHARP, BLURRED, SCENES, SCENES), {"tuned": winner.architecture}, schedule, 0)
    np.testing.assert_equal(dataclasses.asdict(alone), dataclasses.asdict(unbroken.outcomes[0]))


def test_loss_ranks_only_those_trials_that_reach_an_auc_of_1(unbroken):
    def merit(auc, loss):
        fields = {"steps": 1, "validation_auc_by_step": {1: auc}, "validation_loss": loss}
        return unbroken.trials[0].model_copy(update=fields).merit

    assert merit(1, 1e-4) > merit(1, 0.5) > merit(1, 50) > merit(0.99, 1e-4) == merit(0.99, 5) > merit(0.1, 1e-4)


def test_poor_trials_are_pruned_but_not_before_the_shortest_training():
    trials = tune(schedule=SHORT.model_copy(update={"min_steps": 4})).trials
    assert {trial.steps for trial in trials if trial.state == "pruned"} == {4}
    assert not [trial for trial in trials if trial.state == "pruned" and trial.won]


@pytest.mark.parametrize("workers", [1, 3])
def test_the_number_of_cores_changes_nothing(unbroken, monkeypatch, workers):
    monkeypatch.setattr("sas_fidelity.runtime.parallel.worker_count", lambda: workers)
    assert_same(tune(), unbroken)


def test_a_killed_search_resumes_and_ends_as_an_unbroken_one(unbroken, started, tmp_path, monkeypatch):
    def killed():
        Start = tuning.Start
        tuning.Start = lambda *own: os.kill(os.getpid(), signal.SIGKILL) if len(started) == 6 else Start(*own)
        tune(store=tmp_path)

    monkeypatch.setattr("sas_fidelity.runtime.parallel.worker_count", lambda: 1)
    process = multiprocessing.get_context("fork").Process(target=killed)  # forked, to spare it the imports
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert_same(tune(store=tmp_path), unbroken)
    assert len(started) == TRIALS - 6


def test_a_longer_search_goes_on_from_a_shorter_one(unbroken, started, tmp_path):
    tune(trials=9, store=tmp_path)
    assert_same(tune(store=tmp_path), unbroken)
    assert len(started) == TRIALS


def test_no_other_search_takes_stored_trials(started, tmp_path, monkeypatch):
    one_pixel = SHARP.copy()
    one_pixel[np.argmin(split_chips(SHARP, BLURRED, SCENES, SCENES, 0).is_test), 0, 0] += 0.01
    longer = SHORT.model_copy(update={"max_steps": 7})
    for change in ({}, {}, {"measured": one_pixel}, {"seed": 1}, {"schedule": longer}, {"most_parameters": 500}):
        tune(trials=1, store=tmp_path, **change)
    monkeypatch.setattr("sas_fidelity.runtime.fingerprints.code_sha256", lambda: "edited")
    tune(trials=1, store=tmp_path)
    assert len(started) == 6


def test_a_damaged_trial_or_an_unwritable_store_is_named(tmp_path):
    tune(trials=1, store=tmp_path)
    (stored,) = tmp_path.glob("*/trial_0.json")
    stored.write_text("")
    with pytest.raises(sf.InputError, match=r"trial_0\.json is damaged"):
        tune(trials=1, store=tmp_path)
    with pytest.raises(sf.InputError, match=r"trial_0\.json"):
        tune(trials=1, store=stored)


def test_where_every_trial_dies_the_tuned_network_fails():
    measured, simulated = SHARP.copy(), BLURRED.copy()
    measured[:, 2:-2, 2:-2] = simulated[:, 2:-2, 2:-2] = 1  # every centre crop is the same
    tuned = tune(measured, simulated)
    assert {(trial.state, trial.validation_auc) for trial in tuned.trials} == {("failed", None)}
    assert tuned.outcomes[0].status == "failed"


@given(st.data(), st.tuples(st.integers(4, 2048), st.integers(4, 2048)), st.integers(100, 1_000_000))
def test_every_architecture_fits_the_chips_and_both_caps(data, shape, most_parameters):
    def choose(_, least, most):
        return data.draw(st.just(most) | st.integers(least, most))

    network, crop = choose_architecture(choose, shape, most_parameters), crop_shape(shape)
    assert network.fits(shape) and network.parameters <= most_parameters
    assert network.flop_per_sample(crop) <= MOST_FLOP_PER_PIXEL * prod(crop)


def test_the_cap_on_cost_is_that_of_the_costliest_fixed_network():
    costliest = max(network.flop_per_sample((300, 300)) for network in NETWORKS.values()) / 300**2
    assert costliest <= MOST_FLOP_PER_PIXEL < 1.15 * costliest


def test_in_score_the_tuned_network_joins_the_table_and_the_corrected_verdict(tmp_path):
    chips = speckle(0, 48), speckle(1, 48, blur=2), SCENES, SCENES
    options = {"networks": {"tiny": TINY}, "schedule": SHORT, "controls": False}
    fixed, result = sf.score(*chips, **options), sf.score(*chips, tune=3, repeats=2, tuning_store=tmp_path, **options)
    records = {record.run.network: record for record in result.records}
    (winner,) = (trial for trial in records["tuned"].trials if trial.won)
    assert {name: record.run.tuned for name, record in records.items()} == {"tuned": True, "tiny": False}
    assert records["tiny"].hashes["weights"] == fixed.records[0].hashes["weights"]
    assert records["tuned"].settings["training.learning_rate"] == str(winner.learning_rate)
    assert result.verdict.classifiers == fixed.verdict.classifiers + 1
    assert str(winner.architecture) in repr(result)
    assert len(list(tmp_path.iterdir())) == 2  # a search for each seed
    write_records(tmp_path / "records.json", result.records)
    assert read_records(tmp_path / "records.json") == result.records


def test_too_few_chips_to_validate_on_are_refused():
    with pytest.raises(sf.InputError, match=r"tuning halves the training pool again.*too few"):
        sf.score(speckle(0, 24), speckle(1, 24), networks={"tiny": TINY}, tune=1)
