"""The folder in which `sasfid transfer` leaves its results."""

from contextlib import suppress
from pathlib import Path

from sas_fidelity.cli.score_inputs import what_was_read
from sas_fidelity.cli.score_places import check_apart, check_out, new_folder
from sas_fidelity.core.errors import InputError
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.sim_to_real.records import TransferRecord
from sas_fidelity.sim_to_real.result import Worth

OUTPUTS = "index.html", "transfer.json", "class_losses.csv", "mixtures.csv"
PAGE, RECORD, CLASSES, MIXTURES = OUTPUTS


def check_transfer_places(measured: Path, simulated: Path, out: Path | None) -> None:
    check_apart(measured, simulated)
    if out is None:
        return
    replaceable: tuple[str, ...] = ()
    with suppress(OSError, ValueError):
        TransferRecord.model_validate_json((out / RECORD).read_bytes())
        replaceable = OUTPUTS
    check_out(out, (measured, simulated), set(OUTPUTS).difference(replaceable), "transfer")


def save_transfer(out: Path | None, worth: Worth) -> Path:
    """With no `out`, a new folder is made."""
    from sas_fidelity.report.spreadsheets import csv_text
    from sas_fidelity.report.transfer_page import write_transfer_page

    sources = worth.record.model_dump(include={"measured_source", "simulated_source"})
    try:
        folder = out or new_folder("transfer")
        write_text(folder / RECORD, worth.record.model_dump_json(indent=2) + "\n")
        write_text(folder / CLASSES, csv_text(worth.table.assign(**sources)))
        write_text(folder / MIXTURES, csv_text(worth.mixtures.assign(**sources)))
        write_transfer_page(folder / PAGE, worth, what_was_read(worth.comparison, with_paths=True))
    except OSError as error:
        raise InputError(f"{out or Path.cwd()}: cannot write the results ({error.strerror}); pass --out") from None
    return folder
