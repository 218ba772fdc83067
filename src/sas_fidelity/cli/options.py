"""What the commands that read chips share: their options, and how they speak."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sas_fidelity.core.errors import InputError, printable

if TYPE_CHECKING:
    from sas_fidelity.core.chip_set import ChipSet

PerSide = list[str] | None  # once for both sides, or twice

Scale = Annotated[PerSide, typer.Option(metavar="linear|db|display", help="By default, told from the values.")]
Groups = Annotated[
    PerSide,
    typer.Option(metavar="folders|files|none|CSV", help="What tells the scenes; by default subfolders, or stacks."),
]
Labels = Annotated[
    PerSide,
    typer.Option(metavar="folders|files|none|CSV", help="What tells each chip's class; our own chip files say it."),
]
GroupPattern = Annotated[
    PerSide, typer.Option(metavar="REGEX", help="Finds the scene in a file's name, such as 'scene(\\d+)'.")
]
Variable = Annotated[PerSide, typer.Option(metavar="NAME", help="The array in .mat, .npz or HDF5 files.")]
Axes = Annotated[PerSide, typer.Option(metavar="nyx|yxn|...", help="The arrays' axes; n counts the chips.")]
RangeAxis = Annotated[
    PerSide, typer.Option(metavar="x|y|-x|-y", help="The way in which range grows in the files; y by default.")
]
Tile = Annotated[
    int | None, typer.Option(metavar="N", help="Cut images into chips of N pixels; each image is a scene.")
]
Crop = Annotated[int | None, typer.Option(metavar="N", help="Take each image's central N x N pixels.")]
MatchLevels = Annotated[
    bool, typer.Option("--match-levels", help="Bring the simulated side to the measured side's grey levels.")
]
DynamicRangeDb = Annotated[
    float | None,
    typer.Option(metavar="DB", help="How far below each chip's peak to see; by default, to the measured shadows."),
]
Networks = Annotated[
    str | None, typer.Option(metavar="C,K", help="Which of A to N and resnet18 to train; A to N by default.")
]
Independent = Annotated[bool, typer.Option("--independent", help="No two chips share a scene.")]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="auto takes a GPU where it is faster.")]
Track = Annotated[bool, typer.Option("--track", help="Log the runs to MLflow.")]

CLASS_NEEDED = "each chip's class is needed; pass --labels folders, files or FILE.csv"


def of_side(side: int, per_side: Mapping[str, PerSide]) -> dict[str, Any]:
    """The options that were given for side 0 (measured) or 1 (simulated)."""
    given = {}
    for name, values in per_side.items():
        if values and len(values) > 2:
            raise InputError(f"give --{name.replace('_', '-')} once for both sides, or twice: measured, then simulated")
        if values and (value := values[-1] if side else values[0]) != "auto":
            given[name] = value
    return given


def asks_for_labels(labels: PerSide) -> bool:
    """Then both sides need them. Labels that one side's files merely hold are passed over."""
    return bool(set(labels or ()) - {"none", "auto"})


def stated_axes(axes: PerSide, range_axis: PerSide, measured: Any, simulated: Any) -> tuple[Any, Any] | None:
    """Each side's range axis, where the options say how both lie, so that their speckle need not be asked."""
    return (measured, simulated) if axes or len(range_axis or []) == 2 else None


def harmless(side: "ChipSet") -> "ChipSet":
    """The files' own label must steer neither a terminal nor a spreadsheet."""
    return replace(side, source=printable(side.source).lstrip("=+-@ ") or "user")


def note(text: str) -> None:
    typer.echo(printable(text), err=True)


def say_tracked(link: str) -> None:
    from sas_fidelity.tracking.location import locate

    where = f": {link}" if locate(Path.cwd()).is_server else "."
    note(f"Tracked. `sasfid ui` shows the runs{where}")
