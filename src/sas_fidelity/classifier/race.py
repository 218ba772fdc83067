"""Several starts of one network, raced on the training pool alone, so that α does not hang on one draw of weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import Tensor

from sas_fidelity.classifier.architecture import Architecture, Design, OwnModel
from sas_fidelity.classifier.backends import Backend
from sas_fidelity.classifier.devices import DeviceChips
from sas_fidelity.classifier.network import initial_weights, mirrored
from sas_fidelity.classifier.outcome import Status
from sas_fidelity.classifier.schedule import Schedule
from sas_fidelity.classifier.stepper import Adam
from sas_fidelity.classifier.verdicts import is_dead, is_still_learning, pool_auc
from sas_fidelity.core.checks import Array

_FEWEST_STARTS = 3  # for a median at the short effort
_CLEAR_LEAD = 0.1  # in training AUC


class Start:
    """One draw of weights, with its own batches. At each check it keeps the plain weights, and their training AUC."""

    def __init__(
        self,
        design: Design | OwnModel,
        backend: Backend,
        chips: DeviceChips,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> None:
        self._backend, self._pools, self._schedule, self._rng = backend, chips.pools, schedule, rng
        self._design, self.course = design, schedule.course(design)
        self._adam = Adam.starting_from(initial_weights(design, chips.cut(self._draw(1)[0]), rng, chips.pools.classes))
        self.losses = np.empty(0, np.float32)
        self.weights: dict[int, Tensor] = {}
        self.aucs: dict[int, float] = {}  # none at the check that found it dead

    @property
    def steps(self) -> int:
        return len(self.losses)

    @property
    def is_alive(self) -> bool:
        return len(self.aucs) == len(self.weights)

    @property
    def auc(self) -> float:
        """On the training pool, at the latest check; 0 if that found it dead."""
        return self.aucs.get(self.steps, 0)

    @property
    def separates(self) -> bool:
        return self.auc == 1

    @property
    def has_ended(self) -> bool:
        """By death, by separating the pool after the fewest steps, or at the most steps."""
        is_done = self.separates and self.steps >= self._schedule.min_steps
        return is_done or not self.is_alive or self.steps == self.course.checks[-1]

    @property
    def status(self) -> Status:
        if not self.is_alive:
            return "failed"
        return "still learning" if is_still_learning(self.losses, self.aucs) else "trained"

    def run(self, until: int | None = None) -> "Start":
        """Train on to that check, or by default until it has ended."""
        labels = self._pools.training[:, 0]
        for step in self.course.checks:
            if self.has_ended or not self.steps < step <= (until or step):
                continue
            rates = self.course.rates[self.steps : step]
            self.losses = np.append(self.losses, self._backend.learn(self._adam, self._draw(len(rates)), rates))
            self.weights[step], scores = self._backend.assess(self._adam.weights)
            if not is_dead(scores, labels):
                self.aucs[step] = pool_auc(scores, labels)
        return self

    def mirrored_auc(self) -> float:
        """On the training pool's mirror images, whose speckle it cannot have learnt by heart."""
        assert isinstance(self._design, Architecture)  # ResNet-18 does not race
        scores = self._backend.scores(mirrored(self._design, self.weights[self.steps]), self._pools.training)
        return pool_auc(scores, self._pools.training[:, 0])

    def test_scores(self, step: int | None = None) -> Array:
        """Logits (test chips,) at a check, by default the latest."""
        return self._backend.scores(self.weights[step or self.steps], self._pools.test)

    def _draw(self, steps: int) -> Array:
        return self._pools.draw(self._rng, steps, self._schedule.batch_size)


class Race(NamedTuple):
    starts: list[Start]
    winner: Start  # dead only if all are
    runner_up: Start | None  # not yet run to its end, if the winner separated the pool
    restarts: int


def race(new_start: Callable[[], Start], max_restarts: int) -> Race:
    """Every start takes the short effort, and then the heat; the best two then run to the end.

    Effort goes only where the pool is not yet separated: three starts serve if all separate it at the short effort,
    and the heat and the final each end as soon as one start does.
    """
    starts = [new_start()]
    course = starts[0].course
    starts[0].run(course.checks[0])
    while len(starts) < course.starts and (len(starts) < _FEWEST_STARTS or not all(own.separates for own in starts)):
        starts.append(new_start().run(course.checks[0]))
    for start in _best_first(starts):
        if any(own.separates for own in starts):
            break
        start.run(course.heat_steps)

    waiting, finished = _best_first(starts), list[Start]()
    while waiting and len(finished) < 2 and not any(own.separates for own in finished):
        if (start := waiting.pop(0).run()).is_alive:
            finished.append(start)
    restarts = 0
    while not finished and restarts < max_restarts:
        restarts += 1
        starts.append(new_start().run())
        finished = _best_first(starts[-1:])
    winner, *others = [*_in_final_order(finished), *waiting] or starts[-1:]
    return Race(starts, winner, others[0] if others else None, restarts)


def _in_final_order(finished: list[Start]) -> list[Start]:
    """A small lead on the training pool is as likely to come from memory as from insight, so the mirror decides."""
    ranked = _best_first(finished)
    if len(ranked) < 2 or ranked[0].separates or ranked[0].auc - ranked[1].auc > _CLEAR_LEAD:
        return ranked
    return sorted(ranked, key=Start.mirrored_auc, reverse=True)


def _best_first(starts: list[Start]) -> list[Start]:
    """The living, by training AUC, and between equals by the lower loss of late."""
    return sorted((own for own in starts if own.is_alive), key=lambda own: (-own.auc, own.losses[-50:].mean()))
