"""The point scattering model, in any geometry."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Pings
from sas_fidelity.core.point_scene import PointScene
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.transducers import Transducer
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.echo_kernels import add_point_echoes
from sas_fidelity.simulation.recorder import Recorder

_BLOCK_POINTS = 512  # a block's working arrays stay in the first-level cache


def simulate_points(
    points_m: ArrayLike,
    amplitudes: ArrayLike,
    *,
    tx_m: ArrayLike,
    rx_m: ArrayLike,
    pulse: ArrayLike,
    sample_rate_hz: float,
    n_samples: int,
    sound_speed_m_s: ArrayLike,
    transmitter: Transducer | None = None,
    receiver: Transducer | None = None,
    absorption_db_m: float | Callable[[Array], Array] = 0.0,
) -> Pings:
    """S(f) = P(f) Σⱼ Aⱼ D_tx D_rx exp(-a(f) R) exp(-2πi f R / c) / (r_tx r_rx), with R = r_tx + r_rx.

    points_m (points, 3); amplitudes (points,), where a complex one turns the pulse's phase; tx_m, rx_m (pings, 3);
    a real pulse (time,); one sound speed, or one per ping. Transducers are omnidirectional unless given.
    Absorption is one number, or a function of frequency in Hz such as `air_absorption_db_m`.
    """
    if isinstance(points_m, list | tuple) and not points_m:
        points_m = np.empty((0, 3))
    given: dict[str, Any] = {"tx_m": tx_m, "rx_m": rx_m, "sound_speed_m_s": sound_speed_m_s, "pulse": pulse}
    given |= {name: own for name, own in (("transmitter", transmitter), ("receiver", receiver)) if own is not None}
    sonar = Sonar(**given, sample_rate_hz=sample_rate_hz, n_samples=n_samples, absorption_db_m=absorption_db_m)
    return simulate_scene(PointScene(cast(Array, points_m), cast(Array, amplitudes), sonar))


def simulate_scene(scene: PointScene) -> Pings:
    sonar = scene.sonar
    _refuse_contact(scene.points_m, np.concatenate([sonar.tx_m, sonar.rx_m]))
    samples = point_sum(sonar, scene.points_m, scene.amplitudes)
    return Pings(samples, sonar.sample_rate_hz, sonar.tx_m, sonar.rx_m, sonar.sound_speed_m_s)


def _refuse_contact(points_m: Array, transducers_m: Array) -> None:
    places = set(map(tuple, transducers_m))
    suspect = np.isin(points_m[:, 2], transducers_m[:, 2]) & np.isin(points_m[:, 0], transducers_m[:, 0])
    for index in np.flatnonzero(suspect):
        if tuple(points_m[index]) in places:
            raise InputError(f"points_m[{index}] lies on a transducer, where spreading is infinite")


def point_sum(sonar: Sonar, points_m: Array, amplitudes: Array, lambert: bool = False) -> Array:
    """The sum of `simulate_points` as samples (pings, time); `lambert` adds sqrt(sin θ_in sin θ_out) at z = 0."""
    samples = np.zeros((sonar.n_pings, sonar.n_samples), np.float32)
    if len(points_m) == 0:
        return samples
    size = min(_BLOCK_POINTS, len(points_m))
    spare = -len(points_m) % size  # filled with silent copies of the last point
    blocks_m = np.pad(points_m.astype(float), ((0, spare), (0, 0)), "edge").reshape(-1, size, 3).swapaxes(1, 2).copy()
    strengths = np.pad(amplitudes.astype(np.complex64), (0, spare)).reshape(-1, size)
    recorder = Recorder(sonar)
    sides = (sonar.transmitter, sonar.tx_m), (sonar.receiver, sonar.rx_m)
    pairs = list(itertools.product(*(_terms(*side, recorder.frequencies_hz) for side in sides)))

    def record(pings: slice) -> None:
        for tx, rx in pairs:
            grid, timing = recorder.grid(pings), recorder.timing(pings)
            add_point_echoes(grid, *timing, blocks_m, strengths, tx.at(pings), rx.at(pings), lambert)
            samples[pings] += recorder.samples(grid, pings, tx.by_frequency * rx.by_frequency)

    parallel_map(record, recorder.blocks())
    return samples


class _Term(NamedTuple):
    """One term of a transducer's factored pattern, with its places and axes (pings, 3)."""

    places_m: Array
    axes: Array
    by_angle: Array
    by_frequency: Array

    def at(self, pings: slice) -> tuple[Array, Array, Array]:
        return self.places_m[pings], self.axes[pings], self.by_angle


def _terms(transducer: Transducer, places_m: Array, frequencies_hz: Array) -> list[_Term]:
    axes = np.broadcast_to(transducer.axis, places_m.shape).copy()
    return [
        _Term(places_m.copy(), axes, by_angle if np.ptp(by_angle) else by_angle[:1], by_frequency)
        for by_angle, by_frequency in zip(transducer.by_angle, transducer.by_frequency(frequencies_hz), strict=True)
    ]
