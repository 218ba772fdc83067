"""The folder in which `sasfid transfer` leaves its results."""

from pathlib import Path

from sas_fidelity.cli.score_inputs import what_was_read
from sas_fidelity.cli.score_places import results_folder
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.sim_to_real.result import Worth

OUTPUTS = "index.html", "transfer.json", "class_losses.csv", "mixtures.csv"
PAGE, RECORD, CLASSES, MIXTURES = OUTPUTS


def save_transfer(out: Path | None, worth: Worth) -> Path:
    """With no `out`, a new folder is made."""
    from sas_fidelity.report.spreadsheets import csv_text
    from sas_fidelity.report.transfer_page import write_transfer_page

    sources = worth.record.model_dump(include={"measured_source", "simulated_source"})
    with results_folder(out, "transfer") as folder:
        write_text(folder / RECORD, worth.record.model_dump_json(indent=2) + "\n")
        write_text(folder / CLASSES, csv_text(worth.table.assign(**sources)))
        write_text(folder / MIXTURES, csv_text(worth.mixtures.assign(**sources)))
        write_transfer_page(folder / PAGE, worth, what_was_read(worth.comparison, with_paths=True))
    return folder
