"""Image a set's scenes. Both provenances pass through here."""

from pathlib import Path

import numpy as np

from sas_fidelity.core.chips import Chips, read_chips, write_chips
from sas_fidelity.core.errors import InputError, naming
from sas_fidelity.core.hdf5 import kind_of
from sas_fidelity.core.pings import Recording, read_recording
from sas_fidelity.core.sonar import read_sonar
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.runtime.fingerprints import files_sha256
from sas_fidelity.study.common.folders import SONAR, About, scene_paths
from sas_fidelity.study.common.params import Imaging, Params
from sas_fidelity.study.common.plan import PINGS, SceneSet
from sas_fidelity.study.sets.scenes import Blueprint, Scenes


class Imager:
    """The study's imaging: a chip about each of the targets' nominal places."""

    def __init__(self, params: Params) -> None:
        self._imaging = params.read("imaging", Imaging)
        self._centres_m = params.read("targets.nominal_m", list[tuple[float, float]])
        self._low_hz = float(read_sonar(SONAR / "sonar.h5").band_hz[0])
        self.shape = (len(self._centres_m), self._imaging.chip_px, self._imaging.chip_px)

    def __call__(self, recording: Recording) -> Chips:
        return form_chips(recording, self._centres_m, low_hz=self._low_hz, **self._imaging.keywords)


def chips_blueprint(own: SceneSet) -> Blueprint:
    about, paths, params = About.read(PINGS / own.name), scene_paths(PINGS / own.name), Params()
    if about.left_out:
        return Blueprint(about)
    is_cut = bool(about.origin and about.origin.counts)  # a user's measured chips, which may be real, and of any number
    image = Imager(params)

    def write(index: int, to: Path) -> None:
        path = paths[index]
        if kind_of(path) == "chips":  # a user's, already imaged
            chips = read_chips(path)
            if not is_cut and (chips.values.shape != image.shape or not np.iscomplexobj(chips.values)):
                raise InputError(
                    f"{path}: your chips are {chips.values.dtype} {chips.values.shape}, but targets.nominal_m and"
                    f" imaging.chip_px call for complex {image.shape}"
                )
        else:
            with naming(path):
                chips = image(read_recording(path))
        write_chips(to, chips)

    about = about.model_copy(update={"settings": about.settings | params.used})
    return Blueprint(about, Scenes(len(paths), lambda: write), files_sha256(SONAR, *paths))
