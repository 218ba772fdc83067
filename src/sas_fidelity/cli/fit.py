"""`sasfid fit`: fit a simulator that is any program to measured chips."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sas_fidelity.cli import options
from sas_fidelity.cli.options import note, of_side
from sas_fidelity.core.errors import InputError

_STORE = Path(".fitting")

_Assignments = list[str] | None


def fit(
    measured: Annotated[Path, typer.Argument(help="A folder or file of measured chips.")],
    command: Annotated[list[str], typer.Argument(help="After --, the simulator's command, word by word.")],
    parameter: Annotated[
        list[str],
        typer.Option("--parameter", "-p", metavar="NAME=LOW:HIGH", help="One to fit; NAME=A,B,C gives options."),
    ],
    start: Annotated[
        _Assignments, typer.Option(metavar="NAME=VALUE", help="Where to start; by default, in mid-range.")
    ] = None,
    max_calls: Annotated[
        int | None, typer.Option(metavar="N", help="Of the simulator; by default 60 for five parameters.")
    ] = None,
    rough: Annotated[bool, typer.Option("--rough", help="Search the whole ranges with Optuna first.")] = False,
    jobs: Annotated[int | None, typer.Option(metavar="N", min=1, help="The most calls at once; one a core.")] = None,
    timeout_s: Annotated[
        float | None, typer.Option(metavar="S", help="For a call; by default 20 times the slowest, or 10 minutes.")
    ] = None,
    independent: options.Independent = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides the held-out scenes and the simulator's seeds.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the page and the tables; by default a new sasfid-fit-N.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the fit's record as JSON, and nothing else.")] = False,
    track: options.Track = False,
    scale: options.Scale = None,
    groups: options.Groups = None,
    group_pattern: options.GroupPattern = None,
    labels: options.Labels = None,
    variable: options.Variable = None,
    axes: options.Axes = None,
    range_axis: options.RangeAxis = None,
    tile: options.Tile = None,
    crop: options.Crop = None,
    match_levels: options.MatchLevels = False,
    dynamic_range_db: options.DynamicRangeDb = None,
) -> None:
    """Find the parameters with which a simulator comes closest to measured chips, with intervals.

    \b
      sasfid fit real/ -p shadow_db=-30:0 -- python sim.py {shadow_db} {seed} {out}

    In the command, {NAME} is a parameter's value, {parameters} a JSON file of them all, {seed} a whole number, and
    {out} an empty folder for the chips; a file such as {out}.mat serves too. Chips are read as `sasfid score` reads
    them: give a reading option once for both sides, or twice. Run the same line again to resume a stopped fit.
    """
    from sas_fidelity.chip_files.loading import read_chip_set
    from sas_fidelity.cli.fit_folder import OUTPUTS, save_fit
    from sas_fidelity.cli.score_places import check_results_folder
    from sas_fidelity.fitting import fitting
    from sas_fidelity.fitting.records import FitRecord
    from sas_fidelity.fitting.simulators import Program
    from sas_fidelity.fitting.space import Space

    parameters = {name: _range_or_options(name, text) for name, text in _assigned("--parameter", parameter).items()}
    ranges = Space.of(parameters).ranges
    starts = {name: _number(name, at) if name in ranges else at for name, at in _assigned("--start", start).items()}
    per_side = {"scale": scale, "groups": groups, "group_pattern": group_pattern, "variable": variable, "axes": axes}
    per_side |= {"range_axis": range_axis, "labels": labels}
    shared: dict[str, Any] = {"tile": tile, "crop": crop, "independent": independent}
    reading = shared | of_side(1, per_side)
    program = Program(command, reading)
    program.check(parameters)
    check_results_folder(out, [measured], "fit", OUTPUTS, FitRecord)
    side = options.harmless(read_chip_set(measured, **shared, **of_side(0, per_side)))
    if (wants_labels := options.asks_for_labels(labels)) and side.labels is None:
        raise InputError(f"{measured}: {options.CLASS_NEEDED}")
    note(f"measured: {side.summary}")

    fitted = fitting.fit(
        program,
        parameters,
        side,
        independent=independent,
        seed=seed,
        measured_labels=side.labels if wants_labels else None,
        range_axis=options.stated_axes(axes, range_axis, side.range_axis, reading.get("range_axis", "y")),
        match_levels=match_levels,
        dynamic_range_db=dynamic_range_db,
        start=starts,
        max_calls=max_calls,
        rough=rough,
        jobs=jobs,
        timeout_s=timeout_s,
        store=_STORE,
        progress=True,
    )
    typer.echo(fitted.record.model_dump_json(indent=2) if json else repr(fitted))
    note(f"Wrote {', '.join(OUTPUTS)} to {save_fit(out, fitted)}")
    if track:
        from sas_fidelity.tracking.fits import fit_entry
        from sas_fidelity.tracking.logging import track_entries

        options.say_tracked(track_entries([fit_entry(fitted.record)], root=Path.cwd(), experiment="sasfid fit"))


def _assigned(option: str, texts: _Assignments) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = map(str.strip, text.partition("="))
        if not equals:
            raise InputError(f"{option} {text}: expected a name, then =, then its value")
        if name in found:
            raise InputError(f"{option} {name} is given twice")
        found[name] = value
    return found


def _range_or_options(name: str, text: str) -> Any:
    """Options reach the command as they were typed."""
    if text.count(":") == 1 and (text[0] in "+-.0123456789" or "," not in text):
        return tuple(_number(name, end) for end in text.split(":"))
    if "," not in text:
        raise InputError(f"--parameter {name}={text}: expected a range LOW:HIGH, or options A,B,C")
    return [option.strip() for option in text.split(",")]


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{name}: {text!r} is not a number") from None
