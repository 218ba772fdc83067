"""Describe the sonar: from the measured files where there are any, and from the parameters otherwise."""

from sas_fidelity.airsas.recordings import SOURCE, read_airsas_sonar
from sas_fidelity.core.presets import AirSas
from sas_fidelity.core.sonar import write_sonar
from sas_fidelity.study.common.folders import SONAR, About, supplied
from sas_fidelity.study.common.params import Params
from sas_fidelity.study.sets.sources import Channel, Selection


def main() -> None:
    params = Params()
    if root := supplied("measured"):
        sets = params.read("measured.sets", Selection)
        paths = sets.files(root, "targets") + sets.files(root, "background")
        channel, tilt_deg = params.read("measured.channel", Channel), params.read("sonar.tilt_deg", float)
        sonar = read_airsas_sonar(root, paths, channel, tilt_deg=tilt_deg)
    else:
        sonar = params.read("sonar", AirSas).sonar()
    write_sonar(SONAR / "sonar.h5", sonar)
    About(source=SOURCE if root else "parameters", settings=params.used).write(SONAR)
