"""What a study needs of the machine, checked before any work starts."""

import shutil
from pathlib import Path

from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.resources import memory_bytes
from sas_fidelity.runtime.resume import ASIDE

MOST_SAMPLES = 100_000_000  # in one scene's pings
MOST_PIXELS = 100_000_000  # in one scene's chips
_LIBRARIES_BYTES = 1e9
# Held for each pixel of a set. Training has two classes of float32; the optional stages have complex sets besides.
_TRAINING_BYTES, _LADDER_BYTES, _TRANSFER_BYTES = 8, 48, 96
_BENCH_SETS = 2  # the room of one set of chips and of the ζ that is being trained on


def check_needs(scenes: int, samples: int, pixels: int, densities: int, ladder: bool, transfer_sets: int) -> None:
    """`samples` and `pixels` are one scene's. `transfer_sets` is 0 where that stage is off."""
    if samples > MOST_SAMPLES:
        raise InputError(f"params.yaml: sonar.n_pings × sonar.n_samples is {samples:,}; the limit is {MOST_SAMPLES:,}")
    if pixels > MOST_PIXELS:
        raise InputError(
            f"params.yaml: targets.nominal_m and imaging.chip_px make {pixels:,} pixels a scene; the limit is"
            f" {MOST_PIXELS:,}"
        )
    held_bytes = _TRANSFER_BYTES if transfer_sets else _LADDER_BYTES if ladder else _TRAINING_BYTES
    if (needed := _LIBRARIES_BYTES + scenes * pixels * held_bytes) > (present := memory_bytes()):
        raise InputError(
            f"params.yaml: scenes is {scenes}, which needs {needed / 1e9:.1f} GB of memory, and this process has"
            f" {present / 1e9:.1f} GB"
        )
    sets, composites, pings_bytes, chips_bytes = 4 + densities, 2 + densities, scenes * samples * 4, scenes * pixels * 8
    waiting_bytes = (transfer_sets + _BENCH_SETS) * chips_bytes if ladder or transfer_sets else 0
    needed = sets * pings_bytes + (sets + composites) * chips_bytes + waiting_bytes - _made_bytes()
    _check_disk(scenes, "data" if Path("data").exists() else ".", needed)
    # Even where data/ is a link to another disk, the work in hand lies on this one.
    _check_disk(scenes, ".", min(needed, waiting_bytes + max(pings_bytes, chips_bytes)))


def _made_bytes() -> int:
    """Of the scenes that are there already, also those that wait after a kill. A hard link counts once."""
    files = [*Path("data").glob("*/*/scene_*.h5"), *ASIDE.rglob("scene_*.h5")]
    return sum({status.st_ino: status.st_size for status in map(Path.stat, files)}.values())


def _check_disk(scenes: int, place: str, needed: float) -> None:
    if needed > (free := shutil.disk_usage(place).free):
        raise InputError(
            f"params.yaml: scenes is {scenes}, which needs {needed / 1e9:.1f} GB more of disk in"
            f" {Path(place).resolve()}, and {free / 1e9:.1f} GB is free"
        )
