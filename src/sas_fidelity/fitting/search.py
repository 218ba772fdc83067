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

_LEAST_STEP, _MOST_STEP = 0.02, 0.25  # shares of a range
_STEP_SIGNAL = 1.2  # what a step should do to the residuals, over their noise
_FIRST_DAMPING, _DAMPING_RATIO = 0.1, 8.0
_WORTH_A_ROUND = 0.1  # of the cost
_CENTRE_CALLS, _TPE_ROUND = 4, 4

Ask = Callable[[Sequence[tuple[Point, int]]], list[Moments | None]]  # points and seeds; None where a call failed


class Probe(NamedTuple):
    """Calls at one point, each with another seed, and the moments' slopes there: (2 K, ranges), unweighted."""

    point: Point
    calls: list[Moments]
    slopes: Array
    steps: Array


def step_to_least(jacobian: Array, residuals: Array, damping: float, low: Array, high: Array) -> Array:
    """The δ from `low` to `high` with the least |residuals + jacobian δ|² + damping |δ|²."""
    count = jacobian.shape[1]
    if not count:
        return np.zeros(0)
    system = np.vstack([jacobian, damping**0.5 * np.eye(count)])
    return np.asarray(lsq_linear(system, -np.pad(residuals, (0, count)), (low, high), "bvls").x)


def step_from(probe: Probe, objective: Objective) -> Array:
    """No farther than the slopes were measured."""
    shares, reach = probe.point.shares, 1.5 * probe.steps
    jacobian, residuals = objective.weights @ probe.slopes, objective.residuals(*probe.calls)
    return step_to_least(jacobian, residuals, PRIOR, np.maximum(-reach, -shares), np.minimum(reach, 1 - shares))


def _calls_a_probe(space: Space) -> int:
    return 2 * len(space.ranges) + _CENTRE_CALLS


def _calls_a_round(space: Space) -> int:
    return len(space.ranges) + 2 + len(space.ranges) // 6


def call_budget(space: Space, rough: bool) -> tuple[int, int]:
    """The fewest calls that a fit can do with, and the most that it makes unless told."""
    least = 2 + _calls_a_round(space) + 2 * space.other_options + 2 * _calls_a_probe(space)
    usual = max(60, 14 * len(space.ranges) - 10) + 4 * space.other_options
    return least, usual * (3 if rough else 2 if space.choices else 1)


class Outcome(NamedTuple):
    """Two probes near the least cost, and what the other options of each choice would add to it."""

    objective: Objective
    other: Probe
    nearest: Probe
    options: list[tuple[Point, float]]

    def misfit(self, call: Moments) -> float:
        """A call's cost, over what chance would give a perfect simulator."""
        return self.objective.cost(call) / self.objective.noise(self.nearest.calls[0])


