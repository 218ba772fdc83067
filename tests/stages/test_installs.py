"""The package, installed outside the checkout."""

import json
import os
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from tests.stages.studies import BIN, ROOT, TINY, run, set_params

PIP = ("-m", "pip", "--quiet", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


def install(folder, source):
    """A new environment that borrows the libraries of this one, but not its editable sas-fidelity."""
    run(folder, sys.executable, "-m", "venv", "--without-pip", "env")
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "env/bin/python"
    if source == "wheel":
        run(folder, python, *PIP, "wheel", *OFFLINE, ROOT)
        (target,) = folder.glob("*.whl")
    else:
        target = f"git+{ROOT.as_uri()}"
    run(folder, python, *PIP, "install", *OFFLINE, "--ignore-installed", target, PYTHONPATH="")
    return packages / "sas_fidelity", os.pathsep.join([str(python.parent), str(BIN), os.environ["PATH"]])


@pytest.mark.long
def test_a_wheel_makes_a_study_that_links_to_it(tmp_path):
    package, path = install(tmp_path, "wheel")
    run(tmp_path, "sasfid", "init", "study", PATH=path, PYTHONPATH="")
    study = tmp_path / "study"
    assert (study / "src/sas_fidelity").resolve() == package.resolve()
    for name in ("dvc.yaml", "params.yaml", ".dvc/config", ".gitignore"):
        assert (study / name).read_bytes() == (ROOT / name).read_bytes()
    run(study, "dvc", "repro", "sonar", PATH=path, PYTHONPATH="")
    assert (study / "data/sonar/sonar.h5").is_file()


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_a_study_and_a_score(tmp_path, source):
    package, path = install(tmp_path, source)
    run(tmp_path, "sasfid", "init", "--small", "study", PATH=path, PYTHONPATH="")
    study = tmp_path / "study"
    set_params(study, TINY)
    run(study, "dvc", "repro", PATH=path, PYTHONPATH="")
    assert (study / "reports/figure3.png").is_file()

    chips = [study / "data/chips" / name for name in ("dense_limit", "background-32")]
    output = run(
        tmp_path,
        "sh",
        "-c",
        '"$@" 2>/dev/null',
        "-",
        "sasfid",
        "score",
        *chips,
        "--networks",
        "M",
        "--json",
        PATH=path,
        PYTHONPATH="",
    )
    assert np.mean([row["auc"] for row in json.loads(output)]) > 0.95

    with (package / "simulation/sphere.py").open("a") as file:
        file.write("# upgraded\n")
    assert "simulate" in json.loads(run(study, "dvc", "status", "--json", PATH=path, PYTHONPATH=""))


def test_init_leaves_other_folders_alone_and_only_relinks_a_study(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not an empty folder" in run(tmp_path, "sasfid", "init", ".", check=False)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]

    run(tmp_path, "sasfid", "init", "study")
    link, params = tmp_path / "study/src/sas_fidelity", tmp_path / "study/params.yaml"
    params.write_text("edited")
    link.unlink()
    link.symlink_to(Path("/another/machine"))
    run(tmp_path, "sasfid", "init", "study")
    assert link.resolve() == (ROOT / "src/sas_fidelity").resolve()
    assert params.read_text() == "edited"
