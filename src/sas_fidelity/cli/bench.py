"""`sasfid bench`: time the product against plain references."""

import os
import subprocess
import sys

import typer

from sas_fidelity.cli.project_files import PROJECT


def bench(context: typer.Context) -> None:
    """Time the product against plain references, as ratios within one run. Leave the machine idle meanwhile."""
    path = os.pathsep.join(filter(None, [str(PROJECT), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", "benchmarks", *context.args]
    raise typer.Exit(subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=False).returncode)
