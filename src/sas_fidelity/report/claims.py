"""The paper's claims beside this study's numbers."""

from collections.abc import Sequence
from statistics import fmean, median

from sas_fidelity.fidelity.findings import Claim
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report.blocks import NOTHING, provenance
from sas_fidelity.report.gaps import gap_of, short_text
from sas_fidelity.report.grouping import by_condition, is_added, of_figures
from sas_fidelity.report.sections import Folded, Mark, Section, Statement, Table
from sas_fidelity.report.wording import INTERVALS_COVER, condition_title, measured_sources
from sas_fidelity.study.conditions import CONDITIONS, LOW_ALPHA, MEASURED_PANELS
from sas_fidelity.study.runs.claims import PapersClaim, papers_claims

_ANSWERS: dict[str, tuple[str, Mark]] = {
    "held": ("yes", "passed"),
    "not held": ("no", "failed"),
    "undecided": ("undecided", "undecided"),
}


def claims_section(claims: Sequence[Claim], records: Sequence[RunRecord]) -> Section:
    own = [record for record in of_figures(records, *MEASURED_PANELS) if not is_added(record)]
    about = (
        "Blanford and Williams made three claims from their measurements, each that something raises α. Too little"
        " training also raises α, and the paper does not say how long it trained. So each is tested twice: on each"
        " network's best start after full training, which gives the mark, and on its median start after the shortest."
    )
    source = ", ".join(measured_sources(own))
    sweep = sorted({record.condition.density for record in own if record.condition.density})
    tests = [
        _statement(f"{papers.question} ({source})", judged, _gap_sentence(papers, own))
        for papers in papers_claims(sweep)
        if (judged := [claim for claim in claims if claim.text == papers.text])
    ]
    rule = (
        "The answer is yes if the 95 % interval of the rise lies above 0, and no if it lies below, provided that α is"
        " high enough on one side to be told from that of a perfect AUC. The intervals come from a joint bootstrap,"
        f" and cover the {INTERVALS_COVER}."
    )
    levels = Table(
        "The levels of α, over the networks and densities of each condition. These describe the runs and test"
        " nothing. Runs with no α are left out. Throughout this section an AUC below 0.5 counts as 0.5.",
        ["Condition", "The paper's α", "Training", "Median α", f"Runs below {LOW_ALPHA}", "Higher than alone"],
        [row for name, condition in CONDITIONS.items() if condition.papers_alpha for row in _level_rows(name, own)],
    )
    return Section(
        "The paper's claims",
        [about, *tests, rule, Folded("How high α is, beside what the paper found", [levels])],
        provenance(own),
    )


def _statement(question: str, claims: Sequence[Claim], gap_sentence: str) -> Statement:
    """One claim, at both efforts."""
    full, short = sorted(claims, key=lambda claim: claim.training)
    sentences = [_sentence(full), _sentence(short)]
    shrank = full.interval and short.interval and full.interval[1] < short.interval[0]
    if short.status == "held" and full.status != "held" and shrank:
        sentences.append("So the rise in α belongs to short training: it shrinks as the networks learn.")
    return Statement(question, " ".join(sentences) + gap_sentence, _ANSWERS[full.status][1])


def _gap_sentence(claim: PapersClaim, records: Sequence[RunRecord]) -> str:
    gaps = {
        (own[0].condition.name, own[0].condition.density): gap for own in by_condition(records) if (gap := gap_of(own))
    }
    pairs = [(gaps[first].value, gaps[second].value) for first, second in claim.rises if {first, second} <= gaps.keys()]
    if not pairs:
        return ""
    before, after = (short_text(fmean(side)) for side in zip(*pairs, strict=True))
    return f" The {'mean ' * (len(pairs) > 1)}gap, which needs no training, went from {before} to {after}."


def _sentence(claim: Claim) -> str:
    opening = f"After {'full' if claim.training == 'full' else 'the shortest'} training: {_ANSWERS[claim.status][0]}"
    if claim.alpha_before is None or claim.alpha_after is None:
        return f"{opening}, because there are no runs to compare, or their scenes are not known."
    before, after, least = claim.alpha_before, claim.alpha_after, claim.least_resolved_alpha
    means = f"Over {claim.pairs} pairs of runs, mean α went from {before:.3f} to {after:.3f}"
    if claim.interval is None:
        return f"{opening}, because the test scenes are too few for an interval. {means}."
    low, high = claim.interval
    if claim.status == "undecided":
        if not (low <= 0 <= high and max(before, after) > (least or 0)):  # its interval would only mislead
            level = "too near 0" if least is None else f"below {least:.2f}"
            return f"{opening}, because α is {level} on both sides, which these scenes cannot tell from 0. {means}."
        opening += ", because the interval of the rise includes 0"
    return f"{opening}. {means} ({after - before:+z.3f}; interval {low:+z.3f} to {high:+z.3f}).".replace("-", "−")


def _level_rows(name: str, records: Sequence[RunRecord]) -> list[list[str]]:
    paper, alone = CONDITIONS[name].papers_alpha or "", CONDITIONS[name].alone
    rows = []
    for training in ("shortest", "full"):
        if own := _alphas(records, name, training):
            below = [value < LOW_ALPHA for value in own.values()]
            higher = [own[run] > value for run, value in _alphas(records, alone, training).items() if run in own]
            counts = (f"{sum(each)} of {len(each)}" if each else NOTHING for each in (below, higher))
            rows.append([condition_title(name), paper, training, f"{median(own.values()):.3f}", *counts])
    return rows


def _alphas(records: Sequence[RunRecord], name: str | None, training: str) -> dict[tuple[int | None, str], float]:
    """One condition's, by density and network."""
    alphas = {}
    for record in records:
        run = record.run
        auc = run.auc if training == "full" else run.short_auc
        if record.condition.name == name and run.alpha is not None and auc is not None:
            alphas[record.condition.density, run.network] = alpha(max(auc, 0.5))
    return alphas
