"""A seabed with relief: what describes it, and its heights and strengths on a grid."""

from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, field_validator, model_validator
from scipy.special import ndtri, pdtr

from sas_fidelity.core.air import NEPERS_PER_DB
from sas_fidelity.core.checks import Array, finite_array
from sas_fidelity.core.settings import Checked
from sas_fidelity.simulation.model import PatchinessDb, PatchLengthM
from sas_fidelity.simulation.seabed import fields
from sas_fidelity.simulation.seabed.rocks import Rocks, Shells
from sas_fidelity.simulation.seabed.sediments import SEDIMENTS, Sediment
from sas_fidelity.simulation.seabed.texture import Ripples
from sas_fidelity.simulation.streams import Streams

_SPREAD_PER_IRREGULARITY = 0.35  # crests that wander by a wavelength in four spread the wavenumber by √2 / 4
_FORK = 0.3  # ripples flatten where their field is weaker than this, which is where crests fork
_TAIL = 0.002  # of a border's rise, which is cut off at each end so that a patch has bounds
_FINER = 8  # a patch's length over that of the bays in a ragged border
_MOST_RELIEF_M = 90.0  # more than one swath can hold, and less than the usual marks for no data


class HeightMap(Checked):
    """A seabed's relief, from your own bathymetry.

    heights_m (y, x) on an even grid whose first and last points lie at x_m and y_m. Its edges run on level.
    """

    heights_m: Any = Field(repr=False)
    x_m: tuple[float, float]
    y_m: tuple[float, float]

    @field_validator("heights_m")
    @classmethod
    def _grid(cls, heights_m: Any) -> Array:
        checked = finite_array("heights_m", heights_m, ("y", "x")).astype(np.float32)
        if min(checked.shape) < 2:
            raise ValueError(f"must have at least two rows and two columns, not the shape {checked.shape}")
        if np.ptp(checked) > _MOST_RELIEF_M:
            raise ValueError(
                f"run from {checked.min():g} to {checked.max():g}, over the limit of {_MOST_RELIEF_M:g} m; if some "
                "values mark missing data, fill them"
            )
        return checked

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if self.x_m[0] >= self.x_m[1] or self.y_m[0] >= self.y_m[1]:
            raise ValueError("x_m and y_m must each run from low to high")
        return self

    def at(self, x_m: Array, y_m: Array) -> Array:
        """Heights (y, x), linear between the map's points."""
        heights_m = self.heights_m
        for at_m, ends_m in ((y_m, self.y_m), (x_m, self.x_m)):
            place = np.interp(at_m, ends_m, (0, len(heights_m) - 1))
            low = np.minimum(place.astype(int), len(heights_m) - 2)
            heights_m = (heights_m[low] + (place - low)[:, None] * (heights_m[low + 1] - heights_m[low])).T
        return np.asarray(heights_m, np.float32)


class Patch(Checked):
    """Another kind of seabed, which covers this share of the ground in patches about length_m across."""

    seabed: "Seabed"
    share: Annotated[float, Field(ge=0, le=1)] = 0.3
    length_m: Annotated[float, Field(ge=0.05, le=30)] = 3.0
    edge: Annotated[float, Field(ge=0.001, le=1)] = 0.05  # the width of the border, as a share of length_m
    raggedness: Annotated[float, Field(ge=0, le=1)] = 0.0  # the share of its outline's variance that is finer
    height_m: Annotated[float, Field(ge=-5, le=5)] = 0.0  # above the ground about it, so that its border is a scarp

    def cover(self, x_m: Array, y_m: Array, rng: np.random.Generator) -> Array:
        """(y, x), from 0 outside the patches to 1 inside."""
        broad, fine = fields.smooth(self.length_m), fields.smooth(self.length_m / _FINER)

        def spectrum(along: Array, across: Array) -> Array:
            return (1 - self.raggedness) * broad(along, across) + self.raggedness / _FINER**2 * fine(along, across)

        field = fields.gaussian_field(spectrum, x_m, y_m, rng)
        rising = 0.5 + 0.5 * np.tanh((field + float(ndtri(self.share))) / self.edge)
        return np.asarray(np.clip((rising - _TAIL) / (1 - 2 * _TAIL), 0, 1))


class Surface(NamedTuple):
    """A seabed on a grid (y, x): its heights, and Lambert's μ."""

    heights_m: Array
    lambert: Array


