"""Scenes of the AirSAS data set as pings, and the sonar that recorded them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from sas_fidelity.airsas.characterization import read_home_positions, read_waveform
from sas_fidelity.airsas.gaps import bridged, dropouts
from sas_fidelity.airsas.layout import RX_PATTERN, TX_PATTERN
from sas_fidelity.airsas.patterns import read_pattern
from sas_fidelity.core.air import air_sound_speed_m_s
from sas_fidelity.core.checks import Array, finite_array
from sas_fidelity.core.errors import InputError, announce
from sas_fidelity.core.hdf5 import Fields, opened
from sas_fidelity.core.pings import Pings, Recording
from sas_fidelity.core.sonar import Rail, Sonar

SOURCE = "airsas"
MAX_SAMPLES = 2**28  # of one channel of one scene; the published files hold about 3 million
_LONGEST_TRACK_M = 50
# A reading is a dropout if it jumps this far from its neighbours, or drifts this far from the scene's median.
_POSITION_JUMP_AND_DRIFT_M = (0.02, 0.5)
_AIR_LOGS = {"na/temperature": (-40, 60, 1.5, 5), "na/humidity": (0, 100, 10, 20)}  # lowest, highest, jump, drift


@dataclass(frozen=True, eq=False)
class _Log:
    """What a scene's file says of each ping, all (pings,), and how it lays out its samples."""

    position_m: Array
    temperature_c: Array
    humidity_percent: Array
    n_samples: int
    transposed: bool  # the samples are stored (time, pings)
    notes: list[str]  # of what was bridged


def _per_ping(file: h5py.File, name: str, n_pings: int, notes: list[str]) -> Array:
    """The mean over the probes that logged `name`."""
    low, high, jump, drift = _AIR_LOGS[name]
    values = _readings(name, np.atleast_2d(Fields(file).array(name)), ("probes", "pings"))
    if n_pings not in values.shape or values.size == 0:
        raise InputError(f"{name} has shape {values.shape}, but na/position lists {n_pings} pings")
    probes = []
    for probe in values if values.shape[1] == n_pings else values.T:
        outside = (probe < low) | (probe > high)
        if outside.mean() > 0.5:
            raise InputError(f"{name} reads about {np.nanmedian(probe):g}, outside {low:g} to {high:g}")
        probes.append(bridged(name, probe, outside | dropouts(probe, jump, drift), notes))
    means = np.mean(probes, axis=1)
    if np.ptp(means) > drift or not np.any(probes):
        raise InputError(f"{name} reads {' and '.join(f'{mean:.1f}' for mean in means)}, so a probe is dead")
    return np.asarray(np.mean(probes, axis=0))


def _readings(name: str, values: Array, shape: tuple[str, ...]) -> Array:
    """Real numbers of this shape, among which some may be lost."""
    finite_array(name, np.nan_to_num(values), shape)
    return np.where(np.isfinite(values), values, np.nan).astype(float)


def _positions_m(stored_m: Array, notes: list[str]) -> Array:
    """Gaps are bridged about the even track, so that one at either end gets its own place."""
    position_m = _readings("na/position", stored_m.squeeze(), ("pings",))
    if position_m.size < 3:
        raise InputError(f"na/position lists only {position_m.size} pings")
    steps_m = np.diff(position_m)
    if np.isnan(steps_m).all():
        raise InputError("na/position holds NaN or infinity")
    even_m = np.nanmedian(steps_m) * np.arange(position_m.size)
    if abs(even_m[-1]) > _LONGEST_TRACK_M:
        raise InputError(f"na/position spans {abs(even_m[-1]):g}, too long for a laboratory track in metres")
    bad = dropouts(position_m - even_m, *_POSITION_JUMP_AND_DRIFT_M)
    off_track_m = np.where(bad, position_m, position_m - even_m)  # the note quotes a bad reading as it was logged
    return np.where(bad, even_m + bridged("na/position", off_track_m, bad, notes), position_m)


def _read_log(file: h5py.File, channel: int) -> _Log:
    notes: list[str] = []
    stored_m = Fields(file).array("na/position")
    position_m = _positions_m(stored_m, notes)
    n_pings, name = position_m.size, f"ch{channel}/ts"
    if not isinstance(file.get(name), h5py.Dataset):
        raise InputError(f"the data set {name} is missing")
    shape: tuple[int, ...] = file[name].shape or ()
    if len(shape) != 2 or n_pings not in shape or 0 in shape:
        raise InputError(f"{name} has shape {shape}, but na/position lists {n_pings} pings")
    if file[name].size > MAX_SAMPLES:
        raise InputError(f"{name} has shape {shape}, past the limit of {MAX_SAMPLES} samples")
    # A square array is laid out as the positions are: (1, pings) goes with (pings, time).
    transposed = shape[0] != n_pings or (shape[1] == n_pings and stored_m.shape == (n_pings, 1))
    temperature_c = _per_ping(file, "na/temperature", n_pings, notes)
    humidity_percent = _per_ping(file, "na/humidity", n_pings, notes)
    return _Log(position_m, temperature_c, humidity_percent, shape[0 if transposed else 1], transposed, notes)


