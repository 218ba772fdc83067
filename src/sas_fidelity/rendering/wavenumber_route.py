"""The image of a tile under a straight track, with no pings made.

To such a track a point is its x and its distance ρ from the line, whatever its height. The image's spectrum is the
scatterers' own, times the windows, the beams and the absorption, over the wavenumber K:

    image = Σ W S exp(i (along x + across ρ)) / Σ W,      W = w(f) w(t) D_tx D_rx exp(-2 a(f) ρ sqrt(1 + t²)) / K.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates

from sas_fidelity.core.checks import Array
from sas_fidelity.rendering.looks import Looks
from sas_fidelity.rendering.tiles import Tile
from sas_fidelity.simulation import sight
from sas_fidelity.simulation.scatterers import Ground, Placed, Scatterers, Span, shared_corners
from sas_fidelity.simulation.scene import Drawing

_POINTS_AT_ONCE = 8192  # whose gains in every look stay in the cache
_TABLE = (33, 9)  # the squints and frequencies at which the beams are worked out


class _Leg(NamedTuple):
    """Scatterers or their mirror images, as the track sees them.

    The cosine from a normal to the ping at the squint t is (facing + t backward) / sqrt(1 + t²).
    """

    slant_m: Array
    facing: Array
    backward: Array
    beam: Array  # one way


class TileSum:
    def __init__(self, tile: Tile, drawing: Drawing, n_looks: int) -> None:
        self._tile, self._aperture, self._drawing = tile, tile.aperture, drawing
        self._rectangle_m = tile.rectangle_m(drawing)
        self._ground = drawing.ground(*self._rectangle_m)
        self._targets = [target for target in drawing.targets if self._is_near(target, *self._rectangle_m)]
        self._has_relief = self._ground.span_m[0] < self._ground.span_m[1]
        self._looks = Looks(tile, n_looks if self._targets or self._has_relief else 1)
        squints, sonar = self._looks.squints, drawing.sonar
        self._to_cosines = (np.array([np.ones_like(squints), squints]) / np.hypot(1, squints)).astype(np.float32)
        # Both legs must be open, and they lie this far to either side of the ray to the phase centre.
        self._blur = float(np.abs(sonar.tx_m[:, 0] - sonar.rx_m[:, 0]).mean() / 2 / tile.slant_m.mean())

    def image(self) -> Array:
        """(y, x), in which a point of amplitude A has the peak A."""
        self._add_ground(self._ground)
        for target in self._targets:
            self._add_target(target)
        tile = self._tile
        window = self._aperture.band_window(self._frequencies_hz) * self._aperture.fan_window(tile.squints)
        weights = window * self._beams() / tile.wavenumbers
        gains = self._aperture.broadside_gain(tile.slant_m, 0.0).astype(np.float32)
        error = self._aperture.errors(tile.squints, tile.wavenumbers, self._drawing.streams)
        image = tile.image(self._looks.spectrum() * error * (weights / weights.sum())) / gains[:, None]
        return np.asarray(image + self._noise(window) if self._drawing.sonar.noise_rms else image)

    @property
    def _frequencies_hz(self) -> Array:
        return np.asarray(self._tile.wavenumbers * (self._aperture.speed_m_s / (4 * np.pi)))

    def _is_near(self, target: Placed, x_m: Span, y_m: Span) -> bool:
        """Whether it, or its shadow, can lie in this rectangle."""
        (left_m, right_m), (first_m, last_m) = x_m, y_m
        (track_y_m, altitude_m), trough_m = self._aperture.line_m, self._ground.span_m[0]
        low_m, high_m = target.box_m
        end_m = track_y_m + (high_m[1] - track_y_m) * (altitude_m - trough_m) / (altitude_m - high_m[2])
        aside_m = self._aperture.slant_m(end_m, trough_m) - self._aperture.slant_m(low_m[1], high_m[2])
        aside_m *= 2 * self._aperture.most_squint
        return bool(
            low_m[1] < last_m and end_m > first_m and left_m - aside_m < high_m[0] and low_m[0] < right_m + aside_m
        )

    def _in_front_of(self, target: Placed) -> list[Placed]:
        """The targets that can shade it, or the seabed from which it gets its bounces. It is one of them."""
        (low_m, high_m), (track_y_m, altitude_m) = target.box_m, self._aperture.line_m
        lead_m = (high_m[1] - track_y_m) * (high_m[2] - target.floor_m) / (altitude_m - target.floor_m)
        aside_m = 2 * self._aperture.most_squint * np.hypot(lead_m, high_m[2] - target.floor_m)
        rectangle_m = (low_m[0] - aside_m, high_m[0] + aside_m), (low_m[1] - lead_m, high_m[1])
        return [other for other in self._targets if other is target or self._is_near(other, *rectangle_m)]

    def _leg(self, scatterers: Scatterers) -> _Leg:
        (_, y_m, z_m), (east, north, up) = scatterers.points_m.T, scatterers.normals.T
        slant_m, (track_y_m, altitude_m) = self._aperture.slant_m(y_m, z_m), self._aperture.line_m
        facing = (north * (track_y_m - y_m) + up * (altitude_m - z_m)) / slant_m
        return _Leg(slant_m, facing, -east, np.sqrt(self._aperture.broadside_gain(slant_m, z_m)))

    def _cosines(self, leg: _Leg) -> Array:
        """(points, looks), and 0 where a surface faces away."""
        cosines = np.stack([leg.facing, leg.backward], axis=1, dtype=np.float32) @ self._to_cosines
        return np.asarray(np.maximum(cosines, 0, out=cosines))

    def _screen(self, triangles_m: Array) -> sight.Screen:
        return sight.Screen(triangles_m, self._aperture.line_m, self._aperture.most_squint + self._blur)

    def _add_ground(self, ground: Ground) -> None:
        tile, looks, turns = self._tile, self._looks, self._looks.turns(ground.x_m)
        screen = self._screen(np.concatenate([each.solid_m for each in self._targets])) if self._targets else None
        horizons = sight.Horizons(
            ground.heights_m, ground.x_m, ground.y_m, self._aperture.line_m, looks.squints, ground.penumbra_m
        )
        count = 1 + _POINTS_AT_ONCE // len(ground.x_m)
        for first in range(0, len(ground.y_m), count):
            rows = slice(first, first + count)
            lit = horizons.lit(rows) if self._has_relief else 1
            if self._aperture.slant_m(ground.y_m[rows][-1], ground.heights_m[rows].min()) < tile.origin_m[1]:
                continue
            strip = ground.scatterers(rows)
            leg = self._leg(strip)
            gains = self._cosines(leg)
            gains *= lit
            if screen:
                sight.dim_hidden(gains, screen.hidden(strip.lifted_m, 0.0, looks.width, self._blur))
            looks.add_points(strip.points_m[:, 0], leg.slant_m, strip.amplitudes * leg.beam**2, gains, turns)

    def _add_target(self, target: Placed) -> None:
        drawing, looks = self._drawing, self._looks
        bounces, in_front = sorted({path.out for path in target.paths}), self._in_front_of(target)
        screens = [self._screen(target.in_the_way(in_front, bounced)) for bounced in bounces]
        # A path and its reverse are alike to a straight track.
        paths = [(out, back, strength * (1 + (out != back))) for out, back, strength in target.paths if out <= back]

        def seen(scatterers: Scatterers) -> tuple[Array, list[_Leg], list[Array]]:
            """Those that face the track by either leg; and for each leg, its geometry and its open rays."""
            images = [target.image(scatterers, bounced) for bounced in bounces]
            legs = [self._leg(image) for image in images]
            kept = np.any([leg.facing + np.abs(leg.backward) * looks.width / 2 > 0 for leg in legs], axis=0)
            starts_m = [image.lifted_m[kept] for image in images]
            words = [
                screen.hidden(at_m, 0.0, looks.width, self._blur)
                for screen, at_m in zip(screens, starts_m, strict=True)
            ]
            return kept, [_Leg(*(part[kept] for part in leg)) for leg in legs], words

        if target.body.diffuse_db is not None:
            rough = target.rough(*self._rectangle_m, drawing.cell_m2, drawing.streams)
            for first in range(0, len(rough.points_m), 8 * _POINTS_AT_ONCE):
                points = rough.where(slice(first, first + 8 * _POINTS_AT_ONCE))
                kept, legs, words = seen(points)
                points_m, _, amplitudes = points.where(kept)
                cleared, turns = self._cleared(points_m), looks.turns(points_m[:, 0])
                for out, back, strength in paths:
                    gains = cleared * np.sqrt(self._cosines(legs[out]) * self._cosines(legs[back]))
                    sight.dim_hidden(gains, words[out] | words[back])
                    slant_m, beams = (legs[out].slant_m + legs[back].slant_m) / 2, legs[out].beam * legs[back].beam
                    looks.add_points(points_m[:, 0], slant_m, strength * beams * amplitudes, gains, turns)

        centres, triangles_m = target.facets(*self._rectangle_m)
        kept, legs, words = seen(centres)
        (centres_m, _, areas_m2), (corners_m, faces) = centres.where(kept), shared_corners(triangles_m[kept])
        slants_m = [self._aperture.slant_m(*at_m.T[1:]) for at_m in (corners_m, target.mirrored(corners_m))]
        cleared = self._cleared(centres_m)
        for out, back, strength in paths:
            lit_m2 = cleared * (areas_m2 * legs[out].beam * legs[back].beam).astype(np.float32)[:, None]
            sight.dim_hidden(lit_m2, words[out] | words[back])
            heard = lit_m2.any(axis=1) & self._tile.holds(centres_m[:, 0], (legs[out].slant_m + legs[back].slant_m) / 2)
            if heard.any():
                used, own = np.unique(faces[heard], return_inverse=True)
                facing = np.array([legs[out].backward[heard], legs[out].facing[heard], legs[back].facing[heard]])
                corners = corners_m[used, 0], (slants_m[out] + slants_m[back])[used] / 2, own.reshape(-1, 3)
                looks.add_facets(*corners, facing, np.ascontiguousarray(lit_m2[heard].T), strength)

    def _cleared(self, points_m: Array) -> Array:
        """(points, looks): how well the rays from points on a target clear the relief."""
        cleared = np.ones((len(points_m), len(self._looks.squints)), np.float32)
        low = np.flatnonzero(points_m[:, 2] < self._ground.span_m[1])
        towards = np.array([0, *self._aperture.line_m]) - points_m[low]
        slant_m = np.hypot(towards[:, 1], towards[:, 2])
        for look, squint in enumerate(self._looks.squints):
            towards[:, 0] = -squint * slant_m
            cleared[low, look] = self._ground.cleared(points_m[low], towards)
        return cleared

    def _beams(self) -> Array:
        """(rows, columns): the beams and the absorption toward the middle of the tile, to any scale."""
        tile, aperture = self._tile, self._aperture
        squints = np.linspace(-aperture.most_squint, aperture.most_squint, _TABLE[0])
        frequencies_hz, slant_m = np.linspace(aperture.band_hz[0], aperture.band_hz[1], _TABLE[1]), tile.slant_m.mean()
        toward_m = np.array([aperture.ground_m(slant_m), 0]) - aperture.line_m
        steps_m = np.column_stack([squints * slant_m, np.tile(toward_m, (len(squints), 1))])
        lengths_m = np.linalg.norm(steps_m, axis=1)
        loss_np = 2 * np.outer(lengths_m, aperture.sonar.loss_np_m(frequencies_hz))
        table = aperture.beams(steps_m / lengths_m[:, None], frequencies_hz) * np.exp(loss_np.min() - loss_np)
        places = [
            (values - float(axis[0])) / float(axis[1] - axis[0])
            for values, axis in ((tile.squints, squints), (self._frequencies_hz, frequencies_hz))
        ]
        return np.asarray(map_coordinates(table, places, np.float32, order=1, mode="nearest"))

    def _noise(self, window: Array) -> Array:
        """The sonar's noise, as its pings would leave it in the image."""
        tile, sonar, middle_m = self._tile, self._drawing.sonar, self._tile.x_m.mean()
        near = np.abs(self._aperture.centres_m[:, 0] - middle_m) < tile.slant_m.max() * self._aperture.most_squint
        part = sonar.at(near).thinned(61)
        peaks, noise = self._aperture.levels(part, middle_m, tile.y_m)
        rms = noise / peaks * np.sqrt(part.n_pings / near.sum() / np.sum(window**2))
        effect = f"noise from {tile.origin_m[0]:.3f}, {tile.origin_m[1]:.3f}"
        white = self._drawing.streams.speckle(effect, tile.rows[:, None], tile.columns)
        return np.asarray(tile.image(window * white) * rms.astype(np.float32)[:, None])
