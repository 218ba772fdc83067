"""The page of `sasfid score`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sas_fidelity.fidelity.findings import Control, Verdict
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report import blocks
from sas_fidelity.report.grouping import in_order
from sas_fidelity.report.page import write_page
from sas_fidelity.report.sections import Block, Picture, Section, Table
from sas_fidelity.report.wording import source_note

_GALLERY_CAPTION = (
    "Chips of each side as they lie in their files. Where the networks saw them turned, matched or stretched, the same"
    " chips follow as they were compared."
)


def write_score_page(
    path: Path,
    records: Sequence[RunRecord],
    controls: Sequence[Control],
    left_out: Sequence[str],
    sides: Mapping[str, str],
    roc_png: bytes,
    gallery_png: bytes,
    extra: Sequence[Section] = (),
) -> None:
    """One comparison. `sides` says what was compared, such as {"measured": "real/: 224 chips"}, in plain text."""
    records = in_order(records)
    condition, behind = records[0].condition, blocks.provenance(records)
    assert condition.verdict is not None
    verdict: list[Block] = [
        blocks.verdict_statement(condition.verdict.finding.capitalize(), condition.verdict),
        *blocks.control_warnings(controls),
        *_class_blocks(condition.verdict),
        Table("The chips that were compared.", ["Input", "What was read"], list(sides.items())),
        *blocks.sides_blocks(condition),
    ]
    networks: list[Block] = [blocks.runs_table(records)]
    if left_out:
        networks.append(f"Left out, because the chips are too small for them: {', '.join(left_out)}.")
    networks.append(Picture("ROC curves on the test chips. The dashed diagonal is guessing, where α is 1.", roc_png))
    sections = [
        Section("Verdict", verdict, behind),
        Section("Networks", networks, behind),
        Section("Controls", blocks.control_blocks(controls), blocks.control_provenance(records) if controls else {}),
        Section(
            "Chips",
            [Picture(_GALLERY_CAPTION, gallery_png), *least_real_blocks(records)],
            blocks.data_provenance(records),
        ),
        *extra,
    ]
    write_page(path, f"Simulator fidelity: {condition.name}", blocks.WHAT_ALPHA_IS, source_note(records), sections)


def _class_blocks(verdict: Verdict) -> list[Block]:
    caption = "Class by class, the widest gap first. Each finding allows for the number of classes."
    columns = "Class", "Gap (95 %)", "α, from 0 to 1", "Finding", "Measured chips", "Simulated chips"
    rows = [
        [own.label, str(own.gap or blocks.NOTHING), blocks.alpha_gauge(own.alpha), own.finding, *map(str, own.chips)]
        for own in verdict.classes
    ]
    return [Table(caption, columns, rows)] if rows else []


def least_real_blocks(records: Sequence[RunRecord]) -> list[Block]:
    best = max(records, key=lambda record: record.run.auc or 0)
    if not best.least_real:
        return []
    caption = (
        f"The test chips of each side that look least real to network {best.run.network}, whose AUC is"
        f" {best.run.auc:.2f}. With an AUC near 0.5, the order is chance."
    )
    rows = [[chip.side, chip.name, chip.scene, f"{chip.logit:.2f}"] for chip in best.least_real]
    return [Table(caption, ["Side", "Chip", "Scene", "Logit"], rows)]