@contextmanager
def _scene(path: Path | str, channel: int) -> Iterator[tuple[Fields, _Log]]:
    with opened(path) as file:
        yield Fields(file), _read_log(file, channel)


def read_scene(root: Path | str, path: Path | str, channel: int) -> Recording:
    """One microphone's raw pings in volts, with their logged positions and sound speeds, and the replica."""
    tx_home_m, rx_home_m = read_home_positions(root, channel)
    waveform = read_waveform(root)
    with _scene(path, channel) as (file, log):
        name = f"ch{channel}/ts"
        samples = finite_array(name, file.array(name), ("pings", "time"))
        carriage_m = np.outer(log.position_m, [1, 0, 0])
        pings = Pings(
            samples=np.ascontiguousarray(samples.T if log.transposed else samples, np.float32),
            sample_rate_hz=waveform.sample_rate_hz,
            tx_m=tx_home_m + carriage_m,
            rx_m=rx_home_m + carriage_m,
            sound_speed_m_s=air_sound_speed_m_s(log.temperature_c),
            start_s=-waveform.group_delay_samples / waveform.sample_rate_hz,
        )
    return Recording(pings, waveform.replica, SOURCE)


def read_stored_image(path: Path | str, channel: int) -> tuple[Array, Array, Array]:
    """The authors' complex image (y, x) of a scene, and its pixel centres x_m and y_m."""
    with _scene(path, channel) as (file, log):
        x_m, y_m = (finite_array(name, file.squeezed(name), ("pixels",)) for name in ("na/xVec", "na/yVec"))
        name = f"ch{channel}/img"
        image = finite_array(name, file.array(name), ("y", "x"), real=False)
        if sorted(image.shape) != sorted((y_m.size, x_m.size)):
            raise InputError(f"{name}_re has shape {image.shape}, but na/yVec and na/xVec give {(y_m.size, x_m.size)}")
        transposed = log.transposed if x_m.size == y_m.size else image.shape[0] == x_m.size
        return image.T if transposed else image, x_m, y_m


def _ping_to_ping_deviation(values: Array) -> float:
    """σ = std(v[p + 1] - v[p]) / √2 of (scenes, pings): the part drawn anew for each ping, without slow drift."""
    return float(np.sqrt(np.diff(values).var(axis=1, ddof=1).mean() / 2))


def read_airsas_sonar(
    root: Path | str, paths: Sequence[Path], channel: int, *, tilt_deg: float, say: Callable[[str], None] = announce
) -> Sonar:
    """The sonar of these scenes, on the even track that fits their logged positions best.

    No samples are read. The files do not record how far the transducers tilt down, so that is an argument.
    `say` hears of all that is mended in these files, which `read_scene` mends in the same way.
    """
    tx_home_m, rx_home_m = read_home_positions(root, channel)
    waveform = read_waveform(root)
    logs = []
    for path in paths:
        with _scene(path, channel) as (_, log):
            logs.append(log)
            size, expected = ((each.position_m.size, each.n_samples) for each in (log, logs[0]))
            if size != expected:
                raise InputError(f"its (pings, samples) are {size}, but those of {paths[0].name} are {expected}")
            if log.position_m[-1] <= log.position_m[0]:
                raise InputError("na/position does not increase, but the simulator's track runs along +x")

    notes = [f"{path}: {note}" for path, log in zip(paths, logs, strict=True) for note in log.notes]
    tx_pattern, rx_pattern = (read_pattern(root, name, notes) for name in (TX_PATTERN, RX_PATTERN))
    for note in notes:
        say(note)

    position_m = np.array([log.position_m for log in logs])
    temperature_c = np.array([log.temperature_c for log in logs])
    step_m, first_m = np.polyfit(np.arange(position_m.shape[1]), position_m.mean(axis=0), 1)
    carriage_m = np.array([first_m, 0, 0])
    rail = Rail(
        step_m=float(step_m),
        tilt_deg=float(tilt_deg),
        temperature_c=float(temperature_c.mean()),
        humidity_percent=float(np.mean([log.humidity_percent for log in logs])),
    )
    return Sonar.on_rail(
        rail,
        first_tx_m=tx_home_m + carriage_m,
        first_rx_m=rx_home_m + carriage_m,
        n_pings=position_m.shape[1],
        pulse=waveform.replica,
        band_hz=waveform.band_hz,
        sample_rate_hz=waveform.sample_rate_hz,
        n_samples=logs[0].n_samples,
        tx_pattern=tx_pattern,
        rx_pattern=rx_pattern,
        position_error_m=_ping_to_ping_deviation(position_m),
        sound_speed_error_m_s=_ping_to_ping_deviation(air_sound_speed_m_s(temperature_c)),
    )
