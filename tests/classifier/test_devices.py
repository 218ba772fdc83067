"""GPUs that cannot serve, as mocks: nothing here needs a real one."""

import cloudpickle
import pytest
import torch

from sas_fidelity.classifier import devices, training
from sas_fidelity.classifier.architecture import NETWORKS
from sas_fidelity.classifier.devices import DeviceChips, training_device
from sas_fidelity.classifier.normalisation import normalise
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.fidelity.evaluation import evaluate
from sas_fidelity.fidelity.provenance import run_records
from sas_fidelity.fidelity.records import Condition
from tests.classifier.made_up import TINY, speckle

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
    sent = cloudpickle.dumps(training.make_trainer(*ZETA, None, None, SHORT, [0]))
    monkeypatch.setattr(devices, "training_device", lambda: "cpu")
    assert cloudpickle.loads(sent)(0, "tiny", TINY).device == "cpu"


def test_a_gpu_that_fills_up_gives_the_cpus_result_and_the_record_says_so(monkeypatch, caplog):
    networks = {"tiny": TINY, "H": NETWORKS["H"]}
    monkeypatch.setattr(devices, "training_device", lambda: "cpu")
    expected = training.train_networks(*ZETA, None, None, networks, SHORT, 0)
    cut_zeta = DeviceChips.cut_zeta

    def cut_on_a_full_gpu(chips, crops):
        if chips.device == "cuda":
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        return cut_zeta(chips, crops)

    monkeypatch.setattr(devices, "training_device", lambda: "cuda")
    monkeypatch.setattr(DeviceChips, "cut_zeta", cut_on_a_full_gpu)
    outcomes = training.train_networks(*ZETA, None, None, networks, SHORT, 0)
    assert [own.weights.tobytes() for own in outcomes] == [own.weights.tobytes() for own in expected]
    assert len(caplog.messages) == 1  # the light network never asked for the GPU
    records = run_records(Condition(name="", measured_source=""), outcomes, evaluate(outcomes).runs, {}, {})
    assert [record.settings["device"] for record in records] == ["cpu", "cpu"]
