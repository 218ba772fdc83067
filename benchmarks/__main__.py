"""What `sasfid bench` runs."""

import argparse
from pathlib import Path

from sas_fidelity.core.errors import one_line_errors

parser = argparse.ArgumentParser("sasfid bench", description="Leave the machine idle meanwhile.")
parser.add_argument(
    "parts",
    nargs="*",
    metavar="PART",
    help="training, backgrounds, beamforming (the default); scoring, scaling, study, sonar, scenes, generating,"
    " calibration",
)
parser.add_argument("--yardsticks", type=Path, metavar="FILE.py", help="run this file's references, not ours")
parser.add_argument("--trials", type=int, metavar="N", help="for every part of the calibration")
arguments = parser.parse_args()
with one_line_errors():
    from benchmarks import driver  # after the arguments, so that --help need not wait for torch
    from benchmarks.calibration import driver as calibration

    if arguments.trials:
        calibration.TRIALS = calibration.ALARM_TRIALS = calibration.POWER_TRIALS = arguments.trials
    driver.run(arguments.parts, arguments.yardsticks)
