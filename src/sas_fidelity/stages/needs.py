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
            f"params.yaml: scenes is {scenes}, which needs {needed / 1e9:.1f} GB of memory, and this"
            f" process has {present / 1e9:.1f} GB"
        )
    sets, composites = 4 + densities, 2 + densities
    waiting = transfer_sets + _BENCH_SETS if ladder or transfer_sets else 0
    files = [
        file.stat() for pattern in ("data/*/*/scene_*.h5", f"{ASIDE}/**/scene_*.h5") for file in Path().glob(pattern)
    ]
    made = sum({file.st_ino: file.st_size for file in files}.values())
    needed = scenes * (sets * samples * 4 + (sets + composites + waiting) * pixels * 8) - made
    # If data/ is a link to another disk, DVC's cache and the work in hand still lie on this one.
    if needed > (free := min(shutil.disk_usage(place).free for place in (".", "data") if Path(place).exists())):
        raise InputError(
            f"params.yaml: scenes is {scenes}, which needs {needed / 1e9:.1f} GB more of disk, and {free / 1e9:.1f} GB"
            " is free"
        )
