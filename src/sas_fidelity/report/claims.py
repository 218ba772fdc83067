"""The paper's claims beside this study's numbers."""

from collections.abc import Sequence
from statistics import median

from sas_fidelity.fidelity.findings import Claim
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.fidelity.records import RunRecord
from sas_fidelity.report.blocks import NOTHING, provenance
from sas_fidelity.report.grouping import is_added, of_figures
from sas_fidelity.report.sections import Section, Statement, Table
from sas_fidelity.report.wording import INTERVALS_COVER, condition_title, measured_sources
from sas_fidelity.study.conditions import CONDITIONS, LOW_ALPHA, MEASURED_PANELS


def claims_section(claims: Sequence[Claim], records: Sequence[RunRecord]) -> Section:
    own = [record for record in of_figures(records, *MEASURED_PANELS) if not is_added(record)]
    about = (
        "Blanford and Williams made three claims from their measurements, each that something raises α. Too little"
        " training also raises α, and the paper does not say how long it trained. So each claim is tested twice: on the"
        " median start after the shortest training, and on the best start after the full one."
    )
    source = ", ".join(measured_sources(own))
    tests = [
        Statement(f"{text} ({source})", _reading([claim for claim in claims if claim.text == text]))
        for text in dict.fromkeys(claim.text for claim in claims)
    ]
    rule = (
        "A claim held if the 95 % interval of the rise lies above 0, and did not if it lies below. It is undecided"
        " where α is too near 0, on both sides, to be told from that of a perfect AUC. The intervals come"
        f" from a joint bootstrap, and cover the {INTERVALS_COVER}. The first two claims also say how high α is:"
    )
    levels = Table(
        "The levels of α, over the networks and densities of each condition. These describe the runs and test"
        " nothing. Runs with no α are left out. Throughout this section an AUC below 0.5 counts as 0.5.",
        ["Condition", "The paper's α", "Training", "Median α", f"Runs below {LOW_ALPHA}", "Higher than alone"],
        [row for name, condition in CONDITIONS.items() if condition.papers_alpha for row in _level_rows(name, own)],
    )
    return Section("The paper's claims", [about, *tests, rule, levels], provenance(own))


def _reading(claims: Sequence[Claim]) -> str:
    """One claim, at both efforts."""
    sentences = list(map(_sentence, claims))
    held = [claim for claim in claims if claim.status == "held"]
    if [claim.training for claim in held] == ["shortest"]:
        least_rise = (held[0].interval or (0, 0))[0]
        full = [claim.interval for claim in claims if claim.training == "full" and claim.interval]
        if full and full[0][1] < least_rise:
            sentences.append("So this effect belongs to short training: it shrinks as the networks learn.")
    return " ".join(sentences)


def _sentence(claim: Claim) -> str:
    opening = f"{claim.status.capitalize()} at the {claim.training} training"
    if claim.alpha_before is None or claim.alpha_after is None:
        return f"{opening}: there are no runs to compare."
    change = f"{claim.alpha_after - claim.alpha_before:+z.3f}"
    change += "; interval {:+z.3f} to {:+z.3f}".format(*claim.interval) if claim.interval else "; too few scenes"
    return (
        f"{opening}: over {claim.pairs} pairs of runs, mean α went from {claim.alpha_before:.3f} to"
        f" {claim.alpha_after:.3f} ({change.replace('-', '−')})."
    )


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
        if record.condition.name == name and run.alpha is not None:
            auc = run.auc if training == "full" else run.short_auc
            alphas[record.condition.density, run.network] = alpha(max(auc or 0, 0.5))
    return alphas
