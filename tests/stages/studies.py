"""Makes and runs studies as a user would."""

import hashlib
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from dvc.repo import Repo
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
STAGE = (sys.executable, "src/sas_fidelity/stages")
CAPPED = ("sh", "-c", 'ulimit -v 4000000 && exec "$@"', "-")
TINY = {
    "sweep.densities": [32],
    "background.density": 32,
    "networks.study": ["N"],
    "networks.dense_limit": ["N"],
}


def environment(**variables):
    """This one's, less whatever could lead to a real server."""
    ours = {name: value for name, value in os.environ.items() if not name.startswith(("MLFLOW_", "DVC_", "AWS_"))}
    ours.pop("SASFID_DASK_SCHEDULER", None)
    ours |= {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "DVC_NO_ANALYTICS": "true"}
    for role in ("AUTHOR", "COMMITTER"):
        ours |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    return ours | variables


def run(folder, *command, check=True, **variables):
    command = list(map(str, command))
    done = subprocess.run(
        command, cwd=folder, env=environment(**variables), capture_output=True, text=True, timeout=600
    )
    output = done.stdout + done.stderr
    assert (done.returncode == 0) == check, output
    return output


def one_line(output):
    assert "Traceback" not in output
    (line,) = (line for line in output.replace("\r", "\n").splitlines() if "error:" in line)
    return line


def wait_for(condition, within_s=300):
    deadline = time.monotonic() + within_s
    while True:
        with suppress(FileNotFoundError):  # a folder went while it was listed
            if condition():
                return
        assert time.monotonic() < deadline
        time.sleep(0.005)


def hashes(folder):
    files = [folder] if folder.is_file() else sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def set_params(folder, changes):
    """Set dotted keys in params.yaml."""
    yaml = YAML(typ="safe")
    params = yaml.load(folder / "params.yaml")
    for key, value in changes.items():
        *path, last = key.split(".")
        block = params
        for part in path:
            block = block[part]
        block[last] = value
    yaml.dump(params, folder / "params.yaml")


def new_study(folder, changes=None):
    run(folder.parent, "sasfid", "init", "--small", folder)
    if changes:
        set_params(folder, changes)
    return folder


def commit(folder):
    run(folder, "git", "add", "--all")
    run(folder, "git", "commit", "--allow-empty", "--message", "Results")


def stages_run(output):
    return set(re.findall(r"Running stage '(.+?)'", output))


def parts_made(output):
    """For each wide output that kept some of its parts, the names of the others."""
    made = re.findall(r"(\S+): kept \d+ unchanged parts, and made (.*)\.", output)
    return {out: set(names.split(", ")) - {"nothing"} for out, names in made}


def stages_of(folder):
    with Repo(str(folder)) as repo:
        return list(repo.index.stages)


def tracked_runs(folder, experiment="sas-fidelity"):
    active = "from runs join experiments using (experiment_id) where runs.lifecycle_stage = 'active'"
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        return database.execute(f"select count(*) {active} and experiments.name = ?", [experiment]).fetchone()[0]
