"""`sasfid ui`. The server runs only in a network namespace of its own, which has nothing but loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from uvicorn import Server

from sas_fidelity.tracking import pages
from sas_fidelity.tracking.logging import track
from tests.cli.command import COMMAND, refused, run, succeeded
from tests.made_up_records import made_up_record

ALONE = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-")

# Starts the command, uses its pages, and stops it as Ctrl-C does.
VISIT = """
import json, signal, subprocess, sys, requests
with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True) as ui:
    try:
        link = next(line for line in ui.stdout if line.startswith("The runs of")).split()[-1]
        home, experiment = link.partition("/#")[0], link.split("/")[-2]
        found = requests.post(f"{home}/api/2.0/mlflow/runs/search", json={"experiment_ids": [experiment]})
        (run,) = found.json()["runs"]
        picture = requests.get(f"{home}/get-artifact", {"path": "roc.png", "run_uuid": run["info"]["run_id"]})
        telemetry = requests.get(f"{home}/ajax-api/3.0/mlflow/ui-telemetry").json()
        requests.get(f"{home}/ajax-api/3.0/mlflow/gateway/supported-models", {"provider": "openai"})
        assert requests.get(f"{home}/ajax-api/3.0/mlflow/assistant/config").status_code == 403
        assert requests.get(home, headers={"Host": "elsewhere.invalid"}).status_code == 403
        policy = requests.get(home).headers.get("Content-Security-Policy")
    finally:
        ui.send_signal(signal.SIGINT)
print(json.dumps([link, picture.content[1:4].decode(), telemetry["disable_ui_telemetry"], policy, ui.returncode]))
"""


@pytest.mark.long
@pytest.mark.parametrize("uri", ["", "sqlite:///stores/runs.db"])
def test_the_pages_show_the_runs_and_nothing_tries_to_leave_the_computer(tmp_path, monkeypatch, uri):
    if not all(map(shutil.which, ("unshare", "ip", "strace"))) or subprocess.run([*ALONE, "true"]).returncode:
        pytest.skip("needs strace, and the right to make a network namespace")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    track([made_up_record()], root=(root := tmp_path / """it's "a" 50% b%20c?d=1#é"""))
    # MLflow keeps quiet by itself where it sees pytest or CI, so the environment is a user's.
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment |= {"HOME": str(tmp_path), "MLFLOW_TRACKING_URI": uri, "MLFLOW_SERVER_ALLOWED_HOSTS": "*"}
    traced = ("strace", "-f", "--seccomp-bpf", "-o", tmp_path / "calls", "-e", "bind,connect,sendto,sendmsg,sendmmsg")
    command = [*ALONE, *traced, sys.executable, "-c", VISIT, *COMMAND, "ui"]
    answer = subprocess.check_output(command, cwd=root, env=environment, timeout=300)

    link, picture, telemetry_is_off, policy, status = json.loads(answer)
    assert link == "http://127.0.0.1:5000/#/experiments/1/runs?workflowType=machine_learning&compareRunsMode=CHART"
    assert (picture, telemetry_is_off, status) == ("PNG", True, 0)
    assert policy.startswith("default-src 'self'")
    addresses = re.findall(r'sin6?_port=htons\((\d+)\).*?"(.+?)"', (tmp_path / "calls").read_text())
    # A look-up of a name would show as port 53. urllib3 binds ::1 to learn whether there is IPv6.
    assert set(addresses) - {("0", "::1")} == {("5000", "127.0.0.1")}


def test_a_folder_without_runs_is_named_and_gets_no_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused(run("ui"), "no runs yet", "sasfid repro")
    assert not list(tmp_path.iterdir())


def test_the_newest_runs_come_first_and_a_port_in_use_is_passed_over(tmp_path, monkeypatch):
    for experiment in ("sas-fidelity", "sasfid score", "sas-fidelity by density"):
        track([made_up_record(auc=None)], root=tmp_path, experiment=experiment)
    served, shown = [], []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pages, "_offline_app", lambda location: location.file)
    monkeypatch.setattr(Server, "run", lambda self, sockets: served.append((self.config.app, sockets[0].getsockname())))
    with socket.create_server(("127.0.0.1", 0)) as other:
        monkeypatch.setattr(pages, "_USUAL_PORT", taken := other.getsockname()[1])
        refused(run("ui", "--port", taken), f"port {taken} is in use")
        pages.show_runs(Path.cwd(), None, shown.append)
    ((database, (host, port)),), (links,) = served, shown
    assert (database, host) == (tmp_path / "mlflow.db", "127.0.0.1") and port != taken
    assert list(links) == ["sasfid score", "sas-fidelity", "sas-fidelity by density"]
    assert links["sasfid score"].startswith(f"http://127.0.0.1:{port}/#/experiments/2/runs?")


def test_a_tracking_server_shows_its_own_pages(tmp_path, monkeypatch, server):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server[0])
    link = track([made_up_record(auc=None)], root=tmp_path, experiment="sasfid score")
    assert f"The runs of sasfid score: {link}\n" in succeeded(run("ui")).out
