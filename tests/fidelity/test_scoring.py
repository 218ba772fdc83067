import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import torch
from pandas.testing import assert_frame_equal

import sas_fidelity as sf
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.fidelity.records import read_records, write_records
from tests.classifier.made_up import TINY, speckle

SHARP, BLURRED = speckle(0), speckle(1, blur=2)
UNCERTAINTY = ["auc_low", "auc_high", "alpha_low", "alpha_high", "p_value"]
QUICK = {"networks": {"tiny": TINY}, "schedule": {"min_steps": 20, "max_steps": 20}, "controls": False}


def test_blurred_chips_are_told_apart_and_networks_too_large_are_named():
    result = sf.score(speckle(0, shape=(60, 56)), speckle(1, shape=(60, 56), blur=3), controls=False)
    table = result.table
    assert list(table.columns) == ["network", "parameters", "steps", "auc", "alpha", *UNCERTAINTY, "status"]
    assert table[UNCERTAINTY].isna().all(axis=None) and result.verdict.finding == "no groups"
    assert table.network.tolist() == ["N", "E", "H"]
    assert result.left_out == list("ABCDFGIJKLM")
    assert "too small for them: A, B, C, D, F" in repr(result)
    assert (table.auc > 0.95).all()
    assert table.alpha.tolist() == [sf.alpha(auc) for auc in table.auc]


def test_two_draws_of_one_source_cannot_be_told_apart():
    result = sf.score(speckle(0, 400), speckle(1, 400), independent=True, networks={"tiny": TINY}, controls=False)
    table = result.table
    assert result.verdict.finding == "not told apart" and table.alpha_high[0] == 1
    assert abs(table.auc[0] - 0.5) < 0.09  # three standard errors
    assert table.alpha[0] > 0.97


def test_a_network_that_stays_dead_has_no_alpha(tmp_path):
    measured, simulated = SHARP.copy(), BLURRED.copy()
    measured[:, 2:-2, 2:-2] = simulated[:, 2:-2, 2:-2] = 100  # every centre crop is the same
    result = sf.score(measured, simulated, **QUICK)
    run = result.records[0].run
    assert (run.status, run.restarts, run.auc, run.alpha, run.true_positive_rates) == ("failed", 3, None, None, [])
    assert result.table[["auc", "alpha"]].isna().all(axis=None)
    assert "says nothing about the simulator" in repr(result)
    write_records(tmp_path / "records.json", result.records)
    assert read_records(tmp_path / "records.json") == result.records


def test_the_same_values_give_the_same_table_however_they_are_held():
    measured, simulated = (np.round(1000 * chips) for chips in (SHARP, speckle(1)))
    expected = sf.score(measured, simulated, **QUICK).table
    for hold in (np.ndarray.tolist, np.asfortranarray, sf.Chips, torch.tensor, np.uint16, lambda chips: 4j * chips):
        assert_frame_equal(sf.score(hold(measured), hold(simulated), **QUICK).table, expected)


def test_scoring_leaves_the_callers_chips_random_state_and_threads_alone():
    measured, state, threads = np.float32(SHARP), torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        sf.score(measured, BLURRED, **QUICK)
    assert (measured == np.float32(SHARP)).all()
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_the_models_take_zeta_and_call_simulated_positive():
    model = sf.score(SHARP, BLURRED, networks={"tiny": TINY}, controls=False).models["tiny"]
    sharp, blurred = (model(torch.tensor(normalise(speckle(7, blur=blur))[:, None])) for blur in (1, 2))
    assert sharp.max() < 0 < blurred.min()


def test_a_p_value_is_withheld_unless_chips_are_grouped_or_independent():
    def p_value(**options):
        return sf.score(SHARP, BLURRED, **QUICK, **options).records[0].condition.chip_mean_p_value

    assert p_value() is None
    assert p_value(measured_groups=range(32)) is None
    assert p_value(independent=True) == p_value(measured_groups=range(32), simulated_groups=range(32)) < 0.01


def test_repeats_are_the_next_seeds_and_change_nothing_else():
    chips, options = (SHARP, speckle(1)), QUICK | {"independent": True}
    alone = [sf.score(*chips, seed=seed, **options).table for seed in (3, 4, 5)]
    table = sf.score(*chips, seed=3, repeats=3, **options).table
    assert_frame_equal(table.drop(columns="alpha_spread"), alone[0])
    assert table.alpha_spread[0] == pytest.approx(np.std([own.alpha[0] for own in alone], ddof=1))
    assert table.alpha_spread[0] > 0


