"""The underwater sonar: its pings against openSTB's, how sharply it focuses, and what an elastic sphere changes in air.

openSTB needs Python 3.12, so SASFID_OPENSTB_PYTHON names a Python that has it. Without one, that part is left out.
"""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import sas_fidelity as sf
from benchmarks.timing import cpu_seconds
from sas_fidelity.core.checks import Array
from sas_fidelity.core.presets import Water300Khz
from sas_fidelity.core.transducers import narrowband
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets

PEER = "SASFID_OPENSTB_PYTHON"
_POINTS, _RECEIVERS = 4000, 5
_CASES = {
    "still": {"moving": False},
    "moving": {},
    "moving, each frequency's beam": {"frequency": "all"},
    "moving, with Doppler": {"doppler": True},
    "moving, Doppler, hyperbolic": {"doppler": True, "sweep": "hyperbolic"},
}


def coherence(first: Array, second: Array) -> float:
    return float(abs(np.vdot(first, second)) / (np.linalg.norm(first) * np.linalg.norm(second)))


def against_openstb(python: str, frequency: str = "centre", doppler: bool = False, **options: object) -> str:
    """One transmission of the preset. Both record from the transmission on, since openSTB has no gate."""
    preset = Water300Khz(**options, n_receivers=_RECEIVERS, ping_interval_s=0.2, noise_level_db=None)
    sonar = preset.sonar()
    sonar = sonar.at(np.abs(sonar.tx_m[:, 0]) < 1e-6)
    n_samples = sonar.n_samples + round(sonar.start_s * sonar.sample_rate_hz)
    sonar = replace(sonar, start_s=0, n_samples=n_samples, doppler=doppler)
    if frequency == "centre":
        sides = {name: getattr(sonar, name) for name in ("transmitter", "receiver")}
        sides = {name: replace(own, pattern=narrowband(own.pattern, preset.carrier_hz)) for name, own in sides.items()}
        sonar = replace(sonar, **sides, absorption_db_m=float(sonar.absorption_db_m(preset.carrier_hz)))
    rng = np.random.default_rng(0)
    points_m, amplitudes = rng.uniform([-8, 30, 0], [8, 59, 0], (_POINTS, 3)), rng.standard_normal(_POINTS)

    case = preset.model_dump() | {"frequency": frequency, "doppler": doppler, "n_samples": n_samples}
    case |= {"rate_hz": sonar.sample_rate_hz, "axis": sonar.transmitter.axis[0].tolist()}
    case["rx_offsets_m"] = (sonar.rx_m - sonar.tx_m).tolist()
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("case.json", "points.npz", "out.npz")]
        paths[0].write_text(json.dumps(case))
        np.savez(paths[1], points_m=points_m, amplitudes=amplitudes)
        subprocess.run([python, "-I", Path(__file__).with_name("openstb_peer.py"), *paths], check=True)
        theirs = dict(np.load(paths[2]))
    ours = sf.simulate_points(points_m, amplitudes, sonar).samples
    our_s = cpu_seconds(lambda: sf.simulate_points(points_m, amplitudes, sonar))
    worst = min(map(coherence, ours, theirs["samples"]))
    level_db = 20 * np.log10(np.linalg.norm(ours) / np.linalg.norm(theirs["samples"]))
    return (
        f"coherence {worst:.5f}, level {level_db:+.2f} dB,{theirs['cpu_s']:6.1f} s against"
        f"{1e3 * our_s:5.1f} ms,{theirs['cpu_s'] / our_s:6.0f} times"
    )


def image_of(sonar: sf.Sonar, points_m: Array, amplitudes: Array, x_m: Array, y_m: Array, view_deg: float) -> Array:
    pings = sf.compress(sf.simulate_points(points_m, amplitudes, sonar), sonar.pulse)
    return sf.beamform(pings, x_m, y_m, 0, view_deg)


def focus_m(sonar: sf.Sonar, range_m: float) -> tuple[float, float]:
    """The widths of a point's image at half its power: along the track, and in slant range."""
    offsets_m, point_m = np.linspace(-0.03, 0.03, 121), np.array([[0, range_m, 0]])
    part = sonar.covering(offsets_m, range_m + offsets_m)
    power = np.abs(image_of(part, point_m, np.ones(1), offsets_m, range_m + offsets_m, sonar.field_of_view_deg)) ** 2
    row, column = np.unravel_index(power.argmax(), power.shape)
    fine_m = np.linspace(-0.03, 0.03, 60_001)
    along_m, ground_m = (
        np.ptp(fine_m[np.interp(fine_m, offsets_m, cut) >= power.max() / 2]) for cut in (power[row], power[:, column])
    )
    return along_m, ground_m * range_m / np.hypot(range_m, sonar.tx_m[0, 2])


