"""`sasfid score`: score anyone's simulator from two folders or files of chips."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sas_fidelity.core.errors import printable

if TYPE_CHECKING:
    from sas_fidelity.classifier.comparison import Comparison
    from sas_fidelity.fidelity.result import Score

_TUNING_STORE = Path(".tuning")

PerSide = list[str] | None


def score(
    measured: Annotated[Path, typer.Argument(help="A folder or file of measured chips.")],
    simulated: Annotated[Path, typer.Argument(help="A folder or file of simulated chips.")],
    networks: Annotated[
        str | None, typer.Option(metavar="C,K", help="Which of A to N and resnet18 to train; A to N by default.")
    ] = None,
    independent: Annotated[bool, typer.Option("--independent", help="No two chips share a scene.")] = False,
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
    device: Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="auto takes a GPU where it is faster.")] = "auto",
    track: Annotated[bool, typer.Option("--track", help="Log the runs to MLflow.")] = False,
    scale: Annotated[
        PerSide, typer.Option(metavar="linear|db|display", help="By default, told from the values.")
    ] = None,
    groups: Annotated[
        PerSide,
        typer.Option(metavar="folders|files|none|CSV", help="What tells the scenes; by default subfolders, or stacks."),
    ] = None,
    group_pattern: Annotated[
        PerSide, typer.Option(metavar="REGEX", help="Finds the scene in a file's name, such as 'scene(\\d+)'.")
    ] = None,
    variable: Annotated[PerSide, typer.Option(metavar="NAME", help="The array in .mat, .npz or HDF5 files.")] = None,
    axes: Annotated[PerSide, typer.Option(metavar="nyx|yxn|...", help="The arrays' axes; n counts the chips.")] = None,
    range_axis: Annotated[
        PerSide, typer.Option(metavar="x|y|-x|-y", help="The way in which range grows in the files; y by default.")
    ] = None,
    tile: Annotated[
        int | None, typer.Option(metavar="N", help="Cut images into chips of N pixels; each image is a scene.")
    ] = None,
    crop: Annotated[int | None, typer.Option(metavar="N", help="Take each image's central N x N pixels.")] = None,
    match_levels: Annotated[
        bool, typer.Option("--match-levels", help="Bring the simulated side to the measured side's grey levels.")
    ] = False,
    dynamic_range_db: Annotated[
        float | None,
        typer.Option(metavar="DB", help="How far below each chip's peak to see; by default, to the measured shadows."),
    ] = None,
) -> None:
    """Score a simulator: alpha is 1 where a network cannot tell its chips from measured ones, and 0 where it can.

    Chips are .npy, .npz, .mat, HDF5, PNG, TIFF or JPEG files. Give --scale, --groups, --group-pattern, --variable,
    --axes or --range-axis once for both sides, or twice: measured, then simulated. The value auto leaves a side at
    the default.
    """
    from sas_fidelity.cli.score_inputs import read_sides, titled, what_was_read
    from sas_fidelity.cli.score_places import OUTPUTS, check_places

    check_places(measured, simulated, out)
    reading = {"scale": scale, "groups": groups, "group_pattern": group_pattern, "variable": variable, "axes": axes}
    reading["range_axis"] = range_axis
    sides = read_sides((measured, simulated), reading, networks, tile=tile, crop=crop, independent=independent)
    is_oriented, compared = axes or len(range_axis or []) == 2, []

    def announce(comparison: "Comparison") -> None:
        compared.append(comparison.without_zeta())  # for the page
        for name, words in what_was_read(comparison).items():
            _note(f"{name}: {words}")

    from sas_fidelity.fidelity import scoring  # each part loads in its turn, so that no refusal waits for it

    result = scoring.score(
        *sides,
        independent=independent,
        range_axis=(sides[0].range_axis, sides[1].range_axis) if is_oriented else None,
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
    _note(f"Wrote {', '.join(OUTPUTS)} to {folder}")
    if track:
        _track(result)


def _print(result: "Score", as_json: bool) -> None:
    if not as_json:
        typer.echo(repr(result))
        return
    typer.echo(result.rows.to_json(orient="records", indent=2, double_precision=15))
    for sentence in (*result.notes, *result.sentences):
        _note(sentence)


def _track(result: "Score") -> None:
    from sas_fidelity.tracking.location import locate
    from sas_fidelity.tracking.logging import track

    link = track(result.records, root=Path.cwd(), experiment="sasfid score")
    where = f": {link}" if locate(Path.cwd()).is_server else "."
    _note(f"Tracked. `sasfid ui` shows the runs{where}")


def _note(text: str) -> None:
    typer.echo(printable(text), err=True)
