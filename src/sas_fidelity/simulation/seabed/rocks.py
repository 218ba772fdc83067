"""What is strewn on a seabed at random: rocks, which are half ellipsoids, and shells, which are points."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import ndtri

from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Checked
from sas_fidelity.runtime.compiling import cached_njit
from sas_fidelity.simulation.streams import Streams

_MOST_DEVIATIONS = 2.5  # of a rock's size
_MOST_STRETCH = 1.4  # of its length, over its mean diameter


class Rocks(Checked):
    """Rocks strewn at random, which have relief and cast shadows.

    Diameters are log-normal, with the median diameter_m and the deviation `spread` in their logarithm.
    """

    per_m2: Annotated[float, Field(ge=0, le=500)] = 0.0
    diameter_m: Annotated[float, Field(gt=0, le=3)] = 0.2
    spread: Annotated[float, Field(ge=0, le=1)] = 0.4
    height_ratio: Annotated[float, Field(gt=0, le=2)] = 0.4  # height over diameter

    @property
    def widest_m(self) -> float:
        return float(self.diameter_m * np.exp(_MOST_DEVIATIONS * self.spread)) if self.per_m2 else 0.0

    def heights_m(self, x_m: Array, y_m: Array, streams: Streams, name: str) -> Array:
        """(y, x)."""
        rocks = _strewn(self.per_m2, x_m, y_m, _MOST_STRETCH * self.widest_m / 2, streams, name)
        deviations = np.clip(rocks.deviations, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        radii_m = rocks.grown * self.diameter_m / 2 * np.exp(self.spread * deviations)
        longer = _MOST_STRETCH**rocks.stretch
        shapes = [rocks.x_m, rocks.y_m, radii_m * longer, radii_m / longer, np.pi * rocks.turn]
        heights_m = np.zeros((len(y_m), len(x_m)), np.float32)
        _raise_rocks(heights_m, x_m, y_m, np.column_stack([*shapes, 2 * self.height_ratio * radii_m]))
        return heights_m


class Shells(Checked):
    """Scatterers too small to be resolved or to cast a shadow. Their strengths are normal in decibels."""

    per_m2: Annotated[float, Field(ge=0, le=500)] = 0.0
    strength_db: Annotated[float, Field(ge=-200, le=20)] = -50.0  # the median of Lambert's μ times the area in m²
    spread_db: Annotated[float, Field(ge=0, le=20)] = 5.0

    def lambert(self, x_m: Array, y_m: Array, streams: Streams, name: str) -> Array:
        """(y, x): what they add to Lambert's μ, each in the cell that it lies in."""
        steps_m = x_m[1] - x_m[0], y_m[1] - y_m[0]
        shells = _strewn(self.per_m2, x_m, y_m, max(steps_m), streams, name)
        strengths_m2 = shells.grown * 10 ** ((self.strength_db + self.spread_db * shells.deviations) / 10)
        edges_m = [
            (at_m[0] - step_m / 2, at_m[-1] + step_m / 2) for at_m, step_m in zip((x_m, y_m), steps_m, strict=True)
        ]
        summed_m2 = np.histogram2d(shells.y_m, shells.x_m, (len(y_m), len(x_m)), edges_m[::-1], weights=strengths_m2)[0]
        return np.asarray(summed_m2 / np.prod(steps_m), np.float32)


class _Strewn(NamedTuple):
    """Each (things,). `deviations` are unit Gaussians, and `turn` and `stretch` are uniform from 0 to 1."""

    x_m: Array
    y_m: Array
    grown: Array
    deviations: Array
    turn: Array
    stretch: Array


def _strewn(per_m2: float, x_m: Array, y_m: Array, reach_m: float, streams: Streams, name: str) -> _Strewn:
    """Those within reach of a grid. Each square metre has its own queue, and a greater density lets more grow in."""
    columns, rows = (np.arange(np.floor(at_m[0] - reach_m), at_m[-1] + reach_m, dtype=int) for at_m in (x_m, y_m))
    address = rows[:, None, None], columns[:, None], np.arange(int(per_m2 + 6 * np.sqrt(per_m2)) + 6)
    (east, north), (wait, size), (turn, stretch) = (
        streams.uniforms(f"{name} {part}", *address) for part in ("places", "sizes", "shapes")
    )
    # A Poisson process in the density. Its members are half grown, on average, as the density passes them.
    grown = np.clip(0.5 + 5 * (1 + np.cumsum(np.log(wait), axis=-1) / per_m2), 0, 1)
    parts = address[1] + east, address[0] + north, grown, ndtri(size), turn, stretch
    return _Strewn(*(part[grown > 0] for part in parts))


@cached_njit(nogil=True, fastmath=True, error_model="numpy")
def _raise_rocks(heights_m: Array, x_m: Array, y_m: Array, rocks: Array) -> None:
    """Each row of `rocks` is a centre's x and y, the two semi-axes, the heading of the longer, and the height."""
    for east_m, north_m, long_m, short_m, heading_rad, top_m in rocks:
        cosine, sine = np.cos(heading_rad), np.sin(heading_rad)
        columns = range(np.searchsorted(x_m, east_m - long_m), np.searchsorted(x_m, east_m + long_m))
        for row in range(np.searchsorted(y_m, north_m - long_m), np.searchsorted(y_m, north_m + long_m)):
            for column in columns:
                dx, dy = x_m[column] - east_m, y_m[row] - north_m
                inside = 1 - ((dx * cosine + dy * sine) / long_m) ** 2 - ((dy * cosine - dx * sine) / short_m) ** 2
                heights_m[row, column] = max(heights_m[row, column], top_m * np.sqrt(max(inside, 0.0)))
