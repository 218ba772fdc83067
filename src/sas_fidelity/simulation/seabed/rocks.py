"""Loose rocks: half ellipsoids, strewn at random."""

from typing import Annotated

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
    """Diameters are log-normal, with the median diameter_m and the deviation `spread` in their logarithm."""

    per_m2: Annotated[float, Field(ge=0, le=500)] = 0.0
    diameter_m: Annotated[float, Field(gt=0, le=3)] = 0.2
    spread: Annotated[float, Field(ge=0, le=1)] = 0.4
    height_ratio: Annotated[float, Field(gt=0, le=2)] = 0.4  # to the diameter

    @property
    def widest_m(self) -> float:
        return float(self.diameter_m * np.exp(_MOST_DEVIATIONS * self.spread)) if self.per_m2 else 0.0

    def heights_m(self, x_m: Array, y_m: Array, streams: Streams, name: str) -> Array:
        """(y, x). Each square metre has its own queue of rocks, and a greater density lets more of it grow in."""
        reach_m = _MOST_STRETCH * self.widest_m / 2
        columns, rows = (np.arange(np.floor(at_m[0] - reach_m), at_m[-1] + reach_m, dtype=int) for at_m in (x_m, y_m))
        queue = np.arange(int(self.per_m2 + 6 * np.sqrt(self.per_m2)) + 6)
        address = rows[:, None, None], columns[:, None], queue
        (east, north), (wait, size), (turn, stretch) = (
            streams.uniforms(f"{name} {part}", *address) for part in ("places", "sizes", "shapes")
        )
        # A Poisson process in the density. Its rocks are half grown, on average, as the density passes them.
        grown = np.clip(0.5 + 5 * (1 + np.cumsum(np.log(wait), axis=-1) / self.per_m2), 0, 1)
        deviations = np.clip(ndtri(size), -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        radii_m = grown * self.diameter_m / 2 * np.exp(self.spread * deviations)
        longer = _MOST_STRETCH**stretch
        shapes = [address[1] + east, address[0] + north, radii_m * longer, radii_m / longer, np.pi * turn]
        heights_m = np.zeros((len(y_m), len(x_m)), np.float32)
        _raise_rocks(heights_m, x_m, y_m, np.stack([*shapes, 2 * self.height_ratio * radii_m], axis=-1)[grown > 0])
        return heights_m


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
