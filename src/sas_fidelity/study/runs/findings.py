"""Read the controls, and test the paper's three claims against this study's own runs."""

from sas_fidelity.fidelity.claims import judge_claim
from sas_fidelity.fidelity.evaluation import judge_control
from sas_fidelity.fidelity.findings import Claim, Findings
from sas_fidelity.fidelity.relabelling import LEVEL
from sas_fidelity.study.common.folders import About, why_left_out
from sas_fidelity.study.common.plan import Plan
from sas_fidelity.study.runs.claims import papers_claims
from sas_fidelity.study.runs.training import Trained


def find(plan: Plan, trained: Trained) -> Findings:
    abouts = {own: About.read(own.folder) for own in trained.controls}
    controls = [
        judge_control(
            result.job.condition.name, f"measured {own.part}", result.outcomes, about.grouped, LEVEL / len(abouts)
        )
        for own, about in abouts.items()
        for result in trained.controls[own]
    ]
    in_order = sorted(plan.pairings, key=lambda own: (own.figure, own.condition))
    return Findings(
        measured_source=" + ".join(dict.fromkeys(about.source for about in abouts.values())),
        controls=controls,
        left_out={own.condition: reason for own in in_order if (reason := why_left_out(*own.folders))},
        claims=_claims(plan.sweep, trained, grouped=all(about.grouped for about in abouts.values())),
    )


def _claims(sweep: list[int], trained: Trained, grouped: bool) -> list[Claim]:
    """The claims resample scenes, so those must be known."""
    outcomes = {(own.condition, own.density): result.outcomes for own, result in trained.conditions.items() if grouped}
    claims = []
    for text, _, steps in papers_claims(sweep):
        served = [(before, after) for before, after in steps if before in outcomes and after in outcomes]
        pairs = [pair for before, after in served for pair in zip(outcomes[before], outcomes[after], strict=True)]
        claims += [judge_claim(text, pairs, "shortest"), judge_claim(text, pairs, "full")]
    return claims
