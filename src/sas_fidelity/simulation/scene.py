"""A seabed and its targets, and the pings that a sonar records of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import check_seed, finite_array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Pings
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.scatterers import Ground, Placed, Span, spacing_m
from sas_fidelity.simulation.seabed.relief import Seabed
from sas_fidelity.simulation.streams import Streams
from sas_fidelity.simulation.targets.bodies import Body
from sas_fidelity.simulation.tracing import traced_echoes

MOST_TARGETS, MOST_TRIANGLES = 1000, 10_000_000
_FLAT_SAND = Seabed()


@dataclass(frozen=True)
class Scene:
    """A seabed and the targets that lie on it, for `render` and `masks`."""

    seabed: Seabed = _FLAT_SAND
    targets: Sequence[Body] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.seabed, Seabed):
            raise InputError(f"seabed must be a Seabed, not a {type(self.seabed).__name__}")
        if not isinstance(self.targets, Sequence) or not all(isinstance(target, Body) for target in self.targets):
            raise InputError("targets must be a list of Mesh, Box, Cylinder, Cone, Sphere or Letter")
        if len(self.targets) > MOST_TARGETS:
            raise InputError(f"targets holds {len(self.targets):,}, but the limit is {MOST_TARGETS:,}")
        vars(self)["targets"] = tuple(self.targets)

    def pings(self, sonar: Sonar, x_m: ArrayLike, y_m: ArrayLike, seed: int = 0) -> Pings:
        """Every ping's record of the rectangle that x_m and y_m span. What lies outside it is silent."""
        spans_m = [finite_array(name, axis_m, ("points",)) for name, axis_m in (("x_m", x_m), ("y_m", y_m))]
        if min(map(len, spans_m)) < 2:
            raise InputError("x_m and y_m must each hold the two ends of the seabed, at least")
        return Drawing(self, sonar, seed).pings(sonar, *((float(at_m.min()), float(at_m.max())) for at_m in spans_m))


class Drawing:
    """One random draw of a scene, as finely as a sonar needs. Any rectangle of it can be had alone."""

    seabed: Seabed
    sonar: Sonar
    streams: Streams
    steps_m: tuple[float, float]  # between the ground's scatterers
    cell_m2: float
    targets: list[Placed]

    def __init__(self, scene: Scene, sonar: Sonar, seed: int) -> None:
        for name, value, kind in (("scene", scene, Scene), ("sonar", sonar, Sonar)):
            if not isinstance(value, kind):
                raise InputError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")
        check_seed(seed)
        self.seabed, self.sonar, self.streams = scene.seabed, sonar, Streams(np.random.default_rng(seed))
        if (top_m := self.seabed.span_m[1]) >= (altitude_m := sonar.tx_m[:, 2].min()):
            raise InputError(
                f"the seabed reaches z = {top_m:.3g} m, but must lie under the sonar, at {altitude_m:.3g} m"
            )
        if top_m < -altitude_m:
            raise InputError(
                f"the seabed lies at z = {top_m:.3g} m or lower, far under the image's plane z = 0: give heights "
                "about their mean, not depths"
            )
        self.steps_m = spacing_m(sonar)
        self.cell_m2 = self.steps_m[0] * self.steps_m[1]
        self.targets, n_triangles = [], 0
        for number, body in enumerate(scene.targets):
            self.targets.append(Placed.on(self.seabed, body, f"targets[{number}]", sonar, self.streams))
            if (n_triangles := n_triangles + len(self.targets[-1].solid_m)) > MOST_TRIANGLES:
                raise InputError(f"the first {number + 1} targets pass a scene's limit of {MOST_TRIANGLES:,} triangles")

    @property
    def span_m(self) -> Span:
        """The heights at which anything can seem to be, in the seabed's mirror too."""
        spans_m = [(2 * each.floor_m - each.box_m[1][2], each.box_m[1][2]) for each in self.targets]
        return float(np.min([self.seabed.span_m, *spans_m])), float(np.max([self.seabed.span_m, *spans_m]))

    def ground(self, x_m: Span, y_m: Span) -> Ground:
        return Ground.drawn(self.seabed, x_m, y_m, self.steps_m, self.streams)

    def pings(self, part: Sonar, x_m: Span, y_m: Span) -> Pings:
        """Of the sonar or a part of its pass. Echoes follow its true places; the record holds the nominal ones."""
        ground, true = self.ground(x_m, y_m), part.with_errors(self.streams.of("errors"))
        rough = [target.rough(x_m, y_m, self.cell_m2, self.streams) for target in self.targets]
        smooth = [target.facets(x_m, y_m) for target in self.targets]
        echoes = traced_echoes(true, ground, self.targets, rough, smooth)
        return part.recorded(echoes, self.streams.of(f"noise from {x_m[0]:.3f}, {y_m[0]:.3f}"))
