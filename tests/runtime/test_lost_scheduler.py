"""A Dask scheduler on loopback that dies while it has work."""

import json
import signal
import subprocess
import sys

import pytest

from tests.stages.studies import BIN, environment, wait_for

STAGE = """
import time
from pathlib import Path
from sas_fidelity.core.errors import one_line_errors
from sas_fidelity.runtime.cluster import distribute
files = {path: path for path in (Path(f"scene{n}").absolute() for n in range(100))}
with one_line_errors():
    distribute(lambda path: (time.sleep(0.2), path.touch()), files, "scenes")
"""
LOOPBACK = (
    "--host",
    "127.0.0.1",
    "--no-dashboard",
    "--dashboard-address",
    "127.0.0.1:0",
    "--scheduler-file",
    "at.json",
)


@pytest.mark.long
@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM])
def test_a_lost_scheduler_is_one_line_and_finished_work_stays(tmp_path, request, end):
    def start(*command, **variables):
        options = {"cwd": tmp_path, "env": environment(**variables), "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, **options)
        request.addfinalizer(process.kill)
        return process

    scheduler = start(BIN / "dask", "scheduler", "--port", "0", *LOOPBACK)
    start(BIN / "dask", "worker", "--no-nanny", "--nthreads", "1", *LOOPBACK)
    wait_for(lambda: (tmp_path / "at.json").read_bytes().endswith(b"}"))
    address = json.loads((tmp_path / "at.json").read_bytes())["address"]
    stage = start(sys.executable, "-c", STAGE, SASFID_DASK_SCHEDULER=address)
    wait_for(lambda: (tmp_path / "scene1").exists() or stage.poll() is not None)
    scheduler.send_signal(end)
    _, errors = stage.communicate(timeout=120)
    assert "Traceback" not in errors
    assert errors.splitlines()[-1].startswith(f"error: SASFID_DASK_SCHEDULER: lost the scheduler at {address}")
    assert (tmp_path / "scene0").exists()
