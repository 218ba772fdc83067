"""Lines of sight, past targets and over relief."""

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.compiling import cached_njit
from sas_fidelity.simulation.targets.triangles import bounds, counted, vector_areas

kernel = cached_njit(nogil=True, fastmath=True, error_model="numpy")
inlined = cached_njit(nogil=True, fastmath=True, error_model="numpy", inline="always")

RAYS = 64  # of a fan: the bits of one word
_ALL = np.uint64(2**RAYS - 1)
_RAYS_PER_CELL = 4  # of a sweep; with one, the shadows of rocks would err by -23 dB
_MOST_LISTED = 4_000_000  # triangles in all the bins of a screen, which has fewer bins if they are long
_NEAREST_M = 1e-6  # to a point, of anything that can hide it


class Screen:
    """Closed surfaces (triangles, 3, 3) as they hide points from a line along x, through line_m = (y, z).

    All the rays from one point to that line lie in one plane. A triangle cuts the plane in a segment, which hides one
    run of the rays. So one pass over the triangles that the plane cuts traces a whole fan. No ray's squint may
    pass `most_squint`.
    """

    def __init__(self, triangles_m: Array, line_m: Array, most_squint: float) -> None:
        self._origin_m = np.array([0, *line_m])
        triangles_m, areas_m2 = triangles_m - self._origin_m, vector_areas(triangles_m)
        ranges_m = np.sqrt(triangles_m[..., 1] ** 2 + triangles_m[..., 2] ** 2)
        # A ray that meets a closed body leaves it by a face that is turned to the line.
        away_m3 = np.einsum("ti,ti->t", areas_m2[:, 1:], triangles_m[:, 0, 1:])
        turned = away_m3 <= np.abs(areas_m2[:, 0]) * bounds(ranges_m)[1] * most_squint
        self._triangles_m = triangles_m[turned] if turned.any() else triangles_m
        self._x_m = bounds(self._triangles_m[..., 0])
        self._nearest_m = np.hypot(*(np.clip(0, at_m.min(), at_m.max()) for at_m in triangles_m.T[1:]))

        # Each bin of the planes' angles lists the triangles that reach into it.
        low_rad, high_rad = bounds(np.arctan2(self._triangles_m[..., 1], -self._triangles_m[..., 2]))
        start_rad, span_rad = low_rad.min(), high_rad.max() - low_rad.min() + 1e-9
        most_bins = _MOST_LISTED * span_rad / (np.sum(high_rad - low_rad) + 1e-9)
        n_bins = 16 + int(min(4 * np.sqrt(len(low_rad)), most_bins))
        self._bins = start_rad, n_bins / span_rad
        first, last = (((at_rad - start_rad) * self._bins[1]).astype(int) for at_rad in (low_rad, high_rad))
        members, later = counted(last - first + 1)
        bins = (first[members] + later).astype(np.uint16)
        order = np.argsort(bins, kind="stable")
        self._members, self._starts = members[order], np.searchsorted(bins[order], np.arange(n_bins + 1))

    def hidden(self, points_m: Array, squints: Array | float, width: float = 0.0, blur: float = 0.0) -> Array:
        """(points,) words, whose bits say which rays of each point's fan are blocked.

        A ray's squint is the point's x less that of the ray's end, over the point's distance from the line. The fan
        divides `width` evenly, about `squints`. A ray within `blur` of a blocked one is blocked too.
        """
        width = max(width, 1e-12)
        firsts = np.broadcast_to(squints - width / 2, len(points_m)).astype(float)
        screen = self._triangles_m, *self._x_m, self._members, self._starts
        return np.asarray(_hidden(points_m - self._origin_m, firsts, width, blur, screen, self._bins, self._nearest_m))


