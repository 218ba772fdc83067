"""The way to the best parameters: Optuna for choices and rough ground, and then damped Gauss-Newton steps.

Steps between the calls that give a slope are large, so that a simulator which redraws its scenes still shows one.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import lsq_linear

from sas_fidelity.core.checks import Array
from sas_fidelity.fitting.moments import Moments, Objective
from sas_fidelity.fitting.space import Point, Space

PRIOR = 4.0  # 1/σ² for a parameter that nothing shows: half of its range

_LEAST_STEP, _ROUGH_STEP, _FIRST_PROBE_STEP, _MOST_STEP = 0.02, 0.05, 0.15, 0.3  # shares of a range
_STEP_SIGNAL = 2.0  # what a step should do to the residuals, over their noise
_FIRST_DAMPING, _DAMPING_RATIO = 0.1, 8.0
_WORTH_A_ROUND = 0.1  # of the cost
_NEAR, _HARM = 2.0, 1.3  # times the cost that chance gives, and times the cost before a step
_CLEAR = 0.05  # the share of the slopes' power that may be noise
_CENTRE_CALLS, _TPE_ROUND = 4, 4

Ask = Callable[[Sequence[tuple[Point, int]]], list[Moments | None]]  # points and seeds; None where a call failed


class Probe(NamedTuple):
    """Calls at one point, each with another seed, and the moments' slopes there: (2 K, ranges), unweighted."""

    point: Point
    calls: list[Moments]
    slopes: Array
    steps: Array


class Outcome(NamedTuple):
    """Two or more probes about the least cost, the nearest last; and what other options would add to that cost."""

    objective: Objective
    probes: list[Probe]
    options: list[tuple[Point, float]]
    may_step: bool = True  # False where a call showed that the slopes mislead

    @property
    def step(self) -> Array:
        """From the nearest probe to the answer, and no farther than the slopes were measured."""
        (point, calls, slopes, steps), objective = self.pooled, self.objective
        low, high = np.maximum(-steps, -point.shares), np.minimum(steps, 1 - point.shares)
        return step_to_least(objective.weights @ slopes, objective.residuals(*calls), PRIOR, low, high) * self.may_step

    @property
    def pooled(self) -> Probe:
        slopes, steps = [own.slopes for own in self.probes], [own.steps for own in self.probes]
        return self.probes[-1]._replace(slopes=np.mean(slopes, axis=0), steps=np.max(steps, axis=0))

    @property
    def slope_noise(self) -> Array:
        """D (probes, 2 K, ranges), weighted: Σ DᵀD is what noise adds to JᵀJ of the pooled slopes."""
        slopes = self.objective.weights @ np.array([own.slopes for own in self.probes])
        return np.asarray((slopes - slopes.mean(0)) / (len(slopes) * (len(slopes) - 1)) ** 0.5)

    def misfit(self, call: Moments) -> float:
        """A call's cost, over what chance would give a perfect simulator."""
        return self.objective.cost(call) / self.objective.noise(self.probes[-1].calls[0])


def step_to_least(jacobian: Array, residuals: Array, damping: float, low: Array, high: Array) -> Array:
    """The δ from `low` to `high` with the least |residuals + jacobian δ|² + damping |δ|²."""
    count = jacobian.shape[1]
    if not count:
        return np.zeros(0)
    system = np.vstack([jacobian, damping**0.5 * np.eye(count)])
    return np.asarray(lsq_linear(system, -np.pad(residuals, (0, count)), (low, high), "bvls").x)


def _calls_a_probe(space: Space) -> int:
    return 2 * len(space.ranges) + _CENTRE_CALLS


def _calls_a_round(space: Space) -> int:
    return len(space.ranges) + 2 + len(space.ranges) // 6


def call_budget(space: Space, rough: bool) -> tuple[int, int]:
    """The fewest calls that a fit can do with, and the most that it makes unless told."""
    least = 3 + _calls_a_round(space) + 2 * space.other_options + 2 * _calls_a_probe(space)
    usual = max(60, 14 * len(space.ranges) - 10) + 10 * space.other_options
    return least, usual * (3 if rough else 1)