class Seabed(Checked):
    """An endless seabed, which is flat and uniform at z = 0 by default. Its kinds of relief add up.

    `sediment` is "mud", "silt", "sand", "gravel" or "rock". The seed of a rendering fixes the ground.
    """

    sediment: Literal[tuple(SEDIMENTS)] = "sand"  # type: ignore[valid-type]
    strength_db: Annotated[float, Field(ge=-200, le=60)] = 0.0  # added to the sediment's own
    fine_roughness_m: NonNegativeFloat | None = None  # weakens the bounces; None is the sediment's own
    patchiness_db: PatchinessDb = 0.0  # the deviation of a smooth, random level
    patch_length_m: Annotated[PatchLengthM, Field(le=30)] = 0.5  # over which that level changes
    roughness_m: Annotated[float, Field(ge=0, le=2)] = 0.0  # the rms height of the power-law relief
    roughness_exponent: Annotated[float, Field(ge=2, le=6)] = 3.25  # of its spectrum
    roughness_length_m: Annotated[float, Field(ge=0.02, le=50)] = 2.0
    ripples: Ripples = Ripples()
    ripple_sharpness: Annotated[float, Field(ge=0, le=1)] = 0.0  # from a sine to pointed crests and round troughs
    rocks: Rocks = Rocks()
    shells: Shells = Shells()
    patches: tuple[Patch, ...] = ()
    hills_m: Annotated[float, Field(ge=0, le=2)] = 0.0  # the rms height of smooth relief, which carries the patches too
    hill_length_m: Annotated[float, Field(ge=0.1, le=50)] = 4.0
    height_map: HeightMap | None = None
    penumbra_m: Annotated[float, Field(ge=0, le=0.5)] = 0.0  # the depth over which the relief's shadows fade in
    points_per_m: Annotated[float, Field(ge=1, le=4096)] | None = None  # of a point model; None is its dense limit

    @model_validator(mode="after")
    def _drawable(self) -> Self:
        if self.ripples.amplitude_m and not 0.02 <= self.ripples.wavelength_m <= 5:
            raise ValueError("ripples.wavelength_m must lie from 0.02 to 5; give longer waves as a height_map")
        return self

    @property
    def material(self) -> Sediment:
        own = SEDIMENTS[self.sediment]
        return own if self.fine_roughness_m is None else own._replace(fine_roughness_m=self.fine_roughness_m)

    @property
    def span_m(self) -> tuple[float, float]:
        """Heights that the ground hardly ever passes, below and above."""
        waves_m = 3 * self.roughness_m + self.ripples.amplitude_m
        spans_m = [np.array([-waves_m, waves_m + self.rocks.widest_m * self.rocks.height_ratio])]
        spans_m += [np.add(patch.seabed.span_m, patch.height_m) for patch in self.patches]
        mapped_m = self.height_map.heights_m if self.height_map else np.zeros(1)
        low_m, high_m = np.min(spans_m) - 3 * self.hills_m, np.max(spans_m) + 3 * self.hills_m
        return float(low_m + mapped_m.min()), float(high_m + mapped_m.max())

    def surface(self, x_m: Array, y_m: Array, streams: Streams, name: str = "seabed") -> Surface:
        """On even, ascending axes. Each effect draws from its own stream, whose name starts with `name`."""

        def field(effect: str, spectrum: fields.Spectrum, real: bool = True) -> Array:
            return fields.gaussian_field(spectrum, x_m, y_m, streams.of(f"{name} {effect}"), real)

        heights_m = np.zeros((len(y_m), len(x_m)), np.float32)
        lambert = np.full_like(heights_m, 10 ** ((self.material.lambert_db + self.strength_db) / 10))
        if self.patchiness_db:
            spread = float(2 * NEPERS_PER_DB * self.patchiness_db)
            lambert *= np.exp(spread * field("patchiness", fields.smooth(self.patch_length_m)) - spread**2 / 2)
        if self.roughness_m:
            spectrum = fields.power_law(self.roughness_exponent, self.roughness_length_m)
            heights_m += self.roughness_m * field("roughness", spectrum)
        if (ripples := self.ripples).amplitude_m:
            spread = float(np.hypot(_SPREAD_PER_IRREGULARITY * ripples.irregularity, fields.STEP / 2))
            waves = field(
                "ripples", fields.narrow_band(ripples.wavelength_m, ripples.direction_deg, spread), real=False
            )
            cosine = waves.real / np.sqrt(waves.real**2 + waves.imag**2 + _FORK**2)
            pointed = 1 - np.sqrt(2 - 2 * cosine)  # 1 - 2 |sin(ψ / 2)| of the phase ψ
            heights_m += ripples.amplitude_m * (cosine + self.ripple_sharpness * (pointed - cosine))
        if self.rocks.per_m2:
            rocks_m = self.rocks.heights_m(x_m, y_m, streams, f"{name} rocks")
            heights_m += rocks_m
            stone = np.minimum(rocks_m / (0.2 * self.rocks.diameter_m * self.rocks.height_ratio), 1)
            lambert += stone * (10 ** ((SEDIMENTS["rock"].lambert_db + self.strength_db) / 10) - lambert)
        if self.shells.per_m2:
            lambert += self.shells.lambert(x_m, y_m, streams, f"{name} shells")
        for number, patch in enumerate(self.patches):
            cover = patch.cover(x_m, y_m, streams.of(f"{name} patch {number}"))
            if not cover.any():
                continue
            # Only the rectangle that holds the patches is drawn, with two cells at least to give its steps.
            rows, columns = (
                slice(max(at[0] - 1, 0), at[-1] + 2) for at in map(np.flatnonzero, (cover.any(1), cover.any(0)))
            )
            other = patch.seabed.surface(x_m[columns], y_m[rows], streams, f"{name} patch {number}")
            cells, cover = (rows, columns), cover[rows, columns]
            heights_m[cells] += cover * (other.heights_m + patch.height_m - heights_m[cells])
            lambert[cells] = (1 - cover) * lambert[cells] + cover * other.lambert
        if self.hills_m:
            heights_m += self.hills_m * field("hills", fields.smooth(self.hill_length_m))
        if self.points_per_m:
            lambert *= _crowding(self.points_per_m, x_m, y_m, streams, f"{name} points")
        if self.height_map:
            heights_m += self.height_map.at(x_m, y_m)
        return Surface(heights_m, lambert)


def _crowding(points_per_m: float, x_m: Array, y_m: Array, streams: Streams, name: str) -> Array:
    """(y, x): the Poisson number of points in each cell of a grid, over its mean."""
    step_x_m, step_y_m = x_m[1] - x_m[0], y_m[1] - y_m[0]
    mean = points_per_m**2 * step_x_m * step_y_m
    chances, _ = streams.uniforms(name, np.rint(y_m / step_y_m)[:, None], np.rint(x_m / step_x_m))
    counts = np.searchsorted(pdtr(np.arange(mean + 6 * np.sqrt(mean) + 6), mean), chances)
    return np.asarray(counts / mean, np.float32)


Patch.model_rebuild()
