"""`sasfid transfer`: what a classifier of targets loses by training on anyone's simulator."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from sas_fidelity.cli import options
from sas_fidelity.cli.options import note
from sas_fidelity.core.errors import InputError


def transfer(
    measured: Annotated[Path, typer.Argument(help="A folder or file of measured chips.")],
    simulated: Annotated[Path, typer.Argument(help="A folder or file of simulated chips.")],
    labels: options.Labels = None,
    network: Annotated[
        str | None,
        typer.Option(metavar="K|FILE.py:NAME", help="One of A to N, or your own PyTorch model; by default ours."),
    ] = None,
    independent: options.Independent = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides the folds and the training.")] = 0,
    folds: Annotated[int, typer.Option(help="Hold out each of this many parts of the scenes in turn.")] = 4,
    repeats: Annotated[int, typer.Option(help="Do so this many times, with other seeds.")] = 3,
    mixtures: Annotated[bool, typer.Option(help="Find how many measured scenes make the loss up.")] = True,
    steps: Annotated[int | None, typer.Option(min=1, help="Of each training; by default 300 a class.")] = None,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the trainings, to resume or to try another simulator.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the page and the tables; by default sasfid-transfer-N.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the record as JSON, and nothing else.")] = False,
    device: options.Device = "auto",
    track: options.Track = False,
    scale: options.Scale = None,
    groups: options.Groups = None,
    group_pattern: options.GroupPattern = None,
    variable: options.Variable = None,
    axes: options.Axes = None,
    range_axis: options.RangeAxis = None,
    tile: options.Tile = None,
    crop: options.Crop = None,
    match_levels: options.MatchLevels = False,
    dynamic_range_db: options.DynamicRangeDb = None,
) -> None:
    """Train a classifier on the simulation, and give the accuracy that it loses on measured scenes.

    Chips are read as `sasfid score` reads them, and each needs its class: see --labels. In FILE.py, NAME is a
    function from the number of classes to a new torch.nn.Module, or a module to start from.
    """
    from sas_fidelity.cli.score_inputs import read_sides, title
    from sas_fidelity.cli.score_places import check_results_folder
    from sas_fidelity.cli.transfer_folder import OUTPUTS, save_transfer
    from sas_fidelity.sim_to_real import transferring
    from sas_fidelity.sim_to_real.records import TransferRecord

    check_results_folder(out, [measured, simulated], "transfer", OUTPUTS, TransferRecord)
    reading = {"scale": scale, "groups": groups, "group_pattern": group_pattern, "variable": variable, "axes": axes}
    reading |= {"range_axis": range_axis, "labels": labels}
    sides = read_sides((measured, simulated), reading, needs_labels=True, tile=tile, crop=crop, independent=independent)
    note(f"measured: {sides[0].summary}")
    note(f"simulated: {sides[1].summary}")
    worth = transferring.transfer(
        *sides,
        independent=independent,
        network=_own_network(network) if network and ".py" in network else network,
        seed=seed,
        range_axis=options.stated_axes(axes, range_axis, sides[0].range_axis, sides[1].range_axis),
        match_levels=match_levels,
        dynamic_range_db=dynamic_range_db,
        schedule={"max_steps": steps} if steps else None,
        device=device,
        folds=folds,
        repeats=repeats,
        measured_percent=transferring.MEASURED_PERCENT if mixtures else (),
        store=store,
        progress=True,
    )
    worth = replace(worth, record=worth.record.model_copy(update={"name": " against ".join(map(title, sides))}))
    typer.echo(worth.record.model_dump_json(indent=2) if json else repr(worth))
    note(f"Wrote {', '.join(OUTPUTS)} to {save_transfer(out, worth)}")
    if track:
        from sas_fidelity.tracking.logging import track_entries
        from sas_fidelity.tracking.transfers import transfer_entry

        link = track_entries([transfer_entry(worth.record)], root=Path.cwd(), experiment="sasfid transfer")
        options.say_tracked(link)


def _own_network(text: str) -> Any:
    """The file is run as a script would be, so it can import its neighbours. Its own faults keep their tracebacks."""
    import runpy
    import sys

    file, _, name = text.rpartition(":")
    if not Path(file).is_file():
        raise InputError(f"--network {text}: expected FILE.py:NAME, of a file that exists")
    sys.path.insert(0, str(Path(file).resolve().parent))
    if not callable(found := runpy.run_path(file).get(name)):
        raise InputError(f"--network {text}: the file defines no function or module called {name!r}")
    return found
