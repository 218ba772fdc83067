"""`python src/sas_fidelity/stages NAME` runs one stage in the current folder, with this code."""

import gc
import importlib
import os
import signal
import sys
from pathlib import Path

if not __package__:  # run by its path, so that a queued experiment runs the copy that DVC hashes
    sys.path[0] = str(Path(__file__).absolute().parents[2])

from sas_fidelity.core.errors import InputError, one_line_errors
from sas_fidelity.runtime import resume
from sas_fidelity.runtime.atomic import remove_stale_scratch
from sas_fidelity.runtime.lifeline import die_with_setter_of

die_with_setter_of("DVC_STAGE")  # or a stage that outlived DVC would write into the next run's outputs
signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C need not wait for the tasks in flight; a kill is safe
with one_line_errors():
    name, *arguments = sys.argv[1:]
    is_ours = Path(__file__).with_name(f"{name}.py").exists() and len(arguments) == (name == "optional")
    if "SASFID_PARENT" in os.environ or not is_ours:  # as in the commands of earlier versions
        raise InputError(
            "this study's dvc.yaml is from another version of sas-fidelity; run `sasfid init .` to renew it"
        )
    resume.discard_finished()
    for folder in ("data", "models", "reports", "mlartifacts", ".tuning"):
        remove_stale_scratch(Path(folder))
    gc.disable()  # collecting the libraries' objects finds nothing, and costs a quarter of their import
    stage = importlib.import_module(f"sas_fidelity.stages.{name}")
    gc.freeze()
    gc.enable()
    stage.main(*arguments)
    resume.mark_finished()
