"""The direct sum: for every ping, a ray from each scatterer to the transmitter, and another to the receiver."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.point_scene import MOST_ECHOES
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.paths import leg
from sas_fidelity.simulation.points import point_sum
from sas_fidelity.simulation.scatterers import STRAIGHT, Ground, Path, Placed, Scatterers, shared_corners
from sas_fidelity.simulation.sight import Screen
from sas_fidelity.simulation.targets.kirchhoff import corner_impulses
from sas_fidelity.simulation.targets.triangles import quartered

_FACET_PINGS = 8  # summed in one call, in which each must also pass over the impulses that are the others' own


class _View(NamedTuple):
    """Of scatterers from one place: the cosines from their normals, and how well each is lit, from 0 to 1."""

    cosines: Array
    lit: Array


class _Tracer:
    """Scatterers, or their mirror images, behind `in_the_way_m`. Rays must also clear the relief from `true_m`."""

    def __init__(self, sonar: Sonar, seen: Scatterers, true_m: Array, in_the_way_m: Array, ground: Ground) -> None:
        self.points_m, self._normals, self._starts_m = seen.points_m, seen.normals, seen.lifted_m
        self._sonar, self._true_m, self._in_the_way_m, self._ground = sonar, true_m, in_the_way_m, ground
        self._middle_m = seen.points_m.mean(axis=0)
        self._from = lru_cache(maxsize=4)(self._traced)  # an array's channels share their transmitter
        self._screen = lru_cache(maxsize=4)(partial(Screen, in_the_way_m))

    def out(self, ping: int) -> _View:
        return self._from(*self._sonar.tx_m[ping])

    def back(self, ping: int) -> _View:
        return self._from(*self.receiver_m(ping))

    def receiver_m(self, ping: int) -> Array:
        """Where it is when the echoes arrive."""
        sonar = self._sonar
        path_m = np.linalg.norm([sonar.tx_m[ping], sonar.rx_m[ping]] - self._middle_m, axis=1).sum()
        return np.asarray(sonar.rx_m[ping] + sonar.mach[ping] * path_m)

    def _traced(self, *place_m: float) -> _View:
        cosines = np.maximum(np.einsum("pi,pi->p", leg(self.points_m, np.array(place_m))[1], self._normals), 0)
        lit = self._ground.cleared(self._true_m, place_m - self._true_m) * (cosines > 0)
        if len(self._in_the_way_m) and (open_ := np.flatnonzero(lit)).size:
            along_m, *across_m = (self._starts_m[open_] - place_m).T
            squints = along_m / np.hypot(*across_m)
            most_squint = 2 ** np.ceil(np.log2(np.abs(squints).max() + 1e-3))
            screen = self._screen(tuple(np.round(place_m[1:], 9)), most_squint)
            lit[open_] *= screen.hidden(self._starts_m[open_], squints) == 0
        return _View(cosines, lit)


def traced_echoes(
    sonar: Sonar, ground: Ground, targets: list[Placed], rough: list[Scatterers], smooth: list[tuple[Scatterers, Array]]
) -> Array:
    """Samples (pings, time) of the ground, and of each target's `rough` scatterers and `smooth` facets."""
    count = ground.heights_m.size + sum(len(each.points_m) for each in [*rough, *(centres for centres, _ in smooth)])
    if count * sonar.n_pings > MOST_ECHOES:
        raise InputError(
            f"{count:,} scatterers and {sonar.n_pings:,} pings make more than the limit of {MOST_ECHOES:,} echoes: "
            "take a smaller rectangle, or fewer pings with sonar.covering(x_m, y_m)"
        )
    floor = ground.scatterers()
    solids_m = np.concatenate([np.empty((0, 3, 3)), *(target.solid_m for target in targets)])
    tracer = _Tracer(sonar, floor, floor.points_m, solids_m, ground)
    samples = _lambert_echoes(sonar, floor.amplitudes, tracer, tracer)
    for target, points, (centres, triangles_m) in zip(targets, rough, smooth, strict=True):
        sums: list[tuple[Scatterers, Callable[..., Array]]] = [
            (points, partial(_lambert_echoes, sonar, points.amplitudes)),
            (centres, partial(_facet_echoes, sonar, centres.amplitudes, triangles_m, target)),
        ]
        for scatterers, echoes in sums:
            if not scatterers.amplitudes.any():
                continue
            tracers = [
                _Tracer(sonar, target.image(scatterers, b), scatterers.points_m, target.in_the_way(targets, b), ground)
                for b in (False, True)
            ]
            for path in target.paths:
                samples += echoes(tracers[path.out], tracers[path.back], path)
    return samples


def _lambert_echoes(sonar: Sonar, amplitudes: Array, out: _Tracer, back: _Tracer, path: Path = STRAIGHT) -> Array:
    """Each amplitude is multiplied by sqrt(cos θ_in cos θ_out), and by the worse lit of its two legs."""

    def heard(pings: slice) -> Array:
        views = [(out.out(ping), back.back(ping)) for ping in range(sonar.n_pings)[pings]]
        gains = [np.sqrt(there.cosines * home.cosines) * np.minimum(there.lit, home.lit) for there, home in views]
        return np.asarray(path.strength * amplitudes * gains)

    return point_sum(sonar, out.points_m, heard, back_m=back.points_m)


def _facet_echoes(
    sonar: Sonar, areas_m2: Array, triangles_m: Array, target: Placed, out: _Tracer, back: _Tracer, path: Path
) -> Array:
    """A facet is lit as its centre is, but summed in quarters, as one ping's wavefront curves both ways across it."""
    corners_m, faces = shared_corners(quartered(triangles_m))
    legs_m = np.stack([target.mirrored(corners_m) if bounced else corners_m for bounced in (path.out, path.back)], 1)

    def response(frequencies_hz: Array) -> Array:
        return np.asarray(-1j * sonar.sound_speed_m_s.mean() / (32 * np.pi**2 * np.maximum(frequencies_hz, lowest_hz)))

    def impulses(ping: int) -> tuple[Array, Array, Array]:
        """The corners' weights; and the weights and places (impulses, legs, 3) of those moved off their corners."""
        there, home = out.out(ping), back.back(ping)
        strengths = areas_m2 * (there.cosines + home.cosines) * np.minimum(there.lit, home.lit)
        lengths_m, directions = leg(np.array([sonar.tx_m[ping], back.receiver_m(ping)]), legs_m)
        ranges_m = lengths_m.mean(axis=1)
        corners, at_m, weights = corner_impulses(
            ranges_m, faces, np.repeat(strengths / 4, 4), 4 * np.pi / sonar.wavelength_m
        )
        off = at_m != ranges_m[corners]
        moved_m = legs_m[corners[off]] + (at_m - ranges_m[corners])[off, None, None] * directions[corners[off]]
        return np.bincount(corners[~off], weights[~off], len(legs_m)), weights[off], moved_m

    def record(first: int) -> Array:
        pings = slice(first, first + _FACET_PINGS)
        shared, own, moved_m = zip(*map(impulses, range(sonar.n_pings)[pings]), strict=True)
        weights, points_m = path.strength * np.hstack([shared, block_diag(*own)]), np.concatenate([legs_m, *moved_m])
        return point_sum(sonar.at(pings), points_m[:, 0], weights.__getitem__, back_m=points_m[:, 1], response=response)

    lowest_hz = 0.25 * sonar.sound_speed_m_s.mean() / sonar.wavelength_m  # 1 / f would raise the rounding errors below
    return np.concatenate(parallel_map(record, range(0, sonar.n_pings, _FACET_PINGS)))