class Search:
    """`left` counts the calls that it may still make. It draws only from `rng`, so that a resumed fit repeats it."""

    def __init__(self, space: Space, objective: Objective, ask: Ask, left: int, rng: np.random.Generator) -> None:
        self._space, self._objective, self._ask_all, self.left, self._rng = space, objective, ask, left, rng
        self._steps, self._slopes = np.full(len(space.ranges), _MOST_STEP), None

    def new_seed(self) -> int:
        return int(self._rng.integers(2**31))

    def run(self, point: Point, here: Moments, seed: int, rough: bool) -> Outcome:
        """From a call at `point` with `seed`. One call is left over, for the fitted values."""
        space = self._space
        spare = 1 + 2 * _calls_a_probe(space)
        if rough or (space.choices and space.ranges):
            free = self.left - spare - 2 * space.other_options - _calls_a_round(space)
            point, here = self._explore(point, here, seed, free * 2 // 3 if rough else free // 3)
        while True:
            point, here = self._descend(point, here, seed, spare + 2 * space.other_options)
            options = self._other_options(point, here, seed)
            best, least = min(options, key=lambda option: option[1], default=(point, 0.0))
            if least >= 0:
                break
            ((point, here),) = ((best, own) for own in self._ask_all([(best, seed)]) if own)  # a call already made
            if self.left - spare < space.other_options:
                options = [(other, extra - least) for other, extra in options if other is not best]
                break
        other, nearest = self._settle(point, here, 1)
        return Outcome(self._objective.steadied_by(other.calls + nearest.calls), other, nearest, options)

    def _ask(self, points: Sequence[Point], seeds: Sequence[int]) -> list[Moments | None]:
        self.left -= len(points)
        return self._ask_all(list(zip(points, seeds, strict=True)))

    def _explore(self, point: Point, here: Moments, seed: int, trials: int) -> tuple[Point, Moments]:
        """The best of `trials` of Optuna's TPE, in rounds that know only of earlier rounds."""
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(n_startup_trials=trials // 3, seed=self.new_seed())
        self._objective = self._objective.steadied_by([here])
        study, found = optuna.create_study(sampler=sampler), [(point, here)]
        for done in range(0, trials, _TPE_ROUND):
            asked = [study.ask() for _ in range(min(_TPE_ROUND, trials - done))]
            points = list(map(self._suggested, asked))
            for trial, tried, moments in zip(asked, points, self._ask(points, [seed] * len(points)), strict=True):
                study.tell(trial, self._objective.cost(moments))
                found += [(tried, moments)] if moments else []
        optuna.logging.set_verbosity(verbosity)
        return min(found, key=lambda each: self._objective.cost(each[1]))

    def _suggested(self, trial: Any) -> Point:
        picks = [trial.suggest_categorical(name, range(len(own))) for name, own in self._space.choices.items()]
        return Point(np.array([trial.suggest_float(name, 0, 1) for name in self._space.ranges]), tuple(picks))

    def _descend(self, point: Point, here: Moments, seed: int, spare: int) -> tuple[Point, Moments]:
        """Levenberg and Marquardt's method with one seed, until it gains no more or only `spare` calls are left."""
        count = len(self._steps)
        tries, damping, stalls, signs = _calls_a_round(self._space) - count, _FIRST_DAMPING, 0, np.ones(count)
        while count and stalls < 2 and self.left - spare >= count + tries:
            objective = self._objective = self._objective.steadied_by([here])
            shares, cost = point.shares, objective.cost(here)
            signs = np.where(abs(shares + signs * self._steps - 0.5) > 0.5, -signs, signs)
            points = [point.moved(step) for step in np.diag(signs * self._steps)]
            found = list(zip(points, self._ask(points, [seed] * count), strict=True))
            slopes = np.column_stack([(own or here).values - here.values for _, own in found]) / (signs * self._steps)
            jacobian, dampings = objective.weights @ slopes, damping * _DAMPING_RATIO ** np.arange(tries)
            residuals = objective.residuals(here)
            moves = [step_to_least(jacobian, residuals, own * cost, -shares, 1 - shares) for own in dampings]
            points = [point.moved(move) for move in moves]
            moved = self._ask(points, [seed] * tries)
            costs = list(map(objective.cost, moved))
            damping = dampings[np.argmin(costs)] / 2 if min(costs) < cost else dampings[-1] * 2
            found += [*zip(points, moved, strict=True), (point, here)]
            point, here = min(((at, own) for at, own in found if own), key=lambda each: objective.cost(each[1]))
            self._scale_steps(jacobian, here)
            stalls += objective.cost(here) > (1 - _WORTH_A_ROUND) * cost
            signs = -signs
            self._slopes = slopes
        return point, here

    def _scale_steps(self, jacobian: Array, here: Moments) -> None:
        wanted = _STEP_SIGNAL * self._objective.noise(here) ** 0.5 / (np.linalg.norm(jacobian, axis=0) + 1e-9)
        self._steps = np.clip(wanted, np.maximum(_LEAST_STEP, self._steps / 2), _MOST_STEP)

    def _other_options(self, point: Point, here: Moments, seed: int) -> list[tuple[Point, float]]:
        """The points that differ in one choice, and how much more each would cost once the ranges were fitted again."""
        points = [
            point.picking(choice, option)
            for choice, options in enumerate(self._space.choices.values())
            for option in range(len(options))
            if option != point.picks[choice]
        ]
        weights, shares = self._objective.weights, point.shares
        jacobian = weights[:, :0] if self._slopes is None else weights @ self._slopes

        def least_cost(moments: Moments | None) -> float:
            if moments is None:
                return np.inf
            residuals = self._objective.residuals(moments)
            step = step_to_least(jacobian, residuals, PRIOR, -shares, 1 - shares)
            return float(np.sum((residuals + jacobian @ step) ** 2))

        found, own = self._ask(points, [seed] * len(points)), least_cost(here)
        return [(other, least_cost(moments) - own) for other, moments in zip(points, found, strict=True)]

    def _settle(self, point: Point, here: Moments, spare: int) -> tuple[Probe, Probe]:
        """Two probes with seeds of their own near the least cost; the second is the nearer."""
        probes = [self._probe(point, [here])]
        while True:
            last = probes[-1]
            objective = self._objective.steadied_by(last.calls)
            self._scale_steps(objective.weights @ last.slopes, last.calls[0])
            # Unlike steps draw other scenes from a simulator that ignores its seed, and show where slopes bend.
            self._steps *= 0.8 if len(probes) % 2 else 1
            probes.append(self._probe(last.point.moved(step_from(last, objective)), []))
            if not probes[-1].calls or objective.cost(*probes[-1].calls) > 1.2 * objective.cost(*last.calls):
                return probes[-1], last
            is_near = (abs(step_from(probes[-1], objective)) < self._steps / 2).all()
            if is_near or self.left - spare < _calls_a_probe(self._space):
                return last, probes[-1]

    def _probe(self, point: Point, known: list[Moments]) -> Probe:
        """Central differences, each pair with its own seed. A pair that fails is tried again on either side."""
        steps, slopes = self._steps.copy(), np.zeros((len(self._objective.weights), len(self._steps)))
        missing, calls = list(range(len(steps))), None
        for ends in ((-1, 1), (-0.5, 0), (0, 0.5)):
            pairs = [point.moved(end * np.diag(steps)[index]) for index in missing for end in ends]
            centres = [point] * (_CENTRE_CALLS if calls is None else 0)
            seeds = [seed for seed in (self.new_seed() for _ in missing) for _ in ends]
            found = self._ask(pairs + centres, seeds + [self.new_seed() for _ in centres])
            if calls is None:
                calls = [own for own in found[len(pairs) :] if own] or known
            for place, index in enumerate(missing.copy()):
                lower, upper = found[2 * place : 2 * place + 2]
                width = pairs[2 * place + 1].shares[index] - pairs[2 * place].shares[index]
                if lower and upper and width:
                    slopes[:, index] = (upper.values - lower.values) / width
                    missing.remove(index)
        return Probe(point, calls or [], slopes, steps)
