"""The table, the figures, the gallery and the page."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sas_fidelity.diagnosis.ladder import Costs, Ladder
from sas_fidelity.fidelity.findings import read_findings
from sas_fidelity.fidelity.records import read_records
from sas_fidelity.report.diagnosis import study_sections
from sas_fidelity.report.figures import FIGURES, draw_figure
from sas_fidelity.report.fit import model_fit_sections
from sas_fidelity.report.gallery import draw_gallery
from sas_fidelity.report.ladder import ladder_sections
from sas_fidelity.report.study_gallery import study_galleries
from sas_fidelity.report.study_page import write_study_page
from sas_fidelity.report.tables import write_results
from sas_fidelity.report.transfer import transfer_sections
from sas_fidelity.runtime.processes import in_processes
from sas_fidelity.sim_to_real.study_records import Transfer
from sas_fidelity.study.common import folders
from sas_fidelity.study.common.folders import REPORTS
from sas_fidelity.study.optional.fit_settings import ModelFit


def main() -> None:
    found = read_findings(folders.FINDINGS)
    files = folders.TARGET_RUNS, folders.SWEEP_RUNS, folders.EXTRA_RUNS
    records = [record for file in files for record in read_records(file)]
    write_results(records, REPORTS / "results.csv", found.controls)
    galleries = study_galleries()
    rows = {title: row for gallery in galleries for title, row in gallery.items()}
    with TemporaryDirectory() as scratch:
        places = REPORTS, Path(scratch)  # the narrow figures serve only the page
        figures = [partial(draw_figure, name, records, *places, found.controls, found.left_out) for name in FIGURES]
        in_processes([*figures, partial(draw_gallery, rows, REPORTS / "gallery.png", "Chips of each set")], "drawing")
        pngs = {name: [(place / f"{name}.png").read_bytes() for place in places] for name in FIGURES}

    ladder = Ladder.model_validate_json(folders.LADDER.read_bytes())
    transfer = Transfer.model_validate_json(folders.TRANSFER.read_bytes())
    fit = ModelFit.model_validate_json(folders.FIT.read_bytes())
    optional = [  # a study that is off, or left out, gives no section
        *study_sections(folders.DIAGNOSIS),
        *ladder_sections(ladder, Costs.model_validate_json(folders.LADDER_SECONDS.read_bytes())),
        *transfer_sections(transfer),
        *model_fit_sections(fit),
    ]
    found = found.model_copy(update={"left_out": found.left_out | ladder.left_out | transfer.left_out | fit.left_out})
    write_study_page(REPORTS / "index.html", records, found, pngs, galleries, optional)
