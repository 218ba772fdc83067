"""Optional: what gives the simulation away in each condition of the sweep."""

from sas_fidelity.study.common.folders import DIAGNOSIS, SWITCHED_OFF, write_json
from sas_fidelity.study.common.params import Params


def main() -> None:
    if Params().read("diagnosis.enabled", bool):
        from sas_fidelity.study.optional.diagnosis import write_diagnosis  # loads torch

        write_diagnosis()
    else:
        write_json(DIAGNOSIS, SWITCHED_OFF)