class Search:
    """`left` counts the calls that it may still make. It draws only from `rng`, so that a resumed fit repeats it."""

    def __init__(self, space: Space, objective: Objective, ask: Ask, left: int, rng: np.random.Generator) -> None:
        self._space, self._objective, self._ask_all, self._left, self._rng = space, objective, ask, left, rng
        self._steps = np.full(len(space.ranges), _MOST_STEP)
        self._slopes = np.zeros((len(objective.measured.values), len(space.ranges)))

    def new_seed(self) -> int:
        return int(self._rng.integers(2**31))

    def run(self, point: Point, here: Moments, seed: int, rough: bool) -> Outcome:
        """From a call at `point` with `seed`."""
        space = self._space
        spare = 1 + 2 * _calls_a_probe(space) + space.other_options
        if rough or (space.choices and space.ranges):
            free = self._left - spare - space.other_options - _calls_a_round(space)
            point, here = self._explore(point, here, seed, free * 2 // 3 if rough else free // 4)
        self._objective = self._objective.steadied_by([here])
        self._steps[:] = _ROUGH_STEP if rough else _MOST_STEP
        point, here = self._descend(point, here, seed, spare + space.other_options)
        point, here, options = self._choose(point, here, seed, spare)
        if not rough:
            self._steps = np.maximum(self._steps, _FIRST_PROBE_STEP)
        outcome = self._settle(point, here, options)
        nearest, cost = outcome.probes[-1], outcome.objective.cost
        (check,) = self._ask([nearest.point.moved(outcome.step)], [self.new_seed()])
        return outcome._replace(may_step=cost(check) <= _HARM * max(map(cost, nearest.calls)))

    def _ask(self, points: Sequence[Point], seeds: Sequence[int]) -> list[Moments | None]:
        self._left -= len(points)
        return self._ask_all(list(zip(points, seeds, strict=True)))

    def _best(self, found: Sequence[tuple[Point, Moments | None]]) -> tuple[Point, Moments]:
        return min(((point, own) for point, own in found if own), key=lambda each: self._objective.cost(each[1]))

    def _explore(self, point: Point, here: Moments, seed: int, trials: int) -> tuple[Point, Moments]:
        """The best of `trials` of Optuna's TPE, in rounds that know only of earlier rounds."""
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(n_startup_trials=trials // 2, seed=self.new_seed())
        study, found = optuna.create_study(sampler=sampler), list[tuple[Point, Moments | None]]([(point, here)])
        self._objective = self._objective.steadied_by([here])
        for done in range(0, trials, _TPE_ROUND):
            asked = [study.ask() for _ in range(min(_TPE_ROUND, trials - done))]
            points = list(map(self._suggested, asked))
            for trial, tried, moments in zip(asked, points, self._ask(points, [seed] * len(points)), strict=True):
                study.tell(trial, self._objective.cost(moments))
                found.append((tried, moments))
        optuna.logging.set_verbosity(verbosity)
        return self._best(found)

    def _suggested(self, trial: Any) -> Point:
        picks = [trial.suggest_categorical(name, range(len(own))) for name, own in self._space.choices.items()]
        return Point(np.array([trial.suggest_float(name, 0, 1) for name in self._space.ranges]), tuple(picks))

    def _descend(self, point: Point, here: Moments, seed: int, spare: int) -> tuple[Point, Moments]:
        """Levenberg and Marquardt's method with one seed, until it gains no more or only `spare` calls are left."""
        count = len(self._steps)
        tries, damping, stalls, signs = _calls_a_round(self._space) - count, _FIRST_DAMPING, 0, np.ones(count)
        while count and stalls < 2 and self._left - spare >= count + tries:
            objective, shares = self._objective, point.shares
            cost, residuals = objective.cost(here), objective.residuals(here)
            signs = np.where(abs(shares + signs * self._steps - 0.5) > 0.5, -signs, signs)
            aside = [point.moved(step) for step in np.diag(signs * self._steps)]
            found = self._ask(aside, [seed] * count)
            changes = np.column_stack([(own or here).values - here.values for own in found])
            self._slopes, dampings = changes / (signs * self._steps), damping * _DAMPING_RATIO ** np.arange(tries)
            jacobian = objective.weights @ self._slopes
            ahead = [
                point.moved(step_to_least(jacobian, residuals, own * cost, -shares, 1 - shares)) for own in dampings
            ]
            found += self._ask(ahead, [seed] * tries)
            costs = list(map(objective.cost, found[count:]))
            damping = dampings[np.argmin(costs)] / 2 if min(costs) < cost else dampings[-1]
            point, here = self._best([*zip(aside + ahead, found, strict=True), (point, here)])
            stalls, signs = stalls + (objective.cost(here) > (1 - _WORTH_A_ROUND) * cost), -signs
            self._rescale(changes, [here])
            if self._objective.cost(here) < _NEAR * self._objective.noise(here):
                break
        return point, here

    def _rescale(self, changes: Array, calls: list[Moments]) -> None:
        """New weights; and new steps, from the changes over the last ones, less what redrawn scenes alone can give."""
        objective = self._objective = self._objective.steadied_by(calls)
        signal = np.maximum(np.sum((objective.weights @ changes) ** 2, axis=0) - objective.chance(calls[0]), 1e-9)
        factors = _STEP_SIGNAL * (objective.noise(calls[0]) / signal) ** 0.5
        self._steps = np.clip(self._steps * np.clip(factors, 0.5, 2), _LEAST_STEP, _MOST_STEP)

    def _choose(
        self, point: Point, here: Moments, seed: int, spare: int
    ) -> tuple[Point, Moments, list[tuple[Point, float]]]:
        """Change one choice at a time while that pays. Each is judged by its cost once the ranges are fitted again."""
        while True:
            points = [point, *self._space.one_choice_from(point)]
            found = [here, *self._ask(points[1:], [seed] * (len(points) - 1))]
            costs = np.array([self._promised_cost(point, own) for own in found])
            best = int(costs.argmin())
            point, here = points[best], found[best] or here
            if not best or self._left < spare:
                return point, here, list(zip(points, costs - costs[best], strict=True))
            point, here = self._descend(point, here, seed, spare)

    def _promised_cost(self, point: Point, moments: Moments | None) -> float:
        if moments is None:
            return np.inf
        jacobian, residuals = self._objective.weights @ self._slopes, self._objective.residuals(moments)
        step = step_to_least(jacobian, residuals, PRIOR, -point.shares, 1 - point.shares)
        return float(np.sum((residuals + jacobian @ step) ** 2))

    def _settle(self, point: Point, here: Moments, options: list[tuple[Point, float]]) -> Outcome:
        """Probe and step until the steps are short and the slopes are clear. A step that does harm is halved."""
        probes, share = [self._probe(point, [here])], 1.0
        while True:
            best = probes[-1]
            self._rescale(best.slopes * self._steps, best.calls)
            # Unlike steps draw other scenes from a simulator that ignores its seed, and show where slopes bend.
            self._steps *= 0.9 if len(probes) % 2 else 1
            objective = self._objective
            step = share * Outcome(objective, _near(probes), options).step
            new = self._probe(best.point.moved(step), [])
            if not new.calls:  # the step led where the simulator fails
                new = self._probe(best.point, best.calls)
            is_worse = objective.cost(*new.calls) > _HARM * objective.cost(*best.calls)
            probes, share = ([*probes[:-1], new, best], share / 2) if is_worse else ([*probes, new], share)
            near = _near(probes)
            outcome = Outcome(objective.steadied_by([call for own in near for call in own.calls]), near, options)
            if self._left <= _calls_a_probe(self._space) or _is_settled(outcome):
                return outcome

    def _probe(self, point: Point, known: list[Moments]) -> Probe:
        """Central differences, each pair with its own seed. A pair that fails is tried again on either side."""
        steps, slopes = self._steps.copy(), np.zeros_like(self._slopes)
        missing, centres, calls = list(range(len(steps))), [point] * _CENTRE_CALLS, list[Moments]()
        for ends in ((-1, 1), (-0.5, 0), (0, 0.5)):
            pairs = [point.moved(end * np.diag(steps)[index]) for index in missing for end in ends]
            seeds = [seed for seed in (self.new_seed() for _ in missing) for _ in ends]
            found = self._ask(pairs + centres, seeds + [self.new_seed() for _ in centres])
            calls, centres = calls + [own for own in found[len(pairs) :] if own], []
            for place, index in enumerate(missing.copy()):
                lower, upper = found[2 * place : 2 * place + 2]
                width = pairs[2 * place + 1].shares[index] - pairs[2 * place].shares[index]
                if lower and upper and width:
                    slopes[:, index] = (upper.values - lower.values) / width
                    missing.remove(index)
        return Probe(point, calls or known, slopes, steps)


def _near(probes: list[Probe]) -> list[Probe]:
    """The last two, and any whose steps reached well past the last one's point."""
    shares = probes[-1].point.shares
    return [own for own in probes[:-2] if (abs(own.point.shares - shares) < own.steps / 2).all()] + probes[-2:]


def _is_settled(outcome: Outcome) -> bool:
    probe = outcome.pooled
    slopes = np.sum((outcome.objective.weights @ probe.slopes) ** 2)
    is_short = (abs(outcome.step) < probe.steps / 3).all()
    return bool(is_short and np.sum(outcome.slope_noise**2) <= _CLEAR * slopes)
