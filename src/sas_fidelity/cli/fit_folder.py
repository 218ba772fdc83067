"""The folder in which `sasfid fit` leaves its results."""

from pathlib import Path

from sas_fidelity.cli.score_places import results_folder
from sas_fidelity.fitting.records import Fit
from sas_fidelity.runtime.atomic import write_text

OUTPUTS = "index.html", "fit.json", "parameters.csv", "calls.csv"
PAGE, RECORD, PARAMETERS, CALLS = OUTPUTS


def save_fit(out: Path | None, fit: Fit) -> Path:
    """With no `out`, a new folder is made."""
    import pandas as pd

    from sas_fidelity.report.fit import write_fit_page
    from sas_fidelity.report.spreadsheets import csv_text

    record, (measured, simulated) = fit.record, fit.after.sides
    calls = pd.concat(
        [
            pd.DataFrame([call.values for call in record.calls]),
            pd.DataFrame([call.model_dump(exclude={"values"}) for call in record.calls]),
        ],
        axis=1,
    )
    inputs = {"measured": f"{measured.path}: {measured.summary}", "simulator": record.simulator}
    with results_folder(out, "fit") as folder:
        write_text(folder / RECORD, record.model_dump_json(indent=2) + "\n")
        write_text(folder / PARAMETERS, csv_text(fit.table.assign(note=[own.note for own in record.parameters])))
        write_text(folder / CALLS, csv_text(calls))
        write_fit_page(folder / PAGE, fit, inputs | {"its last call": simulated.summary})
    return folder
