"""The letters O and Q as facets: a flat ring with upright walls, and for the Q a straight tail along +x."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from numpy.polynomial.legendre import leggauss
from pydantic import Field, model_validator

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.settings import Settings
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.targets.facets import OPEN_M, Facets, facet_echoes

FACETS_PER_WAVELENGTH = 3  # at the top of the band
_MOST_FACETS_ACROSS = 500
_BEARING_BINS = 128
_RAY_STEP_M = 0.001


class LetterSizes(Settings):
    """The data set's description gives the first two. The others are assumed."""

    diameter_m: Annotated[float, Field(gt=0, le=1)] = 0.2032
    q_length_m: Annotated[float, Field(gt=0, le=1.5)] = 0.2503  # over the ring and the tail
    stroke_m: Annotated[float, Field(ge=0.002)] = 0.0381
    thickness_m: Annotated[float, Field(gt=0, le=0.2)] = 0.01905

    @model_validator(mode="after")
    def _legible(self) -> Self:
        if not 2 * self.stroke_m < self.diameter_m < self.q_length_m:
            raise ValueError("diameter_m must be more than twice stroke_m, and less than q_length_m")
        return self


class Letter(NamedTuple):
    letter: Literal["O", "Q"]
    sizes: LetterSizes

    def prepared(self, sonar: Sonar) -> Callable[..., Array]:
        facet_m = float(sonar.sound_speed_m_s[0]) / sonar.band_hz[1] / FACETS_PER_WAVELENGTH
        return partial(facet_echoes, letter_facets(self.letter, self.sizes, facet_m))


def divided(low: float, high: float, size: float) -> tuple[Array, Array]:
    """Places and widths of facets of about this size. Gauss's rule crowds them at the edges, whose echoes need it."""
    count = (high - low) / size
    nodes, weights = leggauss(int(np.ceil(count + 1.4 * np.cbrt(count))))  # the margin that a waving integrand needs
    return low + (high - low) * (nodes + 1) / 2, (high - low) * weights / 2


def letter_facets(letter: Literal["O", "Q"], sizes: LetterSizes, facet_m: float) -> Facets:
    """The top and the walls, about the ring's centre. Places on the interface are x + iy here."""
    if sizes.q_length_m > _MOST_FACETS_ACROSS * facet_m:
        raise InputError(
            f"targets.letter.q_length_m is {sizes.q_length_m}, but at the sonar's highest frequency the limit is"
            f" {_MOST_FACETS_ACROSS * facet_m:.3g}, which is {_MOST_FACETS_ACROSS} facets"
        )
    top_m, top_areas_m2 = _top(letter, sizes, facet_m)
    outline_m, outward, widths_m = _outline(letter, sizes, facet_m)
    z_m, heights_m = divided(0, sizes.thickness_m, facet_m)
    wall_columns = np.repeat(np.arange(len(outline_m)), len(z_m))

    places_m = np.concatenate([top_m, outline_m[wall_columns]])
    all_z_m = np.concatenate([np.full(len(top_m), sizes.thickness_m), np.tile(z_m, len(outline_m))])
    level = np.concatenate([np.zeros(len(top_m)), outward[wall_columns]])
    areas_m2 = np.concatenate([top_areas_m2, np.outer(widths_m, heights_m).ravel()])
    columns = np.concatenate([np.zeros(len(top_m), int), 1 + wall_columns])
    clearance_m = [np.full(_BEARING_BINS, OPEN_M)]
    clearance_m += [_clearance_m(letter, sizes, *column) for column in zip(outline_m, outward, strict=True)]
    # Neighbours would add to the same time cells, each waiting for the last.
    order = np.random.default_rng(0).permutation(len(areas_m2))
    return Facets(
        np.array([places_m.real, places_m.imag, all_z_m], np.float32).take(order, axis=1),
        np.array([level.real, level.imag, level == 0], np.float32).take(order, axis=1),
        areas_m2[order].astype(np.float32),
        columns[order].astype(np.int32),
        np.array(clearance_m, np.float32),
        sizes.thickness_m,
    )


