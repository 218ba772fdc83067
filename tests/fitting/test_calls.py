"""Calls that fail, hang, are stopped, or run elsewhere."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import sas_fidelity as sf
from sas_fidelity.fitting.simulators import CallError
from sas_fidelity.runtime import cluster
from sas_fidelity.runtime.tether import run_tethered
from tests.fitting.patches import RANGES, draw, simulate
from tests.stages.studies import wait_for

MEASURED = draw(1, 24)
BLUR = {"blur_px": RANGES["blur_px"]}


class Simulator:
    """Its `fault` may raise, or give other values."""

    def __init__(self, fault=lambda call, values: values, is_seeded=True):
        self.fault, self.is_seeded, self.made = fault, is_seeded, 0

    def __call__(self, values, seed):
        self.made += 1
        return simulate(self.fault(self.made, values), seed if self.is_seeded else [seed, id(self), self.made])


def raising(error, when):
    def fault(call, values):
        if when(call, values):
            raise error
        return values

    return fault


@pytest.fixture(scope="module")
def whole():
    return sf.fit(Simulator(), RANGES, *MEASURED)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError("no licence")], ids=["stopped", "outage"])
def test_a_fit_resumes_to_the_same_result(whole, tmp_path, error):
    with pytest.raises((KeyboardInterrupt, sf.InputError)):
        sf.fit(Simulator(raising(error, lambda call, _: call > 12)), RANGES, *MEASURED, store=tmp_path)
    again = Simulator()
    assert sf.fit(again, RANGES, *MEASURED, store=tmp_path).table.equals(whole.table)
    assert again.made == whole.calls - 12 + 1  # one shows that it is the same simulator


def test_no_call_of_a_changed_simulator_or_for_other_data_is_reused(tmp_path):
    sf.fit(Simulator(), BLUR, *MEASURED, store=tmp_path)
    doubled = Simulator(lambda _, values: {"blur_px": values["blur_px"] / 2})
    assert sf.fit(doubled, BLUR, *MEASURED, store=tmp_path).values["blur_px"] == pytest.approx(2, abs=0.15)
    doubled.made = 0
    assert sf.fit(doubled, BLUR, *draw(2, 24), store=tmp_path).calls == doubled.made


def test_a_simulator_that_never_repeats_itself_still_resumes(tmp_path):
    first, second = Simulator(is_seeded=False), Simulator(is_seeded=False)
    found = [sf.fit(own, BLUR, *MEASURED, store=tmp_path).values for own in (first, second)]
    assert found[0] == found[1]
    assert second.made == 2


@pytest.mark.parametrize(
    "fault",
    [
        raising(RuntimeError("diverged"), lambda call, _: call % 5 == 1),
        raising(SystemExit("diverged"), lambda _, values: values["blur_px"] > 1.15),
        lambda call, values: values | {"patches_db": np.nan} if call % 7 == 3 else values,
    ],
    ids=["now and then", "beside the answer", "NaN"],
)
def test_failed_calls_are_reported_and_the_fit_goes_on(fault):
    fit = sf.fit(Simulator(fault), RANGES, *MEASURED)
    assert fit.values == pytest.approx({"blur_px": 1, "patches_db": 3}, rel=0.15)
    assert f"{len(fit.record.failures)} of {fit.calls} calls failed" in repr(fit)
    assert all("diverged" in call.error or "NaN" in call.error for call in fit.record.failures)


@pytest.mark.parametrize("gain", [0, np.nan])
@pytest.mark.parametrize("which", [0, -1], ids=["first", "last"])
def test_unusable_chips_in_the_first_or_the_last_call_lose_nothing(short, which, gain):
    def fragile(values, seed):
        chips, scenes = simulate(values, seed)
        return chips * (gain if seed == short.record.calls[which].seed else 1), scenes

    fit = sf.fit(fragile, BLUR, *MEASURED, max_calls=18)
    assert len(fit.record.failures) == 1
    assert fit.values == pytest.approx(short.values, rel=0.1)


def test_a_program_may_be_named_by_paths_and_leave_a_log_beside_its_chips(tmp_path):
    np.save(tmp_path / "made.npy", MEASURED[0])
    script = tmp_path / "copy_chips.py"
    script.write_text("import shutil, sys\nfor suffix in sys.argv[2:]: shutil.copy('made.npy', sys.argv[1] + suffix)")

    def call(*suffixes):
        program = sf.Program([Path(sys.executable), script, "{out}", *suffixes], folder=str(tmp_path))
        program.check([])
        assert program.fingerprint
        return program({}, 0, None).values

    for suffixes in ([".log", ".npy", ".txt"], ["/all.npy", ".log"]):
        np.testing.assert_array_equal(call(*suffixes), MEASURED[0])
    with pytest.raises(CallError, match="write one"):
        call(".npy", ".mat")


# A program that leaves an orphan and a child in another session, says who they are, and hangs.
HANGS = """
import os, subprocess, sys, time
sleeps = [sys.executable, "-c", "import time; time.sleep(600)"]
orphan = subprocess.Popen([sys.executable, "-c", f"import subprocess; print(subprocess.Popen({sleeps}).pid)"])
orphan.wait()
print(subprocess.Popen(sleeps, start_new_session=True).pid, os.getpid(), flush=True)
time.sleep(600)
"""


def have_ended(log):
    pids = list(map(int, log.read_text().split()))
    try:
        return all(psutil.Process(pid).status() == "zombie" for pid in pids if psutil.pid_exists(pid))
    except psutil.NoSuchProcess:
        return False


def test_a_timeout_ends_the_whole_tree(tmp_path):
    assert run_tethered([sys.executable, "-c", HANGS], tmp_path / "log", 3) is None
    assert len((tmp_path / "log").read_text().split()) == 3
    wait_for(lambda: have_ended(tmp_path / "log"), 20)


def test_a_kill_ends_the_whole_tree(tmp_path):
    log = tmp_path / "log"
    code = "import sys, pathlib; from sas_fidelity.runtime.tether import run_tethered as run;"
    code += "run(sys.argv[2:], pathlib.Path(sys.argv[1]), None)"
    with subprocess.Popen([sys.executable, "-c", code, log, sys.executable, "-c", HANGS]) as fitting:
        wait_for(lambda: len(log.read_text().split()) == 3, 60)
        fitting.kill()
    wait_for(lambda: have_ended(log), 20)


def test_an_interrupt_ends_the_calls_in_flight_and_keeps_none_as_failed(tmp_path):
    log, store = tmp_path / "log", tmp_path / "store"
    hangs = f"import os, time; print(os.getpid(), file=open({str(log)!r}, 'w'), flush=True); time.sleep(600)"
    code = "import signal, sys, sas_fidelity as sf; from tests.fitting.patches import draw;"
    code += "signal.signal(signal.SIGINT, signal.default_int_handler);"  # a background job ignores it
    code += "sf.fit(sf.Program(sys.argv[2:]), {'a': (0, 1)}, *draw(1), store=sys.argv[1])"
    fitting = subprocess.Popen([sys.executable, "-c", code, store, sys.executable, "-c", hangs, "{a}", "{out}"])
    try:
        wait_for(lambda: log.exists() and log.read_text(), 60)
        fitting.send_signal(signal.SIGINT)
        assert fitting.wait(60) == -signal.SIGINT
    finally:
        fitting.kill()
    wait_for(lambda: have_ended(log), 20)
    assert not list(store.rglob("*.npz"))


@pytest.fixture(scope="module")
def short():
    return sf.fit(simulate, BLUR, *MEASURED, max_calls=18)


@pytest.mark.long
def test_a_function_that_hangs_or_crashes_costs_one_call(short):
    def fragile(values, seed):
        if seed == short.record.calls[-3].seed:
            os.abort()
        while seed == short.record.calls[-4].seed:
            time.sleep(1)
        return simulate(values, seed)

    fit = sf.fit(fragile, BLUR, *MEASURED, max_calls=18, jobs=2, timeout_s=30)
    hung, crashed = (call.error for call in fit.record.failures)
    assert "no answer in 30 s" in hung
    assert "signal 6" in crashed
    assert fit.values == pytest.approx(short.values, rel=0.05)


@pytest.mark.long
def test_a_cluster_gives_the_same_result(short, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path)
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as own:
        monkeypatch.setenv(cluster.VARIABLE, own.scheduler_address)
        assert sf.fit(simulate, BLUR, *MEASURED, max_calls=18).table.equals(short.table)
    assert not list(tmp_path.iterdir())
