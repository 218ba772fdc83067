import argparse
from pathlib import Path

from benchmarks.calibration.driver import PARTS, run
from sas_fidelity.core.errors import InputError

parser = argparse.ArgumentParser("python -m benchmarks.calibration")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all but settling")
parser.add_argument("--study", type=Path, default=Path(), help="the finished study that settling reads")
arguments = parser.parse_args()
try:
    run(arguments.parts, arguments.study)
except InputError as error:
    parser.error(str(error))
