"""The targets of a scene: their shape, and how each scene redraws their poses."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Protocol

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Settings
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.targets import bodies
from sas_fidelity.simulation.targets.form_function import Solid
from sas_fidelity.simulation.targets.letters import Letter, LetterSizes
from sas_fidelity.simulation.targets.sphere import Sphere


class Target(Protocol):
    def prepared(self, sonar: Sonar) -> Callable[[Sonar, Array, Array, float, int], Array]:
        """The set-up that serves every pass of this sonar. It gives a function for the samples (pings, time).

        That takes one pass, the places_m (copies, 2) and headings_deg (copies,) of the target's copies on z = 0, the
        interface's reflection coefficient, and the most bounces off it.
        """


SHAPES: dict[str, Callable[["Targets"], Target]] = {
    "sphere": lambda targets: Sphere(targets.diameter_m / 2),
    "elastic_sphere": lambda targets: Sphere(targets.diameter_m / 2, targets.solid),
    "O": lambda targets: Letter("O", targets.letter),
    "Q": lambda targets: Letter("Q", targets.letter),
}


class Targets(Settings):
    """Copies of one shape on the interface, each redrawn uniformly inside a square about its nominal (x, y)."""

    nominal_m: Annotated[tuple[tuple[float, float], ...], Field(min_length=1)]
    square_m: NonNegativeFloat
    diameter_m: PositiveFloat  # of a sphere
    reflection: Annotated[float, Field(ge=-1, le=1)]
    shape: Literal[tuple(SHAPES)] = "sphere"  # type: ignore[valid-type]
    heading_deg: float | None = None  # of the Q's tail, from +x toward +y; None draws one for each target
    letter: LetterSizes = LetterSizes()
    solid: Solid = Solid(1150, 2200, 950, loss=0.03)  # of an elastic sphere; assumed for cast polyurethane

    @property
    def target(self) -> Target:
        return SHAPES[self.shape](self)

    def body(self, place_m: Array, heading_deg: float) -> bodies.Body:
        """One copy as a closed surface, which casts its shadow."""
        pose: dict[str, Any] = {"at_m": tuple(place_m), "heading_deg": heading_deg}
        if self.shape in ("O", "Q"):
            return bodies.Letter(letter=self.shape, sizes=self.letter, **pose)
        return bodies.Sphere(diameter_m=self.diameter_m, **pose)

    def draw_poses(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """places_m (targets, 2) and headings_deg (targets,)."""
        count = len(self.nominal_m)
        places_m = self.nominal_m + self.square_m * rng.uniform(-0.5, 0.5, (count, 2))
        return places_m, rng.uniform(0, 360, count) if self.heading_deg is None else np.full(count, self.heading_deg)
