"""A sphere on a patchy interface, from the study's simulator and beamformer. Range grows with y."""

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.backgrounds import RIG
from sas_fidelity.core.checks import Array
from sas_fidelity.core.pings import Recording
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets

SONAR = RIG.model_copy(update={"n_pings": 161, "n_samples": 900}).sonar()
INTERFACE = Interface(x_m=(0.3, 1.0), y_m=(0.5, 1.1), lambert=0.033)
TARGETS = Targets(nominal_m=((0.65, 0.8),), square_m=0.06, diameter_m=0.102, reflection=1)
SIDE_M = 0.432


@dataclass(frozen=True)
class Spheres:
    """The defaults play the measurements."""

    most_bounces: int = 2
    patchiness_db: float = 3.0
    density_per_m: int | None = None
    field_of_view_deg: float = 120
    target_db: float = 0.0
    background_db: float = 0.0


def draw(world: Spheres, seed: int, scenes: int = 24, pixel_m: float = 0.003) -> Array:
    """Complex chips, one a scene."""
    imaged = world.field_of_view_deg, pixel_m, seed, scenes
    target = _chips("target", Model(most_bounces=world.most_bounces), None, *imaged)
    seabed = Model(patchiness_db=world.patchiness_db, patch_length_m=0.08)
    background = _chips("background", seabed, world.density_per_m, *imaged)
    return 10 ** (world.target_db / 20) * target + 10 ** (world.background_db / 20) * background


@cache
def _chips(
    part: str, model: Model, density_per_m: int | None, field_of_view_deg: float, pixel_m: float, seed: int, scenes: int
) -> Array:
    simulator, chips = Simulator(SONAR, model), []
    make = simulator.targets(TARGETS) if part == "target" else simulator.backgrounds(INTERFACE, density_per_m)
    settings = {"side_px": round(SIDE_M / pixel_m), "pixel_m": pixel_m, "field_of_view_deg": field_of_view_deg}
    for scene in range(scenes):
        pings = make(np.random.default_rng([seed, zlib.crc32(part.encode()), scene]))
        recording = Recording(pings, SONAR.pulse, "test")
        chips.append(form_chips(recording, TARGETS.nominal_m, low_hz=10e3, **settings).values[0])
    return np.array(chips)