def baseband_against_passband(range_m: float = 45, moving: bool = True) -> float:
    """The coherence of the two images of 200 points. The real pings have ten times the sample rate."""
    axis_m, rng = np.arange(-0.25, 0.25, 0.005), np.random.default_rng(0)
    baseband = sf.Sonar.preset("water-300khz", moving=moving, noise_level_db=None).covering(axis_m, range_m + axis_m)
    rate_hz = 10 * baseband.sample_rate_hz
    pulse = sf.chirp(*baseband.band_hz, 4e-3, rate_hz)
    passband = replace(baseband, carrier_hz=0, pulse=pulse, sample_rate_hz=rate_hz, n_samples=10 * baseband.n_samples)
    scene = rng.uniform([-0.2, range_m - 0.2, 0], [0.2, range_m + 0.2, 0], (200, 3)), rng.standard_normal(200)
    view_deg = baseband.field_of_view_deg
    return coherence(*(image_of(sonar, *scene, axis_m, range_m + axis_m, view_deg) for sonar in (baseband, passband)))


def elastic_change_db(solid: sf.Solid) -> tuple[float, float]:
    """How the study's chip of one sphere differs from the rigid sphere's: in all, and at most, against its peak."""
    sonar, place_m = sf.Sonar.preset("airsas"), ((2.75, 0.866),)
    chips = []
    for shape in ("sphere", "elastic_sphere"):
        targets = Targets(nominal_m=place_m, square_m=0, diameter_m=0.102, reflection=1, shape=shape, solid=solid)
        recording = sf.Recording(Simulator(sonar, Model()).targets(targets)(np.random.default_rng(0)), sonar.pulse)
        chips.append(form_chips(recording, place_m, side_px=350, pixel_m=0.003, field_of_view_deg=120, low_hz=10e3))
    rigid, change = chips[0].values, chips[1].values - chips[0].values
    ratios = np.linalg.norm(change) / np.linalg.norm(rigid), np.abs(change).max() / np.abs(rigid).max()
    return tuple(20 * np.log10(ratios))


def run() -> None:
    if python := os.environ.get(PEER):
        print(f"Against openSTB: {_POINTS} points and {_RECEIVERS} receivers, in CPU time.")
        for name, case in _CASES.items():
            print(f"  {name:31}{against_openstb(python, **case)}", flush=True)
    else:
        print(f"{PEER} is not set, so openSTB is left out.")

    sonar = sf.Sonar.preset("water-300khz")
    print(
        "Focus in mm, along the track and in range. In theory, {:.1f} and {:.1f}.".format(
            *np.multiply(sonar.resolution_m, 1e3)
        )
    )
    for range_m in (30, 45, 60):
        along_m, slant_m = focus_m(sonar, range_m)
        agreement = baseband_against_passband(range_m)
        print(
            f"  at {range_m} m: {1e3 * along_m:.1f} and {1e3 * slant_m:.1f}; baseband against passband {agreement:.5f}"
        )

    chip, axis_m = sonar.covering((-1.5, 1.5), (44, 47)), np.arange(-1.5, 1.5, 0.01)
    points_m = np.random.default_rng(0).uniform([-1.5, 44, 0], [1.5, 47, 0], (20_000, 3))
    pings = sf.compress(sf.simulate_points(points_m[:1], [1], chip), chip.pulse)
    echo_s = cpu_seconds(lambda: sf.simulate_points(points_m, np.ones(20_000), chip)) / (20_000 * chip.n_pings)
    sum_s = cpu_seconds(lambda: sf.beamform(pings, axis_m, 45.5 + axis_m)) / (axis_m.size**2 * chip.n_pings)
    print(f"A patch of 3 m: {1e9 * echo_s:.0f} ns an echo, and {1e9 * sum_s:.1f} ns a pixel and ping.")

    print("An elastic sphere in air, less a rigid one: the whole chip, and the worst pixel against the peak.")
    polyurethane = Targets.model_fields["solid"].default
    solids = {"polyurethane": polyurethane, "with no loss": replace(polyurethane, loss=0)}
    for name, solid in (solids | {"rigid foam": sf.Solid(100, 800, 430, 0.03)}).items():
        print("  {:14}{:.0f} dB, {:.0f} dB".format(name, *elastic_change_db(solid)))


if __name__ == "__main__":
    run()
