"""The lower bounds in pyproject.toml are true. This downloads several gigabytes, most of them torch's."""

import json
import os
import sys

import pytest

from tests.stages.studies import ROOT, TINY, run, set_params, tracked_runs


@pytest.mark.long
def test_the_lowest_versions_run_the_commands_and_a_study(tmp_path):
    uv = (sys.executable, "-m", "uv", "--quiet")
    run(tmp_path, *uv, "venv", "--python", sys.executable, "env")
    run(
        tmp_path,
        *uv,
        "pip",
        "install",
        "--python",
        "env",
        "--resolution",
        "lowest-direct",
        "--editable",
        f"{ROOT}[dask]",
    )
    path = os.pathsep.join([str(tmp_path / "env/bin"), os.environ["PATH"]])

    def lowest(*command, folder=tmp_path):
        return run(folder, *command, PATH=path, PYTHONPATH="")

    installed = json.loads(run(tmp_path, *uv, "pip", "list", "--python", "env", "--format", "json"))
    assert {"name": "filelock", "version": "3.16.0"} in installed
    lowest("sasfid", "simulate", "a.h5", "--example")
    lowest("sasfid", "beamform", "a.pings.h5")
    lowest("sasfid", "init", "--small", "study")
    set_params(study := tmp_path / "study", TINY)
    lowest("sasfid", "repro", folder=study)
    assert tracked_runs(study) > 0
    chips = [study / "data/chips" / name for name in ("dense_limit", "background-32")]
    assert "AUC" in lowest("sasfid", "score", *chips, "--networks", "M")
