"""The study's sonar, scenes, imaging and training, for the optional stages that try other simulators in it."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from sas_fidelity.classifier.devices import training_device
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.core.chips import Chips
from sas_fidelity.core.pings import Recording
from sas_fidelity.core.sonar import read_sonar
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.model import Effect, Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.simulator import Simulator
from sas_fidelity.simulation.stand_in import SOURCE, StandIn
from sas_fidelity.simulation.targets.placing import Targets
from sas_fidelity.stages.chip_sets import Levels
from sas_fidelity.stages.composite import lay_out, measured_source
from sas_fidelity.stages.held_scenes import Scenes
from sas_fidelity.stages.imaging import Imaging
from sas_fidelity.stages.networks import Custom, architectures
from sas_fidelity.stages.project import SONAR, About, Params, Seed, scene_name, scene_paths

CHIPS = Path("data/chips")


class Setup:
    """With the networks `names`, which the parameter `field` gave. `inputs` is all that it was made from."""

    def __init__(self, field: str, names: list[str]) -> None:
        params = Params()
        self.networks = architectures(field, names, Params().read("networks.custom", Custom))
        self.schedule, self.seed = params.read("training", Schedule), params.read("seeds.training", Seed)
        self.targets, self.interface = params.read("targets", Targets), params.read("interface", Interface)
        self._imaging, self.scene_seed = params.read("imaging", Imaging), params.read("seeds.scenes", Seed)
        self._sonar, self._model = read_sonar(SONAR / "sonar.h5"), params.read("model", Model)
        self.levels, self.layout = Levels.read(params), lay_out()
        self.stand_in = params.read("stand_in", StandIn).simulator(self._sonar, self.interface)

        measured = CHIPS / "measured_targets", CHIPS / "measured_background"
        targets, background = map(About.read, measured)
        self.measured_source, self.settings = measured_source(), targets.settings | background.settings | params.used
        if self.measured_source != SOURCE:  # there is no stand-in, and its block only gives the effects their sizes
            self.settings = {name.replace("stand_in.", "effects."): value for name, value in self.settings.items()}
        counts, origin = self.layout.counts, self.layout.origin
        self.scene_names = origin.scenes if origin else [Path(scene_name(index)).stem for index in range(len(counts))]
        self.groups = np.repeat(self.scene_names, counts)  # each chip's scene
        self.inputs = files_sha256(SONAR, *measured), self.settings, self.networks, self.layout, training_device()

    def read_set(self, folder: Path) -> Scenes:
        """The scenes and chips that the study's composites take of it."""
        paths = scene_paths(folder)
        return parallel_map(lambda index: self.layout.read(folder, paths, index), range(len(self.scene_names)))

    def simulator(self, effects: Collection[Effect]) -> Simulator:
        """The study's model, with these effects as the stand-in has them."""
        return Simulator(self._sonar, self._model.switched_on(effects, self.stand_in.model))

    def image(self, recording: Recording) -> Chips:
        low_hz = float(self._sonar.band_hz[0])
        return form_chips(recording, self.targets.nominal_m, low_hz=low_hz, **self._imaging.keywords)
