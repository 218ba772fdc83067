"""Optional: score the simulator with its effects switched on one at a time, and time each."""

from sas_fidelity.study.common.folders import LADDER, LADDER_RUNS, LADDER_SECONDS, SWITCHED_OFF, write_json
from sas_fidelity.study.common.params import Params


def main() -> None:
    if Params().read("ladder.enabled", bool):
        from sas_fidelity.study.optional.ladder import write_ladder  # loads torch

        write_ladder()
    else:
        write_json(LADDER, SWITCHED_OFF)
        write_json(LADDER_SECONDS, SWITCHED_OFF)
        write_json(LADDER_RUNS, [])
