"""The study's page."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sas_fidelity.fidelity.findings import SPECKLE, Findings, Verdict
from sas_fidelity.fidelity.records import Condition, Run, RunRecord, intervals_cover
from sas_fidelity.report import blocks
from sas_fidelity.report.claims import claims_section
from sas_fidelity.report.figures import RULE_POINTS, centre_wavelength_m
from sas_fidelity.report.grouping import by_condition, is_added, of_figures
from sas_fidelity.report.page import write_page
from sas_fidelity.report.score_page import least_real_blocks
from sas_fidelity.report.sections import Block, Folded, Gauge, Picture, Section, Statement, Table
from sas_fidelity.report.wording import (
    INTERVALS_COVER,
    condition_label,
    left_out_of_figure,
    left_out_sentences,
    measured_sources,
    source_note,
    source_suffix,
)
from sas_fidelity.study.conditions import MEASURED_PANELS, in_figure

_TITLE = "Can a small network tell simulated sonar images from measured ones?"
_BARS = "Bars give α for each network, smallest first. Whiskers, at 95 %, cover the {cover}."
_SHORT = "at the fixed short effort. Each bar is the median start, and each dash one start."
_CAPTIONS = {
    "figure2": "Figure 2. Simulated against measured targets, alone (solid) and on a background that both classes"
    f" share (hatched). {_BARS} The strip below gives the AUC behind each bar.",
    "figure3": "Figure 3. Simulated against measured backgrounds by the density of points, alone (a) and with targets"
    f" that both classes share (b). {_BARS}",
    "figure2_short": f"Figure 2 {_SHORT}",
    "figure3_short": f"Figure 3 {_SHORT}",
    "figure4": f"Figure 4. Each density against the same model's dense limit, a Gaussian field. {_BARS}",
    "training_length": "α on the test scenes as training goes on, for each network's best start. A dot ends it.",
    "gallery": f"{blocks.GALLERY_CAPTION} A row marked as stored shows your files as a viewer does.",
}
PICTURES = tuple(_CAPTIONS)

_Verdicts = list[tuple[Condition, Verdict]]


def write_study_page(
    path: Path,
    records: Sequence[RunRecord],
    findings: Findings,
    pngs: Mapping[str, bytes],
    extra: Sequence[Section] = (),
) -> None:
    """`pngs` holds each of PICTURES, and the `extra` sections follow the study's own."""
    targets, backgrounds, dense = (of_figures(records, *(row.figure for row in in_figure(n))) for n in "234")
    drawn = {"figure2": targets, "figure3": backgrounds, "figure4": dense}
    covers = {name: intervals_cover(record.run for record in own) for name, own in drawn.items()}
    pictures = {name: Picture(_CAPTIONS[name].format(cover=covers.get(name)), pngs[name]) for name in PICTURES}
    alone = [record for record in records if record.condition.name in ("targets", "background")]
    controls = findings.controls
    short_training = (
        "A network that has not yet learnt reports a high α, which reads as a good simulator. The figures above"
        " show the best of several starts, trained until they settle; these show what less training would have said."
        " Where a line is still falling at its end, the gap is wider than that run's α says."
    )
    short = [pictures[name] for name, own in (("figure2_short", targets), ("figure3_short", backgrounds)) if own]
    sections = [
        _verdict_section(records, findings),
        _figure_section("Targets", [pictures["figure2"]], targets, left_out_of_figure(findings.left_out, "2")),
        _figure_section("Backgrounds", [pictures["figure3"]], backgrounds, left_out_of_figure(findings.left_out, "3")),
        _figure_section("How many points", [_density_answer(dense), pictures["figure4"]], dense),
        claims_section(findings.claims, records),
        Section("Controls", blocks.control_blocks(controls), blocks.control_provenance(alone)),
        Section("Training length", [short_training, *short, pictures["training_length"]], blocks.provenance(records)),
        Section("Chips", [pictures["gallery"]], blocks.data_provenance(targets + backgrounds)),
        *extra,
    ]
    write_page(path, _TITLE, blocks.WHAT_ALPHA_IS, source_note(records), sections)


def _verdicts(records: Sequence[RunRecord]) -> _Verdicts:
    groups = by_condition(record for record in records if not is_added(record))
    return [(first.condition, first.condition.verdict) for first, *_ in groups if first.condition.verdict]


