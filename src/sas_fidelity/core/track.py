"""Where a vehicle is, and how it is turned, as time goes on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_array, finite_number, has_rows, positive_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import MOST_PINGS

_FIXES_A_TURN = 720  # a spline through these strays by under 1e-10 of the radius


@dataclass(frozen=True, eq=False, init=False)
class Track:
    """A vehicle's path and attitude, for `Sonar.on_track`.

    Fixes at time_s (fixes,), with position_m (fixes, 3) and attitude_deg (fixes, 3), joined by cubic splines.

    The vehicle's own x points forward, y to port and z up. Its attitude is roll, pitch and yaw, each right-handed about
    those axes; one row serves all fixes. Without one, the vehicle is level and heads along its course.
    """

    time_s: Array
    position_m: Array
    attitude_deg: Array

    def __init__(self, time_s: ArrayLike, position_m: ArrayLike, attitude_deg: ArrayLike | None = None) -> None:
        time_s = finite_array("time_s", time_s, ("fixes",)).astype(float)
        if time_s.size < 2 or (np.diff(time_s) <= 0).any():
            raise InputError("time_s of a track must ascend, through two fixes or more")
        position_m = finite_array("position_m", position_m, (time_s.size, 3)).astype(float)
        if attitude_deg is None:
            east_m_s, north_m_s, _ = _splined(time_s, position_m, time_s, derivative=1).T
            attitude_deg = np.outer(np.degrees(np.arctan2(north_m_s, east_m_s)), [0, 0, 1])
        attitude_deg = finite_array("attitude_deg", attitude_deg, position_m.shape if has_rows(attitude_deg) else (3,))
        attitude_deg = np.unwrap(np.broadcast_to(attitude_deg, position_m.shape).astype(float), period=360, axis=0)
        vars(self).update(time_s=time_s, position_m=position_m, attitude_deg=attitude_deg)

    @classmethod
    def straight(
        cls, from_m: ArrayLike, to_m: ArrayLike, speed_m_s: float, attitude_deg: ArrayLike | None = None
    ) -> Self:
        """At a steady speed between two places (3,)."""
        ends_m = np.stack([finite_array("from_m", from_m, (3,)), finite_array("to_m", to_m, (3,))])
        length_m = positive_number("the distance from from_m to to_m", np.linalg.norm(ends_m[1] - ends_m[0]))
        return cls([0, length_m / positive_number("speed_m_s", speed_m_s)], ends_m, attitude_deg)

    @classmethod
    def circle(
        cls, centre_m: ArrayLike, radius_m: float, speed_m_s: float, from_deg: float = -90, to_deg: float = 270
    ) -> Self:
        """Level, between two bearings from +x toward +y. Where they ascend, the centre lies to port."""
        sweep_deg = positive_number(
            "the angle from from_deg to to_deg", abs(finite_number("to_deg", to_deg) - from_deg)
        )
        bearings_deg = np.linspace(from_deg, to_deg, 4 + int(_FIXES_A_TURN * sweep_deg / 360))
        bearings_rad = np.radians(bearings_deg)
        outward = np.column_stack([np.cos(bearings_rad), np.sin(bearings_rad), np.zeros(bearings_rad.size)])
        position_m = finite_array("centre_m", centre_m, (3,)) + positive_number("radius_m", radius_m) * outward
        time_s = np.abs(bearings_rad - bearings_rad[0]) * radius_m / positive_number("speed_m_s", speed_m_s)
        return cls(time_s, position_m, np.outer(bearings_deg + np.copysign(90, to_deg - from_deg), [0, 0, 1]))

    def times_every(self, step_m: float) -> Array:
        """The times at which the vehicle has gone 0, 1, 2, ... steps along the track."""
        time_s = np.interp(np.arange(0, self.time_s.size - 15 / 16, 1 / 16), np.arange(self.time_s.size), self.time_s)
        legs_m = np.linalg.norm(np.diff(_splined(self.time_s, self.position_m, time_s), axis=0), axis=1)
        gone_m = np.append(0, np.cumsum(legs_m))
        count = int(gone_m[-1] / positive_number("step_m", step_m) + 1e-6) + 1
        if count > MOST_PINGS:
            raise InputError(f"step_m makes {count:,} pings, but the limit is {MOST_PINGS:,}")
        return np.asarray(np.interp(step_m * np.arange(count), gone_m, time_s))

    def turned(self, time_s: Array, vectors: Array) -> Array:
        """The vehicle's own vectors (vectors, 3) in the world's frame, as (times * vectors, 3)."""
        from scipy.spatial.transform import Rotation

        turns = Rotation.from_euler("xyz", _splined(self.time_s, self.attitude_deg, time_s), degrees=True).as_matrix()
        return np.asarray(np.einsum("tij,vj->tvi", turns, vectors).reshape(-1, 3))

    def placed(self, time_s: Array, offsets_m: Array) -> Array:
        """Where these places on the vehicle (offsets, 3) are, as (times * offsets, 3)."""
        origins_m = np.repeat(_splined(self.time_s, self.position_m, time_s), len(offsets_m), axis=0)
        return np.asarray(origins_m + self.turned(time_s, offsets_m))


def _splined(time_s: Array, values: Array, at_s: Array, derivative: int = 0) -> Array:
    from scipy.interpolate import CubicSpline  # slow to import

    return np.asarray(CubicSpline(time_s, values)(at_s, derivative))
