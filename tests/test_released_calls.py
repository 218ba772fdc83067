"""What the manual of 0.1.0 told users to write, on small input. Its files are in core/test_versions.py."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.io import savemat
from scipy.ndimage import gaussian_filter
from torch import nn

import sas_fidelity as sf
from sas_fidelity.classifier.network import build_network
from tests.cli.command import run, succeeded

MEASURED, SHARP = np.random.default_rng(0).rayleigh(size=(2, 64, 48, 48))
BLURRED, SCENES = gaussian_filter(SHARP, (0, 1, 1)), np.arange(16).repeat(4)
COLUMNS = {"network", "parameters", "steps", "auc", "alpha", "auc_low", "auc_high", "alpha_low", "alpha_high"}
COLUMNS |= {"p_value", "status"}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_scoring_and_diagnosing():
    result = sf.score(MEASURED, BLURRED, SCENES, SCENES, networks=["H", "K"], controls=False)
    assert set(result.table) >= COLUMNS
    assert (result.left_out, result.controls, len(result.records)) == (["K"], [], 1)
    assert "told apart" in result.verdict.sentence
    assert [len(side) for side in (*result.scenes, *result.is_test)] == [64] * 4

    diagnosis = sf.diagnose(MEASURED, BLURRED, SCENES, SCENES, score=result)
    assert "Likely fault: the simulated chips are blurred" in str(diagnosis)
    assert (diagnosis.faults[0], diagnosis.evidence.network) == ("blur", "H")

    torch.save(result.models["H"].state_dict(), "H.pt")
    convolutions = nn.Conv2d(1, 4, 3), nn.ReLU(), nn.AvgPool2d(4), nn.Conv2d(4, 4, 3), nn.ReLU()
    by_hand = nn.Sequential(nn.AvgPool2d(2), *convolutions, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 1))
    for network in (by_hand, build_network(sf.Architecture(pre_pool=2, filters=4, blocks=[[3], [3]], pools=[4]))):
        network.load_state_dict(torch.load("H.pt", weights_only=True))


def test_the_score_command():
    savemat("sea.mat", {"chips": MEASURED.transpose(1, 2, 0)})
    np.save("model.npy", BLURRED)
    options = "--networks K,N --independent --out results --json --seed 1 --no-controls --no-diagnose --scale linear"
    (row,) = json.loads(succeeded(run("score", "sea.mat", "model.npy", *options.split())).out)
    assert row.keys() >= COLUMNS
    written = {path.name for path in Path("results").iterdir()}
    assert written >= {"index.html", "scores.csv", "roc.png", "gallery.png", "records.json"}


def test_simulating_and_imaging_by_command_and_from_its_files():
    succeeded(run("simulate", "first.h5", "--example"))
    succeeded(run("beamform", "first.pings.h5"))
    recording, chips = sf.read_recording("first.pings.h5"), sf.read_chips("first.chips.h5")
    pings = sf.compress(sf.clean(recording.pings, pulse_s=0.0005, low_hz=10e3), recording.replica)
    image = sf.beamform(pings, x_m=chips.x_m[0], y_m=chips.y_m[0])
    assert np.corrcoef(np.abs(image).ravel(), np.abs(chips.values[0]).ravel())[0, 1] > 0.95
    assert Path("first.pings.png").is_file() and Path("first.chips.png").is_file()


def test_simulating_points_with_the_sonars_fields_by_name():
    tx_m = np.column_stack([np.linspace(0, 2, 401), np.zeros(401), np.full(401, 0.7)])
    pulse = sf.chirp(30e3, 10e3, duration_s=0.5e-3, sample_rate_hz=100e3)
    pings = sf.simulate_points(
        [[1.0, 1.2, 0.0], [1.1, 1.3, 0.0]],
        [1.0, 0.5j],
        tx_m=tx_m,
        rx_m=tx_m + np.array([0.03, 0, 0.04]),
        pulse=pulse,
        sample_rate_hz=100e3,
        n_samples=1500,
        sound_speed_m_s=343.0,
        transmitter=sf.Transducer(sf.piston_pattern(0.0191, [10e3, 20e3, 30e3]), axis=[0, 1, -0.5]),
        absorption_db_m=sf.air_absorption_db_m,
    )
    x_m, y_m = np.arange(0.9, 1.2, 0.003), np.arange(1.1, 1.4, 0.003)
    image = np.abs(sf.beamform(sf.compress(pings, pulse), x_m=x_m, y_m=y_m))
    row, column = np.unravel_index(image.argmax(), image.shape)
    assert (x_m[column], y_m[row]) == pytest.approx((1.0, 1.2), abs=0.003)
    assert abs(sf.sphere_form_function([1, 5, 10])) == pytest.approx([0.938, 1.040, 0.979], abs=0.001)
