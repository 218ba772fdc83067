import ast
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy, pad
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from sas_fidelity.classifier import backends, kernels
from sas_fidelity.classifier.architecture import NETWORKS, Architecture
from sas_fidelity.classifier.backends import KernelBackend, TorchBackend, choose_backend
from sas_fidelity.classifier.devices import DeviceChips
from sas_fidelity.classifier.network import build_network, initial_weights, unflatten
from sas_fidelity.classifier.pools import labelled_pools
from sas_fidelity.classifier.stepper import Adam
from tests.classifier.made_up import TINY, pools_of, training_logits

ROOT = Path(__file__).parents[2]


@st.composite
def architectures(draw):
    blocks = draw(st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=2), min_size=1, max_size=3))
    pools = [draw(st.integers(1, 3)) for _ in blocks[1:]]
    return Architecture(pre_pool=draw(st.integers(1, 3)), filters=draw(st.integers(1, 9)), blocks=blocks, pools=pools)


def check_against_the_module(backend_type, architecture, shape, batch_size, classes=2):
    """The reference is the plain module in float64, on crops cut by slicing."""
    rng = np.random.default_rng(0)
    pools = pools_of(*rng.uniform(-1, [[[[0]]], [[[1]]]], (2, 16, *shape)).astype(np.float32))
    if classes > 2:  # of which both sides hold each
        pools = labelled_pools(pools.zeta, np.arange(32) % classes, np.arange(32) < 28, np.arange(32) >= 28)
    chips, (rows, columns) = DeviceChips(pools, "cpu"), pools.crop
    backend = backend_type(architecture, pools if backend_type is KernelBackend else chips)
    weights = initial_weights(architecture, chips.cut(pools.draw(rng, 1, 4)[0]), rng, classes)
    weights += torch.tensor(rng.normal(0, 0.01, len(weights)), dtype=torch.float32)  # so that no bias is zero
    earlier, crops = rng.permutation(pools.draw(rng, 2, 2 * batch_size), axis=1)[:, :batch_size]
    backend.learn(Adam.starting_from(-weights), earlier[None], np.ones(1))  # nothing may be left over from it

    def cut(crops):
        pixels = [pools.zeta[side][chip, y : y + rows, x : x + columns] for _, chip, y, x, side in crops]
        return torch.tensor((np.array(pixels, float)[:, None] - pools.mean) / pools.spread)

    module = build_network(architecture).double()
    module[-1] = torch.nn.Linear(architecture.filters, classes - 1).double()
    vector_to_parameters(weights.double(), module.parameters())
    loss = cross_entropy(pad(training_logits(module, cut(crops)), (1, 0)), torch.tensor(crops[:, 0]))
    expected = parameters_to_vector(torch.autograd.grad(loss, list(module.parameters())))

    for own in (crops, pools.training):
        logits = module(cut(own)).squeeze(1)
        assert (torch.tensor(backend.scores(weights, own)) - logits).norm() <= 1e-4 * logits.norm()
    state = Adam.starting_from(weights)
    assert backend.learn(state, crops[None], np.zeros(1)) == pytest.approx(loss.item(), rel=1e-4)
    gradient = 10 * state.means  # Adam's first mean is a tenth of it
    assert (gradient - expected).norm() <= 1e-3 * expected.norm()
    for error, wanted in zip(*(unflatten(architecture, part) for part in (gradient - expected, expected)), strict=True):
        # Layer by layer. Standardising cancels most of some layers' gradients, and leaves their rounding.
        assert parameters_to_vector(error).norm() <= 1e-3 * parameters_to_vector(wanted).norm() + 1e-5 * expected.norm()


def smallest_side(architecture):
    return next(side for side in range(1, 1000) if architecture.fits(side))


@pytest.mark.parametrize("backend_type", [KernelBackend, TorchBackend])
@settings(max_examples=40)
@given(architectures(), st.integers(0, 25), st.integers(0, 25), st.integers(4, 70), st.integers(2, 6))
def test_random_networks_match_the_module(backend_type, architecture, more_rows, more_columns, batch_size, classes):
    side = smallest_side(architecture)
    check_against_the_module(
        backend_type, architecture, (side + more_rows, side + 60 + more_columns), batch_size, classes
    )


@pytest.mark.parametrize("name", NETWORKS)
def test_the_studys_networks_match_the_module(name):
    side = smallest_side(NETWORKS[name])
    check_against_the_module(KernelBackend, NETWORKS[name], (side + 40, side + 23), 5)


@pytest.mark.parametrize("name", "HKLMN")
def test_the_copy_that_is_pooled_beforehand_matches_the_module(name, monkeypatch):
    calls, pool_phases = [], backends.pool_phases
    monkeypatch.setattr(backends, "pool_phases", lambda *arguments: calls.append(pool_phases(*arguments)))
    check_against_the_module(KernelBackend, NETWORKS[name], (107, 233), 32)
    assert calls


def test_crops_one_vector_wide_match_the_module():
    single = Architecture(pre_pool=1, filters=2, blocks=((3,),), pools=())
    check_against_the_module(KernelBackend, single, (40, -(-7 * kernels.LANES // 6)), 4)


def test_what_the_kernels_do_not_cover_goes_to_pytorch():
    def chosen(architecture, side):
        zeta = np.random.default_rng(0).random((2, 16, side, side), np.float32)
        return type(choose_backend(architecture, DeviceChips(pools_of(*zeta), "cpu")))

    huge = Architecture(pre_pool=1, filters=256, blocks=((1, 1, 1),), pools=())
    narrow = Architecture(pre_pool=1, filters=2, blocks=((3,),), pools=())
    assert [chosen(TINY, 40), chosen(huge, 200), chosen(narrow, 8)] == [KernelBackend, TorchBackend, TorchBackend]


CHECKED_RUN = """
import numpy as np, pytest, torch
from tests.classifier.test_kernels import *

for filters in (1, 3, 8):
    network = Architecture(pre_pool=2, filters=filters, blocks=((4,), (2, 3)), pools=(3,))
    check_against_the_module(KernelBackend, network, (47, 59), 43)
backend = KernelBackend(TINY, pools_of(*np.random.default_rng(0).random((2, 16, 28, 28), np.float32)))
with pytest.raises(IndexError):
    backend.scores(torch.zeros(TINY.parameters), np.array([[0, 15, 20, 0]]))
print(kernels.LANES)
"""


def test_bounds_checks_pass_on_narrow_vectors_and_catch_a_stray_crop(tmp_path):
    # numba's cache ignores the bounds setting, so this run needs its own. A generic CPU takes eight lanes.
    settings = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CACHE_DIR": str(tmp_path),
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_OPT": "1",
    }
    run = subprocess.run(
        [sys.executable, "-c", CHECKED_RUN], env=os.environ | settings, cwd=ROOT, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.split()[-1] == "8"


def test_the_cached_kernel_takes_no_code_from_another_file_and_draws_no_random_numbers():
    nodes = list(ast.walk(ast.parse(Path(kernels.__file__).read_text(encoding="utf-8"))))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("sas_fidelity")]
    assert [alias.name for node in imports for alias in node.names] == ["Array", "cached_njit"]  # no compiled code
    assert "random" not in {node.attr for node in nodes if isinstance(node, ast.Attribute)}
