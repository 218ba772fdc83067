"""What both routes of the delay-and-sum must agree on: the pixels, their delays, and which pings see them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.pings import Pings, path_bounds_m
from sas_fidelity.imaging.upsampling import BLOCK, FACTOR


@dataclass(frozen=True, eq=False)
class Area:
    """A rectangle of pixels, at every pair of x_m (columns,) and y_m (rows,), both float64."""

    x_m: Array
    y_m: Array


@dataclass(frozen=True, eq=False)
class View:
    """How a set of pings sees the plane z = z_m.

    A pixel at (Δx, Δy) from a ping's place in eyes_m is seen where Δy - margin_m > slope |Δx|. The margin is far
    below a wavelength; it keeps rounding from deciding about pixels that lie on the very edge. `blocks` are the
    blocks of samples that any pixel can need.
    """

    z_m: float
    slope: float
    margin_m: float
    blocks: range
    eyes_m: Array


def sample_length_m(pings: Pings) -> Array:
    """How far sound travels in one sample, for each ping."""
    return pings.sound_speed_m_s / pings.sample_rate_hz


def record_fine(pings: Pings) -> tuple[float, int]:
    """In fine samples: the time from transmission to the first sample, and from the first to the last."""
    return pings.start_s * pings.sample_rate_hz * FACTOR, (pings.samples.shape[1] - 1) * FACTOR


def view_of(pings: Pings, areas: Sequence[Area], z_m: float, field_of_view_deg: float | None) -> View:
    slope, margin_m = 0.0, -np.inf
    if field_of_view_deg is not None and field_of_view_deg < 360:
        slope, margin_m = 1 / np.tan(np.radians(field_of_view_deg / 2)), 1e-5 * sample_length_m(pings).min()

    low_m = np.array([min(p.x_m.min() for p in areas), min(p.y_m.min() for p in areas), z_m])
    high_m = np.array([max(p.x_m.max() for p in areas), max(p.y_m.max() for p in areas), z_m])
    delays = path_bounds_m(pings.tx_m, pings.rx_m, pings.mach, low_m, high_m) / sample_length_m(pings)
    delays -= pings.start_s * pings.sample_rate_hz
    # One sample to spare on each side, for rounding in the kernels, and as many as the Doppler effect can shift.
    spare = 1 + 2.1 * np.linalg.norm(pings.mach, axis=1).max() * abs(pings.doppler_coupling[0]) * pings.sample_rate_hz
    first, last = np.clip([delays.min() - spare, delays.max() + spare], 0, pings.samples.shape[1] - 1)
    return View(z_m, slope, margin_m, range(int(first) // BLOCK, int(last) // BLOCK + 1), _eyes_m(pings))


def _eyes_m(pings: Pings) -> Array:
    """The transmitter, or the phase centres of an array, lest its aperture grow by whole transmissions."""
    tx_steps_m, rx_steps_m = (
        np.linalg.norm(np.diff(places_m, axis=0), axis=1) for places_m in (pings.tx_m, pings.rx_m)
    )
    is_array = tx_steps_m.any() and np.mean(tx_steps_m < 0.1 * rx_steps_m) >= 0.5
    return (pings.tx_m + pings.rx_m) / 2 if is_array else pings.tx_m
