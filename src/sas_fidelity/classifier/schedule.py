"""How long and how fast a network is trained."""

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from sas_fidelity.classifier.architecture import Architecture, Design, OwnModel, is_light
from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Settings

_ALWAYS_AFFORDED_STEPS = 1200
_HEAT_SHARE = 12  # the heat is this small a part of a whole start


class Course(NamedTuple):
    """A schedule, as it applies to one network."""

    starts: int
    checks: list[int]  # the steps after which the training pool is scored; the first is the short effort
    heat_steps: int  # one of the checks
    rates: Array  # (most steps,)


class Schedule(Settings):
    """Adam on balanced batches: at least `min_steps`, then on until the training pool is separated, or `max_steps`.

    A costly network gets a quarter of `max_steps`, but no fewer than 1200 unless that is lower. Up to `starts` starts
    race. If all of them die, up to `max_restarts` more follow.
    """

    model_config = ConfigDict(strict=True)

    learning_rate: float = Field(default=0.01, gt=0, le=1)
    batch_size: int = Field(default=32, ge=4, le=4096, multiple_of=2)
    min_steps: int = Field(default=300, ge=1)
    max_steps: int = Field(default=4800, ge=1, le=1_000_000)
    check_every: int = Field(default=100, ge=1)
    starts: int = Field(default=8, ge=1, le=100)
    max_restarts: int = Field(default=3, ge=0, le=100)
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.max_steps < self.min_steps:
            raise ValueError(f"max_steps ({self.max_steps}) must be at least min_steps ({self.min_steps})")
        return self

    @property
    def short_steps(self) -> int:
        """The fixed short effort: up to the first check."""
        return min(self.check_every, self.min_steps)

    @property
    def costly_steps(self) -> int:
        """The most steps of a network that is not light: a quarter of `max_steps`, but no fewer than 1200 of them."""
        return max(self.max_steps // 4, min(self.max_steps, _ALWAYS_AFFORDED_STEPS), self.min_steps)

    def at_rate(self, learning_rate: float) -> "Schedule":
        return self.model_copy(update={"learning_rate": learning_rate})

    def course(self, design: Design | OwnModel) -> Course:
        """The rate holds for half of the most steps T, and then falls as sin²(π t / T), so that the weights settle."""
        steps = self.max_steps if is_light(design) or isinstance(design, OwnModel) else self.costly_steps
        stride = self.check_every * (steps // self.costly_steps)
        checks = sorted({self.short_steps, self.min_steps, *range(stride, steps, stride), steps})
        heat_steps = next(check for check in checks if check * _HEAT_SHARE >= steps)
        rates = self.learning_rate * np.sin(np.pi * np.maximum(np.arange(steps) / steps, 0.5)) ** 2
        if not isinstance(design, Architecture):  # too costly to race
            return Course(1, checks, heat_steps, design.learning_rate_factor * rates)
        return Course(self.starts, checks, heat_steps, rates)
