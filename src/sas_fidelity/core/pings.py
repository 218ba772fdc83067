"""Time series with the geometry that they were recorded in, and their file."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import (
    Array,
    finite_array,
    finite_number,
    has_rows,
    non_negative_number,
    positive_number,
)
from sas_fidelity.core.errors import InputError, ShapeError
from sas_fidelity.core.hdf5 import reading, write_file

MOST_PINGS = 5_000_000  # in a file; each channel of an array is a ping of its own
_MOST_MACH = 0.02
_SINCE_VERSION_2 = ("carrier_hz", "velocity_m_s", "doppler_coupling")


def sound_speed_per_ping(sound_speed_m_s: ArrayLike, n_pings: int) -> Array:
    """One checked sound speed for each ping, from one value or from one per ping."""
    speed_m_s = finite_array("sound_speed_m_s", sound_speed_m_s, (n_pings,) if np.ndim(sound_speed_m_s) else ())
    if (speed_m_s <= 0).any():
        raise InputError(f"sound_speed_m_s must be positive, not {speed_m_s.min():g}")
    return np.full(n_pings, speed_m_s, float)


def checked_velocity(velocity_m_s: ArrayLike, sound_speed_m_s: Array) -> Array:
    """One velocity (3,), or one for each ping (pings, 3)."""
    shape = (len(sound_speed_m_s), 3) if has_rows(velocity_m_s) else (3,)
    velocity_m_s = finite_array("velocity_m_s", velocity_m_s, shape).astype(float)
    if (mach := (np.linalg.norm(velocity_m_s, axis=-1) / sound_speed_m_s).max(initial=0)) > _MOST_MACH:
        raise InputError(f"velocity_m_s reaches {mach:.2g} of the sound speed, but the limit is {_MOST_MACH}")
    return velocity_m_s


def path_bounds_m(tx_m: Array, rx_m: Array, mach: Array, low_m: Array, high_m: Array) -> Array:
    """(2, pings): no echo from the box between two corners has a shorter path, or a longer. mach is velocity / c."""
    places_m = np.stack([tx_m, rx_m])
    nearest_m = np.clip(places_m, low_m, high_m) - places_m
    farthest_m = np.maximum(places_m - low_m, high_m - places_m)
    still_m = np.linalg.norm([nearest_m, farthest_m], axis=-1).sum(axis=1)
    return np.asarray(still_m / (1 + np.outer([1, -1], np.linalg.norm(mach, axis=1))))


@dataclass(frozen=True, eq=False, init=False)
class Pings:
    """Time series, and where each was sent and received.

    Sample n of ping p was taken start_s + n / sample_rate_hz after its transmission.

    samples (pings, time), real or complex; tx_m and rx_m (pings, 3); sound_speed_m_s (pings,), given as one value or
    one per ping. A group delay in the electronics makes start_s negative.

    With a carrier above 0, samples are complex baseband: the analytic signal times exp(-2πi carrier_hz t), with t
    counted from the transmission. A moving receiver is then at rx_m + t velocity_m_s, which is (3,) or (pings, 3).
    Compression sets doppler_coupling: an echo stretched by 1 + ε peaks ε [0] seconds late, and ε [1] cycles behind.
    """

    samples: Array
    sample_rate_hz: float
    tx_m: Array
    rx_m: Array
    sound_speed_m_s: Array
    start_s: float
    carrier_hz: float
    velocity_m_s: Array
    doppler_coupling: Array

    def __init__(
        self,
        samples: ArrayLike,
        sample_rate_hz: float,
        tx_m: ArrayLike,
        rx_m: ArrayLike,
        sound_speed_m_s: ArrayLike,
        start_s: float = 0.0,
        carrier_hz: float = 0.0,
        velocity_m_s: ArrayLike = (0.0, 0.0, 0.0),
        doppler_coupling: ArrayLike = (0.0, 0.0),
    ) -> None:
        samples = finite_array("samples", samples, ("pings", "time"), real=False)
        if samples.size == 0:
            raise InputError(f"samples is empty: it has shape {samples.shape}")
        tx_m = finite_array("tx_m", tx_m, ("pings", 3))
        if len(tx_m) != len(samples):
            raise ShapeError(f"samples has shape {samples.shape} and tx_m {tx_m.shape}, but each needs a row a ping")
        if non_negative_number("carrier_hz", carrier_hz) and np.isrealobj(samples):
            raise InputError(f"samples is real, but carrier_hz is {carrier_hz:g}, which means complex baseband")
        sound_speed_m_s = sound_speed_per_ping(sound_speed_m_s, len(samples))
        vars(self).update(
            samples=samples,
            sample_rate_hz=positive_number("sample_rate_hz", sample_rate_hz),
            tx_m=tx_m.astype(float),
            rx_m=finite_array("rx_m", rx_m, (len(samples), 3)).astype(float),
            sound_speed_m_s=sound_speed_m_s,
            start_s=finite_number("start_s", start_s),
            carrier_hz=float(carrier_hz),
            velocity_m_s=checked_velocity(velocity_m_s, sound_speed_m_s),
            doppler_coupling=finite_array("doppler_coupling", doppler_coupling, (2,)).astype(float),
        )

    @property
    def mach(self) -> Array:
        """The velocity over the sound speed, (pings, 3)."""
        return self.velocity_m_s / self.sound_speed_m_s[:, None]


@dataclass(frozen=True, eq=False)
class Recording:
    """One scene's pings, the pulse to correlate them with (None if that is done), and where they came from."""

    pings: Pings
    replica: Array | None
    source: str = "user"


def write_recording(path: Path | str, recording: Recording) -> None:
    """Write one scene's pings as an HDF5 ping file, which is replaced whole or not at all."""
    stored = vars(recording.pings) | {"replica": recording.replica, "source": recording.source}
    unused = {name: None for name in _SINCE_VERSION_2 if not np.any(stored[name])}
    write_file(path, "pings", stored | unused, version=1 if len(unused) == len(_SINCE_VERSION_2) else 2)


def read_recording(path: Path | str) -> Recording:
    """Read one HDF5 ping file, and check its fields and shapes."""
    with reading(path, "pings") as file:
        file.refuse_others([field.name for field in fields(Pings)] + ["replica"])
        file.count_places("tx_m", "pings", MOST_PINGS)
        pings = Pings(
            samples=file.rows("samples"),
            sample_rate_hz=file.number("sample_rate_hz"),
            tx_m=file.rows("tx_m"),
            rx_m=file.rows("rx_m"),
            sound_speed_m_s=file.squeezed("sound_speed_m_s"),
            **file.optional("start_s", *_SINCE_VERSION_2),
        )
        replica = finite_array("replica", file.vector("replica"), ("time",), real=False) if "replica" in file else None
        return Recording(pings, replica, file.text("source", "user"))
