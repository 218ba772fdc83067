"""A seabed and its targets, drawn as the scatterers that every route sums."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError, announce
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation import sight
from sas_fidelity.simulation.paths import MIRROR
from sas_fidelity.simulation.seabed.relief import Seabed
from sas_fidelity.simulation.streams import Streams
from sas_fidelity.simulation.targets.bodies import Body
from sas_fidelity.simulation.targets.triangles import above, bounds, counted, divided, vector_areas

Span = tuple[float, float]

MOST_SCATTERERS = 20_000_000  # of the ground, or of one target, at a time
_FACET_FRESNEL_ZONES = 1 / 6  # a facet's size over sqrt(λR); the wavefront is then flat across it to λ / 100
_FAINTEST_PATH = 1e-3
_LIFT_M = 2e-5  # of a ray's start, off its own surface
_EVEN_STEPS = (0.7548776662, 0.5698402910)  # Roberts's sequence, which covers a square evenly at any length


def looks_aside(sonar: Sonar) -> bool:
    """Whether every ping looks along +y, to within 10°, so that a field of view means something."""
    east, north, _ = sonar.transmitter.axis.T
    return bool(np.all(np.abs(east) <= np.tan(np.radians(10)) * north))


def spacing_m(sonar: Sonar) -> tuple[float, float]:
    """Along x and y: the steps of a grid of Gaussians that this sonar cannot tell from white noise."""
    lowest, highest = 2 * np.array(sonar.band_hz) / sonar.sound_speed_m_s.mean()  # in cycles a metre
    if not looks_aside(sonar):
        return (float(0.5 / highest),) * 2
    span = highest - lowest * np.cos(np.radians(sonar.field_of_view_deg / 2))
    return 0.8 * sonar.resolution_m[0], float(0.9 / span)


class Scatterers(NamedTuple):
    """points_m and unit normals (points, 3), and amplitudes (points,)."""

    points_m: Array
    normals: Array
    amplitudes: Array

    def where(self, chosen: Array | slice) -> Self:
        return type(self)(*(part[chosen] for part in self))

    @property
    def lifted_m(self) -> Array:
        return np.asarray(self.points_m + _LIFT_M * self.normals)


@dataclass(frozen=True, eq=False)
class Ground:
    """A rectangle of seabed on a grid (y, x) that is fixed to the origin, with a Gaussian scatterer in each cell."""

    x_m: Array
    y_m: Array
    heights_m: Array
    normals: Array  # (y, x, 3)
    amplitudes: Array  # sqrt(μ area) times a unit circular Gaussian
    penumbra_m: float

    @classmethod
    def drawn(cls, seabed: Seabed, x_m: Span, y_m: Span, steps_m: tuple[float, float], streams: Streams) -> Self:
        if (count := np.ptp(x_m) * np.ptp(y_m) / np.prod(steps_m)) > MOST_SCATTERERS:
            raise InputError(
                f"{np.ptp(x_m):.3g} by {np.ptp(y_m):.3g} m of seabed is {count:,.0f} scatterers for this sonar, but "
                f"the limit is {MOST_SCATTERERS:,} at a time"
            )
        columns, rows = (
            np.arange(np.floor(low_m / step_m), np.floor(high_m / step_m) + 2, dtype=int)
            for (low_m, high_m), step_m in zip((x_m, y_m), steps_m, strict=True)
        )
        axes_m = columns * steps_m[0], rows * steps_m[1]
        heights_m, lambert = seabed.surface(*axes_m, streams)
        north, east = np.gradient(heights_m, np.float32(steps_m[1]), np.float32(steps_m[0]))
        stretch = np.sqrt(1 + east**2 + north**2)
        normals = np.stack([-east / stretch, -north / stretch, 1 / stretch], axis=-1)
        strengths = np.sqrt(lambert * stretch * (steps_m[0] * steps_m[1]))
        amplitudes = strengths * streams.speckle("speckle", rows[:, None], columns)
        return cls(*axes_m, heights_m, normals, amplitudes, seabed.penumbra_m)

    @cached_property
    def span_m(self) -> Span:
        return float(self.heights_m.min()), float(self.heights_m.max())

    def scatterers(self, rows: slice = slice(None), columns: slice = slice(None)) -> Scatterers:
        """Row after row."""
        cells = rows, columns
        points_m = np.stack(np.broadcast_arrays(self.x_m[columns], self.y_m[rows, None], self.heights_m[cells]), -1)
        return Scatterers(points_m.reshape(-1, 3), self.normals[cells].reshape(-1, 3), self.amplitudes[cells].ravel())

    def cleared(self, points_m: Array, towards: Array) -> Array:
        """(points,), from 0 to 1: how well rays from the points clear the relief."""
        relief = self.heights_m, self.x_m, self.y_m, self.span_m[1]
        return np.asarray(sight.over_relief(*relief, points_m, towards, self.penumbra_m))


class Path(NamedTuple):
    """Whether the sound bounces off the seabed on its way out and on its way back, and what that leaves of it."""

    out: bool
    back: bool
    strength: complex


STRAIGHT = Path(False, False, 1)


@dataclass(frozen=True, eq=False)
class Placed:
    """A target on the seabed. Bounces mirror it in the level floor_m, and `exposed_m` is its part above that."""

    body: Body
    name: str
    solid_m: Array
    exposed_m: Array
    floor_m: float
    paths: list[Path]
    facet_m: float

    @classmethod
    def on(cls, seabed: Seabed, body: Body, name: str, sonar: Sonar, streams: Streams) -> Self:
        """It rests at the seabed's mean height beneath it."""
        solid_m = body.posed(sonar.wavelength_m)
        low_m, high_m = solid_m.min(axis=(0, 1)), solid_m.max(axis=(0, 1))
        x_m, y_m = np.linspace(low_m[:2], high_m[:2] + 1e-6, 32).T.copy()
        beneath_m = seabed.surface(x_m, y_m, streams).heights_m
        solid_m[..., 2] += beneath_m.mean()
        floor_m = float(beneath_m.min())
        if (top_m := solid_m[..., 2].max()) >= (altitude_m := sonar.tx_m[:, 2].min()):
            raise InputError(
                f"{name} reaches z = {top_m:.3g} m, but the sonar is at {altitude_m:.3g} m: check its unit"
            )
        exposed_m = above(solid_m, floor_m)
        if len(exposed_m) == 0:
            announce(f"{name} lies wholly under the seabed, where sound is not followed, so it is silent")
            return cls(body, name, solid_m, exposed_m, floor_m, [STRAIGHT], np.inf)
        range_m = np.linalg.norm(sonar.tx_m - [*body.at_m, floor_m], axis=1)
        grazing_rad = np.arcsin((sonar.tx_m[range_m.argmin(), 2] - floor_m) / range_m.min())
        reflection = seabed.material.reflection(grazing_rad, sonar.wavelength_m)
        paths = [Path(out, back, reflection ** (out + back)) for out in (False, True) for back in (False, True)]
        heard = [path for path in paths if abs(path.strength) > _FAINTEST_PATH]
        facet_m = _FACET_FRESNEL_ZONES * np.sqrt(sonar.wavelength_m * range_m.min())
        return cls(body, name, solid_m, exposed_m, floor_m, heard, facet_m)

    @cached_property
    def box_m(self) -> tuple[Array, Array]:
        """Its lowest and highest x, y and z."""
        return self.solid_m.min(axis=(0, 1)), self.solid_m.max(axis=(0, 1))

    def mirrored(self, points_m: Array) -> Array:
        return np.asarray(points_m * MIRROR + np.array([0, 0, 2 * self.floor_m]))

    def image(self, scatterers: Scatterers, bounced: bool) -> Scatterers:
        """The scatterers as the sonar sees them: straight, or in the seabed's mirror."""
        points_m, normals, amplitudes = scatterers
        return Scatterers(self.mirrored(points_m), normals * MIRROR, amplitudes) if bounced else scatterers

    def in_the_way(self, targets: list["Placed"], bounced: bool) -> Array:
        """The triangles that can hide this target, or its mirror image."""
        solids_m = [target.solid_m for target in targets]
        if not bounced:
            return np.concatenate(solids_m)
        exposed_m = above(np.concatenate(solids_m), self.floor_m)
        return np.concatenate([exposed_m, self.mirrored(exposed_m)[:, ::-1]])

    def facets(self, x_m: Span, y_m: Span) -> tuple[Scatterers, Array]:
        """Its smooth surface over a rectangle: centres whose amplitudes are areas, and the triangles themselves."""
        triangles_m = divided(
            self.exposed_m[_over(*bounds(self.exposed_m), x_m, y_m) & bool(self.body.specular)], self.facet_m
        )
        triangles_m = triangles_m[_over(*bounds(triangles_m), x_m, y_m)]
        outward_m2 = vector_areas(triangles_m)
        areas_m2 = np.linalg.norm(outward_m2, axis=1)
        centres = Scatterers(triangles_m.mean(axis=1), outward_m2 / areas_m2[:, None], self.body.specular * areas_m2)
        return centres, triangles_m

    def rough(self, x_m: Span, y_m: Span, cell_m2: float, streams: Streams) -> Scatterers:
        """Gaussian scatterers over a rectangle, one for each cell_m2 of surface. They stay put on it as it is posed."""
        outward_m2 = vector_areas(self.solid_m)
        areas_m2 = np.linalg.norm(outward_m2, axis=1)
        cells = areas_m2 / cell_m2 * _over(*bounds(self.solid_m), x_m, y_m)
        if cells.sum() > MOST_SCATTERERS:
            raise InputError(
                f"{self.name} has {cells.sum():,.0f} scatterers in view, but the limit is {MOST_SCATTERERS:,}"
            )
        faces, numbers = counted(np.ceil(cells).astype(int))
        starts = streams.uniforms(f"{self.name} places", faces)
        u, v = ((start + step * numbers) % 1 for start, step in zip(starts, _EVEN_STEPS, strict=True))
        shares = np.column_stack([1 - np.sqrt(u), np.sqrt(u) * (1 - v), np.sqrt(u) * v])
        points_m = np.einsum("pc,pci->pi", shares, self.solid_m[faces])
        lambert = 0.0 if self.body.diffuse_db is None else 10 ** (self.body.diffuse_db / 10)
        # A triangle's last scatterer stands for what is left of it, and so fades in as it grows.
        strengths = np.sqrt(lambert * cell_m2 * np.minimum(cells[faces] - numbers, 1))
        amplitudes = strengths * streams.speckle(f"{self.name} speckle", faces, numbers)
        scatterers = Scatterers(points_m, (outward_m2 / areas_m2[:, None])[faces], amplitudes)
        return scatterers.where((points_m[:, 2] > self.floor_m + 1e-9) & _over(points_m, points_m, x_m, y_m))


def _over(low_m: Array, high_m: Array, x_m: Span, y_m: Span) -> Array:
    """Which boxes, from low_m to high_m (boxes, 3), meet the rectangle."""
    along, across = ((high_m[:, k] >= ends_m[0]) & (low_m[:, k] <= ends_m[1]) for k, ends_m in enumerate((x_m, y_m)))
    return np.asarray(along & across)


def shared_corners(triangles_m: Array) -> tuple[Array, Array]:
    """The distinct corners (corners, 3), and each triangle's three of them."""
    corners_m = triangles_m.reshape(-1, 3)
    keys = np.rint(corners_m * 1e8).astype(np.int64).view("V24").ravel()
    _, firsts, faces = np.unique(keys, return_index=True, return_inverse=True)
    return corners_m[firsts], faces.reshape(-1, 3)
