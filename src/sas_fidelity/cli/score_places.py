"""Where `sasfid score` may write, and under which names."""

from itertools import count
from pathlib import Path

from sas_fidelity.chip_files.listing import RESULTS_FOLDER
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.records import read_records

OUTPUTS = "index.html", "records.json", "scores.csv", "chips.csv", "roc.png", "gallery.png"
PAGE, RECORDS, TABLE, CHIPS, ROC, GALLERY = OUTPUTS


def check_places(measured: Path, simulated: Path, out: Path | None) -> None:
    """Before any work: no chip is on both sides, and the results replace nothing but earlier results."""
    for inner, outer in ((measured, simulated), (simulated, measured)):
        if outer.resolve() in inner.resolve().parents:
            raise InputError(f"{inner} lies inside {outer}, so its chips would be on both sides; move it out")
    if out is None:
        return
    for side in (measured, simulated):
        if out.resolve().is_relative_to(side.resolve()):
            raise InputError(f"--out {out} lies inside {side}, where its figures would be taken for chips")
    if not next(folder for folder in (out, *out.parents) if folder.exists()).is_dir():
        raise InputError(f"--out {out} is not a folder")
    taken = [name for name in OUTPUTS if (out / name).exists() and name not in _earlier_outputs(out)]
    if taken:
        raise InputError(f"{out / taken[0]} is not from an earlier score and would be replaced; choose another --out")


def _earlier_outputs(folder: Path) -> set[str]:
    """What an earlier score wrote there. One that recorded nothing of its sides wrote no table of chips."""
    try:
        records = read_records(folder / RECORDS)
    except (OSError, ValueError):
        return set()
    return {name for record in records for name in OUTPUTS if name != CHIPS or record.condition.sides}


def new_folder() -> Path:
    folder = next(path for number in count(1) if not (path := Path(f"{RESULTS_FOLDER}-{number}")).exists())
    folder.mkdir()
    return folder
