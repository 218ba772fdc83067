"""Run records with invented scores, for testing reports and tracking without training anything."""

import hashlib

import numpy as np
from scipy.stats import norm

from sas_fidelity.fidelity.findings import Claim, Control, Findings, Gap, Verdict
from sas_fidelity.fidelity.intervals import alpha_interval
from sas_fidelity.fidelity.metrics import alpha
from sas_fidelity.fidelity.records import FALSE_POSITIVE_RATES, Condition, Run, RunRecord
from sas_fidelity.study.conditions import CONDITIONS

SIZES = [3321, 1029, 1455, 629, 93, 3425, 1161, 193, 1657, 7441, 369, 257, 118, 37]
NETWORKS = dict(zip("ABCDEFGHIJKLMN", SIZES, strict=True))
FIGURES = {name: pairing.figure for name, pairing in CONDITIONS.items()}
SETTINGS = {"training.min_steps": "300", "sonar.start_hz": "30000", "sonar.stop_hz": "10000"}
SETTINGS |= {"sonar.temperature_c": "20"}


def made_up_record(
    name="background", network="K", auc=0.9, *, density=128, parameters=369, steps=300, status="trained", **fields
):
    """One record; `auc=None` makes a failed one. Other keywords are fields of the record, its run or its condition."""
    failed = auc is None
    own = {field: fields.pop(field) for field in ("settings", "hashes", "weights") if field in fields}
    of_run = {field: fields.pop(field) for field in ("tuned", "repeat_aucs", "runner_up_auc") if field in fields}
    if not failed:
        low, high = _interval(auc)
        of_run |= {"auc_low": low, "auc_high": high, "p_value": 0.001 if low > 0.5 else 0.4}
        if status != "likely leak":
            of_run |= dict(zip(("alpha_low", "alpha_high"), alpha_interval(low, high), strict=True))
        of_run |= {
            "short_steps": 100,
            "short_aucs": [auc - drop for drop in (0.01, 0.03, 0.2)],
            "total_steps": steps + 200,
        }
    condition = {
        "name": name,
        "figure": FIGURES.get(name),
        "density": None if name.startswith("targets") else density,
        "measured_source": "none" if name == "dense_limit" else "stand-in",
        "gain_db": -1.3 if name in ("targets_on_background", "background_with_targets") else None,
        "chip_mean_auc": 0.62 if name == "targets" else 0.55,
        "speckle_auc": 0.71,
    }
    separation = 0 if failed else np.sqrt(2) * norm.ppf(np.clip(auc, 1e-12, 1 - 1e-12))
    rates = norm.cdf(separation + norm.ppf(np.clip(FALSE_POSITIVE_RATES, 1e-4, 1)))
    checks = range(100, steps + 1, 100)
    run = Run(
        network=network,
        parameters=parameters,
        steps=steps,
        status="failed" if failed else status,
        restarts=3 if failed else 0,
        auc=auc,
        alpha=None if failed or status == "likely leak" else float(alpha(auc)),
        test_loss=None if failed else 1 - auc,
        true_positive_rates=[] if failed else rates.tolist(),
        training_loss=(0.7 * np.exp(-np.arange(steps) / 200)).tolist(),
        auc_by_step={} if failed else {step: auc - (auc - 0.5) * (1 - step / steps) ** 4 for step in checks},
        **of_run,
    )
    hashes = {part: hashlib.sha256(part.encode()).hexdigest() for part in ("code", "measured", "simulated")}
    defaults = {"settings": {"training.learning_rate": "0.01"}, "hashes": hashes, "weights": None}
    return RunRecord(condition=Condition(**condition | fields), run=run, **defaults | own)


def made_up_study(networks=NETWORKS, densities=(32, 64, 128, 256, 512), *, easy=False, seed=0):
    """A whole study. In an `easy` one most α are 0; otherwise they spread, and some runs fail or leak."""
    random = np.random.default_rng(seed)
    cheap = list(networks)[len(networks) // 2 :]
    records = []
    for name in FIGURES:
        for density in [0] if name.startswith("targets") else densities:
            for network in cheap if name == "dense_limit" else networks:
                hardness = (density or 200) / 512 * (1 if "_" in name else 0.2)
                auc = 1 - 0.5 * hardness * random.uniform(0.2, 1)
                if easy and name != "dense_limit":
                    auc = 1.0 if random.random() < 0.8 else 1 - 0.1 * (1 - auc)
                luck = 1 if easy else random.random()
                auc = None if luck < 0.03 else 0.27 if luck < 0.05 else auc
                status = "likely leak" if auc == 0.27 else "still learning" if luck < 0.15 else "trained"
                fields = {"density": density, "parameters": networks[network], "steps": 300 if auc == 1 else 1200}
                fields |= {
                    "settings": SETTINGS,
                    "verdict": made_up_verdict(1 - 0.1 * hardness, gap=32 / (density or 64)),
                }
                records.append(made_up_record(name, network, auc, status=status, **fields))
    return records


def made_up_verdict(auc=0.9, finding="told apart", gap=None):
    chosen = {"finding": finding, "classifier": "K", "classifiers": 15, "test_scenes": 16, "auc": auc}
    if gap is not None:
        chosen["gap"] = Gap(value=gap, low=0.9 * gap - 0.002, high=1.1 * gap + 0.002, p_value=0.001)
    if not finding.endswith("told apart"):
        return Verdict(**chosen, p_value=0.002 if finding == "likely leak" else None)
    intervals = {"auc_interval": _interval(auc), "alpha_interval": alpha_interval(*_interval(auc))}
    p_value = 0.001 if finding == "told apart" else 0.4
    return Verdict(**chosen, **intervals, alpha=alpha(auc), p_value=p_value, detectable_auc=0.66)


def made_up_findings(*failed):
    """Controls pass, unless they are named. One claim holds at the shortest training and is undecided at the full."""
    controls = [
        Control(name=name, chips="measured background", status=status, verdict=made_up_verdict(*result))
        for name in ("early_late", "blurred")
        for status in ["failed" if name in failed else "passed"]
        for result in [(0.97,) if (name == "blurred") == (status == "passed") else (0.53, "not told apart")]
    ]
    claim = {"text": "α rises from the lowest density to the highest", "pairs": 28, "alpha_before": 0.1}
    claims = [
        Claim(**claim, training="shortest", status="held", alpha_after=0.4, interval=(0.2, 0.35)),
        Claim(**claim, training="full", status="undecided", alpha_after=0.12, interval=(-0.03, 0.06)),
    ]
    return Findings(measured_source="stand-in", controls=controls, claims=claims)


def _interval(auc):
    reach = 0.2 * (auc * (1 - auc)) ** 0.5
    return max(auc - reach - 0.02, 0), min(auc + reach, 1)
