"""What a study needs of the machine, checked before any work starts."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.resources import memory_bytes
from sas_fidelity.runtime.resume import ASIDE
from sas_fidelity.study.common.assembly import KEYS
from sas_fidelity.study.common.folders import SONAR, SWEEP_HASHES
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
    """DVC empties these folders whole, so nothing of a user's may lie in them. .dvcignore lists the same names."""
    plan = make_plan([1], 1)
    sets, composites = (_at_any_density(own.name for own in group) for group in (plan.sets, plan.composites))
    models = _at_any_density([*(own.name for own in plan.pairings), "controls", "extra"])
    scenes = r"(scene_\d{4}\.h5|about\.json)"
    own_files = {
        SONAR: r"sonar\.h5|about\.json",
        PINGS: rf"{KEYS}|{sets}/{scenes}",
        CHIPS: rf"{KEYS}|{SWEEP_HASHES.name}|{sets}/{scenes}",
        COMPOSITES: rf"{KEYS}|{composites}/{scenes}",
        MODELS: rf"{KEYS}|{models}/.+\.(h5|pt|json|trials)",
    }
    for folder, pattern in own_files.items():
        for path in sorted((study / folder).rglob("[!.]*")):
            if not re.fullmatch(pattern, path.relative_to(study / folder).as_posix()) and not path.is_dir():
                raise InputError(
                    f"{path} is not the study's, which deletes all of {folder.as_posix()} and writes it again; move it"
                    " out before you run anything else"
                )


def _at_any_density(names: Iterable[str]) -> str:
    """A pattern for these names, which are those of density 1."""
    return "(" + "|".join(names).replace("-1", r"-\d+") + ")"


def _made_bytes() -> int:
    """Of the scenes that are there already, also those that wait after a kill. A hard link counts once."""
    files = [file for folder in (PINGS, CHIPS, COMPOSITES, ASIDE) for file in folder.rglob("scene_*.h5")]
    return sum({status.st_ino: status.st_size for status in map(Path.stat, files)}.values())


def _check_disk(scenes: int, place: str, needed: float) -> None:
    if needed > (free := shutil.disk_usage(place).free):
        raise InputError(
            f"params.yaml: scenes is {scenes}, which needs {needed / 1e9:.1f} GB more of disk in"
            f" {Path(place).resolve()}, and {free / 1e9:.1f} GB is free"
        )
