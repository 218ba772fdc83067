"""Trained networks, loaded from a score's or a study's files, give the logits that were scored."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import sas_fidelity as sf
from sas_fidelity.classifier.architecture import NETWORKS, ResNet18
from sas_fidelity.classifier.outcome import Outcome, write_outcome
from sas_fidelity.classifier.resnet import flat_state, initial_resnet_weights
from sas_fidelity.fidelity.trained import save_networks
from tests.chip_files.chip_writer import npy, speckle
from tests.cli.command import run, succeeded

SEA, MODEL = speckle(1), speckle(2)
MODEL[:, 20:28, 20:28] *= 10
OWN = sf.Architecture(pre_pool=4, filters=3, blocks=((3,),), pools=())


def logits(network, crops):
    with torch.no_grad():
        return network(torch.tensor(crops)[:, None])[:, 0].numpy()


def outcome(name, architecture):
    weights = np.random.default_rng(0).normal(size=architecture.parameters).astype(np.float32)
    unused = [np.zeros(1), np.zeros(1), np.zeros((1, 1)), np.zeros(1), np.array(["a"]), np.zeros(1), np.zeros(1)]
    return Outcome(name, architecture, "trained", 0, 0, weights, *unused)


def test_a_scores_folder_gives_the_logits_in_its_table_of_chips(tmp_path):
    paths, out = (npy(tmp_path / "sea.npy", SEA), npy(tmp_path / "model.npy", MODEL)), tmp_path / "out"
    succeeded(run("score", *paths, "--networks", "N", "--no-controls", "--no-diagnose", "--range-axis=x", "--out", out))
    scored = pd.read_csv(out / "chips.csv").query("side == 'simulated'").logit_N.to_numpy()
    range_db = pd.read_csv(out / "scores.csv").dynamic_range_db[0]
    crops = sf.normalise(sf.read_chip_set(paths[1], range_axis="x"), range_db, crop=True)
    tested = np.isfinite(scored)
    assert tested.sum() >= 8
    np.testing.assert_allclose(logits(sf.load_network(out, "N"), crops)[tested], scored[tested], rtol=1e-3, atol=1e-3)
    with pytest.raises(sf.InputError, match="trained there: N"):
        sf.load_network(out, "K")


def test_a_result_saves_networks_of_any_design(tmp_path):
    result = sf.score(SEA, MODEL, networks={"mine": OWN}, controls=False)
    result.save_networks(tmp_path / "kept.h5")
    crops = sf.normalise(MODEL, result.dynamic_range_db, crop=True)
    assert np.array_equal(logits(sf.load_network(tmp_path / "kept.h5"), crops), logits(result.models["mine"], crops))


def test_a_studys_network_is_read_from_its_outcome(tmp_path):
    tuned = outcome("tuned", OWN)
    write_outcome(tmp_path / "tuned.h5", tuned)
    write_outcome(tmp_path / "H.h5", replace(outcome("H", NETWORKS["H"]), status="failed"))
    for network in (sf.load_network(tmp_path, "tuned"), sf.load_network(tmp_path / "tuned.h5")):
        assert np.array_equal(torch.nn.utils.parameters_to_vector(network.parameters()).detach(), tuned.weights)
        assert not network.training
    with pytest.raises(sf.InputError, match="failed to train"):
        sf.load_network(tmp_path, "H")


@pytest.mark.long
def test_a_resnet_keeps_its_running_statistics(tmp_path):
    weights = initial_resnet_weights(np.random.default_rng(0)).numpy() + np.float32(1)
    save_networks(tmp_path / "kept.h5", [replace(outcome("resnet18", OWN), architecture=ResNet18(), weights=weights)])
    assert np.array_equal(flat_state(sf.load_network(tmp_path / "kept.h5")), weights)


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_other_files_are_refused_and_nothing_is_unpickled(tmp_path):
    for name in ("H.pt", "H.h5"):
        torch.save({"0.weight": Touching(tmp_path / "touched")}, tmp_path / name)
    whole = outcome("K", NETWORKS["K"])
    save_networks(tmp_path / "K.h5", [replace(whole, weights=whole.weights[:-1])])
    save_networks(tmp_path / "L.h5", [])
    sf.write_chips(tmp_path / "N.h5", sf.Chips(SEA))
    (tmp_path / "empty").mkdir()
    causes = {"H.pt": "a pickle", "H.h5": "not a whole", "K.h5": "do not fit", "L.h5": "failed to train"}
    causes |= {"M.h5": "no such file", "N.h5": "sas-fidelity chips", "empty": "no trained network", ".": "H, K, L"}
    for name, cause in causes.items():
        with pytest.raises(sf.InputError, match=cause):
            sf.load_network(tmp_path / name)
    assert not (tmp_path / "touched").exists()


def test_normalising_follows_its_equation_on_each_scale():
    level_db = np.array([[[3.0, -7], [-27, -60]]])
    expected = [[[1, 0.5], [-0.5, -1]]]
    np.testing.assert_allclose(sf.normalise(1j * 10 ** (level_db / 20), 40), expected, atol=1e-6)
    np.testing.assert_allclose(sf.normalise(level_db, 40, scale="db"), expected, atol=1e-6)
    np.testing.assert_allclose(sf.normalise([[[0, 50], [75, 100]]], scale="display"), [[[-1, 0], [0.5, 1]]])
    for arguments, cause in (((SEA[0],), "chips must have shape"), ((SEA, 0), "1 to 140"), ((level_db,), "negative")):
        with pytest.raises(sf.InputError, match=cause):
            sf.normalise(*arguments)
