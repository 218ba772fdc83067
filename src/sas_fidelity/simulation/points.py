"""The point scattering model, in any geometry."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, check_seed
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Pings
from sas_fidelity.core.point_scene import PointScene
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.transducers import Transducer
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.simulation.colouring import Nodes, band_nodes, doppler_stretches
from sas_fidelity.simulation.echo_kernels import add_point_echoes
from sas_fidelity.simulation.recorder import Recorder

_BLOCK_POINTS = 512  # a block's working arrays stay in the first-level cache
_AMPLITUDES_AT_ONCE = 2**21


def simulate_points(
    points_m: ArrayLike, amplitudes: ArrayLike, sonar: Sonar | None = None, *, seed: int = 0, **fields: Any
) -> Pings:
    """The pings that a sonar records of point scatterers.

    S(f) = P(f) Σⱼ Aⱼ D_tx D_rx exp(-a(f) R) exp(-2πi f R / c) / (r_tx r_rx), with R = r_tx + r_rx.

    points_m is (points, 3), and amplitudes (points,) or (pings, points); a complex one turns the pulse's phase. Give a
    `Sonar`, or its fields by name: tx_m, rx_m, pulse, sample_rate_hz, n_samples and sound_speed_m_s at least. With
    both, the fields replace the sonar's own. The seed draws its noise and its errors.
    """
    if isinstance(points_m, list | tuple) and not points_m:
        points_m = np.empty((0, 3))
    fields = {name: value for name, value in fields.items() if value is not None}
    if not isinstance(sonar, Sonar | None):
        raise InputError(f"sonar must be a Sonar, such as Sonar.preset('airsas'), not a {type(sonar).__name__}")
    sonar = replace(sonar, **fields) if sonar else Sonar(**fields)
    return simulate_scene(PointScene(cast(Array, points_m), cast(Array, amplitudes), sonar), seed)


def simulate_scene(scene: PointScene, seed: int = 0) -> Pings:
    """Echoes follow the true places and sound speeds. The record holds the nominal ones, as errors are unknown."""
    check_seed(seed)
    sonar, given, rng = scene.sonar, scene.amplitudes, np.random.default_rng(seed)
    _refuse_contact(scene.points_m, np.concatenate([sonar.tx_m, sonar.rx_m]))
    true = sonar.with_errors(rng) if sonar.position_error_m or sonar.sound_speed_error_m_s else sonar
    return sonar.recorded(point_sum(true, scene.points_m, given if given.ndim == 1 else given.__getitem__), rng)


def _refuse_contact(points_m: Array, transducers_m: Array) -> None:
    places = set(map(tuple, transducers_m))
    suspect = np.isin(points_m[:, 2], transducers_m[:, 2]) & np.isin(points_m[:, 0], transducers_m[:, 0])
    for index in np.flatnonzero(suspect):
        if tuple(points_m[index]) in places:
            raise InputError(f"points_m[{index}] lies on a transducer, where spreading is infinite")


def point_sum(
    sonar: Sonar,
    points_m: Array,
    amplitudes: Array | Callable[[slice], Array],
    lambert: bool = False,
    *,
    back_m: Array | None = None,
    response: Callable[[Array], Array] | None = None,
) -> Array:
    """The sum of `simulate_points` as samples (pings, time); `lambert` adds sqrt(sin θ_in sin θ_out) at z = 0.

    amplitudes is (points,), or a function that gives (pings, points) for a run of pings. The receiver sees the points
    at back_m, if a bounce puts them elsewhere. `response` is a further gain, by frequency in Hz.
    """
    samples: Array = np.zeros((sonar.n_pings, sonar.n_samples), sonar.sample_type)
    if len(points_m) == 0:
        return samples
    legs_m = points_m, points_m if back_m is None else back_m
    transducers = sonar.transmitter, sonar.receiver
    # Where the recorder can absorb, one grid serves however wide a band.
    by_nodes = bool(sonar.carrier_hz or sonar.start_s or any(each.pattern.rectangle for each in transducers))
    recorder = Recorder(sonar, absorbing=not by_nodes)
    frequencies_hz = recorder.frequencies_hz
    nodes, loss_np_m = Nodes(np.zeros(1), np.ones((1, 1), np.float32)), np.zeros(1)
    if by_nodes:
        nodes = band_nodes(sonar, *legs_m, frequencies_hz, recorder.pulse)
        loss_np_m = sonar.loss_np_m(nodes.frequencies_hz).copy()
    stretches = doppler_stretches(sonar, *legs_m, frequencies_hz, recorder.pulse)
    pulses = stretches.pulses * response(frequencies_hz) if response else stretches.pulses
    filters = nodes.weights[:, None] * recorder.filter_for(pulses)
    clock = recorder.first_tick, sonar.carrier_hz / recorder.ticks_per_s
    doppler = stretches.most, stretches.cycles, stretches.lag_s * recorder.ticks_per_s
    mach = np.ascontiguousarray(sonar.mach)

    sides = zip(transducers, (sonar.tx_m, sonar.rx_m), legs_m, strict=True)
    pairs = list(itertools.product(*(_terms(*side, frequencies_hz, nodes.frequencies_hz) for side in sides)))
    fixed = None if callable(amplitudes) else _in_blocks(amplitudes[None], np.complex64)

    def record(pings: slice) -> None:
        strengths = _in_blocks(amplitudes(pings), np.complex64) if callable(amplitudes) else fixed
        for tx, rx in pairs:
            grids, ends = recorder.grid(pings, filters.shape[:2]), (tx.at(pings), rx.at(pings))
            medium = loss_np_m, mach[pings], doppler
            add_point_echoes(grids, *recorder.timing(pings), clock, strengths, *ends, *medium, lambert)
            own = np.concatenate(filters * (tx.by_frequency * rx.by_frequency))
            samples[pings] += recorder.mixed(grids.reshape(len(own), *grids.shape[2:]), pings, own)

    most = max(1, _AMPLITUDES_AT_ONCE // len(points_m)) if fixed is None else sonar.n_pings
    parallel_map(record, recorder.blocks(len(nodes.weights) * len(pulses), most))
    return samples


def _in_blocks(rows: Array, dtype: type, spare: Literal["constant", "edge"] = "constant") -> Array:
    """(rows, points) as (rows, blocks, points). The last block is filled with silent copies of the last point."""
    size = min(_BLOCK_POINTS, rows.shape[1])
    filled: Array = np.pad(rows.astype(dtype, order="C"), ((0, 0), (0, -rows.shape[1] % size)), spare)
    return filled.reshape(len(rows), -1, size)


class _Term(NamedTuple):
    """One term of a transducer's factored table, with the rest of what `add_point_echoes` takes of it."""

    points_m: Array
    places_m: Array
    axes: Array
    by_angle: Array
    sides: Array
    wavelengths: Array
    by_frequency: Array

    def at(self, pings: slice) -> tuple[Array, ...]:
        return self.points_m, self.places_m[pings], self.axes[pings], self.by_angle, self.sides[pings], self.wavelengths


def _terms(
    transducer: Transducer, places_m: Array, points_m: Array, frequencies_hz: Array, nodes_hz: Array
) -> list[_Term]:
    blocks_m = _in_blocks(points_m.T, float, "edge").swapaxes(0, 1).copy()
    axes = np.broadcast_to(transducer.axis, places_m.shape).copy()
    sides, wavelengths = np.empty((len(axes), 0, 3)), np.empty((len(nodes_hz), 0), np.float32)
    if rectangle := transducer.pattern.rectangle:
        sides = np.broadcast_to(transducer.sides, (len(axes), 2, 3)).copy()
        wavelengths = np.abs(rectangle.wavelengths(nodes_hz)).astype(np.float32)
    return [
        _Term(blocks_m, places_m.copy(), axes, gains if np.ptp(gains) else gains[:1], sides, wavelengths, by_frequency)
        for gains, by_frequency in zip(transducer.by_angle, transducer.by_frequency(frequencies_hz), strict=True)
    ]