def test_the_verdict_and_both_controls_are_shown_unless_controls_are_off():
    chips = speckle(0, 64), speckle(1, 64, blur=2)
    result = sf.score(*chips, independent=True, **QUICK | {"controls": True})
    assert result.verdict.finding == "told apart"
    assert {control.name: control.status for control in result.controls} == {
        "early_late": "passed",
        "blurred": "passed",
    }
    assert repr(result).splitlines()[-3:] == [own.sentence for own in (result.verdict, *result.controls)]
    without = sf.score(*chips, independent=True, **QUICK)
    assert without.controls == [] and without.records == result.records


def test_stand_in_chips_keep_their_label():
    measured, simulated = (speckle(seed, 16, (48, 48)) for seed in (0, 1))
    schedule = {"min_steps": 5, "max_steps": 5}
    result = sf.score(sf.Chips(measured, "stand-in"), simulated, networks="N", schedule=schedule, controls=False)
    assert result.records[0].condition.measured_source == "stand-in"
    assert "Sources: measured stand-in, simulated user" in repr(result)


def test_scoring_holds_one_copy_of_the_chips():
    measured, simulated = np.random.default_rng(0).random((2, 300, 128, 128), np.float32)
    options = {"networks": "N", "schedule": {"min_steps": 1, "max_steps": 1}, "controls": False}
    sf.score(measured[:16], simulated[:16], **options)  # imports are not counted
    tracemalloc.start()
    sf.score(measured, simulated, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * (measured.nbytes + simulated.nbytes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"simulated": np.where(BLURRED[5, 5, 5] == BLURRED, np.nan, BLURRED)}, "simulated: chip 5 holds NaN"),
        ({"measured": 20 * np.log10(SHARP)}, "measured: chip 0 has negative values.*scale='db'"),
        ({"measured": SHARP[0]}, r"measured must have shape \(chips, y, x\)"),
        ({"measured": SHARP[:0]}, "measured must have shape"),
        ({"measured": [SHARP[0], SHARP[1, 1:]]}, "measured holds chips of different shapes"),
        ({"measured": "folder"}, "measured must be an array of numbers"),
        ({"measured": np.ma.masked_less(SHARP, 1)}, "measured has masked pixels"),
        ({"measured": np.ones((1, 1, 2049))}, "limited to 2048"),
        ({"simulated": BLURRED[:, 1:]}, "cut them to one size"),
        ({"simulated": BLURRED + 0j}, "simulated is complex and measured is real"),
        ({"simulated": BLURRED[:15]}, "simulated has too few chips"),
        ({"measured_groups": ["only"] * 32}, "measured_groups: too few groups"),
        ({"networks": ["C"]}, "networks: .* too small for C"),
        ({"networks": "H, Z"}, "networks: there is no network 'Z'"),
        ({"networks": []}, "networks is empty"),
        ({"networks": {"mine": TINY.model_dump() | {"filter": 3}}}, "networks.mine.filter"),
        ({"schedule": {"min_steps": 5000}}, "schedule: max_steps"),
        ({"schedule": {"batch_size": 3}}, "schedule.batch_size"),
        ({"scale": "dB"}, "scale must be"),
        ({"seed": -1}, "seed must be"),
        ({"independent": "no"}, "independent must be"),
        ({"controls": "no"}, "controls must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"tune": True}, "tune must be"),
        ({"tune": 1001}, "tune must be .* to 1000"),
        ({"networks": {"tuned": TINY}}, "the name 'tuned' is taken"),
        (dict.fromkeys(["measured", "simulated"], np.ones((1, 600, 600))) | {"networks": "resnet18"}, "too large for"),
    ],
)
def test_bad_input_gets_one_error_that_names_it(change, message):
    with pytest.raises(sf.InputError, match=message):
        sf.score(**{"measured": SHARP, "simulated": BLURRED} | QUICK | change)


NEW_PROCESS = """
import sys
import numpy as np
import sas_fidelity as sf

sf.alpha(0.5), sf.score
assert not {"torch", "numba", "mlflow"} & sys.modules.keys()
sf.score(*np.random.default_rng(0).random((2, 16, 50, 60)), networks="N", schedule={"min_steps": 1, "max_steps": 1})
assert not {"mlflow", "torch._dynamo", "torchvision", "optuna"} & sys.modules.keys()

from sas_fidelity.classifier.kernels import take_steps
assert take_steps.stats.cache_hits and not take_steps.stats.cache_misses
"""


def test_a_new_process_loads_torch_only_to_train_and_compiles_nothing():
    sf.score(SHARP, BLURRED, **QUICK)
    run = subprocess.run([sys.executable, "-c", NEW_PROCESS], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
