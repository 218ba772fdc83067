"""Delay-and-sum along an even, straight track, where one delay serves a whole line of pixels.

If `lines` pixels span the same length as `combs` ping steps, pixel i + lines and ping p + combs have the delay
of pixel i and ping p. So a row is dealt into that many lines, the pings into that many combs, and each delay
adds a contiguous run of one comb to one line. Time is the outer loop, so that fine samples are made, used and
dropped while they are in cache.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.pings import Pings
from sas_fidelity.imaging.geometry import Area, View, record_fine, sample_length_m
from sas_fidelity.imaging.kernels import RUN, add_block
from sas_fidelity.imaging.upsampling import FACTOR, FINE_BLOCK, block_matrix, samples_for, windows

_TOLERANCE = 3e-4  # of the path of one sample; loose enough for coordinates that were stored as float32


@dataclass(frozen=True)
class Lattice:
    """Pings step_m apart along x, and pixels step_m * combs / lines apart. Either may descend."""

    step_m: float
    combs: int
    lines: int
    pixels_descend: bool


def find_lattice(pings: Pings, areas: Sequence[Area], view: View) -> Lattice | None:
    """The lattice that pings and pixels share, or None if there is none, or its runs are too short to pay."""
    n_pings, x_m = len(pings.samples), max((area.x_m for area in areas), key=len)
    if min(n_pings, x_m.size) < RUN or view.slope < 0 or np.ptp(pings.sound_speed_m_s) > 0:
        return None
    if pings.carrier_hz or pings.velocity_m_s.any():
        return None
    tolerance_m = _TOLERANCE * sample_length_m(pings)[0]
    step_m = (pings.tx_m[-1, 0] - pings.tx_m[0, 0]) / (n_pings - 1)
    track_m = np.outer(np.arange(n_pings), [step_m, 0, 0])
    if abs(step_m) <= tolerance_m or any(
        np.abs(sensor_m - sensor_m[0] - track_m).max() > tolerance_m for sensor_m in (pings.tx_m, pings.rx_m)
    ):
        return None
    ratio = Fraction((x_m[-1] - x_m[0]) / (x_m.size - 1) / abs(step_m)).limit_denominator(x_m.size // RUN)
    pixel_m = float(ratio) * abs(step_m)
    if not 0 < abs(ratio.numerator) <= n_pings // RUN or any(
        np.abs(area.x_m - area.x_m[0] - pixel_m * np.arange(area.x_m.size)).max() > tolerance_m for area in areas
    ):
        return None
    return Lattice(step_m, abs(ratio.numerator), ratio.denominator, ratio < 0)


def sum_straight_track(pings: Pings, areas: Sequence[Area], view: View, lattice: Lattice) -> list[Array]:
    """One image (y, x) for each area, from analytic pings."""
    combs, (start, last) = lattice.combs, record_fine(pings)
    ping_order, pixel_order = (-1 if descend else 1 for descend in (lattice.step_m < 0, lattice.pixels_descend))
    samples = samples_for(pings.samples[::ping_order], view.blocks)
    per_comb = -(-len(samples) // combs)
    by_time = np.zeros((samples.shape[1], combs, per_comb + RUN), np.complex64)
    for comb in range(combs):
        dealt = samples[comb::combs].T
        by_time[:, comb, : dealt.shape[1]] = dealt

    states = [_lines_of(pings, area, view, lattice) for area in areas]
    step = abs(lattice.step_m) * FACTOR / sample_length_m(pings)[0]
    fine = np.empty((FINE_BLOCK + 1, combs, 2 * (per_comb + RUN)), np.float32)
    for block, window in zip(view.blocks, windows(by_time.reshape(len(by_time), -1)), strict=True):
        if any(due.min() < (block + 1) * FINE_BLOCK for _, _, due, _ in states):
            np.matmul(block_matrix(), window, out=fine.reshape(len(fine), -1))
            for state in states:
                add_block(*state, step, fine, per_comb, start, block * FINE_BLOCK, last)

    images = []
    for area, (lines, *_) in zip(areas, states, strict=True):
        rows = lines.view(np.complex64).reshape(area.y_m.size, lattice.lines, -1).swapaxes(1, 2)
        images.append(rows.reshape(area.y_m.size, -1)[:, : area.x_m.size][:, ::pixel_order])
    return images


def _lines_of(pings: Pings, area: Area, view: View, lattice: Lattice) -> tuple[Array, Array, Array, Array]:
    """The empty lines of an area, with their walks, due delays and legs as `add_block` describes them."""
    step_m, pixels = abs(lattice.step_m), -(-area.x_m.size // lattice.lines)
    tx_m, rx_m = (sensor_m[0 if lattice.step_m > 0 else -1] for sensor_m in (pings.tx_m, pings.rx_m))
    pixel_m = step_m * lattice.combs / lattice.lines
    x_m = np.tile(area.x_m.min() - tx_m[0] + pixel_m * np.arange(lattice.lines), area.y_m.size)
    y_m = np.repeat(area.y_m, lattice.lines)
    out_m, back_m = (np.hypot(y_m - sensor_m[1], view.z_m - sensor_m[2]) for sensor_m in (tx_m, rx_m))
    baseline_m = rx_m[0] - tx_m[0]

    with np.errstate(divide="ignore"):
        reach_m = (y_m - tx_m[1] - view.margin_m) / np.float64(view.slope)
    least, most = -lattice.combs * (pixels - 1), len(pings.samples) - 1
    low = np.clip(np.floor((x_m - reach_m) / step_m) + 1, least, most + 1)
    high = np.clip(np.ceil((x_m + reach_m) / step_m) - 1, least - 1, most)
    # The path is shortest where it is a straight line once unfolded about the track.
    share = np.divide(out_m, out_m + back_m, out=np.zeros_like(out_m), where=out_m > 0)
    nearest = np.clip(np.floor((x_m - share * baseline_m) / step_m), least - 1, most)
    walks = np.column_stack([np.minimum(nearest, high), low, np.maximum(nearest + 1, low), high])

    legs = np.column_stack([x_m, out_m, x_m - baseline_m, back_m]) * FACTOR / sample_length_m(pings)[0]
    legs[:, 1::2] **= 2
    lines = np.zeros((x_m.size, 2 * (pixels + RUN)), np.float32)
    return lines, walks.astype(np.intp).reshape(-1, 2, 2), np.full((x_m.size, 2), -np.inf), legs
