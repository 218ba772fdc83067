"""The page of `sasfid score`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sas_fidelity.fidelity.findings import Control, Finding, Verdict
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report import blocks
from sas_fidelity.report.gallery import Row
from sas_fidelity.report.grouping import in_order
from sas_fidelity.report.page import write_page
from sas_fidelity.report.roc import roc_figure
from sas_fidelity.report.sections import Answer, Block, Cell, Folded, Gallery, Picture, Section, Table
from sas_fidelity.report.wording import DIAGNOSIS_TITLE, source_note

_ROC_CAPTION = "ROC curves on the test chips. The dashed diagonal is guessing, where α is 1."
_ANSWERS: dict[Finding, tuple[str, str]] = {  # the headline, and what to do next
    "told apart": (
        "Failed: the simulated chips can be told from the measured ones.",
        "{look}. Then let “sasfid fit” tune the simulator, and rank its versions with"
        " “sasfid compare”. “sasfid transfer” says whether the difference harms a classifier.",
    ),
    "not told apart": (
        "Passed: no classifier told the simulated chips from the measured ones.",
        "This sample could detect an AUC of about {detectable:.2f}; add scenes to find subtler faults. Before you"
        " train on the simulation, check it with “sasfid transfer”.",
    ),
    "too little variety": (
        "Failed: the simulated chips repeat themselves.",
        "Give each simulated scene its own seed, seabed and target pose, and score again.",
    ),
    "copies": (
        "Undecided: the simulated chips are copies of measured ones.",
        "Check the two paths. If the simulator reuses measured images, score it against others.",
    ),
    "likely leak": (
        "Undecided: related chips seem to lie in both the training and the test set.",
        "Put all chips of one scene or survey line in one group (--groups), and score again.",
    ),
    "too few scenes": (
        "Undecided: there are too few scenes to rule out chance.",
        "Add scenes to both sides, and score again. More chips of the same scenes do not help.",
    ),
    "no groups": (
        "Undecided: the chips' scenes are not known, so chance cannot be ruled out.",
        "Name each chip's scene with --groups or --group-pattern, or pass --independent if no two chips share one.",
    ),
    "no network": (
        "Undecided: every network failed to train.",
        "Check in the chips below that both sides were read on the right scale (--scale), and try other --networks.",
    ),
}
_LOOK = "Look for the difference in the chips below"
_BLIND = (
    "Undecided: the sides were not told apart, but neither was a plain blur.",
    "Add chips, or choose larger --networks, until the control passes.",
)


def write_score_page(
    path: Path,
    records: Sequence[RunRecord],
    controls: Sequence[Control],
    left_out: Sequence[str],
    sides: Mapping[str, str],
    chips: Mapping[str, Row],
    extra: Sequence[Section] = (),
    likely_fault: str | None = None,
) -> None:
    """One comparison. `sides` says what was compared, such as {"measured": "real/: 224 chips"}, in plain text.

    `chips` starts with the measured and the simulated row. The `extra` sections, such as the diagnosis, follow the
    verdict.
    """
    records = in_order(records)
    condition, behind = records[0].condition, blocks.provenance(records)
    verdict = condition.verdict
    assert verdict is not None
    label = blocks.verdict_cell(verdict).text.capitalize()
    found: list[Block] = [
        blocks.verdict_statement(label, verdict, blocks.best_classifiers(records), controls),
        *_class_blocks(verdict, controls),
        Table("The chips that were compared.", ["Input", "What was read"], list(sides.items())),
        *blocks.sides_blocks(condition),
        *blocks.least_real_blocks(records),
    ]
    networks: list[Block] = [blocks.runs_table(records)]
    if left_out:
        networks.append(f"Left out, because the chips are too small for them: {', '.join(left_out)}.")
    networks.append(blocks.simple_checks_table({condition.name: condition}))
    networks.append(Picture.at_both_widths(_ROC_CAPTION, roc_figure, records))
    sections = [
        Section("Chips", _chip_blocks(chips), blocks.data_provenance(records)),
        Section("Verdict", found, behind),
        *extra,
        Section("Networks", networks, behind),
        Section("Controls", blocks.control_blocks(controls), blocks.control_provenance(records) if controls else {}),
    ]
    data = f"{'; '.join(list(chips)[:2])}."
    if verdict.p_value is not None:  # without one, the scenes may not be known
        data += f" Tested on {verdict.test_scenes} scenes held out of training."
    answer = _answer(verdict, controls, data[0].upper() + data[1:], likely_fault)
    title = f"Simulator fidelity: {condition.name}"
    write_page(path, title, blocks.HOW_IT_IS_MEASURED, source_note(records), sections, answer)


def _chip_blocks(chips: Mapping[str, Row]) -> list[Block]:
    rows = list(chips.items())
    stored: list[Block] = [Gallery("Chips of each side, as they lie in their files.", dict(rows[:2]))]
    seen = Gallery("The networks saw them turned, matched or stretched.", dict(rows[2:]))
    return stored + [Folded("The same chips as they were compared", [seen])] * bool(seen.rows)


def _class_blocks(verdict: Verdict, controls: Sequence[Control]) -> list[Block]:
    caption = "Class by class, the widest gap first. Each finding allows for the number of classes."
    columns = "Class", "Finding", "α, from 0 to 1", "Gap (95 %)", "Measured chips", "Simulated chips"
    rows: list[list[Cell]] = [
        [
            own.label,
            blocks.verdict_cell(own, controls),
            blocks.alpha_gauge(own.alpha),
            blocks.gap_text(own.gap),
            *map(str, own.chips),
        ]
        for own in verdict.classes
    ]
    return [Table(caption, columns, rows)] if rows else []


def _answer(verdict: Verdict, controls: Sequence[Control], data: str, likely_fault: str | None) -> Answer:
    mark, (headline, step) = blocks.verdict_mark(verdict, controls), _ANSWERS[verdict.finding]
    if mark != blocks.verdict_mark(verdict):
        headline, step = _BLIND
    if verdict.by_minority:
        headline = "Failed: some of the simulated chips are unlike any measured one."
        step = "Open the chips that the verdict below names, find what made them, and score again."
    alpha = "none" if verdict.alpha is None else blocks.with_interval(verdict.alpha, *verdict.alpha_interval or ())
    readings = [
        blocks.alpha_reading(alpha),
        blocks.gap_reading(blocks.gap_text(verdict.gap) if verdict.gap else "none"),
    ]
    look = f"Read “{DIAGNOSIS_TITLE}” below; the likely fault is “{likely_fault}”" if likely_fault else _LOOK
    step = step.format(detectable=verdict.detectable_auc, look=look)
    return Answer(mark, headline, readings, data, step, blocks.control_warnings(controls) + verdict.puzzles)
