"""How well `sf.fit` finds hidden parameters of the made-up mines, beside Optuna's TPE and sbi's NPE.

python -m benchmarks.fitting recovery|peers [--trials N] [--first-seed N]
"""

import argparse
import time
import zlib
from collections.abc import Callable

import numpy as np

import sas_fidelity as sf
from benchmarks.mines import Mines, draw
from sas_fidelity.classifier.normalisation import needed_range_db, normalise
from sas_fidelity.core.checks import Array
from sas_fidelity.fitting.moments import Moments, Objective
from sas_fidelity.statistics.bank import chip_statistics

RANGES = {
    "resolution_px": (0.5, 1.6),
    "texture_db": (0.0, 5.0),
    "highlight_db": (6.0, 20.0),
    "shadow_db": (-24.0, 0.0),
    "shadow_length": (0.4, 1.8),
}
LOW, HIGH = np.array(list(RANGES.values())).T
MEASURED_SCENES, SIMULATED_SCENES = 24, 12
# The seed with which a simulator draws, from its parameters and the seed that it was given.
HABITS: dict[str, Callable[[dict, int], int]] = {
    "smooth": lambda values, seed: seed,
    "redraws": lambda values, seed: zlib.crc32(repr((values, seed)).encode()),
    "ignores its seed": lambda values, seed: 7,
}


def named(shares: Array) -> dict[str, float]:
    return dict(zip(RANGES, (LOW + shares * (HIGH - LOW)).tolist(), strict=True))


def hidden(trial: int):
    """Shares of the ranges, and the chips that play the measurements."""
    shares = np.random.default_rng(trial).uniform(0.15, 0.85, len(RANGES))
    return shares, draw(Mines(**named(shares)), 10**10 + trial, MEASURED_SCENES)


def fitted(trial: int, habit: str) -> tuple[Array, Array, Array, int]:
    """Each parameter's error and its interval's width, as shares of its range; whether that covers; the calls."""
    shares, measured = hidden(trial)

    def simulate(values, seed):
        drawn = draw(Mines(**values), HABITS[habit](values, seed) + trial, SIMULATED_SCENES)
        return drawn.chips, drawn.scenes

    fit = sf.fit(simulate, RANGES, measured.chips, measured.scenes, seed=trial)
    value, low, high = ((fit.table[column].to_numpy() - LOW) / (HIGH - LOW) for column in ("value", "low", "high"))
    return abs(value - shares), high - low, (low <= shares) & (shares <= high), fit.calls


def recovery(trials: range) -> None:
    print("Simulator          trials  all in 10 %  worst, median   most   cover  width  calls")
    covered = []
    for place, habit in enumerate(HABITS):
        own = trials[place :: len(HABITS)]
        errors, widths, covers, calls = map(np.array, zip(*(fitted(trial, habit) for trial in own), strict=True))
        worst = errors.max(axis=1)
        covered += list(covers)
        print(
            f"{habit:18}{len(own):7}{(worst <= 0.1).sum():13}{np.median(worst):15.1%}{worst.max():7.1%}"
            f"{covers.mean():8.0%}{np.median(widths):7.0%}  {calls.min()} to {calls.max()}",
            flush=True,
        )
    print("Cover:", ", ".join(f"{name} {share:.0%}" for name, share in zip(RANGES, np.mean(covered, 0), strict=True)))


class Problem:
    """What the peers get: the fit's own moments and weights, from all the measured scenes."""

    def __init__(self, trial: int, range_db: float) -> None:
        self.shares, measured = hidden(trial)
        self.objective = Objective(statistics(measured.chips, range_db), measured.scenes)


def statistics(chips: Array, range_db: float) -> Array:
    return chip_statistics(normalise(chips, dynamic_range_db=range_db), range_db)


def moments(shares: Array, seed: int, range_db: float) -> Moments:
    drawn = draw(Mines(**named(shares)), seed, SIMULATED_SCENES)
    return Moments.of(statistics(drawn.chips, range_db), drawn.scenes)


def tpe_errors(problem: Problem, trial: int, range_db: float, budgets: list[int]) -> list[float]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study, errors = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=trial)), []

    def cost(asked):
        shares = np.array([asked.suggest_float(name, 0, 1) for name in RANGES])
        return problem.objective.cost(moments(shares, trial, range_db))

    for budget in budgets:
        study.optimize(cost, budget - len(study.trials))
        errors.append(abs(np.array([study.best_params[name] for name in RANGES]) - problem.shares).max())
    return errors


def npe_errors(problems: list[Problem], range_db: float, budgets: list[int]) -> Array:
    """(problems, budgets), of the posterior's median. One network serves every problem."""
    import torch
    from sbi.inference import NPE
    from sbi.utils import BoxUniform

    torch.manual_seed(0)
    prior = BoxUniform(torch.zeros(len(RANGES)), torch.ones(len(RANGES)))
    shares = prior.sample((max(budgets),))
    seen = torch.tensor(np.array([moments(own.numpy(), seed, range_db).values for seed, own in enumerate(shares)]))
    errors = np.empty((len(problems), len(budgets)))
    for column, budget in enumerate(budgets):
        inference = NPE(prior, show_progress_bars=False, tracker=_NoTracker())
        estimator = inference.append_simulations(shares[:budget], seen[:budget].float()).train()
        for row, problem in enumerate(problems):
            observed = torch.tensor(problem.objective.measured.values).float()[None]
            median = estimator.sample((1000,), observed).detach()[:, 0].median(0).values.clip(0, 1)
            errors[row, column] = abs(median.numpy() - problem.shares).max()
    return errors


class _NoTracker:
    """Or sbi leaves its logs in the current folder."""

    log_dir = None

    def __getattr__(self, name):
        return lambda *arguments, **options: None


def peers(trials: range) -> None:
    budgets = [60, 300, 600]
    range_db = max(needed_range_db(hidden(trial)[1].chips, "linear") for trial in trials)
    problems = [Problem(trial, range_db) for trial in trials]
    print("The worst of the five errors, as a share of its range, in each trial")

    def report(name: str, trial: int, errors, calls) -> None:
        print(f"{name:7}trial {trial}:", "; ".join(map("{:.1%} after {} calls".format, errors, calls)), flush=True)

    try:
        for trial, errors in zip(trials, npe_errors(problems, range_db, budgets), strict=True):
            report("NPE", trial, errors, budgets)
    except ImportError as error:
        print(f"NPE is left out, since {error.name} is not installed")
    for trial, problem in zip(trials, problems, strict=True):
        errors, _, _, calls = fitted(trial, "smooth")
        report("sf.fit", trial, [errors.max()], [calls])
        report("TPE", trial, tpe_errors(problem, trial, range_db, budgets), budgets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["recovery", "peers"])
    parser.add_argument("--trials", type=int)
    parser.add_argument("--first-seed", type=int, default=1000)
    given = parser.parse_args()
    part, usual = {"recovery": (recovery, 36), "peers": (peers, 3)}[given.part]
    part(range(given.first_seed, given.first_seed + (given.trials or usual)))
    print(f"{time.process_time():.0f} CPU seconds")
