import argparse
from pathlib import Path

from benchmarks.calibration.driver import PARTS, run
from sas_fidelity.core.errors import InputError

parser = argparse.ArgumentParser("python -m benchmarks.calibration")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all but the last two")
parser.add_argument(
    "--folder", type=Path, default=Path(), help="a finished study for settling, or real images for halves"
)
arguments = parser.parse_args()
try:
    run(arguments.parts, arguments.folder)
except InputError as error:
    parser.error(str(error))
