"""What a study needs of the machine, checked before any work starts."""

import re
import shutil
from pathlib import Path

from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.resources import memory_bytes
from sas_fidelity.runtime.resume import ASIDE
from sas_fidelity.study.common.assembly import KEYS
from sas_fidelity.study.common.folders import SWEEP_HASHES
from sas_fidelity.study.common.plan import CHIPS, COMPOSITES, MODELS, PINGS
from sas_fidelity.study.conditions import make_plan

MOST_SAMPLES = 100_000_000  # in one scene's pings
MOST_PIXELS = 100_000_000  # in one scene's chips
_LIBRARIES_BYTES = 1e9
# Held for each pixel of a set: a few comparisons of two classes in float32, which the transfer study has twice as long.
_STUDY_BYTES, _OPTIONAL_BYTES = 24, 72


def check_needs(scenes: int, samples: int, pixels: int, sets: int, composites: int, optional_sets: int) -> None:
    """`samples` and `pixels` are one scene's. `optional_sets` wait on the disk in the ladder or the transfer study."""
    if samples > MOST_SAMPLES:
        raise InputError(f"params.yaml: sonar.n_pings × sonar.n_samples is {samples:,}; the limit is {MOST_SAMPLES:,}")
    if pixels > MOST_PIXELS:
        raise InputError(
            f"params.yaml: targets.nominal_m and imaging.chip_px make {pixels:,} pixels a scene; the limit is"
            f" {MOST_PIXELS:,}"
        )
    held_bytes = _OPTIONAL_BYTES if optional_sets else _STUDY_BYTES
    if (needed := _LIBRARIES_BYTES + scenes * pixels * held_bytes) > (present := memory_bytes()):
        raise InputError(
            f"params.yaml: scenes is {scenes}, which needs {needed / 1e9:.1f} GB of memory, and this process has"
            f" {present / 1e9:.1f} GB"
        )
    pings_bytes, chips_bytes = scenes * samples * 4, scenes * pixels * 8
    needed = sets * pings_bytes + (sets + composites + optional_sets) * chips_bytes - _made_bytes()
    _check_disk(scenes, "data" if Path("data").exists() else ".", needed)
    # Even where data/ is a link to another disk, the stage in hand works on this one.
    in_hand = max(sets * pings_bytes, max(sets + composites, optional_sets) * chips_bytes)
    _check_disk(scenes, ".", min(needed, in_hand))


def check_no_strangers(study: Path) -> None:
    """DVC empties these folders whole, so nothing of a user's may lie in them."""
    plan = make_plan([1], 1)
    sets = [own.name for own in plan.sets]
    known = {
        PINGS: sets,
        CHIPS: [*sets, SWEEP_HASHES.name],
        COMPOSITES: [own.name for own in plan.composites],
        MODELS: [*(own.name for own in plan.pairings), "controls", "extra"],
    }
    for folder, names in known.items():
        for path in sorted((study / folder).glob("[!.]*")):
            if re.sub(r"-\d+$", "-1", path.name) not in (*names, KEYS.name):  # at any density
                raise InputError(
                    f"{path} is not the study's, which deletes all of {folder.as_posix()} and writes it again; move it"
                    " out before you run anything else"
                )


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