def _verdict_section(records: Sequence[RunRecord], findings: Findings) -> Section:
    verdicts = _verdicts(of_figures(records, *MEASURED_PANELS))
    table = Table(
        "Each condition's verdict, from the best of its classifiers. The p-values and 95 % intervals allow for that"
        f" choice, but not for the number of conditions. The intervals cover the {INTERVALS_COVER}.",
        ["Condition", "Verdict", "α, from 0 to 1", "AUC", "p", "Best"],
        [_verdict_row(*each) for each in verdicts],
    )
    headline = Statement("In short", _headline(verdicts, ", ".join(measured_sources(records))))
    shown: list[Block] = [headline, *blocks.control_warnings(findings.controls), table]
    if used := dict.fromkeys(note for record in records for note in record.condition.chips_used):
        shown.append(Statement("What was used", " ".join(used)))
    if findings.left_out:
        shown.append(Statement("Not compared", " ".join(left_out_sentences(findings.left_out, *findings.left_out))))
    if any(map(is_added, records)):
        shown.append(_added_table(records))
    return Section("Verdicts", shown, blocks.provenance(of_figures(records, *MEASURED_PANELS)))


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


def _headline(verdicts: _Verdicts, source: str) -> str:
    findings = [verdict.finding for _, verdict in verdicts]
    told, not_told = findings.count("told apart"), findings.count("not told apart")
    if not told + not_told:
        reasons = ", ".join(sorted(set(findings)))
        return f"None of the {len(findings)} conditions has a verdict ({reasons}). The figures show each network's run."
    sentence = f"Simulated chips were told from measured ones ({source}) in {told} of {len(findings)} conditions"
    if undecided := len(findings) - told - not_told:
        sentence += f", with no verdict in {undecided}"
    sentence += "."
    if alphas := [verdict.alpha for _, verdict in verdicts if verdict.alpha is not None]:  # a bad minority has none
        low, high = f"{min(alphas):.2f}", f"{max(alphas):.2f}"
        reach = f"was {low} in every case" if low == high else f"ranged from {low} to {high}"
        sentence += f" For the best classifier of each condition, the apparent fidelity α {reach}."
    if any(verdict.levels_matched for _, verdict in verdicts):
        sentence += " The levels were matched first, so their distribution was not compared."
    return sentence


def _verdict_row(condition: Condition, verdict: Verdict) -> list[str | Gauge]:
    if verdict.finding == "no network":
        return [condition_label(condition), "every network failed", *[blocks.NOTHING] * 4]
    return [
        condition_label(condition),
        verdict.finding,
        blocks.alpha_gauge(verdict.alpha, *verdict.alpha_interval or ()),
        blocks.with_interval(verdict.auc, *verdict.auc_interval or ()),
        blocks.p_text(verdict.p_value),
        "speckle" if verdict.classifier == SPECKLE else verdict.classifier,
    ]


def _figure_section(
    title: str, opening: Sequence[Block], records: Sequence[RunRecord], absent: Sequence[str] = ()
) -> Section:
    """The figure, then each condition's verdict in words, and every run."""
    if not records:
        return Section(title, list(absent) or ["This study has no such runs."])
    statements: list[Block] = [
        blocks.verdict_statement(_sourced_label(condition), verdict) for condition, verdict in _verdicts(records)
    ]
    if len(statements) > 2:
        statements = [Folded(f"The {len(statements)} verdicts, in sentences to quote", statements)]
    tables = [
        Folded(
            _sourced_label(group[0].condition),
            [blocks.runs_table(group), *blocks.sides_blocks(group[0].condition), *least_real_blocks(group)],
        )
        for group in by_condition(records)
    ]
    shown = [*opening, *absent, *statements, Folded(f"All {len(records)} runs", tables)]
    return Section(title, shown, blocks.provenance(records))


def _sourced_label(condition: Condition) -> str:
    return condition_label(condition) + source_suffix(condition)


def _density_answer(records: Sequence[RunRecord]) -> str:
    sentences = ["This comparison needs no measurement. It asks how many points make a background look fully dense."]
    for finding, words in (("told apart", "were told"), ("not told apart", "were not told")):
        if densities := [str(each.density) for each, verdict in _verdicts(records) if verdict.finding == finding]:
            sentences.append(f"Backgrounds of {_listed(densities)} points/m {words} from the dense limit.")
    if wavelength_m := centre_wavelength_m(records):
        sentences.append(
            f"The usual rule of {RULE_POINTS} points a wavelength asks for {RULE_POINTS / wavelength_m:.0f} points/m"
            " at the centre frequency."
        )
    return " ".join(sentences)


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
