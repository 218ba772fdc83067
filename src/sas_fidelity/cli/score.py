"""`sasfid score`: score anyone's simulator from two folders or files of chips."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sas_fidelity.cli import options
from sas_fidelity.cli.options import note

if TYPE_CHECKING:
    from sas_fidelity.classifier.comparison import Comparison
    from sas_fidelity.fidelity.result import Score

_TUNING_STORE = Path(".tuning")


def score(
    measured: Annotated[Path, typer.Argument(help="A folder or file of measured chips.")],
    simulated: Annotated[Path, typer.Argument(help="A folder or file of simulated chips.")],
    networks: options.Networks = None,
    independent: options.Independent = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides the split and the training.")] = 0,
    repeats: Annotated[int, typer.Option(min=1, help="Train again with the next seeds, and give α's spread.")] = 1,
    controls: Annotated[bool, typer.Option(help="Check the test itself on the measured side.")] = True,
    diagnose: Annotated[bool, typer.Option(help="Say on the page what gives the simulation away.")] = True,
    tune: Annotated[
        int, typer.Option(metavar="N", min=0, help="Add the best network of N Optuna trials; resumes if stopped.")
    ] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the page and the table; by default a new sasfid-score-N.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the table's records as JSON, and nothing else.")] = False,
    device: options.Device = "auto",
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
    """Score a simulator: alpha is 1 where a network cannot tell its chips from measured ones, and 0 where it can.

    Chips are .npy, .npz, .mat, HDF5, PNG, TIFF or JPEG files. Give --scale, --groups, --group-pattern, --labels,
    --variable, --axes or --range-axis once for both sides, or twice: measured, then simulated. The value auto leaves
    a side at the default. With labels, each class is scored too, and the mix of classes does not count.
    """
    from sas_fidelity.cli.score_inputs import read_sides, titled, what_was_read
    from sas_fidelity.cli.score_places import BY_CLASS, OUTPUTS, check_places

    check_places(measured, simulated, out)
    reading = {"scale": scale, "groups": groups, "group_pattern": group_pattern, "variable": variable, "axes": axes}
    reading |= {"range_axis": range_axis, "labels": labels}
    sides = read_sides((measured, simulated), reading, networks, tile=tile, crop=crop, independent=independent)
    compared = []

    def announce(comparison: "Comparison") -> None:
        compared.append(comparison.without_zeta())  # for the page
        for name, words in what_was_read(comparison).items():
            note(f"{name}: {words}")

    from sas_fidelity.fidelity import scoring  # each part loads in its turn, so that no refusal waits for it

    result = scoring.score(
        *sides,
        independent=independent,
        range_axis=options.stated_axes(axes, range_axis, sides[0].range_axis, sides[1].range_axis),
        match_levels=match_levels,
        dynamic_range_db=dynamic_range_db,
        networks=networks,
        seed=seed,
        device=device,
        repeats=repeats,
        controls=controls,
        tune=tune,
        tuning_store=_TUNING_STORE,
        progress=True,
        on_compared=announce,
    )
    result = replace(result, records=[titled(record, sides) for record in result.records])

    from sas_fidelity.cli.score_folder import save_page, save_results

    try:
        folder = save_results(out, result, compared[0])
        save_page(folder, result, compared[0], diagnose)
    finally:  # neither a full disk nor a terminal that cannot print may cost the training
        _print(result, json)
    note(f"Wrote {', '.join(OUTPUTS + (BY_CLASS,) * bool(result.verdict.classes))} to {folder}")
    if track:
        from sas_fidelity.tracking import logging

        options.say_tracked(logging.track(result.records, root=Path.cwd(), experiment="sasfid score"))


def _print(result: "Score", as_json: bool) -> None:
    if not as_json:
        typer.echo(repr(result))
        return
    typer.echo(result.rows.to_json(orient="records", indent=2, double_precision=15))
    for sentence in (*result.notes, *result.sentences):
        note(sentence)
