"""Surfaces as arrays of triangles (triangles, corners, xyz), wound anticlockwise as seen from outside."""

import numpy as np

from sas_fidelity.core.checks import Array


def vector_areas(triangles_m: Array) -> Array:
    """(triangles, 3): each outward normal times the area."""
    return np.cross(triangles_m[:, 1] - triangles_m[:, 0], triangles_m[:, 2] - triangles_m[:, 0]) / 2


def bounds(values: Array) -> tuple[Array, Array]:
    """The least and the greatest over each triangle's corners. NumPy is slow to reduce so short an axis."""
    a, b, c = values.swapaxes(0, 1)
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def without_slivers(triangles_m: Array) -> Array:
    """Those that have an area, and so a normal."""
    return np.asarray(triangles_m[np.linalg.norm(vector_areas(triangles_m), axis=1) > 1e-14])


def revolved(outline_m: list[tuple[float, float]], sides: int) -> Array:
    """The solid that an outline of (radius, z), running anticlockwise, sweeps round the z axis."""
    radii_m, z_m = np.transpose(outline_m)[:, :, None]
    turn_rad = 2 * np.pi * (np.arange(sides + 1) % sides + 0.5) / sides
    rings_m = np.stack(np.broadcast_arrays(radii_m * np.cos(turn_rad), radii_m * np.sin(turn_rad), z_m), axis=-1)
    a, b, c, d = rings_m[:-1, :-1], rings_m[:-1, 1:], rings_m[1:, 1:], rings_m[1:, :-1]
    return without_slivers(np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3))


def box(low_m: tuple[float, float, float], high_m: tuple[float, float, float]) -> Array:
    unit = revolved([(0, 0), (np.sqrt(0.5), 0), (np.sqrt(0.5), 1), (0, 1)], 4) + np.array([0.5, 0.5, 0])
    return np.asarray(low_m + unit * np.subtract(high_m, low_m))


def _starting_at(triangles_m: Array, corners: Array) -> Array:
    """(corners, triangles, xyz), with these corners first and the winding as it was."""
    return np.asarray(triangles_m[np.arange(len(corners)), (corners + np.arange(3)[:, None]) % 3])


def above(triangles_m: Array, level_m: float) -> Array:
    """The part of the surface that is higher than a level."""
    high = triangles_m[..., 2] > level_m + 1e-9
    parts = [triangles_m[high.all(axis=1)]]
    for count in (1, 2):
        cut = high.sum(axis=1) == count
        lone, second, third = _starting_at(triangles_m[cut], (high[cut] == (count == 1)).argmax(axis=1))
        near, far = (lone + (end - lone) * (level_m - lone[:, 2:]) / (end - lone)[:, 2:] for end in (second, third))
        pieces = [(lone, near, far)] if count == 1 else [(near, second, third), (near, third, far)]
        parts += [np.stack(piece, axis=1) for piece in pieces]
    return without_slivers(np.concatenate(parts))


def quartered(triangles_m: Array) -> Array:
    """Each triangle as four that adjoin in the list, with corners at the middles of its sides."""
    a, b, c = triangles_m.swapaxes(0, 1)
    ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
    return np.stack([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca], axis=1).reshape(-1, 3, 3)


def counted(counts: Array) -> tuple[Array, Array]:
    """Item i, counts[i] times over: each copy's i, and its number among the copies of i."""
    items = np.repeat(np.arange(len(counts)), counts)
    return items, np.arange(len(items)) - (np.cumsum(counts) - counts)[items]


def divided(triangles_m: Array, size_m: float) -> Array:
    """The same surface, with no side longer than 1.5 size_m. Long triangles are cut across, so slivers stay few."""
    done = []
    while len(triangles_m):
        opposite_m = np.linalg.norm(np.roll(triangles_m, 1, axis=1) - np.roll(triangles_m, 2, axis=1), axis=2)
        large = opposite_m.max(axis=1) > 1.5 * size_m
        done.append(triangles_m[~large])
        top, left, right = _starting_at(triangles_m[large], opposite_m[large].argmax(axis=1))
        base = right - left
        foot = left + base * (np.sum((top - left) * base, axis=1) / np.sum(base**2, axis=1))[:, None]
        halves = without_slivers(np.stack([top, left, foot, top, foot, right], axis=1).reshape(-1, 3, 3))
        triangles_m = _strips(halves, size_m)
    return np.concatenate(done) if done else triangles_m


def _strips(triangles_m: Array, size_m: float) -> Array:
    """Right triangles, cut parallel to their shortest side."""
    opposite_m = np.linalg.norm(np.roll(triangles_m, 1, axis=1) - np.roll(triangles_m, 2, axis=1), axis=2)
    counts = np.ceil(opposite_m.max(axis=1) / size_m).astype(int)
    items, strips = counted(counts)
    tip, left, right = _starting_at(triangles_m, opposite_m.argmin(axis=1))[:, items]
    (a, d), (b, c) = (
        [tip + ((strips + k) / counts[items])[:, None] * (end - tip) for end in (left, right)] for k in (0, 1)
    )
    return without_slivers(np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 3, 3))
