"""A scene's image: check the request, choose the route, and share the tiles among the cores."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.air import NEPERS_PER_DB
from sas_fidelity.core.checks import Array, finite_array
from sas_fidelity.core.errors import InputError, announce
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.imaging.beamforming import check_pixel_count
from sas_fidelity.rendering.aperture import Aperture
from sas_fidelity.rendering.focus import SHARP, Focus
from sas_fidelity.rendering.ping_route import ping_image
from sas_fidelity.rendering.tiles import Tile, tiled
from sas_fidelity.rendering.wavenumber_route import TileSum
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.scatterers import looks_aside
from sas_fidelity.simulation.scene import Drawing, Scene

LOOKS = (1, 2, 4, 8, 16, 32, 64)
MOST_CELLS = 2**30  # of resolution: 0.3 km² at 2.4 by 1.25 cm
_MOST_LOSS_DB = 300


def render(
    scene: Scene,
    sonar: Sonar,
    x_m: ArrayLike,
    y_m: ArrayLike,
    seed: int = 0,
    *,
    route: Literal["fastest", "pings"] = "fastest",
    looks: int = 16,
    focus: Focus = SHARP,
) -> Array:
    """The focused image on z = 0, as complex64 (y, x). A point of target strength TS peaks at 10^(TS / 20).

    A straight, steady track is imaged in the wavenumber domain, with the shadows and aspects of this many `looks`.
    Any other, or route="pings", traces every ray for every ping and beamforms them, which is far slower.
    `focus` gives the windows, and any errors that are left in the image.
    """
    drawing, aperture, columns_m, rows_m = checked_request(scene, sonar, x_m, y_m, seed, focus)
    if route not in ("fastest", "pings"):
        raise InputError(f"route must be 'fastest' or 'pings', not {route!r}")
    if np.ndim(looks) or looks not in LOOKS:
        raise InputError(f"looks must be one of {', '.join(map(str, LOOKS))}, not {looks!r}")
    if fault := sonar.undersampling():
        raise InputError(fault)
    if not aperture.is_straight:
        if route == "fastest":
            announce("the sonar has a wide beam or an unsteady track, so every ping is traced, which is slow")
        return ping_image(aperture, drawing, columns_m, rows_m)

    tiles = list(tiled(aperture, columns_m, rows_m))
    if not aperture.reaches(columns_m, rows_m):
        for rows, columns in tiles:
            sonar.seeing(columns_m[columns], rows_m[rows])  # it refuses pixels that no ping sees, before any work
        if route == "fastest":
            announce(
                "the sonar's track is too short for these pixels, so near its ends every ping is traced, which is "
                "slow: lengthen it, as a preset's option x_m does"
            )
    image = np.empty((rows_m.size, columns_m.size), np.complex64)

    def fill(cells: tuple[Array, Array]) -> None:
        axes_m = columns_m[cells[1]], rows_m[cells[0]]
        if route == "fastest" and aperture.reaches(*axes_m):
            image[np.ix_(*cells)] = TileSum(Tile(aperture, *axes_m), drawing, int(looks)).image()
        else:
            image[np.ix_(*cells)] = ping_image(aperture, drawing, *axes_m)

    parallel_map(fill, tiles)
    return image


def checked_request(
    scene: Scene, sonar: Sonar, x_m: ArrayLike, y_m: ArrayLike, seed: int, focus: Focus = SHARP
) -> tuple[Drawing, Aperture, Array, Array]:
    """The scene as this seed draws it, the sonar's aperture, and the pixels' two axes."""
    columns_m, rows_m = (
        finite_array(name, at_m, ("pixels",)).astype(float) for name, at_m in (("x_m", x_m), ("y_m", y_m))
    )
    if columns_m.size == 0 or rows_m.size == 0:
        raise InputError(f"{'y_m' if columns_m.size else 'x_m'} is empty")
    check_pixel_count("x_m and y_m", columns_m.size * rows_m.size)
    if not isinstance(focus, Focus):
        raise InputError(f"focus must be a Focus, not a {type(focus).__name__}")
    drawing, aperture = Drawing(scene, sonar, seed), Aperture(sonar, focus)
    if focus != Focus(band_taper=focus.band_taper) and not aperture.is_straight:
        raise InputError("of a focus, only band_taper applies to a track that is not straight and steady")
    if looks_aside(sonar) and rows_m.min() <= aperture.line_m[0]:
        raise InputError(
            f"y_m reaches {rows_m.min():g}, but the sonar looks along +y from y = {aperture.line_m[0]:.3g}"
        )
    if (cells := np.ptp(columns_m) * np.ptp(rows_m) / np.prod(sonar.resolution_m)) > MOST_CELLS:
        raise InputError(f"x_m and y_m span {cells:,.0f} resolution cells, but the limit is {MOST_CELLS:,}")
    loss_db = 2 * aperture.slant_m(rows_m.max()) * sonar.loss_np_m(aperture.band_hz).min() / NEPERS_PER_DB
    if looks_aside(sonar) and loss_db > _MOST_LOSS_DB:
        raise InputError(f"y_m reaches {rows_m.max():g}, from where {loss_db:,.0f} dB are absorbed: check its unit")
    return drawing, aperture, columns_m, rows_m
