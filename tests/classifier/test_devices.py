"""GPUs that cannot serve, as mocks: nothing here needs a real one."""

import cloudpickle
import numpy as np
import pytest
import torch
from torch.backends import cudnn

import sas_fidelity as sf
from sas_fidelity.classifier import devices, stepper, training
from sas_fidelity.classifier.architecture import NETWORKS, ResNet18
from sas_fidelity.classifier.backends import TorchBackend
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.devices import DeviceChips, training_device
from sas_fidelity.classifier.network import initial_weights
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.stepper import Adam
from sas_fidelity.fidelity.jobs import Job
from sas_fidelity.fidelity.records import Condition
from sas_fidelity.fidelity.running import run_jobs
from sas_fidelity.statistics.bank import chip_statistics
from tests.classifier.made_up import TINY, pools_of, speckle

ZETA = normalise(speckle(0, 16, (40, 40))), normalise(speckle(1, 16, (40, 40), blur=2))
SHORT = Schedule(min_steps=5, max_steps=5)


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("CUDA error: no kernel image is available for execution on the device\nand much advice"),
        torch.cuda.OutOfMemoryError("CUDA out of memory"),
    ],
)
def test_a_gpu_that_cannot_compute_gives_the_cpu_and_one_line(monkeypatch, caplog, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert training_device.__wrapped__() == "cpu"
    assert caplog.messages == [f"Training on the CPU, since the GPU cannot serve: {str(error).splitlines()[0]}"]


def test_a_worker_takes_its_own_device(monkeypatch):
    monkeypatch.setattr(devices, "training_device", lambda: "cuda")
    sent = cloudpickle.dumps(
        training.make_trainer(Stacks(*ZETA, None, None), [chip_statistics(side, 40) for side in ZETA], [0])
    )
    monkeypatch.setattr(devices, "training_device", lambda: "cpu")
    assert cloudpickle.loads(sent)(0, "tiny", TINY, SHORT).device == "cpu"


@pytest.mark.parametrize(
    ("setting", "cores", "on_the_gpu"), [("auto", 2, "CR"), ("auto", 16, "R"), ("cpu", 2, ""), ("cuda", 16, "NCR")]
)
def test_the_setting_chooses_and_by_default_takes_the_gpu_only_where_it_gains(monkeypatch, setting, cores, on_the_gpu):
    monkeypatch.setattr(devices, "training_device", lambda: "cuda")
    monkeypatch.setattr(devices, "worker_count", lambda: cores)
    designs = {"N": NETWORKS["N"], "C": NETWORKS["C"], "R": ResNet18()}
    assert "".join(name for name, design in designs.items() if devices.takes_the_gpu(design, setting)) == on_the_gpu


def test_asking_for_a_gpu_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(devices, "training_device", lambda: "cpu")
    with pytest.raises(sf.InputError, match="finds no GPU"):
        sf.score(*np.exp(ZETA), networks="H", device="cuda")


def test_a_network_on_the_gpu_is_exact_and_the_callers_settings_survive(monkeypatch):
    monkeypatch.setattr(torch.cuda, "Stream", lambda: None)
    with devices.own_stream():
        assert (cudnn.deterministic, cudnn.allow_tf32) == (True, False)
    assert (cudnn.deterministic, cudnn.allow_tf32) == (False, True)


def broken_capture(_):
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize(
    ("capture", "warnings"), [(lambda step: step, 0), (lambda _: lambda: None, 1), (broken_capture, 1)]
)
def test_a_graph_must_prove_itself_and_the_proof_changes_nothing(monkeypatch, caplog, capture, warnings):
    chips = DeviceChips(pools_of(*ZETA), "cpu")
    batches = chips.pools.draw(np.random.default_rng(0), 103, 4)

    def learn():
        state = Adam.starting_from(initial_weights(TINY, chips.cut(batches[0]), np.random.default_rng(0)))
        return TorchBackend(TINY, chips).learn(state, batches, np.full(103, 0.01)).tolist(), state.weights.tolist()

    expected = learn()
    monkeypatch.setattr(stepper, "can_capture", lambda _: True)
    monkeypatch.setattr(stepper, "capture", capture)
    assert learn() == expected and len(caplog.messages) == warnings


def test_a_step_reads_nothing_back():
    # The meta device holds no numbers, so any read would fail, as it would inside a capture.
    chips = DeviceChips(pools_of(*ZETA), "meta")
    crops = torch.zeros((4, 5), dtype=torch.int64, device="meta")
    loss, gradient = TorchBackend(TINY, chips)._gradient(torch.zeros(TINY.parameters, device="meta"), crops)
    assert (loss.device.type, gradient.shape) == ("meta", (TINY.parameters,))


def test_a_gpu_that_fills_up_gives_the_cpus_result_and_the_record_says_so(monkeypatch, caplog):
    networks = {"tiny": TINY, "H": NETWORKS["H"]}
    monkeypatch.setattr(devices, "training_device", lambda: "cpu")
    job = Job(Condition(name="", measured_source=""), lambda _: Stacks(*ZETA, None, None), networks, [0])
    (expected,) = run_jobs([job], SHORT)
    cut_zeta = DeviceChips.cut_zeta

    def cut_on_a_full_gpu(chips, crops):
        if chips.device == "cuda":
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        return cut_zeta(chips, crops)

    monkeypatch.setattr(devices, "training_device", lambda: "cuda")
    monkeypatch.setattr(devices, "worker_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "Stream", lambda: None)
    monkeypatch.setattr(DeviceChips, "cut_zeta", cut_on_a_full_gpu)
    (result,) = run_jobs([job], SHORT)
    assert [own.weights.tobytes() for own in result.outcomes] == [own.weights.tobytes() for own in expected.outcomes]
    assert len(caplog.messages) == 1  # the light network never asked for the GPU
    assert [record.settings["device"] for record in result.records] == ["cpu", "cpu"]
