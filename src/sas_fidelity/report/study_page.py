"""The study's page."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sas_fidelity.fidelity.findings import SPECKLE, Control, Findings, Verdict
from sas_fidelity.fidelity.records import Condition, Run, RunRecord
from sas_fidelity.report import blocks
from sas_fidelity.report.claims import claims_section
from sas_fidelity.report.figures import RULE_POINTS, centre_wavelength_m
from sas_fidelity.report.gallery import Row
from sas_fidelity.report.gaps import gaps_by_density, short_text
from sas_fidelity.report.grouping import by_condition, is_added, of_figures
from sas_fidelity.report.page import write_page
from sas_fidelity.report.sections import Block, Cell, Folded, Gallery, Picture, Section, Statement, Table
from sas_fidelity.report.study_answer import study_answer
from sas_fidelity.report.wording import (
    INTERVALS_COVER,
    condition_label,
    condition_title,
    left_out_of_figure,
    left_out_sentences,
    source_note,
    source_suffix,
)
from sas_fidelity.study.conditions import MEASURED_PANELS, in_figure

_TITLE = "Can a small network tell simulated sonar images from measured ones?"
_PAPER = (
    "This study repeats that of Blanford and Williams, “Understanding model fidelity for training synthetic aperture"
    " sonar image classifiers”, here called the paper, after which Figures 2 and 3 are numbered. Each condition"
    " sets one kind of simulated scene against its measured counterpart."
)
_BARS = (
    "Bars give α for each network, smallest first, and a dash is an α of 0. Their intervals are in the tables of runs."
)
_GAPS = "The whiskers of a gap are its 95 % interval."
_SHORT = "after the shortest training, for each network's median start."
_CAPTIONS = {
    "figure2": "Figure 2. Simulated against measured targets, alone (solid) and on a background that both classes"
    f" share (hatched). {_BARS} {_GAPS}",
    "figure3": "Figure 3. Simulated against measured backgrounds by the density of points, alone (a) and with targets"
    f" that both classes share (b). {_BARS} {_GAPS}",
    "figure2_short": f"Figure 2 {_SHORT}",
    "figure3_short": f"Figure 3 {_SHORT}",
    "figure4": f"Figure 4. Each density against the same model's dense limit, a Gaussian field. {_BARS} {_GAPS}",
    "gap": "The gap at each density, with its 95 % interval. Where a line levels off, more points no longer help.",
    "training_length": "α on the test scenes as training goes on, for each network's best start. A dot ends it.",
}
_GALLERY_CAPTION = "Chips as the networks see them, each scaled to its own peak."
_AS_STORED = " The row marked as stored shows your files as a viewer does."

_Group = Sequence[RunRecord]  # one condition's runs


def write_study_page(
    path: Path,
    records: Sequence[RunRecord],
    findings: Findings,
    pngs: Mapping[str, Sequence[bytes]],
    galleries: Sequence[Mapping[str, Row]] = (),
    extra: Sequence[Section] = (),
) -> None:
    """`pngs` holds each of FIGURES, wide and narrow. The `extra` sections follow the study's own."""
    targets, backgrounds, dense = (of_figures(records, *(row.figure for row in in_figure(n))) for n in "234")
    pictures = {name: Picture(caption, *pngs[name]) for name, caption in _CAPTIONS.items()}
    alone = [record for record in records if record.condition.name in ("targets", "background")]
    short_training = (
        "A network that has not yet learnt reports a high α, which reads as a good simulator. The figures above"
        " show the best of several starts, trained until they settle; these show what less training would have said."
        " Where a line is still falling at its end, the true α is lower than that run's."
    )
    short = [pictures[name] for name, own in (("figure2_short", targets), ("figure3_short", backgrounds)) if own]
    trend: list[Block] = [*_gap_trends(backgrounds), pictures["gap"]] if gaps_by_density(backgrounds + dense) else []
    trend += [_density_answer(dense)] * bool(dense)
    conditions = {condition_label(group[0].condition): group[0].condition for group in by_condition(records)}
    simple = Folded("What tells the sides apart with no network", [blocks.simple_checks_table(conditions)])
    controls = [*blocks.control_blocks(findings.controls), simple]
    sections = [
        Section("Chips", _chip_blocks(galleries), blocks.data_provenance(targets + backgrounds)),
        _verdict_section(records, findings),
        _figure_section("Targets", "2", pictures, targets, findings),
        _figure_section("Backgrounds", "3", pictures, backgrounds, findings),
        _figure_section("How many points", "4", pictures, dense, findings, trend),
        claims_section(findings.claims, records),
        Section("Controls", controls, blocks.control_provenance(alone)),
        Section("Training length", [short_training, *short, pictures["training_length"]], blocks.provenance(records)),
        *extra,
    ]
    judged = [group[0].condition for group, _ in _verdicts(targets + backgrounds)]
    answer = study_answer(judged, findings, [section.title for section in extra])
    write_page(path, _TITLE, f"{_PAPER}\n{blocks.HOW_IT_IS_MEASURED}", source_note(records), sections, answer)


