"""Write a set of simulated scenes, each from a random stream of its own."""

import zlib
from functools import partial
from pathlib import Path

import numpy as np

from sas_fidelity.core.pings import Recording, write_recording
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.stages.project import SONAR, Params, Scenes, Seed
from sas_fidelity.stages.scenes import Writer, make_scenes


def scene_rng(seed: int, set_name: str, index: int) -> np.random.Generator:
    """A stream that neither the workers nor other sets can change."""
    return np.random.default_rng([seed, zlib.crc32(set_name.encode()), index])


def simulate_set(
    params: Params, simulator: Simulator, kind: str, density_per_m: int | None, source: str, folder: Path
) -> None:
    if kind == "targets":
        set_up = partial(simulator.targets, params.read("targets", Targets))
    else:
        set_up = partial(simulator.backgrounds, params.read("interface", Interface), density_per_m)
    seed, count = params.read("seeds.scenes", Seed), params.read("scenes", Scenes)

    def prepare() -> Writer:
        make = set_up()

        def write(index: int, to: Path) -> None:
            pings = make(scene_rng(seed, folder.name, index))
            write_recording(to, Recording(pings, simulator.sonar.pulse, source))

        return write

    make_scenes(folder, count, [SONAR], params.used, prepare)
