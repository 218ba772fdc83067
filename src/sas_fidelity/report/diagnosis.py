"""The sections that say what gives a simulation away."""

from collections.abc import Mapping
from pathlib import Path

from sas_fidelity.diagnosis.clues import SHOWN_CLUES, Clue, DiagnosedCondition, Diagnosis, Evidence, StudyDiagnosis
from sas_fidelity.diagnosis.ranking import alpha_against_separation, rank_correlation
from sas_fidelity.report.blocks import gap_text
from sas_fidelity.report.diagnosis_figures import curves_figure, examples_figure, mean_map_figure, prediction_figure
from sas_fidelity.report.sections import Block, Folded, Picture, Section, Statement, Table
from sas_fidelity.report.wording import DIAGNOSIS_TITLE, condition_label
from sas_fidelity.statistics.bank import STATISTICS

_BY_NAME = {statistic.name: statistic for statistic in STATISTICS}


def study_sections(path: Path) -> list[Section]:
    """From the diagnose stage's record: an overview, then each condition that was mapped. Empty if it was off."""
    study = StudyDiagnosis.model_validate_json(path.read_bytes())
    if not study.conditions:
        return []
    sources = sorted({own.condition.measured_source for own in study.conditions} - {"none"})
    label = " (stand-in)" * ("stand-in" in sources)
    provenance = study.settings | {"measured side": ", ".join(sources)}
    overview = Table(
        f"The likely fault in each condition{label}. α is the mean over networks {', '.join(study.networks)}.",
        ["Condition", "α", "Gap", "Likely fault", "Best statistic", "Separation"],
        list(map(_overview_row, study.conditions)),
    )
    blocks: list[Block] = [overview, *_prediction(study, label)]
    for own in study.conditions:
        name = condition_label(own.condition)
        if own.diagnosis.evidence:
            section = diagnosis_section(own.diagnosis)
            blocks.append(Folded(f"{name}{label}: statistics, evidence and chips", section.blocks))
            provenance |= {f"{name}: {key}": value for key, value in section.provenance.items() if key != "scale"}
            provenance |= {f"{name}: {side} chips, SHA-256": digest for side, digest in own.hashes.items()}
    return [Section(DIAGNOSIS_TITLE + label, blocks, provenance)]


def diagnosis_section(
    diagnosis: Diagnosis, title: str = DIAGNOSIS_TITLE, provenance: Mapping[str, str] | None = None
) -> Section:
    columns = ["Statistic", "Meaning", "Measured", "Simulated", "Separation", "AUC", "p", "Adds to the gap"]
    rows = list(map(_clue_row, diagnosis.clues))
    caption = (
        "The best separated statistics. Separation is simulated less measured, in standard deviations between scenes."
        " The AUC is of single chips, whichever way they differ. P-values relabel whole scenes, and allow for the"
        " number of statistics."
    )
    if diagnosis.scale == "display":
        caption += " Display levels have no known unit, so each chip's own range counts as 40 dB."
    blocks: list[Block] = [
        Statement("Diagnosis", diagnosis.sentence),
        *diagnosis.further_sentences,
        Table(caption, columns, rows[:SHOWN_CLUES]),
        Folded("The other statistics", [Table("In the same order.", columns, rows[SHOWN_CLUES:])]),
        Picture.at_both_widths(
            "Measured beside simulated, as means over the chips. The distribution and the spectra are of the intensity"
            " over its local mean.",
            curves_figure,
            diagnosis,
        ),
    ]
    if diagnosis.evidence:
        blocks += _evidence(diagnosis.evidence)
    described = {
        f"{side} chips described": f"{chips} of {given}, in {scenes} scenes"
        for side, chips, given, scenes in zip(
            ("measured", "simulated"), diagnosis.chips, diagnosis.given_chips, diagnosis.scenes, strict=True
        )
    }
    return Section(title, blocks, {"scale": diagnosis.scale, **described, **(provenance or {})})


def _clue_row(clue: Clue) -> list[str]:
    known = _BY_NAME.get(clue.statistic)  # the first release had others, some under the same names, and no gap parts
    return [
        clue.statistic,
        f"{known.meaning} ({known.unit})" if known and clue.gap_part is not None else "",
        f"{clue.measured:.3g}",
        f"{clue.simulated:.3g}",
        f"{clue.separation:+.1f}",
        f"{max(clue.auc, 1 - clue.auc):.2f}",
        "withheld" if clue.p_value is None else f"{clue.p_value:.2g}",
        "" if clue.gap_part is None else f"{clue.gap_part:.3f}",
    ]


def _evidence(evidence: Evidence) -> list[Block]:
    return [
        f"Network {evidence.network} reaches AUC {evidence.auc:.2f} on the {sum(evidence.test_chips)} test chips mapped"
        f" here. Its logit is the mean of a map, each position of which sees a square of {evidence.field_px} pixels and"
        " is drawn at that square's centre. With an AUC near 0.5, the maps and the order of the chips are chance.",
        Picture.at_both_widths(
            "Where the network tells the sides apart. Red positions add to the gap between the sides' mean logits, and"
            " blue ones take from it. Range grows upward, and the mean chips' greys are stretched.",
            mean_map_figure,
            evidence,
        ),
        Picture.at_both_widths(
            "Each side's test chips that look most and least real, over their evidence. Red looks more simulated than"
            " the typical position, and blue more measured. Range grows upward.",
            examples_figure,
            evidence,
        ),
        Table(
            "The same chips, by name.",
            ["Chip", "Side", "Looks", "Scene", "Logit"],
            [[own.title, own.side, own.looks, own.scene, f"{own.logit:.2f}"] for own in evidence.examples],
        ),
    ]


def _overview_row(own: DiagnosedCondition) -> list[str]:
    best = own.diagnosis.clues[0]
    return [
        condition_label(own.condition),
        "none" if own.alpha is None else f"{own.alpha:.3f}",
        gap_text(own.condition.verdict.gap if own.condition.verdict else None),
        own.diagnosis.faults[0] if own.diagnosis.faults else "none named",
        best.statistic,
        f"{best.separation:+.1f}",
    ]


def _prediction(study: StudyDiagnosis, label: str) -> list[Block]:
    found = {name: rank_correlation(*own) for name, own in alpha_against_separation(study.conditions).items()}
    known = {name: correlation for name, correlation in found.items() if correlation is not None}
    if not known:
        return ["The conditions are too few, or their α too alike, to say which statistic predicts it."]
    correlations = dict(sorted(known.items(), key=lambda item: item[1])[:SHOWN_CLUES])
    alphas = [own.alpha for own in study.conditions if own.alpha is not None]
    best, correlation = next(iter(correlations.items()))
    return [
        f"The statistic whose separation best predicts α across the conditions is {best}, with"
        f" Spearman's ρ = {correlation:.2f}; a perfect predictor has -1. Conditions share chips, so ρ has no p-value."
        f" α is below 0.01 in {sum(alpha < 0.01 for alpha in alphas)} of the {len(alphas)}, and those say little.",
        Picture.at_both_widths(
            f"α against the separation of the statistics that predict it best, one point a condition{label}.",
            prediction_figure,
            study.conditions,
            correlations,
        ),
    ]
