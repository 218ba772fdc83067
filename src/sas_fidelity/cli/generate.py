"""`sasfid generate`: a scene file of ranges, to a folder of labelled chips."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from sas_fidelity.cli.outputs import writing
from sas_fidelity.cli.project_files import PROJECT
from sas_fidelity.core.errors import InputError


def generate(
    path: Annotated[Path, typer.Argument(metavar="SCENE.yaml", help="The ranges: see docs/training-sets.md.")],
    count: Annotated[int | None, typer.Option(min=1, metavar="N", help="Of chips. A larger one extends a set.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, SCENE-chips.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another gives other scenes.")] = 0,
    example: Annotated[bool, typer.Option("--example", help="First make SCENE.yaml, as a commented example.")] = False,
) -> None:
    """Draw underwater scenes from ranges, and write their chips with labels and masks. Run it again to resume."""
    if example:
        if path.exists():
            raise InputError(f"{path} exists: leave out --example to use it, or choose a new name")
        with writing(path):
            shutil.copyfile(PROJECT / "examples/scene.yaml", path)
    if count is None:
        if example:
            return
        raise InputError("say how many chips to make, as in --count 100")

    from sas_fidelity.generating import generating
    from sas_fidelity.generating.folder import SHEET, TABLE

    out = out or path.with_name(f"{path.stem}-chips")
    generating.generate(path, count, out, seed)
    typer.echo(f"{out} holds {count:,} simulated chips. {out / SHEET} shows some, and {out / TABLE} lists all.")
