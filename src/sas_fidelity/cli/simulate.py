"""`sasfid simulate`: a scene file of points, to a pings file and its picture."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sas_fidelity.cli.outputs import Force, output_paths, writing
from sas_fidelity.core.errors import InputError, announce, naming

if TYPE_CHECKING:
    from sas_fidelity.core.point_scene import PointScene
    from sas_fidelity.core.sonar import Sonar


def simulate(
    path: Annotated[Path, typer.Argument(metavar="SCENE.h5", help="Points, geometry and pulse: see docs/formats.md.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE.h5", help="By default, SCENE.pings.h5.")] = None,
    example: Annotated[bool, typer.Option("--example", help="First make SCENE.h5, as a small example.")] = False,
    preset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="airsas or water-300khz: the sonar, for a scene of points alone or an example."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the sonar's noise and errors.")] = 0,
    force: Force = False,
) -> None:
    """Simulate the pings of a scene of point scatterers, and draw them."""
    pings_path, picture_path = output_paths(path, out, "pings", force)
    if example and path.exists():
        raise InputError(f"{path} exists: leave out --example to simulate it, or choose a new name")

    from sas_fidelity.core.pings import Recording, write_recording
    from sas_fidelity.core.point_scene import read_point_scene, write_point_scene
    from sas_fidelity.core.sonar import Sonar
    from sas_fidelity.imaging.compression import compress
    from sas_fidelity.report.pictures import pings_picture
    from sas_fidelity.report.style import save
    from sas_fidelity.simulation.points import simulate_scene

    sonar = None if preset is None else Sonar.preset(preset)
    if example:
        with writing(path):
            write_point_scene(path, _example_scene(sonar))
    scene = read_point_scene(path, None if example else sonar)
    with naming(path):
        if not scene.sonar.pulse.any():
            raise InputError("pulse is empty or all zero")
        pings = simulate_scene(scene, seed)
        compressed = compress(pings, scene.sonar.pulse)
    typer.echo(f"{len(scene.points_m):,} points, {len(pings.samples):,} pings of {scene.sonar.n_samples:,} samples")
    if not pings.samples.any():
        typer.echo("The pings are silent: no echo arrives within n_samples.", err=True)
    if fault := scene.sonar.undersampling():
        announce(fault)
    with writing(pings_path):
        write_recording(pings_path, Recording(pings, scene.sonar.pulse, scene.source))
    with writing(picture_path):
        save(pings_picture(compressed, f"{pings_path.name} ({scene.source}), after the matched filter"), picture_path)


def _example_scene(sonar: "Sonar | None") -> "PointScene":
    """A ring of twelve points about a brighter one: amid this sonar's swath, or beside a 1.5 m track in air."""
    import numpy as np

    from sas_fidelity.core.point_scene import PointScene
    from sas_fidelity.core.pulses import chirp
    from sas_fidelity.core.sonar import Sonar

    places_m = np.append(0, 0.25 * np.exp(2j * np.pi * np.arange(12) / 12))
    if sonar:
        middle = sonar.thinned(1)
        (x_m, _, height_m), axis = middle.tx_m[0], middle.transmitter.axis.ravel()
        places_m += complex(x_m, -height_m * axis[1] / axis[2])  # where the beam's axis meets the ground
        sonar = sonar.covering(places_m.real, places_m.imag)
    else:
        places_m += 0.75 + 0.7j
        tx_m = np.array([0.0, 0.0, 0.5]) + np.outer(np.arange(301), [0.005, 0, 0])
        rx_m, pulse = tx_m + np.array([0.03, 0.0, 0.04]), chirp(30e3, 10e3, 0.5e-3, 1e5)
        sonar = Sonar(tx_m, rx_m, np.array(343.0), pulse, sample_rate_hz=1e5, n_samples=900)
    points_m = np.column_stack([places_m.real, places_m.imag, np.zeros(13)])
    return PointScene(points_m, np.append(2.0, np.ones(12)), sonar, "example")
