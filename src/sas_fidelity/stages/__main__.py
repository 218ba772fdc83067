"""`python -m sas_fidelity.stages NAME ARGUMENTS...` runs one stage in the current folder."""

import gc
import importlib
import os
import signal
import sys
from pathlib import Path

from sas_fidelity.core.errors import one_line_errors
from sas_fidelity.runtime import resume
from sas_fidelity.runtime.atomic import remove_stale_scratch
from sas_fidelity.runtime.lifeline import die_with

if dvc := os.environ.get("SASFID_PARENT"):  # or a stage that outlived DVC would write into the next run's outputs
    die_with(int(dvc))
signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C need not wait for the tasks in flight; a kill is safe
name, *arguments = sys.argv[1:]
with one_line_errors():
    resume.discard_finished()
    for folder in ("data", "models", "reports", "mlartifacts", ".tuning"):
        remove_stale_scratch(Path(folder))
    gc.disable()  # collecting the libraries' objects finds nothing, and costs a quarter of their import
    stage = importlib.import_module(f"sas_fidelity.stages.{name}")
    gc.freeze()
    gc.enable()
    stage.main(*arguments)
    resume.mark_finished()
