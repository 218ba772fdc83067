"""The study's backgrounds against a plain point sum: CPU seconds for one scene of 1001 pings.

The reference starts from points that are already drawn, and stops at impulses on a fine time grid. Our times also
include drawing the points, directivity, absorption, Lambert's law and the pulse. Neither writes a file.
"""

import time

import numba
import numpy as np

from benchmarks.timing import cpu_seconds
from sas_fidelity.core.checks import Array
from sas_fidelity.core.presets import AirSas
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.seabed.routes import lambert_sum
from sas_fidelity.simulation.simulator import Simulator

RIG = AirSas()
SONAR = RIG.sonar()
INTERFACE = Interface(x_m=(0.31, 5.19), y_m=(0.06, 2.5), lambert=0.033)
_REFERENCE_UPSAMPLING = 10


def reference_seconds(density_per_m: int = 512) -> float:
    """The plain loop, scaled up from every fiftieth ping."""
    rng, count = np.random.default_rng(0), INTERFACE.n_points(density_per_m)
    x_m, y_m = (rng.uniform(*side_m, count).astype(np.float32) for side_m in (INTERFACE.x_m, INTERFACE.y_m))
    amplitudes = rng.standard_normal(2 * count, np.float32).view(np.complex64)
    tx_m, rx_m = (places_m[::50].astype(np.float32) for places_m in (SONAR.tx_m, SONAR.rx_m))
    cells_per_m = np.float32(_REFERENCE_UPSAMPLING * SONAR.sample_rate_hz / SONAR.sound_speed_m_s[0])
    n_cells = _REFERENCE_UPSAMPLING * SONAR.n_samples
    seconds = cpu_seconds(lambda: _plain_sum(x_m, y_m, amplitudes, tx_m, rx_m, cells_per_m, n_cells))
    return seconds * SONAR.n_pings / len(tx_m)


def product_seconds(density_per_m: int | None = 512, scenes: int = 32) -> float:
    """The mean over a set, set-up included, on every core as a stage runs it. A density of None is the dense limit.

    A small scene first compiles or loads the kernels, as the reference's warm-up does.
    """
    small = Simulator(RIG.model_copy(update={"n_pings": 11}).sonar(), Model())
    small.backgrounds(INTERFACE.model_copy(update={"x_m": (0.3, 1), "y_m": (0.1, 0.5)}), None)(np.random.default_rng(0))

    start = time.process_time()
    make = Simulator(SONAR, Model()).backgrounds(INTERFACE, density_per_m)
    parallel_map(lambda scene: make(np.random.default_rng(scene)).samples.shape, range(scenes))
    return (time.process_time() - start) / scenes


def error_db(density_per_m: int = 512, n_pings: int = 4, n_points: int = 2000) -> float:
    """The error of this density's route against a float64 sum, on a few pings with their errors.

    Both are linear in the points, so a sample of `n_points` has the error of a whole scene.
    """
    rng, nominal = np.random.default_rng(1), Simulator(SONAR, Model()).nominal
    few = nominal.thinned(n_pings).with_errors(rng)
    strips = list(INTERFACE.draw_points(np.sqrt(n_points / INTERFACE.area_m2), rng))
    found = lambert_sum(nominal, INTERFACE, INTERFACE.n_points(density_per_m))(few, strips)
    exact = np.array([sum(_exact_ping(few, ping, *strip) for strip in strips) for ping in range(n_pings)])
    return float(20 * np.log10(np.linalg.norm(found - exact) / np.linalg.norm(exact)))


def _exact_ping(sonar: Sonar, ping: int, x_m: Array, y_m: Array, amplitudes: Array) -> Array:
    """The model's equation, for a transmitter with one pattern and an omnidirectional receiver."""
    frequencies_hz, pulse = sonar.spectrum(4096)
    points_m = np.column_stack([x_m, y_m, np.zeros(len(x_m))])
    out_m, back_m = points_m - sonar.tx_m[ping], points_m - sonar.rx_m[ping]
    r_tx, r_rx = np.linalg.norm(out_m, axis=1), np.linalg.norm(back_m, axis=1)
    pattern, off_axis_deg = (
        sonar.transmitter.pattern,
        np.degrees(np.arccos(out_m @ sonar.transmitter.axis / r_tx)),
    )
    gains = np.interp(off_axis_deg, pattern.angles_deg, pattern.gain[0]) * np.sqrt(out_m[:, 2] * back_m[:, 2])
    per_m = sonar.absorption_db_m(frequencies_hz) * np.log(10) / 20
    per_m = per_m + 2j * np.pi * frequencies_hz / sonar.sound_speed_m_s[ping]
    spectrum = (amplitudes * gains / (r_tx * r_rx) ** 1.5) @ np.exp(-np.outer(r_tx + r_rx, per_m))
    return np.fft.irfft(spectrum * pulse)[: sonar.n_samples]


@numba.njit(fastmath=True)
def _plain_sum(
    x_m: Array, y_m: Array, amplitudes: Array, tx_m: Array, rx_m: Array, cells_per_m: float, n_cells: int
) -> Array:
    """Each echo is shared between its two nearest cells."""
    impulses = np.zeros((len(tx_m), n_cells), np.complex64)
    for ping in range(len(tx_m)):
        row, (tx_x, tx_y, tx_z), (rx_x, rx_y, rx_z) = impulses[ping], tx_m[ping], rx_m[ping]
        for j in range(len(x_m)):
            r_tx = np.sqrt((x_m[j] - tx_x) ** 2 + (y_m[j] - tx_y) ** 2 + tx_z**2)
            r_rx = np.sqrt((x_m[j] - rx_x) ** 2 + (y_m[j] - rx_y) ** 2 + rx_z**2)
            delay = (r_tx + r_rx) * cells_per_m
            cell = np.int32(delay)
            if cell < n_cells - 1:
                echo = amplitudes[j] * (np.float32(1) / (r_tx * r_rx))
                late = echo * (delay - np.float32(cell))
                row[cell] += echo - late
                row[cell + 1] += late
    return impulses