def _circle(radius_m: float, facet_m: float) -> tuple[Array, Array]:
    """Unit vectors round a whole circle, which has no edges, and the length of arc of each."""
    count = int(np.ceil(2 * np.pi * radius_m / facet_m)) + 8
    return np.exp(2j * np.pi * np.arange(count) / count), np.full(count, 2 * np.pi * radius_m / count)


def _top(letter: str, sizes: LetterSizes, facet_m: float) -> tuple[Array, Array]:
    """The places and areas of the top's facets."""
    outer_m, rows = sizes.diameter_m / 2, []
    for radius_m, width_m in zip(*divided(outer_m - sizes.stroke_m, outer_m, facet_m), strict=True):
        around, arcs_m = _circle(radius_m, facet_m)
        rows.append((radius_m * around, width_m * arcs_m))
    if letter == "Q":
        for y_m, width_m in zip(*divided(-sizes.stroke_m / 2, sizes.stroke_m / 2, facet_m), strict=True):
            x_m, lengths_m = divided(np.sqrt(outer_m**2 - y_m**2), sizes.q_length_m - outer_m, facet_m)
            rows.append((x_m + 1j * y_m, width_m * lengths_m))
    places_m, areas_m2 = map(np.concatenate, zip(*rows, strict=True))
    return places_m, areas_m2


def _outline(letter: str, sizes: LetterSizes, facet_m: float) -> tuple[Array, Array, Array]:
    """The places, outward normals and widths of the walls' columns of facets."""
    outer_m, half_m, tip_m = sizes.diameter_m / 2, sizes.stroke_m / 2, sizes.q_length_m - sizes.diameter_m / 2
    around, arcs_m = _circle(outer_m - sizes.stroke_m, facet_m)
    walls: list[tuple[Array, Array, Array]] = [((outer_m - sizes.stroke_m) * around, -around, arcs_m)]
    if letter == "O":
        around, arcs_m = _circle(outer_m, facet_m)
    else:
        root_rad = np.arcsin(half_m / outer_m)
        along_m, arcs_m = divided(outer_m * root_rad, outer_m * (2 * np.pi - root_rad), facet_m)
        around = np.exp(1j * along_m / outer_m)
        x_m, lengths_m = divided(outer_m * np.cos(root_rad), tip_m, facet_m)
        y_m, widths_m = divided(-half_m, half_m, facet_m)
        walls += [(x_m + side * half_m, np.full(len(x_m), side), lengths_m) for side in (1j, -1j)]
        walls.append((tip_m + 1j * y_m, np.ones(len(y_m)), widths_m))
    places_m, outward, widths_m = map(np.concatenate, zip(*walls, (outer_m * around, around, arcs_m), strict=True))
    return places_m, outward, widths_m


def _clearance_m(letter: str, sizes: LetterSizes, start_m: complex, outward: complex) -> Array:
    """(bearings,): how far a level ray from a wall runs before it meets the letter again."""
    bearings = outward * np.exp(1j * np.arcsin((np.arange(_BEARING_BINS) + 0.5) * 2 / _BEARING_BINS - 1))
    run_m = np.arange(_RAY_STEP_M / 2, sizes.q_length_m, _RAY_STEP_M)
    at_m = np.complex64(start_m) + np.multiply.outer(bearings, run_m, dtype=np.complex64)
    outer_m, half_m = sizes.diameter_m / 2, sizes.stroke_m / 2
    inside = np.abs(np.abs(at_m) - (outer_m - half_m)) < half_m
    if letter == "Q":
        inside |= (
            (np.abs(at_m.imag) < half_m) & (outer_m - half_m < at_m.real) & (at_m.real < sizes.q_length_m - outer_m)
        )
    return np.where(inside.any(axis=1), run_m[inside.argmax(axis=1)] - _RAY_STEP_M / 2, OPEN_M)