def _chip_blocks(galleries: Sequence[Mapping[str, Row]]) -> list[Block]:
    shown: list[Block] = [
        Gallery(_GALLERY_CAPTION + _AS_STORED * any(title.endswith("as stored") for title in rows), rows)
        for rows in galleries
    ]
    return [shown[0], Folded("The chips of the other conditions", shown[1:])] if len(shown) > 1 else shown


def _verdicts(records: Sequence[RunRecord]) -> list[tuple[_Group, Verdict]]:
    groups = by_condition(record for record in records if not is_added(record))
    return [(group, verdict) for group in groups if (verdict := group[0].condition.verdict)]


def _verdict_section(records: Sequence[RunRecord], findings: Findings) -> Section:
    measured = of_figures(records, *MEASURED_PANELS)
    shown: list[Block] = [_verdict_table(measured, findings.controls)]
    puzzles: dict[str, list[str]] = {}
    for group, verdict in _verdicts(measured):
        for puzzle in verdict.puzzles:
            puzzles.setdefault(puzzle, []).append(condition_label(group[0].condition))
    shown += [Statement("; ".join(labels), puzzle, "warning") for puzzle, labels in puzzles.items()]
    if used := dict.fromkeys(note for record in records for note in record.condition.chips_used):
        shown.append(Statement("What was used", " ".join(used)))
    if findings.left_out:
        shown.append(Statement("Not compared", " ".join(left_out_sentences(findings.left_out, *findings.left_out))))
    if any(map(is_added, records)):
        shown.append(_added_table(records))
    return Section("Verdicts", shown, blocks.provenance(measured))


def _verdict_table(records: Sequence[RunRecord], controls: Sequence[Control]) -> Table:
    return Table(
        "Each condition's verdict, from the best of its classifiers. The p-values and 95 % intervals allow for that"
        f" choice, but not for the number of conditions. The intervals cover the {INTERVALS_COVER}.",
        ["Condition", "Verdict", "α, from 0 to 1", "Gap", "AUC", "p", "Classifier"],
        [_verdict_row(group, verdict, controls) for group, verdict in _verdicts(records)],
    )


def _verdict_row(group: _Group, verdict: Verdict, controls: Sequence[Control]) -> list[Cell]:
    opening: list[Cell] = [condition_label(group[0].condition), blocks.verdict_cell(verdict, controls)]
    if verdict.finding == "no network":
        return [*opening, blocks.NOTHING, blocks.gap_text(verdict.gap), *[blocks.NOTHING] * 3]
    best = blocks.best_classifiers(group)
    return [
        *opening,
        blocks.alpha_gauge(verdict.alpha, *verdict.alpha_interval or ()),
        blocks.gap_text(verdict.gap),
        blocks.with_interval(verdict.auc, *verdict.auc_interval or ()),
        blocks.p_text(verdict.p_value),
        f"a tie of {len(best)}" if len(best) > 1 else verdict.classifier,
    ]


