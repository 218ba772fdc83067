"""Read the controls, and test the paper's three claims against this study's own runs."""

from pathlib import Path

from sas_fidelity.classifier.outcome import Outcome, read_outcome
from sas_fidelity.fidelity.claims import judge_claim
from sas_fidelity.fidelity.evaluation import judge_control
from sas_fidelity.fidelity.findings import Claim, Control, Findings, write_findings
from sas_fidelity.fidelity.relabelling import LEVEL
from sas_fidelity.stages.conditions import models_name
from sas_fidelity.stages.project import About, Density, Params, why_left_out

MODELS = Path("models")
_CONTROLLED = ("measured_targets", "measured_background")
_MEASURED_CONDITIONS = ("targets", "targets_on_background", "background", "background_with_targets")


def main(out: str) -> None:
    params = Params()
    densities = sorted(set(params.read("sweep.densities", list[Density])))
    sets = {chips: About.read(folder) for chips in _CONTROLLED if (folder := MODELS / "controls" / chips).exists()}
    reasons = {name: why_left_out(MODELS / models_name(name, densities[0])) for name in _MEASURED_CONDITIONS}
    grouped = all(about.grouped for about in sets.values())  # the claims resample scenes, so they must be known
    findings = Findings(
        measured_source=" + ".join(dict.fromkeys(about.source for about in sets.values())),
        controls=[_control(chips, name, sets) for chips in sets for name in ("early_late", "blurred")],
        left_out={name: reason for name, reason in reasons.items() if reason},
        claims=_claims(densities, grouped),
    )
    write_findings(Path(out), findings)


def _control(chips: str, name: str, sets: dict[str, About]) -> Control:
    outcomes = _outcomes(f"controls/{chips}/{name}")
    return judge_control(name, chips.replace("_", " "), outcomes, sets[chips].grouped, LEVEL / len(sets))


def _claims(densities: list[int], grouped: bool) -> list[Claim]:
    backgrounds = ("background", "background_with_targets")
    comparisons = {
        "A measured background raises the targets' α": [("targets", "targets_on_background")],
        "Measured targets raise the backgrounds' α": [
            (f"background-{d}", f"background_with_targets-{d}") for d in densities
        ],
        "α rises from the lowest density to the highest": [
            (f"{name}-{densities[0]}", f"{name}-{densities[-1]}") for name in backgrounds if len(densities) > 1
        ],
    }
    claims = []
    for text, conditions in comparisons.items():
        served = [names for names in conditions if grouped and not why_left_out(*(MODELS / name for name in names))]
        pairs = [pair for before, after in served for pair in zip(_outcomes(before), _outcomes(after), strict=True)]
        claims += [judge_claim(text, pairs, "shortest"), judge_claim(text, pairs, "full")]
    return claims


def _outcomes(folder: str) -> list[Outcome]:
    return [read_outcome(path) for path in sorted((MODELS / folder).glob("*.h5"))]
