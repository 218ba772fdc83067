"""Search with Optuna for the network that best tells the classes apart, within the training scenes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import optuna
from optuna.trial import TrialState
from pydantic import ValidationError
from tqdm import tqdm

from sas_fidelity.classifier.architecture import Architecture
from sas_fidelity.classifier.backends import choose_backend
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.devices import DeviceChips, one_torch_thread
from sas_fidelity.classifier.pools import Pools, make_pools
from sas_fidelity.classifier.race import Start
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.search_space import choose_architecture
from sas_fidelity.classifier.split import TooFewChipsError, split_chips
from sas_fidelity.classifier.verdicts import pool_auc
from sas_fidelity.core.errors import InputError
from sas_fidelity.fidelity.jobs import Search
from sas_fidelity.fidelity.metrics import cross_entropy
from sas_fidelity.fidelity.records import Trial
from sas_fidelity.runtime.atomic import write_text
from sas_fidelity.runtime.fingerprints import array_sha256, work_key
from sas_fidelity.runtime.parallel import parallel_map

LEARNING_RATES = (1e-3, 3e-2)
_ROUND = 4  # trials that run side by side. They know only of earlier rounds, so the cores decide nothing.
_RANDOM_TRIALS = 8


def search_networks(stacks: Stacks, search: Search, schedule: Schedule, seed: int, label: str | None) -> list[Trial]:
    """Every trial, of which one has won, within the training pool of this seed. A label shows a progress bar.

    Finished trials are kept in the search's store, and the same search takes them from there.
    """
    found = _Study(_validation_pools(stacks, seed), search, schedule, seed).run(search.trials, label)
    best = max(found, key=lambda trial: trial.merit if trial.state == "complete" else -1)
    return [trial.model_copy(update={"won": trial is best}) for trial in found]


def _validation_pools(stacks: Stacks, seed: int) -> Pools:
    """A copy of the training chips alone, halved again by scene. The half called `test` validates."""
    outer = stacks.split(seed)
    kept = np.split(outer.is_training, [len(stacks.measured)])
    measured, simulated = stacks.measured[kept[0]], stacks.simulated[kept[1]]
    groups = np.split(outer.groups[outer.is_training], [len(measured)])
    try:
        return make_pools(measured, simulated, split_chips(measured, simulated, groups[0], groups[1], seed))
    except TooFewChipsError as error:
        raise TooFewChipsError(f"tuning halves the training pool again, and in that pool {error}") from None


class _Candidate(NamedTuple):
    asked: optuna.Trial
    architecture: Architecture
    learning_rate: float


class _Study:
    """A seeded study in memory. Resuming replays it, with stored trials in place of training."""

    def __init__(self, pools: Pools, search: Search, schedule: Schedule, seed: int) -> None:
        self._chips, self._labels = DeviceChips(pools, "cpu"), pools.test[:, 0]  # trials are small and many
        # Every trial gets a costly network's steps, so that the pruner compares like with like.
        self._schedule = schedule.model_copy(update={"max_steps": schedule.costly_steps})
        self._seed, self._most_parameters = seed, search.most_parameters
        self._folder = search.store and search.store / self._key()
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, multivariate=False, seed=seed % 2**32),
            # These networks can sit on a plateau at first, so every trial gets the schedule's shortest training.
            pruner=optuna.pruners.MedianPruner(n_startup_trials=_ROUND, n_warmup_steps=schedule.min_steps),
        )
        optuna.logging.set_verbosity(verbosity)

    def run(self, trials: int, label: str | None) -> list[Trial]:
        found: list[Trial] = []
        with one_torch_thread(), tqdm(desc=label, total=trials, disable=label is None, ncols=100) as bar:
            while len(found) < trials:
                found += self._round([self._ask() for _ in range(min(_ROUND, trials - len(found)))])
                bar.update(len(found) - bar.n)
        return found

    def _key(self) -> str:
        """All that decides a trial. The number of trials does not, so a longer search goes on from a shorter one."""
        pools = self._chips.pools
        chips = [(array_sha256(part), part.shape) for part in (*pools.zeta, pools.test)]
        return work_key(chips, self._schedule, self._seed, self._most_parameters)

    def _ask(self) -> _Candidate:
        asked = self._study.ask()
        architecture = choose_architecture(
            lambda name, least, most: asked.suggest_int(name, least, most, log=name in ("pre_pool", "filters")),
            self._chips.pools.zeta[0].shape[1:],
            self._most_parameters,
        )
        return _Candidate(asked, architecture, asked.suggest_float("learning_rate", *LEARNING_RATES, log=True))

    def _round(self, candidates: Sequence[_Candidate]) -> list[Trial]:
        crop = self._chips.pools.crop
        costliest_first = sorted(candidates, key=lambda candidate: -candidate.architecture.flop_per_sample(crop))
        trials = sorted(parallel_map(self._recall_or_train, costliest_first), key=lambda trial: trial.number)
        for candidate, trial in zip(candidates, trials, strict=True):
            self._tell(candidate.asked, trial)
        return trials

    def _recall_or_train(self, candidate: _Candidate) -> Trial:
        if self._folder is None:
            return self._train(candidate)
        path = self._folder / f"trial_{candidate.asked.number}.json"
        try:
            if not path.exists():
                write_text(path, self._train(candidate).model_dump_json())
            return Trial.model_validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: cannot keep the search's trials here ({error.strerror})") from None
        except ValidationError:
            raise InputError(f"{path} is damaged; delete it, and that trial runs again") from None

    def _train(self, candidate: _Candidate) -> Trial:
        """One start, with no restart: a network that dies is a poor candidate."""
        asked, architecture, learning_rate = candidate
        backend, rng = choose_backend(architecture, self._chips), np.random.default_rng([self._seed, 1, asked.number])
        start = Start(architecture, backend, self._chips, self._schedule.at_rate(learning_rate), rng)
        state, curve, loss = "complete", {}, None
        for step in start.course.checks:
            if not start.run(step).is_alive:
                state, loss = "failed", None
                break
            scores = start.test_scores()
            curve[step], loss = pool_auc(scores, self._labels), cross_entropy(scores, self._labels)
            asked.report(curve[step], step)
            if start.has_ended:
                break
            if asked.should_prune():
                state = "pruned"
                break
        return Trial.model_validate(
            {"number": asked.number, "architecture": architecture, "learning_rate": learning_rate, "steps": start.steps}
            | {"state": state, "validation_auc_by_step": curve, "validation_loss": loss}
        )

    def _tell(self, asked: optuna.Trial, trial: Trial) -> None:
        curve = trial.validation_auc_by_step
        if trial.state == "complete":  # one that finished early still sets the standard at later steps
            curve = dict.fromkeys(self._schedule.course(trial.architecture).checks, curve[trial.steps]) | curve
        reported = self._study.get_trials(deepcopy=False)[trial.number].intermediate_values
        for step in sorted(curve.keys() - reported.keys()):
            asked.report(curve[step], step)
        if trial.state == "complete":
            self._study.tell(asked, trial.merit)
        else:  # the sampler would ignore a failure, and try its like again
            self._study.tell(asked, state=TrialState.PRUNED)
