"""`sasfid beamform`: a pings file, to a chips file and its picture."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sas_fidelity.cli.outputs import Force, output_paths, writing
from sas_fidelity.core.errors import InputError, naming

if TYPE_CHECKING:
    from sas_fidelity.core.chips import Chips
    from sas_fidelity.core.pings import Pings, Recording

MOST_PIXELS = 2**26
MOST_SUMS = 10**12  # pixels times pings

Span = tuple[float, float]


def beamform(
    path: Annotated[Path, typer.Argument(metavar="PINGS.h5", help="Samples and geometry: see docs/formats.md.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE.h5", help="By default, PINGS.chips.h5.")] = None,
    x_m: Annotated[Span | None, typer.Option(metavar="FROM TO", help="By default, chosen from the track.")] = None,
    y_m: Annotated[Span | None, typer.Option(metavar="FROM TO", help="By default, chosen from the track.")] = None,
    z_m: Annotated[float, typer.Option(help="The height of the image plane.")] = 0.0,
    pixel_m: Annotated[float | None, typer.Option(help="By default, chosen from the pulse.")] = None,
    field_of_view_deg: Annotated[
        float | None, typer.Option(help="The full angle about +y in which a ping counts. By default, all round.")
    ] = None,
    clean_below_hz: Annotated[
        float | None, typer.Option(help="First remove the offset, the direct arrival and lower frequencies.")
    ] = None,
    chip_at: Annotated[
        list[str] | None, typer.Option(metavar="X,Y", help="Make a chip about this place, not one image. Repeatable.")
    ] = None,
    chip_px: Annotated[int, typer.Option(min=1, help="The side of each chip of --chip-at.")] = 350,
    force: Force = False,
) -> None:
    """Image pings by matched filter and delay-and-sum, and draw the image."""
    chips_path, picture_path = output_paths(path, out, "chips", force)
    centres_m = [_place_m(text) for text in chip_at or []]
    if centres_m and (x_m or y_m):
        raise InputError("--chip-at places the pixels, so it cannot go with --x-m or --y-m")

    from dataclasses import replace

    from sas_fidelity.core.checks import finite_number, positive_number
    from sas_fidelity.core.chips import write_chips
    from sas_fidelity.core.pings import read_recording
    from sas_fidelity.imaging.chipping import form_chips
    from sas_fidelity.imaging.defaults import default_pixel_m
    from sas_fidelity.report.pictures import chips_picture
    from sas_fidelity.report.style import save

    z_m = finite_number("--z-m", z_m)
    recording = read_recording(path)
    with naming(path):
        pings = _compressed(recording, clean_below_hz)
        if not pings.samples.any():
            raise InputError("samples holds no signal")
        pixel_m = default_pixel_m(recording) if pixel_m is None else positive_number("--pixel-m", pixel_m)
        if centres_m:
            _check_size(len(centres_m) * chip_px**2, pings, "lower --chip-px")
            lowered = replace(pings, tx_m=pings.tx_m - [0, 0, z_m], rx_m=pings.rx_m - [0, 0, z_m])
            chips = form_chips(
                replace(recording, pings=lowered, replica=None),
                centres_m,
                side_px=chip_px,
                pixel_m=pixel_m,
                field_of_view_deg=field_of_view_deg,
                low_hz=0,
            )
        else:
            chips = _whole_image(pings, recording.source, (x_m, y_m), z_m, pixel_m, field_of_view_deg)
        if not all(values.any() for values in chips.values):
            raise InputError("an image is all zero: it lies beyond the record, or outside --field-of-view-deg")
    count, rows, columns = chips.values.shape
    typer.echo(
        f"{count} image{'s' * (count > 1)} of {rows} x {columns} pixels of {pixel_m:g} m, from {len(pings.samples):,} "
        + ("pings with no replica, so no matched filter" if recording.replica is None else "pings")
    )
    with writing(chips_path):
        write_chips(chips_path, chips)
    with writing(picture_path):
        save(chips_picture(chips, f"{chips_path.name} ({chips.source})"), picture_path)


def _place_m(text: str) -> tuple[float, float]:
    try:
        x_m, y_m = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--chip-at takes two numbers in metres, such as 1.5,0.8, not {text!r}") from None
    return x_m, y_m


def _compressed(recording: "Recording", clean_below_hz: float | None) -> "Pings":
    from sas_fidelity.imaging.cleaning import clean
    from sas_fidelity.imaging.compression import compress

    pings, replica = recording.pings, recording.replica
    if clean_below_hz is not None:
        pulse_s = 0 if replica is None else replica.size / pings.sample_rate_hz
        pings = clean(pings, pulse_s=pulse_s, low_hz=clean_below_hz)
    return compress(pings, replica)


def _whole_image(
    pings: "Pings",
    source: str,
    asked_m: tuple[Span | None, Span | None],
    z_m: float,
    pixel_m: float,
    field_of_view_deg: float | None,
) -> "Chips":
    import numpy as np

    from sas_fidelity.core.checks import finite_array
    from sas_fidelity.core.chips import Chips
    from sas_fidelity.imaging import beamforming
    from sas_fidelity.imaging.defaults import default_spans_m

    starts_m, counts = [], []
    for axis, (option, span_m) in enumerate(zip(("--x-m", "--y-m"), asked_m, strict=True)):
        from_m, to_m = finite_array(option, span_m or default_spans_m(pings, z_m)[axis], (2,)).tolist()
        if to_m <= from_m:
            raise InputError(f"{option} must ascend, but runs from {from_m:g} to {to_m:g}")
        starts_m.append(from_m)
        counts.append(float(np.floor((to_m - from_m) / pixel_m + 1e-6)) + 1)
    _check_size(counts[0] * counts[1], pings, f"narrow --x-m and --y-m, or raise --pixel-m from {pixel_m:g}")
    x_m, y_m = (start_m + pixel_m * np.arange(count) for start_m, count in zip(starts_m, counts, strict=True))
    return Chips(beamforming.beamform(pings, x_m, y_m, z_m, field_of_view_deg)[None], source, x_m[None], y_m[None])


def _check_size(pixels: float, pings: "Pings", remedy: str) -> None:
    most = min(MOST_PIXELS, MOST_SUMS // len(pings.samples))
    if pixels > most:
        raise InputError(f"that makes {pixels:.3g} pixels, but the limit for these pings is {most:,}: {remedy}")
