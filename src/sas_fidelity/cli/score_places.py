"""Where the commands that read chips may write, and under which names."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from sas_fidelity.chip_files.listing import RESULTS_FOLDERS
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.fidelity.trained import SCORES_NETWORKS

OUTPUTS = "index.html", "records.json", "scores.csv", "chips.csv", "roc.png", "gallery.png", SCORES_NETWORKS
PAGE, RECORDS, TABLE, CHIPS, ROC, GALLERY, NETWORKS = OUTPUTS
BY_CLASS = "class_scores.csv"  # where the chips have labels


def check_places(measured: Path, simulated: Path, out: Path | None) -> None:
    """Before any work: the results replace nothing but earlier results."""
    _check_apart(measured, simulated)
    if out is not None:
        _check_out(out, (measured, simulated), {*OUTPUTS, BY_CLASS} - _earlier_outputs(out), "score")


def check_results_folder(
    out: Path | None, inputs: Sequence[Path], command: str, outputs: Sequence[str], record: type[BaseModel]
) -> None:
    """The same for a command that leaves its `record` in COMMAND.json, by which its earlier results are known."""
    for other in inputs[1:]:
        _check_apart(inputs[0], other)
    if out is not None:
        with suppress(OSError, ValueError):
            record.model_validate_json((out / f"{command}.json").read_bytes())
            outputs = ()
        _check_out(out, inputs, outputs, command)


def _check_apart(measured: Path, simulated: Path) -> None:
    for inner, outer in ((measured, simulated), (simulated, measured)):
        if outer.resolve() in inner.resolve().parents:
            raise InputError(f"{inner} lies inside {outer}, so its chips would be on both sides; move it out")


def _check_out(out: Path, inputs: Iterable[Path], not_ours: Iterable[str], command: str) -> None:
    """`not_ours` are those of the command's outputs that no earlier run of it can have written there."""
    for side in inputs:
        if out.resolve().is_relative_to(side.resolve()):
            raise InputError(f"--out {out} lies inside {side}, where its figures would be taken for chips")
    if not next(folder for folder in (out, *out.parents) if folder.exists()).is_dir():
        raise InputError(f"--out {out} is not a folder")
    if taken := min((out / name for name in not_ours if (out / name).exists()), default=None):
        raise InputError(f"{taken} is not from an earlier {command} and would be replaced; choose another --out")


def _earlier_outputs(folder: Path) -> set[str]:
    """What an earlier score wrote there. One that recorded nothing of its sides wrote no chips or networks."""
    try:
        records = read_records(folder / RECORDS)
    except (OSError, ValueError):
        return set()
    by_class = {BY_CLASS for record in records if record.condition.verdict and record.condition.verdict.classes}
    newer = CHIPS, NETWORKS
    return by_class | {name for record in records for name in OUTPUTS if name not in newer or record.condition.sides}


@contextmanager
def results_folder(out: Path | None, command: str) -> Iterator[Path]:
    """To write in. With no `out`, a new one is made."""
    numbered = (Path(f"{RESULTS_FOLDERS[command]}-{number}") for number in count(1))
    try:
        folder = out or next(path for path in numbered if not path.exists())
        folder.mkdir(parents=True, exist_ok=out is not None)
        yield folder
    except OSError as error:
        raise InputError(f"{out or Path.cwd()}: cannot write the results ({error.strerror}); pass --out") from None
