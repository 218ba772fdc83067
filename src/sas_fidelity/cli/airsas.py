"""`sasfid airsas`: get the public AirSAS data set, and check a copy of it."""

from pathlib import Path
from typing import Annotated

import typer

from sas_fidelity.core.errors import InputError, printable

FIGSHARE_API = "https://api.figshare.com/v2"
MIN_COHERENCE = 0.95
_FIELD_OF_VIEW_DEG = 120.0
_STORED_LOOK_UP_EARLY_S = 1e-6  # a known fault of the scripts that made the stored images

app = typer.Typer(help="Get the public AirSAS data set, and check a copy of it.", no_args_is_help=True)

Root = Annotated[Path, typer.Argument(metavar="DIR", help="The data set's root folder.")]
Target = Annotated[int, typer.Option(min=0, max=4, help="0 none, 1 solid sphere, 2 hollow sphere, 3 O, 4 Q.")]
Environment = Annotated[
    int, typer.Option(min=1, max=4, help="Of the targets: 1 free field, 2 flat, 3 on a rough interface, 4 buried.")
]
Background = Annotated[
    int, typer.Option(min=1, max=4, help="The environment of the scenes with no target; none is published for 4.")
]


def _sets(target: int, environment: int, background_environment: int) -> list[tuple[int, int]]:
    return list(dict.fromkeys([(target, environment), (0, background_environment)]))


@app.command()
def fetch(
    root: Root,
    target: Target = 1,
    environment: Environment = 2,
    background_environment: Background = 3,
    scenes: Annotated[int | None, typer.Option(min=1, help="Only the first this many of each set.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say the size, and stop.")] = False,
    whole_archive: Annotated[
        bool, typer.Option("--whole-archive", help="Download the zip files whole, where ranges are refused.")
    ] = False,
    api_url: Annotated[str, typer.Option(help="figshare's API, or a mirror of it.")] = FIGSHARE_API,
) -> None:
    """Download only the files that a study needs. Run it again to resume."""
    from sas_fidelity.airsas import fetching

    fetching.fetch(
        root,
        _sets(target, environment, background_environment),
        api_url=api_url,
        say=typer.echo,
        n_scenes=scenes,
        whole_archive=whole_archive,
        dry_run=dry_run,
    )


@app.command()
def check(
    root: Root,
    target: Target = 1,
    environment: Environment = 2,
    background_environment: Background = 3,
    channel: Annotated[int, typer.Option(min=1, max=4, help="The microphone.")] = 1,
) -> None:
    """Say what is there and what is wrong, and compare our image of one scene with the one in its file."""
    from sas_fidelity.airsas.survey import survey

    found = survey(root, _sets(target, environment, background_environment), channel)
    for fact in found.facts:
        typer.echo(printable(fact))
    if found.sound_scenes:
        with found.noting_problems():
            typer.echo(_compare_images(root, found.sound_scenes[0], channel))
    problems = list(dict.fromkeys(found.problems))
    for problem in problems:
        typer.echo(f"Problem: {printable(problem)}")
    if problems:
        raise InputError(f"{root}: {len(problems)} problem{'s' * (len(problems) > 1)}, listed above")
    typer.echo(f"No problems in channel {channel} of {len(found.sound_scenes)} scenes.")


def _compare_images(root: Path, path: Path, channel: int) -> str:
    """Coherence |Σ a b*| / (‖a‖ ‖b‖) and phase of our image a against the stored image b, on the stored grid."""
    from dataclasses import replace

    import numpy as np

    from sas_fidelity.airsas.characterization import read_waveform
    from sas_fidelity.airsas.recordings import read_scene, read_stored_image
    from sas_fidelity.imaging.beamforming import beamform
    from sas_fidelity.imaging.cleaning import clean
    from sas_fidelity.imaging.compression import compress

    stored, x_m, y_m = read_stored_image(path, channel)
    recording, waveform = read_scene(root, path, channel), read_waveform(root)
    pings = compress(clean(recording.pings, pulse_s=waveform.pulse_s, low_hz=waveform.band_hz[0]), recording.replica)
    pings = replace(pings, start_s=pings.start_s + _STORED_LOOK_UP_EARLY_S)
    ours = beamform(pings, x_m, y_m, field_of_view_deg=_FIELD_OF_VIEW_DEG).astype(complex)
    norms = np.linalg.norm(ours) * np.linalg.norm(stored)
    if norms == 0:
        raise InputError(f"{path}: {'our' if stored.any() else 'the stored'} image of channel {channel} is all zero")
    match = np.vdot(stored, ours) / norms
    words = f"coherence {abs(match):.4f} with the stored image, phase {np.angle(match, deg=True):+.1f} deg"
    if abs(match) < MIN_COHERENCE:
        raise InputError(
            f"{path}: our image has {words}; below {MIN_COHERENCE}, the sensor coordinates, the group delay or the "
            "channel are not what the stored image was made with"
        )
    return f"Image of {path.name}, {y_m.size} x {x_m.size} pixels: {words}"