@kernel
def _hidden(
    points_m: Array,
    firsts: Array,
    width: float,
    blur: float,
    screen: tuple[Array, Array, Array, Array, Array],
    bins: tuple[float, float],
    nearest_m: float,
) -> Array:
    triangles_m, left_m, right_m, members, starts = screen
    leftmost_m, rightmost_m = left_m.min(), right_m.max()
    words = np.zeros(len(points_m), np.uint64)
    for j in range(len(points_m)):
        x, y, z = points_m[j, 0], points_m[j, 1], points_m[j, 2]
        range_m = np.sqrt(y * y + z * z)
        depth_m = range_m - nearest_m
        low_m, high_m = x - depth_m * max(firsts[j] + width + blur, 0.0), x - depth_m * min(firsts[j] - blur, 0.0)
        if depth_m <= 0 or high_m < leftmost_m or low_m > rightmost_m:
            continue
        place = (np.arctan2(y, -z) - bins[0]) * bins[1]
        if not 0 <= place < len(starts) - 1:
            continue
        for t in members[starts[int(place)] : starts[int(place) + 1]]:
            if high_m < left_m[t] or low_m > right_m[t]:
                continue
            x0, gap0, x1, gap1 = _cut(triangles_m, t, x, y / range_m, z / range_m, range_m)
            if gap0 <= _NEAREST_M:
                continue
            if gap1 < _NEAREST_M:  # the segment runs on behind the point
                x1, gap1 = x0 + (x1 - x0) * (gap0 - _NEAREST_M) / (gap0 - gap1), _NEAREST_M
            squint0, squint1 = x0 / gap0 - firsts[j], x1 / gap1 - firsts[j]
            words[j] |= _rays_below((max(squint0, squint1) + blur) / width) & ~_rays_below(
                (min(squint0, squint1) - blur) / width
            )
            if words[j] == _ALL:
                break
    return words


@inlined
def _rays_below(share: float) -> np.uint64:
    """The bits of the rays in this first share of a fan."""
    count = np.uint64(min(max(share, 0.0), 1.0) * RAYS + 0.5)
    return _ALL if count == RAYS else (np.uint64(1) << count) - np.uint64(1)


@inlined
def _cut(
    triangles_m: Array, t: int, x: float, out_y: float, out_z: float, range_m: float
) -> tuple[float, float, float, float]:
    """The ends of the segment that a point's plane cuts from a triangle, the nearer to the line first.

    Each end is how far it is short of the point in x, and in range. Where the plane misses, they are all 0.
    """
    off0 = triangles_m[t, 0, 2] * out_y - triangles_m[t, 0, 1] * out_z
    off1 = triangles_m[t, 1, 2] * out_y - triangles_m[t, 1, 1] * out_z
    off2 = triangles_m[t, 2, 2] * out_y - triangles_m[t, 2, 1] * out_z
    if (off0 > 0) == (off1 > 0):
        if (off1 > 0) == (off2 > 0):
            return 0.0, 0.0, 0.0, 0.0
        lone, a, b, share_a, share_b = 2, 0, 1, off2 / (off2 - off0), off2 / (off2 - off1)
    elif (off0 > 0) == (off2 > 0):
        lone, a, b, share_a, share_b = 1, 0, 2, off1 / (off1 - off0), off1 / (off1 - off2)
    else:
        lone, a, b, share_a, share_b = 0, 1, 2, off0 / (off0 - off1), off0 / (off0 - off2)
    short = x - triangles_m[t, lone, 0]
    gap = range_m - triangles_m[t, lone, 1] * out_y - triangles_m[t, lone, 2] * out_z
    x_a, x_b = (
        short + share_a * (x - triangles_m[t, a, 0] - short),
        short + share_b * (x - triangles_m[t, b, 0] - short),
    )
    gap_a = gap + share_a * (range_m - triangles_m[t, a, 1] * out_y - triangles_m[t, a, 2] * out_z - gap)
    gap_b = gap + share_b * (range_m - triangles_m[t, b, 1] * out_y - triangles_m[t, b, 2] * out_z - gap)
    return (x_a, gap_a, x_b, gap_b) if gap_a > gap_b else (x_b, gap_b, x_a, gap_a)


@kernel
def dim_hidden(lit: Array, words: Array) -> None:
    """Multiply lit (points, looks) by the share of each look's rays that the words (points,) leave open."""
    rays = RAYS // lit.shape[1]
    for j in np.flatnonzero(words):
        for look in range(lit.shape[1]):
            blocked = 0
            for ray in range(look * rays, (look + 1) * rays):
                blocked += int((words[j] >> np.uint64(ray)) & np.uint64(1) != 0)
            lit[j, look] *= 1 - blocked / rays


