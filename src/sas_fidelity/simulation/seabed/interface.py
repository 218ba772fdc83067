"""A rough interface, and the points that each scene draws on it."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Settings
from sas_fidelity.simulation.paths import phasor

Points = tuple[Array, Array, Array]  # x_m, y_m and complex amplitudes, on z = 0
_STRIP_POINTS = 24_000  # drawn and gridded at a time, which keeps both in the cache and memory flat in the density


def batched(strips: Iterable[Points], count: int) -> Iterator[Points]:
    """The same points, `count` strips at a time."""
    remaining = iter(strips)
    while batch := list(islice(remaining, count)):
        x_m, y_m, amplitudes = map(np.concatenate, zip(*batch, strict=True))
        yield x_m, y_m, amplitudes


class Interface(Settings):
    """A rectangle of z = 0 that scatters by Lambert's law, with the parameter μ."""

    x_m: tuple[float, float]
    y_m: tuple[float, float]
    lambert: PositiveFloat

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if self.x_m[0] >= self.x_m[1] or self.y_m[0] >= self.y_m[1]:
            raise ValueError("x_m and y_m must each run from low to high")
        return self

    @property
    def area_m2(self) -> float:
        return (self.x_m[1] - self.x_m[0]) * (self.y_m[1] - self.y_m[0])

    def n_points(self, density_per_m: float) -> int:
        return max(1, round(self.area_m2 * density_per_m**2))

    def draw_points(self, density_per_m: float, rng: np.random.Generator) -> Iterator[Points]:
        """density² points a square metre, at uniformly random places, in strips of ascending x."""
        count = self.n_points(density_per_m)
        edges_m = np.linspace(*self.x_m, 2 + count // _STRIP_POINTS)
        shares = rng.multinomial(count, np.full(len(edges_m) - 1, 1 / (len(edges_m) - 1)))
        for strip_m, share in zip(pairwise(edges_m.tolist()), shares, strict=True):
            x_m, y_m = (low + (high - low) * rng.random(share, np.float32) for low, high in (strip_m, self.y_m))
            yield x_m, y_m, self._amplitudes(share, count, rng)

    def draw_gaussian_field(self, spacing_m: float, rng: np.random.Generator) -> Iterator[Points]:
        """The dense limit: Gaussians on a regular grid are white noise to wavelengths above four spacings."""
        axes_m = []
        for low_m, high_m in (self.x_m, self.y_m):
            cells = int(np.ceil((high_m - low_m) / spacing_m))
            axes_m.append(low_m + (high_m - low_m) * (np.arange(cells) + 0.5) / cells)
        along_m, across_m = (axis_m.astype(np.float32) for axis_m in axes_m)
        count = along_m.size * across_m.size
        for strip_m in np.array_split(along_m, 1 + count // _STRIP_POINTS):
            x_m, y_m = np.repeat(strip_m, across_m.size), np.tile(across_m, strip_m.size)
            yield x_m, y_m, self._amplitudes(x_m.size, count, rng)

    def _amplitudes(self, share: int, count: int, rng: np.random.Generator) -> Array:
        """`share` unit circular Gaussians times sqrt(μ area / count). The grazing angles are applied ping by ping."""
        # An exponential intensity with a uniform phase is the same law as two normals, and quicker to draw.
        intensities = self.lambert * self.area_m2 / count * rng.standard_exponential(share, np.float32)
        return np.asarray(np.sqrt(intensities) * phasor(rng.random(share, np.float32)))
