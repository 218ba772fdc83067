"""The folder in which `sasfid score` leaves its results."""

from pathlib import Path

from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.cli.score_inputs import Inputs
from sas_fidelity.cli.score_places import CHIPS, GALLERY, PAGE, RECORDS, ROC, TABLE, new_folder
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.records import write_records
from sas_fidelity.fidelity.result import Score
from sas_fidelity.report import gallery, roc, score_page
from sas_fidelity.report.score_diagnosis import score_sections
from sas_fidelity.runtime.atomic import write_text

_FORMULA = r"^(\s*[=+\-@])"  # a spreadsheet would run a name that starts so


def save_results(out: Path | None, result: Score, inputs: Inputs) -> Path:
    """All but the page. With no `out`, a new folder is made."""
    try:
        folder = out or new_folder()
        (folder / PAGE).unlink(missing_ok=True)  # an earlier score's
        write_records(folder / RECORDS, result.records)
        write_text(folder / TABLE, result.rows.to_csv(index=False))
        write_text(folder / CHIPS, result.chips.replace(_FORMULA, r"'\1", regex=True).to_csv(index=False))
        roc.draw_roc_curves(result.records, folder / ROC)
        _draw_gallery(inputs, folder / GALLERY)
    except OSError as error:
        raise InputError(f"{out or Path.cwd()}: cannot write the results ({error.strerror}); pass --out") from None
    return folder


def save_page(folder: Path, result: Score, inputs: Inputs, diagnose: bool) -> None:
    words = inputs.words
    words |= {name: f"{side.path}: {words[name]}" for name, side in zip(CLASSES, inputs.comparison.sides, strict=True)}
    pngs = (folder / ROC).read_bytes(), (folder / GALLERY).read_bytes()
    extra = score_sections(inputs.comparison, result) if diagnose else []
    score_page.write_score_page(folder / PAGE, result.records, result.controls, result.left_out, words, *pngs, extra)


def _draw_gallery(inputs: Inputs, path: Path) -> None:
    titles = [f"{name}: {title}" for name, title in zip(CLASSES, inputs.titles, strict=True)]
    gallery.draw_gallery(gallery.comparison_rows(inputs.comparison, titles), path, "Chips of each side")
