"""The study's sonar, scenes, imaging and training, for the optional stages that try other simulators in it."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.chips import Chips
from sas_fidelity.core.pings import Recording
from sas_fidelity.core.sonar import read_sonar
from sas_fidelity.diagnosis.physics import Effect, switched_on
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.simulation.scene import Interface, Model, Targets
from sas_fidelity.simulation.simulator import Effects, Simulator
from sas_fidelity.simulation.stand_in import StandIn
from sas_fidelity.stages.imaging import Imaging
from sas_fidelity.stages.networks import Custom, architectures
from sas_fidelity.stages.project import SONAR, About, Params, Seed, scene_paths

CHIPS = Path("data/chips")


class Setup:
    """With the networks `names`, which the parameter `field` gave. `inputs` is all that it was made from."""

    def __init__(self, field: str, names: list[str]) -> None:
        params = Params()
        self.networks = architectures(field, names, Params().read("networks.custom", Custom))
        self.schedule, self.seed = params.read("training", Schedule), params.read("seeds.training", Seed)
        self.targets, self.interface = params.read("targets", Targets), params.read("interface", Interface)
        self._imaging, self.scene_seed = params.read("imaging", Imaging), params.read("seeds.scenes", Seed)
        self._sonar, self._model = read_sonar(SONAR / "sonar.h5"), Effects(**dict(params.read("model", Model)))
        self.stand_in = params.read("stand_in", StandIn).simulator(self._sonar, self.interface)

        measured = CHIPS / "measured_targets", CHIPS / "measured_background"
        targets, background = map(About.read, measured)
        self.measured_source, self.settings = targets.source, targets.settings | background.settings | params.used
        self.scene_names = [path.stem for path in scene_paths(measured[1])]
        self.groups = np.repeat(self.scene_names, len(self.targets.nominal_m))  # each chip's scene
        self.inputs = files_sha256(SONAR, *measured), self.settings, self.networks

    def simulator(self, effects: Collection[Effect]) -> Simulator:
        """The study's model, with these effects as the stand-in has them."""
        return Simulator(self._sonar, switched_on(effects, self._model, self.stand_in.effects))

    def image(self, recording: Recording) -> Chips:
        low_hz = float(self._sonar.band_hz[0])
        return form_chips(recording, self.targets.nominal_m, low_hz=low_hz, **self._imaging.keywords)
