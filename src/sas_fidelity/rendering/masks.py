"""Where each target's highlight and shadow lie in an image, by geometry alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.imaging.beamforming import check_pixel_count
from sas_fidelity.rendering.aperture import Aperture
from sas_fidelity.rendering.render import checked_request
from sas_fidelity.rendering.tiles import Tile, tiled
from sas_fidelity.simulation.scatterers import Ground, Placed, looks_aside
from sas_fidelity.simulation.scene import Drawing, Scene
from sas_fidelity.simulation.sight import Screen

_POINTS_PER_CELL = 2  # on a target's surface, so that its highlight has no holes
_REACH_CELLS = 1.2  # from a lit point to the pixels of its highlight


class Masks(NamedTuple):
    """Each is boolean (targets, y, x). No pixel of any highlight is in a shadow."""

    highlight: Array
    shadow: Array


def masks(scene: Scene, sonar: Sonar, x_m: ArrayLike, y_m: ArrayLike, seed: int = 0) -> Masks:
    """Each target's `highlight` and `shadow`, both boolean (targets, y, x).

    For the image that `render` gives with the same arguments, as seen from broadside.

    A highlight is where the target's lit surface is laid over, without bounces. A shadow is where the seabed is that
    the target hides, so its edge runs along the middle of the penumbra.
    """
    drawing, aperture, columns_m, rows_m = checked_request(scene, sonar, x_m, y_m, seed)
    if not looks_aside(sonar):
        raise InputError(
            "masks need a sonar that looks along +y throughout; from all sides, a target has no one shadow"
        )
    check_pixel_count("targets, x_m and y_m", len(drawing.targets) * rows_m.size * columns_m.size)
    highlight, shadow = np.zeros((2, len(drawing.targets), rows_m.size, columns_m.size), np.bool_)
    screens = [Screen(target.solid_m, aperture.line_m, 1e-6) for target in drawing.targets]
    for rows, columns in tiled(aperture, columns_m, rows_m) if screens else ():
        tile, cells = Tile(aperture, columns_m[columns], rows_m[rows]), np.ix_(rows, columns)
        ground = drawing.ground(*tile.rectangle_m(drawing))
        floor_m = _floor_m(tile, ground)
        for number, (target, screen) in enumerate(zip(drawing.targets, screens, strict=True)):
            highlight[number][cells] = _highlight(tile, _lit_m(target, screens, ground, aperture, drawing), drawing)
            shadow[number][cells] = screen.hidden(floor_m.reshape(-1, 3), 0.0).reshape(floor_m.shape[:2]) != 0
    return Masks(highlight, shadow & ~highlight.any(axis=0))


def _floor_m(tile: Tile, ground: Ground) -> Array:
    """(y, x, 3): the point of the seabed that each pixel shows. Where a slope folds over, it is the nearest."""
    slants_m = np.maximum.accumulate(tile.aperture.slant_m(ground.y_m[:, None], ground.heights_m), axis=0)
    columns = np.rint(np.interp(tile.x_m, ground.x_m, np.arange(len(ground.x_m)))).astype(int)
    z_m = np.column_stack([np.interp(tile.slant_m, slants_m[:, k], ground.heights_m[:, k]) for k in columns])
    return np.stack(np.broadcast_arrays(tile.x_m, tile.aperture.ground_m(tile.slant_m[:, None], z_m), z_m + 1e-5), -1)


def _lit_m(target: Placed, screens: list[Screen], ground: Ground, aperture: Aperture, drawing: Drawing) -> Array:
    """(points, 3) on the target's surface over this ground, that the track sees."""
    rectangle_m = (ground.x_m[0], ground.x_m[-1]), (ground.y_m[0], ground.y_m[-1])
    points = target.rough(*rectangle_m, drawing.cell_m2 / _POINTS_PER_CELL, drawing.streams)
    towards = (np.array([0, *aperture.line_m]) - points.points_m) * [0, 1, 1]
    lit = (np.sum(towards * points.normals, axis=1) > 1e-9) & (ground.cleared(points.points_m, towards) > 0.5)
    for screen in screens if lit.any() else ():
        lit[lit] = screen.hidden(points.lifted_m[lit], 0.0) == 0
    return np.asarray(points.points_m[lit])


def _highlight(tile: Tile, lit_m: Array, drawing: Drawing) -> Array:
    """(y, x): the pixels near to where these points are imaged."""
    lit = np.column_stack([lit_m[:, 0], tile.aperture.slant_m(lit_m[:, 1], lit_m[:, 2])]) / drawing.steps_m
    pixels = np.stack(np.meshgrid(tile.x_m, tile.slant_m), axis=-1) / drawing.steps_m
    low, high = lit.min(axis=0, initial=np.inf) - _REACH_CELLS, lit.max(axis=0, initial=-np.inf) + _REACH_CELLS
    near = np.all((low < pixels) & (pixels < high), axis=-1)
    near[near] = np.isfinite(KDTree(lit).query(pixels[near], distance_upper_bound=_REACH_CELLS)[0])
    return np.asarray(near)
