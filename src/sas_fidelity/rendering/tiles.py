"""A rectangle of pixels under a straight track, as a Fourier series in x and in the slant range ρ."""

from collections.abc import Iterator

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.rendering.aperture import Aperture
from sas_fidelity.simulation.paths import phasor
from sas_fidelity.simulation.scatterers import Span
from sas_fidelity.simulation.scene import Drawing

_MARGIN_CELLS = (12, 24)  # of resolution, along x and ρ, beyond which a point's sidelobes are 60 dB down
_MOST_CELLS, _MOST_PIXELS = 560, 4096  # along each side
_MOST_DEPTH = 0.2  # of a tile, as a share of its range; the beams and the absorption change little over that


def tiled(aperture: Aperture, x_m: Array, y_m: Array) -> Iterator[tuple[Array, Array]]:
    """The rows and columns of each tile. Their size is bounded, so time grows as the area and memory does not."""
    along_m, across_m = aperture.sonar.resolution_m
    slant_m = aperture.slant_m(y_m)
    for rows in _runs(slant_m, min(_MOST_CELLS * across_m, _MOST_DEPTH * slant_m.min())):
        for columns in _runs(x_m, _MOST_CELLS * along_m):
            yield rows, columns


def _runs(at_m: Array, longest_m: float) -> list[Array]:
    count = int(np.ptp(at_m) / longest_m) + 1
    numbers = ((at_m - at_m.min()) * (count / (np.ptp(at_m) + 1e-9))).astype(int)
    order = np.argsort(numbers, kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
    return [run[first : first + _MOST_PIXELS] for run in runs for first in range(0, len(run), _MOST_PIXELS)]


class Tile:
    """A spectrum (rows, columns) is Σ A exp(-i (along (x - x₀) + across (ρ - ρ₀))) over the scatterers in the tile.

    (x₀, ρ₀) is origin_m, and the tile runs on for period_m. The wavenumbers are whole harmonics of those periods.
    """

    def __init__(self, aperture: Aperture, x_m: Array, y_m: Array) -> None:
        self.aperture, self.x_m, self.y_m, self.slant_m = aperture, x_m, y_m, aperture.slant_m(y_m)
        margin_m = np.hypot(_MARGIN_CELLS, aperture.focus.smear_cells) * aperture.sonar.resolution_m
        self.origin_m = np.array([x_m.min(), self.slant_m.min()]) - margin_m
        self.period_m = np.array([np.ptp(x_m), np.ptp(self.slant_m)]) + 2 * margin_m
        (lowest, highest), secant = aperture.wavenumbers, np.hypot(1, aperture.most_squint)
        steps = 2 * np.pi / self.period_m
        widest = int(highest * aperture.most_squint / secant / steps[0])
        self.columns = np.arange(-widest, widest + 1)
        self.rows = np.arange(int(lowest / secant / steps[1]), int(highest / steps[1]) + 1)
        self.along, self.across = (steps[0] * self.columns).astype("f4"), (steps[1] * self.rows).astype("f4")
        self.middle_row = int(self.rows[len(self.rows) // 2])
        self.squints = self.along / self.across[:, None]
        self.wavenumbers = np.sqrt(self.along**2 + self.across[:, None] ** 2)

    def holds(self, x_m: Array, slant_m: Array) -> Array:
        offsets = (np.column_stack([x_m, slant_m]) - self.origin_m) / self.period_m
        return np.asarray(np.all((offsets >= 0) & (offsets < 1), axis=1))

    def rectangle_m(self, drawing: Drawing) -> tuple[Span, Span]:
        """The x and y of all that can be laid over into the tile, and of the relief that can shadow that."""
        aperture, (low_m, high_m), (trough_m, crest_m) = self.aperture, drawing.span_m, drawing.seabed.span_m
        (track_y_m, altitude_m), far_m = aperture.line_m, self.origin_m + self.period_m
        first_m, last_m = aperture.ground_m(self.origin_m[1], low_m), aperture.ground_m(far_m[1], high_m)
        longest_m = (first_m - track_y_m) * (crest_m - trough_m) / (altitude_m - trough_m)
        aside_m = longest_m * aperture.most_squint
        first_m = max(first_m - longest_m, track_y_m + 2 * drawing.steps_m[1])
        return (self.origin_m[0] - aside_m, far_m[0] + aside_m), (float(first_m), float(max(first_m, last_m)))

    def image(self, spectrum: Array) -> Array:
        """The series at the pixels (y, x)."""
        rows = phasor(-np.outer((self.slant_m - self.origin_m[1]) / self.period_m[1], self.rows))
        columns = phasor(-np.outer(self.columns, (self.x_m - self.origin_m[0]) / self.period_m[0]))
        return np.asarray(np.linalg.multi_dot([rows, spectrum.astype(np.complex64, copy=False), columns]))
