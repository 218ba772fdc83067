"""`sasfid repro`: `dvc repro`, after mending what DVC itself cannot."""

import os
import subprocess
import sys
from pathlib import Path

from sas_fidelity.cli.project_files import PACKAGE, is_current, is_study
from sas_fidelity.core.errors import InputError

_LOCK, _SET_ASIDE = Path("dvc.lock"), Path(".resume/damaged.lock")


def repro() -> None:
    """Run the study in this folder, also after a kill that cut dvc.lock short, or with runs missing in MLflow."""
    from sas_fidelity.stages.link import LINK, link_package
    from sas_fidelity.study.common.params import Params
    from sas_fidelity.study.needs import check_no_strangers

    if not Path("dvc.yaml").is_file():
        raise InputError("there is no dvc.yaml here; go to a study's folder, or make one with `sasfid init`")
    if is_study(Path()) and not is_current(Path(), "dvc.yaml"):
        raise InputError(
            "this study's dvc.yaml is from another version of sas-fidelity; run `sasfid init .` to renew it"
        )
    if not LINK.exists():
        link_package(Path(), PACKAGE)
    Params()  # DVC reads the file before any stage can say what is wrong with it
    check_no_strangers(Path())  # after a kill, DVC skips the stage that checks
    # Stages call `python`, which must be this one even where its environment is not active.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    in_utf8 = os.environ | {"PYTHONIOENCODING": "utf-8"}
    listing = subprocess.run(["dvc", "stage", "list"], env=in_utf8, capture_output=True, encoding="utf-8", check=False)
    if listing.returncode and _LOCK.name in listing.stderr:  # DVC rewrites it in place, after every stage
        _SET_ASIDE.parent.mkdir(exist_ok=True)
        _LOCK.replace(_SET_ASIDE)
        print(f"{_LOCK} was damaged, and is now {_SET_ASIDE}. DVC restores finished stages from its cache.", flush=True)
    Path("reports/tracked.txt").unlink(missing_ok=True)  # only MLflow can say which runs it has; none is copied twice
    os.execvp("dvc", ["dvc", "repro"])
