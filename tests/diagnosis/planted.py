"""Small scenes from the simulator and the beamformer, with one known fault in the simulated side."""

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from sas_fidelity.core.pings import Recording
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets
from tests.simulation.rigs import RIG

SONAR = RIG.model_copy(update={"n_pings": 161, "n_samples": 900}).sonar()
INTERFACE = Interface(x_m=(0.3, 1.0), y_m=(0.5, 1.1), lambert=0.033)
TARGETS = Targets(nominal_m=((0.65, 0.8),), square_m=0.06, diameter_m=0.102, reflection=1)
SIDE_PX = 144


@dataclass(frozen=True)
class World:
    """The defaults stand for the measured side."""

    most_bounces: int = 2
    patchiness_db: float = 3.0
    density_per_m: int | None = None
    field_of_view_deg: float = 120
    blur_px: float = 0.0  # of the magnitudes


TRUTH = World()
# What each case plants, as (measured, simulated), and the fault that it should be called.
PLAIN = {
    "blur": (TRUTH, World(blur_px=1), "blur"),
    "sparse points": (TRUTH, World(density_per_m=64), "sparse points"),
    "no double bounce": (TRUTH, World(most_bounces=1), "missing echo"),
    "no texture": (TRUTH, World(patchiness_db=0), "missing texture"),
}
OTHERS = {
    "short aperture": (TRUTH, World(field_of_view_deg=30), "blur"),
    "less sparse points": (TRUTH, World(density_per_m=128), "sparse points"),
    "no bounce": (World(most_bounces=1), World(most_bounces=0), "missing echo"),
    "no faint texture": (World(patchiness_db=1.5), World(patchiness_db=0), "missing texture"),
}


@cache
def _maker(part, effects, density_per_m):
    simulator = Simulator(SONAR, effects)
    return simulator.targets(TARGETS) if part == "target" else simulator.backgrounds(INTERFACE, density_per_m)


@cache
def _chips(part, effects, density_per_m, field_of_view_deg, side, seed, scenes):
    make, chips = _maker(part, effects, density_per_m), []
    settings = {"side_px": SIDE_PX, "pixel_m": 0.003, "field_of_view_deg": field_of_view_deg, "low_hz": 10e3}
    for scene in range(scenes):
        pings = make(np.random.default_rng([seed, zlib.crc32(f"{side} {part}".encode()), scene]))
        chips.append(form_chips(Recording(pings, SONAR.pulse, "test"), TARGETS.nominal_m, **settings).values[0])
    return np.array(chips)


def chips(world, side, seed, parts=("target", "background"), scenes=12):
    """Magnitudes, one chip a scene. Each side has its own random streams."""
    made = {
        "target": (Model(most_bounces=world.most_bounces), None),
        "background": (Model(patchiness_db=world.patchiness_db, patch_length_m=0.08), world.density_per_m),
    }
    values = sum(_chips(part, *made[part], world.field_of_view_deg, side, seed, scenes) for part in parts)
    return gaussian_filter(np.abs(values), (0, world.blur_px, world.blur_px))
