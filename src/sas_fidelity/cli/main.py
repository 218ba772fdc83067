"""The sasfid command. Subcommands import their libraries when they run, so that --help is instant."""

import typer

from sas_fidelity.cli import airsas
from sas_fidelity.cli.beamform import beamform
from sas_fidelity.cli.bench import bench
from sas_fidelity.cli.compare import compare
from sas_fidelity.cli.fit import fit
from sas_fidelity.cli.generate import generate
from sas_fidelity.cli.init import init
from sas_fidelity.cli.repro import repro
from sas_fidelity.cli.score import score
from sas_fidelity.cli.simulate import simulate
from sas_fidelity.cli.transfer import transfer
from sas_fidelity.cli.ui import ui
from sas_fidelity.core.errors import one_line_errors

app = typer.Typer(
    help="Score a sonar simulator by how well tiny CNNs tell its images from measured ones.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (score, compare, fit, transfer, generate, simulate, beamform, init, repro, ui):
    app.command()(command)
# The benchmarks are a program of their own, which reads its own arguments.
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)(bench)
app.add_typer(airsas.app, name="airsas")


def main() -> None:
    with one_line_errors():
        app()
