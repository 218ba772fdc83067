"""`sasfid compare`: rank several simulators against one measured set."""

from pathlib import Path
from typing import Annotated

import typer

from sas_fidelity.cli import options
from sas_fidelity.cli.options import note
from sas_fidelity.core.errors import InputError, printable

OUTPUTS = "index.html", "compare.json", "ranking.csv"
PAGE, RECORD, TABLE = OUTPUTS


def compare(
    measured: Annotated[Path, typer.Argument(help="A folder or file of measured chips.")],
    simulated: Annotated[list[Path], typer.Argument(help="A folder or file of chips from each simulator.")],
    second_measured: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Other measured chips, to show how far real is from real.")
    ] = None,
    train: Annotated[bool, typer.Option(help="Train networks for α too. The gaps alone take seconds.")] = True,
    networks: options.Networks = None,
    independent: options.Independent = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides the split and the training.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the page and the table; by default a new sasfid-compare-N.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the table's records as JSON, and nothing else.")] = False,
    device: options.Device = "auto",
    track: options.Track = False,
    labels: options.Labels = None,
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
    """Rank simulators by their gaps to the measured chips, the closest first, and test the order.

    Chips are read as `sasfid score` reads them. Give a reading option once for all, or twice: for the measured
    chips, then for every simulator's.
    """
    from sas_fidelity.cli.score_inputs import read_sets
    from sas_fidelity.cli.score_places import check_results_folder, results_folder
    from sas_fidelity.fidelity import ranking
    from sas_fidelity.fidelity.versions import SECOND_MEASURED, Ranking

    second = [second_measured] if second_measured else []
    check_results_folder(out, [measured, *second, *simulated], "compare", OUTPUTS, Ranking)
    names = _names(simulated)
    reading = {"scale": scale, "groups": groups, "group_pattern": group_pattern, "variable": variable, "axes": axes}
    reading |= {"range_axis": range_axis, "labels": labels}
    real, made = read_sets(
        [measured, *second], simulated, reading, networks, tile=tile, crop=crop, independent=independent
    )
    sets = dict(zip(["measured", SECOND_MEASURED], real, strict=False)), dict(zip(names, made, strict=True))
    for name, own in (*sets[0].items(), *sets[1].items()):
        note(f"{name}: {own.summary}")

    versions = ranking.compare(
        real[0],
        sets[1],
        independent=independent,
        networks=networks,
        seed=seed,
        second_measured=sets[0].get(SECOND_MEASURED),
        range_axis=options.stated_axes(axes, range_axis, real[0].range_axis, made[0].range_axis),
        match_levels=match_levels,
        dynamic_range_db=dynamic_range_db,
        train=train,
        device=device,
        progress=True,
    )
    typer.echo(versions.rows.to_json(orient="records", indent=2, double_precision=15) if json else repr(versions))

    from sas_fidelity.report.compare import write_compare_page
    from sas_fidelity.report.spreadsheets import csv_text
    from sas_fidelity.runtime.atomic import write_text

    with results_folder(out, "compare") as folder:
        write_text(folder / RECORD, versions.ranking.model_dump_json(indent=2) + "\n")
        write_text(folder / TABLE, csv_text(versions.rows))
        write_compare_page(folder / PAGE, versions)
    note(f"Wrote {', '.join(OUTPUTS)} to {folder}")
    if track:
        from sas_fidelity.tracking.logging import track_entries
        from sas_fidelity.tracking.versions import version_entries

        entries = version_entries(versions.ranking)
        options.say_tracked(track_entries(entries, root=Path.cwd(), experiment="sasfid compare"))


def _names(paths: list[Path]) -> list[str]:
    """Each one's own name, or its path as it was typed where two names are the same."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("one simulator's chips are given twice")
    short = [path.absolute().name for path in paths]
    return [printable(name if short.count(name) == 1 else str(path)) for name, path in zip(short, paths, strict=True)]
