"""The folder in which `sasfid score` leaves its results."""

from pathlib import Path

from sas_fidelity.classifier.comparison import Comparison
from sas_fidelity.classifier.split import CLASSES
from sas_fidelity.cli.score_inputs import title, what_was_read
from sas_fidelity.cli.score_places import BY_CLASS, CHIPS, GALLERY, NETWORKS, PAGE, RECORDS, ROC, TABLE, results_folder
from sas_fidelity.fidelity.records import write_records
from sas_fidelity.fidelity.result import Score
from sas_fidelity.report import gallery, roc, score_page
from sas_fidelity.report.score_diagnosis import score_sections
from sas_fidelity.report.spreadsheets import csv_text
from sas_fidelity.runtime.atomic import write_text


def save_results(out: Path | None, result: Score, comparison: Comparison) -> Path:
    """All but the page. With no `out`, a new folder is made."""
    with results_folder(out, "score") as folder:
        for name in (PAGE, BY_CLASS):  # an earlier score's
            (folder / name).unlink(missing_ok=True)
        write_records(folder / RECORDS, result.records)
        write_text(folder / TABLE, result.rows.to_csv(index=False))
        write_text(folder / CHIPS, csv_text(result.chips))
        result.save_networks(folder / NETWORKS)
        if result.verdict.classes:
            write_text(folder / BY_CLASS, csv_text(result.classes))
        roc.draw_roc_curves(result.records, folder / ROC)
        gallery.draw_gallery(_gallery_rows(comparison), folder / GALLERY, "Chips of each side")
    return folder


def save_page(folder: Path, result: Score, comparison: Comparison, diagnose: bool) -> None:
    words = what_was_read(comparison, with_paths=True)
    extra, fault = score_sections(comparison, result) if diagnose else ([], None)
    chips = _gallery_rows(comparison)
    score_page.write_score_page(
        folder / PAGE, result.records, result.controls, result.left_out, words, chips, extra, fault
    )


def _gallery_rows(comparison: Comparison) -> dict[str, gallery.Row]:
    titles = [f"{name}: {title(side)}" for name, side in zip(CLASSES, comparison.sides, strict=True)]
    return gallery.comparison_rows(comparison, titles)