def _added_table(records: Sequence[RunRecord]) -> Table:
    rows = []
    for group in by_condition(records):
        fixed = [record.run for record in group if not is_added(record) and record.run.auc is not None]
        best = max(fixed, key=lambda run: run.auc or 0, default=None)
        rival = [best.network, _auc(best)] if best else [blocks.NOTHING] * 2
        label = condition_label(group[0].condition)
        rows += [[label, record.run.network, _auc(record.run), *rival] for record in group if is_added(record)]
    return Table(
        "Tuned and large networks, which take no part in the verdicts or claims. The best fixed network was picked on"
        " the test scenes, which favours it.",
        ["Condition", "Network", "AUC", "Best fixed network", "Its AUC"],
        rows,
    )


def _auc(run: Run) -> str:
    return blocks.with_interval(run.auc, run.auc_low, run.auc_high)


def _figure_section(
    title: str,
    number: str,
    pictures: Mapping[str, Picture],
    records: Sequence[RunRecord],
    findings: Findings,
    opening: Sequence[Block] = (),
) -> Section:
    """The figure of that number, then each condition's verdict in words, and every run."""
    absent = left_out_of_figure(findings.left_out, number)
    if not records:
        return Section(title, [*opening, *(absent or [f"This study has no runs for Figure {number}."])])
    statements: list[Block] = [
        blocks.verdict_statement(
            _sourced_label(group[0].condition), verdict, blocks.best_classifiers(group), findings.controls
        )
        for group, verdict in _verdicts(records)
    ]
    if len(statements) > 2:
        statements = [Folded(f"The {len(statements)} verdicts, in sentences to quote", statements)]
    tables = [
        Folded(
            _sourced_label(group[0].condition),
            [blocks.runs_table(group), *blocks.sides_blocks(group[0].condition), *blocks.least_real_blocks(group)],
        )
        for group in by_condition(records)
    ]
    shown = [*opening, pictures[f"figure{number}"], *absent, *statements, Folded(f"All {len(records)} runs", tables)]
    return Section(title, shown, blocks.provenance(records))


def _sourced_label(condition: Condition) -> str:
    return condition_label(condition) + source_suffix(condition)


def _gap_trends(records: Sequence[RunRecord]) -> list[str]:
    sentences = []
    for name in dict.fromkeys(record.condition.name for record in records):
        gaps = gaps_by_density(record for record in records if record.condition.name == name)
        if len(gaps) > 1:
            first, last = (f"{short_text(gaps[end].value)} at {end} points/m" for end in (min(gaps), max(gaps)))
            sentences.append(f"{condition_title(name)}: the gap goes from {first} to {last}.")
    return [" ".join(sentences)] if sentences else []


def _density_answer(records: Sequence[RunRecord]) -> str:
    sentences = ["Figure 4 needs no measurement. It asks how many points make a background look fully dense."]
    for finding, words in (("told apart", "were told"), ("not told apart", "were not told")):
        if densities := [
            str(own[0].condition.density) for own, found in _verdicts(records) if found.finding == finding
        ]:
            sentences.append(f"Backgrounds of {_listed(densities)} points/m {words} from the dense limit.")
    if densities := [
        str(own[0].condition.density)
        for own, found in _verdicts(records)
        if found.finding == "told apart" and blocks.best_classifiers(own) == [SPECKLE]
    ]:
        sentences.append(
            f"At {_listed(densities)} points/m the {SPECKLE} beat every network, so the verdict's α lies below the"
            " bars."
        )
    if wavelength_m := centre_wavelength_m(records):
        sentences.append(
            f"The usual rule of {RULE_POINTS} points a wavelength asks for {RULE_POINTS / wavelength_m:.0f} points/m"
            " at the centre frequency."
        )
    return " ".join(sentences)


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
