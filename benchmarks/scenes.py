"""Underwater scenes: shadows and target strengths against closed forms, and `sf.render` against the direct sum."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh

import sas_fidelity as sf
from benchmarks.timing import cpu_seconds
from sas_fidelity.core.checks import Array

SILENT = sf.Seabed(strength_db=-200, fine_roughness_m=100)  # with no echo, and no bounce
RADIUS_M, LENGTH_M, SIDE_M = 0.1, 0.4, 0.2
_FAR_M = 3000.0


def wall_shadow_m(folder: Path, height_m: float = 0.5, range_m: float = 45, altitude_m: float = 10) -> float:
    """From the back of a meshed wall to where the image's mean intensity is half of the open seabed's again."""
    trimesh.creation.box(bounds=[[-4, -0.02, 0], [4, 0, height_m]]).export(folder / "wall.stl")
    scene = sf.Scene(sf.Seabed(sediment="sand"), [sf.Mesh(folder / "wall.stl", at_m=(0, range_m))])
    sonar = sf.Sonar.preset("water-300khz", altitude_m=altitude_m)
    y_m = range_m + np.arange(0.3, 1.3 * height_m * range_m / altitude_m + 0.6, 0.002)
    intensity = np.mean(np.abs(sf.render(scene, sonar, np.arange(-3, 3, 0.02), y_m)) ** 2, axis=1)
    return float(y_m[np.flatnonzero(intensity < intensity[-150:].mean() / 2)[-1]] + 0.001 - range_m)


def meshed_shapes(folder: Path, wavelength_m: float) -> dict[str, tuple[Path, float]]:
    """Files whose nearest point is the origin, facing -y; and the amplitude that each should return, in metres."""
    along_x = trimesh.transformations.rotation_matrix(np.pi / 2, [0, 1, 0])
    shapes = {
        "sphere.ply": (trimesh.creation.icosphere(5, RADIUS_M), RADIUS_M / 2),
        "plate.stl": (trimesh.creation.box([SIDE_M, 0.01, SIDE_M]), SIDE_M**2 / wavelength_m),
        "cylinder.obj": (
            trimesh.creation.cylinder(RADIUS_M, LENGTH_M, sections=128, transform=along_x),
            LENGTH_M * np.sqrt(RADIUS_M / (2 * wavelength_m)),
        ),
    }
    for name, (mesh, _) in shapes.items():
        mesh.apply_translation([0, -mesh.bounds[0, 1], 0]).export(folder / name)
    return {Path(name).stem: (folder / name, amplitude_m) for name, (_, amplitude_m) in shapes.items()}


def ping_errors_db(folder: Path) -> dict[str, float]:
    """The worst error in target strength from 280 to 320 kHz, in one ping from the far field."""
    place_m, pulse = [[0, -_FAR_M, 1]], sf.chirp(270e3, 330e3, 1e-3, 80e3, carrier_hz=300e3)
    sonar = sf.Sonar(place_m, place_m, 1500, pulse, 80e3, 256, carrier_hz=300e3, start_s=2 * _FAR_M / 1500 - 1e-3)
    frequencies_hz, pulse = sonar.spectrum(256)
    band, errors_db = np.abs(frequencies_hz - 300e3) <= 20e3, {}
    for name, (path, amplitude_m) in meshed_shapes(folder, 0.005).items():
        # The sonar must be above the target's top, which at this range tilts the view by 0.01° at most.
        scene = sf.Scene(SILENT, [sf.Mesh(path, at_m=(0, 0), burial_m=-0.8, diffuse_db=None)])
        echo = np.fft.fft(scene.pings(sonar, (-0.25, 0.25), (-0.01, 0.21)).samples[0]) / pulse * _FAR_M**2
        expected = amplitude_m * (frequencies_hz / 300e3) ** {"sphere": 0, "cylinder": 0.5, "plate": 1}[name]
        errors_db[name] = float(np.abs(20 * np.log10(np.abs(echo / expected)[band])).max())
    return errors_db


def image_errors_db(folder: Path) -> dict[str, float]:
    """The same from `sf.render`. An image's sum along x is its echo at broadside, which a sphere's peak calibrates."""
    sonar, (x_m, y_m) = sf.Sonar.preset("water-300khz"), (np.arange(-0.6, 0.6, 0.005), np.arange(44.7, 45, 0.001))
    pose = {"at_m": (0, 45), "burial_m": -0.5, "roll_deg": -np.degrees(np.arctan(9.5 / 45)), "diffuse_db": None}
    shapes = meshed_shapes(folder, sonar.wavelength_m)
    images = {
        name: sf.render(sf.Scene(SILENT, [sf.Mesh(path, **pose)]), sonar, x_m, y_m)
        for name, (path, _) in shapes.items()
    }
    sums = {name: np.abs(image.sum(axis=1)).max() for name, image in images.items()}
    scale = np.abs(images["sphere"]).max() / sums["sphere"]
    return {name: float(20 * np.log10(scale * sums[name] / shapes[name][1])) for name in shapes}


def chips(folder: Path) -> dict[str, tuple[sf.Scene, float]]:
    """Scenes, each with the range of its chip."""
    trimesh.creation.torus(0.4, 0.1).export(folder / "ring.obj")
    ripples = sf.Seabed(ripples=sf.Ripples(amplitude_m=0.02, wavelength_m=0.4, direction_deg=70), roughness_m=0.005)
    ring = sf.Mesh(folder / "ring.obj", at_m=(0, 58), roll_deg=20, heading_deg=40, burial_m=-0.1)
    return {
        "wall on flat sand": (sf.Scene(targets=[sf.Box(at_m=(0, 45), length_m=2, width_m=0.05)]), 45),
        "cylinder on ripples": (sf.Scene(ripples, [sf.Cylinder(at_m=(0, 45), heading_deg=25, burial_m=0.1)]), 45),
        "cone on mud": (sf.Scene(sf.Seabed(sediment="mud", roughness_m=0.01), [sf.Cone(at_m=(0, 32))]), 32),
        "meshed ring on ripples": (sf.Scene(ripples, [ring]), 58),
        "ripples alone": (sf.Scene(ripples), 45),
        "rocks alone": (sf.Scene(sf.Seabed(rocks=sf.Rocks(per_m2=5, diameter_m=0.15), roughness_m=0.01)), 45),
    }


def _error_db(found: Array, expected: Array) -> float:
    return float(20 * np.log10(np.linalg.norm(found - expected) / np.linalg.norm(expected)))


def compared(scene: sf.Scene, range_m: float) -> str:
    sonar = sf.Sonar.preset("water-300khz", noise_level_db=None)
    request = scene, sonar, np.arange(-1.5, 1.5, 0.02), range_m + np.arange(-1, 3, 0.01)
    our_s, start_s = cpu_seconds(lambda: sf.render(*request)), time.process_time()
    direct = sf.render(*request, route="pings")
    direct_s, image, rest = time.process_time() - start_s, sf.render(*request), ~sf.masks(*request).highlight.any(0)
    errors = f"{_error_db(image, direct):6.1f} dB, and{_error_db(image[rest], direct[rest]):6.1f} off the highlight"
    return f"{direct_s:6.1f} direct{our_s:6.2f} ours{direct_s / our_s:5.0f} times{errors}"


def ring_chips(folder: Path, seeds: range, route: str = "fastest", **changes: float) -> Array:
    """Chips of 64 pixels of the hardest case, a coarse mesh that hides itself and its bounces, in random poses."""
    trimesh.creation.torus(0.2, 0.06, 16, 8).export(folder / "small_ring.obj")
    sonar, images = sf.Sonar.preset("water-300khz", altitude_m=6, noise_level_db=55), []
    seabed = sf.Seabed(ripples=sf.Ripples(amplitude_m=0.01, wavelength_m=0.3, direction_deg=70))
    for seed in seeds:
        heading_deg, roll_deg = np.random.default_rng(seed).uniform(0, [360, 25])
        pose = {"at_m": (0, 31), "heading_deg": heading_deg, "roll_deg": roll_deg, "burial_m": -0.05}
        scene = sf.Scene(seabed, [sf.Mesh(folder / "small_ring.obj", **pose, **changes)])
        images.append(
            sf.render(scene, sonar, 0.02 * np.arange(-32, 32), 30.6 + 0.02 * np.arange(64), seed, route=route)
        )
    return np.array(images)


def verdicts(folder: Path, direct: Array) -> None:
    """Whether the score tells direct chips from rendered ones of other seeds; and, as a control, from faulty ones."""
    for label, changes in (("as they are", {}), ("without their diffuse echo", {"diffuse_db": -200})):
        rendered = ring_chips(folder, range(1000, 1096), **changes)
        verdict = sf.score(direct, rendered, independent=True, networks=["N"], controls=False).verdict
        print(
            f"  {label}: {verdict.finding}, AUC {verdict.auc:.2f}, p {verdict.p_value:.3f}, gap {verdict.gap}",
            flush=True,
        )


def run() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        print(f"A wall 0.5 m high at 45 m, from 10 m: {wall_shadow_m(folder):.3f} m of shadow; geometry gives 2.368.")
        for label, errors_db in (("a ping", ping_errors_db(folder)), ("an image", image_errors_db(folder))):
            print(f"Meshes against closed forms in {label}, dB:", *(f"{k} {v:.2f}" for k, v in errors_db.items()))
        print("Chips of 3 by 4 m, CPU seconds, and the difference.")
        for label, (scene, range_m) in chips(folder).items():
            print(f"  {label:24}{compared(scene, range_m)}", flush=True)
        print("32 direct chips of a ring, against 96 from sf.render:")
        verdicts(folder, ring_chips(folder, range(32), "pings"))
