"""Delay-and-sum for any geometry: one delay for each pixel and ping."""

from collections.abc import Sequence

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.pings import Pings
from sas_fidelity.imaging.geometry import Area, View, record_fine, sample_length_m
from sas_fidelity.imaging.kernels import add_pings
from sas_fidelity.imaging.upsampling import FACTOR, FINE_BLOCK, block_matrix, samples_for, windows

_PINGS_AT_ONCE = 32
_FINE_AT_ONCE = 2**22  # long records go in fewer pings at a time
_SINGLE_PRECISION_FINE = 2**14 * FACTOR  # up to here, float32 holds a delay to a thousandth of a sample
_SINGLE_PRECISION_CYCLES = 2**15  # and a carrier's phase to a few thousandths of a cycle


def sum_any_geometry(pings: Pings, areas: Sequence[Area], view: View) -> list[Array]:
    """One image (y, x) for each area, from analytic or baseband pings."""
    start, last = record_fine(pings)
    first, n_fine = view.blocks.start * FINE_BLOCK, len(view.blocks) * FINE_BLOCK
    longest, cycles_per_fine = abs(start) + first + n_fine, pings.carrier_hz / (FACTOR * pings.sample_rate_hz)
    single = longest <= _SINGLE_PRECISION_FINE and longest * cycles_per_fine <= _SINGLE_PRECISION_CYCLES
    coupling = pings.doppler_coupling * [FACTOR * pings.sample_rate_hz, 1]
    record = np.array(
        [start + first, min(last - first, n_fine - 1), cycles_per_fine, *coupling], "f4" if single else "f8"
    )
    fine_per_m = FACTOR / sample_length_m(pings)
    tx_m, rx_m, mach, eyes_m = map(np.ascontiguousarray, (pings.tx_m, pings.rx_m, pings.mach, view.eyes_m))

    images = [np.zeros((area.y_m.size, area.x_m.size), np.complex64) for area in areas]
    count = int(np.clip(_FINE_AT_ONCE // n_fine, 1, _PINGS_AT_ONCE))
    buffer = np.zeros((count, n_fine + 2), np.complex64)
    for begin in range(0, len(tx_m), count):
        some = slice(begin, begin + count)
        by_time = np.ascontiguousarray(samples_for(pings.samples[some], view.blocks).T, np.complex64)
        fine = buffer[: by_time.shape[1]]
        upsampled = (block_matrix()[:-1] @ windows(by_time)).view(np.complex64).reshape(n_fine, -1)
        for at in range(0, n_fine, 256):  # a transposition in pieces stays in cache
            fine[:, :n_fine][:, at : at + 256] = upsampled[at : at + 256].T
        sensors = tx_m[some], rx_m[some], mach[some], fine_per_m[some], eyes_m[some], view.slope, view.margin_m
        for image, area in zip(images, areas, strict=True):
            add_pings(image, area.x_m, area.y_m, view.z_m, fine.view(np.float32), record, *sensors)
    return images
