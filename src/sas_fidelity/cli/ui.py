"""`sasfid ui`: the tracked runs, in MLflow's pages."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer


def ui(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, envvar="MLFLOW_PORT", help="By default 5000, or a free one.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, where there is a screen.")] = True,
) -> None:
    """Show this folder's runs in MLflow's pages, on this computer only. Ctrl-C stops it."""
    import webbrowser

    from sas_fidelity.tracking.pages import Links, show_runs

    # Without a screen, Linux would start a text browser in this terminal.
    has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")

    def ready(links: Links) -> None:
        for experiment, link in links.items():
            typer.echo(f"The runs of {experiment}: {link}")
        if browser and has_screen and sys.stdout.isatty():
            webbrowser.open(next(iter(links.values())))

    show_runs(Path.cwd(), port, ready)
