"""Image one set's scenes. Both provenances pass through here."""

from pathlib import Path

import numpy as np

from sas_fidelity.core.chips import read_chips, write_chips
from sas_fidelity.core.errors import InputError, naming
from sas_fidelity.core.hdf5 import kind_of
from sas_fidelity.core.pings import read_recording
from sas_fidelity.core.sonar import read_sonar
from sas_fidelity.imaging.chipping import form_chips
from sas_fidelity.stages.imaging import Imaging
from sas_fidelity.stages.project import SONAR, About, Params, leave_out, scene_paths
from sas_fidelity.stages.scenes import make_scenes


def main(pings: str, out: str) -> None:
    params, folder, about = Params(), Path(out), About.read(pings)
    if about.left_out:
        leave_out(folder, about.left_out)
        return
    is_cut = bool(about.origin and about.origin.counts)  # a user's measured chips, which may be real, and of any number
    imaging = params.read("imaging", Imaging)
    centres_m = params.read("targets.nominal_m", list[tuple[float, float]])
    low_hz = float(read_sonar(SONAR / "sonar.h5").band_hz[0])
    shape = (len(centres_m), imaging.chip_px, imaging.chip_px)
    paths = scene_paths(pings)

    def image(index: int, to: Path) -> None:
        path = paths[index]
        if kind_of(path) == "chips":  # a user's, already imaged
            chips = read_chips(path)
            if not is_cut and (chips.values.shape != shape or not np.iscomplexobj(chips.values)):
                raise InputError(
                    f"{path}: your chips are {chips.values.dtype} {chips.values.shape}, but targets.nominal_m and"
                    f" imaging.chip_px call for complex {shape}"
                )
        else:
            with naming(path):
                chips = form_chips(read_recording(path), centres_m, low_hz=low_hz, **imaging.keywords)
        write_chips(to, chips)

    make_scenes(folder, len(paths), [SONAR, pings], params.used, lambda: image)
    About(source=about.source, settings=about.settings | params.used, origin=about.origin).write(folder)