@kernel
def over_relief(
    heights_m: Array, x_m: Array, y_m: Array, top_m: float, points_m: Array, towards: Array, penumbra_m: float
) -> Array:
    """(points,): how well each ray clears the ground (y, x), whose highest point is top_m.

    A ray leaves a point along `towards` (points, 3), a cell at a time. It counts in full if it clears every cell, and
    fades to nothing as the ground stands over it by one step's rise and the penumbra, so shadows move smoothly.
    """
    step_x_m, step_y_m, (rows, columns) = x_m[1] - x_m[0], y_m[1] - y_m[0], heights_m.shape
    lit = np.ones(len(points_m), np.float32)
    for j in range(len(points_m)):
        column, row, z_m = (points_m[j, 0] - x_m[0]) / step_x_m, (points_m[j, 1] - y_m[0]) / step_y_m, points_m[j, 2]
        across, down = towards[j, 0] / step_x_m, towards[j, 1] / step_y_m
        cells = max(abs(across), abs(down), 1e-9)
        across, down, rise_m = across / cells, down / cells, towards[j, 2] / cells
        while lit[j] > 0 and z_m < top_m:
            column, row, z_m = column + across, row + down, z_m + rise_m
            if not (0 <= column < columns - 1 and 0 <= row < rows - 1):
                break
            i, k = int(row), int(column)
            near_m = heights_m[i, k] + (column - k) * (heights_m[i, k + 1] - heights_m[i, k])
            far_m = heights_m[i + 1, k] + (column - k) * (heights_m[i + 1, k + 1] - heights_m[i + 1, k])
            lit[j] = max(min(lit[j], 1 + (z_m - near_m - (row - i) * (far_m - near_m)) / (rise_m + penumbra_m)), 0)
    return lit


class Horizons:
    """`over_relief` for every cell of the ground (y, x), toward a line along x at several squints, in one sweep.

    A cell's elevation is the tangent of its angle as seen from the line. Each ray keeps the greatest that it has met.
    """

    def __init__(
        self, heights_m: Array, x_m: Array, y_m: Array, line_m: Array, squints: Array, penumbra_m: float
    ) -> None:
        self._heights_m, self._out_m, self._altitude_m = heights_m, y_m - line_m[0], line_m[1]
        above_m, step_m = line_m[1] - heights_m.mean(dtype=float), y_m[1] - y_m[0]
        run_m = np.cumsum(step_m * np.hypot(self._out_m, above_m) / self._out_m)
        self._shifts = np.outer(-run_m, squints / (x_m[1] - x_m[0]))
        self._shifts -= self._shifts.min()
        self._softness = (above_m * step_m / self._out_m + penumbra_m) / self._out_m
        size = len(x_m) + int(self._shifts.max()) + 3
        self._greatest = np.full((len(squints), _RAYS_PER_CELL, size), -1e9, np.float32)

    def lit(self, rows: slice) -> Array:
        """(cells, squints), row after row. Ask for all the rows, in order."""
        elevations = ((self._heights_m[rows] - self._altitude_m) / self._out_m[rows, None]).astype(np.float32)
        return np.asarray(_sweep(self._greatest, elevations, self._shifts[rows], self._softness[rows]))


@kernel
def _sweep(greatest: Array, elevations: Array, shifts: Array, softness: Array) -> Array:
    """The ray [look, m, n] crosses a row at the column n + m / rays - shifts[row, look]."""
    (rows, columns), (looks, rays, _) = elevations.shape, greatest.shape
    lit, row_lit = np.empty((rows, columns, looks), np.float32), np.empty((looks, columns), np.float32)
    for row in range(rows):
        here, beside, sharpness = elevations[row], elevations[row, 1:], np.float32(1 / softness[row])
        for look in range(looks):
            first = int(shifts[row, look] * rays)
            share, out = np.float32(shifts[row, look] * rays - first), row_lit[look]
            left = greatest[look, first % rays, first // rays :]
            right = greatest[look, (first + 1) % rays, (first + 1) // rays :]
            for k in range(columns):
                clear = (here[k] - left[k] - share * (right[k] - left[k])) * sharpness
                out[k] = min(max(np.float32(1) + clear, np.float32(0)), np.float32(1))
            for ray in range(first + 1, first + 1 + rays):
                met, across = greatest[look, ray % rays, ray // rays :], np.float32(ray / rays - shifts[row, look])
                for k in range(columns - 1):
                    met[k] = max(met[k], here[k] + across * (beside[k] - here[k]))
        for k in range(columns):
            for look in range(looks):
                lit[row, k, look] = row_lit[look, k]
    return lit.reshape(-1, looks)
