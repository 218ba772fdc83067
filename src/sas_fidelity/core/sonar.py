"""A sonar: everything between the pulse and the record, except the scene. And its file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from sas_fidelity.core.air import NEPERS_PER_DB, air_absorption_db_m, air_sound_speed_m_s
from sas_fidelity.core.checks import Array, finite_array, finite_number, positive_count, positive_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import reading, write_file
from sas_fidelity.core.pings import sound_speed_per_ping
from sas_fidelity.core.transducers import OMNIDIRECTIONAL, BeamPattern, Transducer, pattern_in

_MOST_SAMPLES = 2_000_000  # a ping; the simulator's kernels count 1024 ticks a sample in 32 bits
_MOST_VALUES = 2**31  # pings times samples: 8 GB


def chirp(start_hz: float, stop_hz: float, duration_s: float, sample_rate_hz: float, taper: float = 0.1) -> Array:
    """w(t) sin(2π (f₀ t + (f₁ - f₀) t² / 2T)), where w is a Tukey window with `taper` of its length in slopes."""
    from scipy.signal.windows import tukey  # slow to import, and most stages never need it

    highest_hz = positive_number("sample_rate_hz", sample_rate_hz) / 2
    for name, frequency_hz in (("start_hz", start_hz), ("stop_hz", stop_hz)):
        if not 0 <= finite_number(name, frequency_hz) <= highest_hz:
            raise InputError(
                f"{name} is {frequency_hz:g}, which would alias: a chirp keeps its carrier, so it must lie from 0 to "
                f"half the sample rate ({highest_hz:g} Hz)"
            )
    time_s = np.arange(round(positive_number("duration_s", duration_s) * sample_rate_hz)) / sample_rate_hz
    cycles = start_hz * time_s + (stop_hz - start_hz) * time_s**2 / (2 * duration_s)
    return np.asarray(tukey(time_s.size, taper) * np.sin(2 * np.pi * cycles))


class Rail(NamedTuple):
    """Even steps along +x in air, looking along +y and tilted down at the plane z = 0."""

    step_m: float
    tilt_deg: float
    temperature_c: float
    humidity_percent: float


@dataclass(frozen=True, eq=False)
class Sonar:
    """tx_m and rx_m are (pings, 3), sound_speed_m_s (pings,) or given as one value, and the real pulse (time,).

    Absorption is one number, or a function of frequency in Hz. band_hz is the pulse's lowest and highest frequency,
    by default all that can be sampled. The two errors are standard deviations, drawn anew for each ping.
    """

    tx_m: Array
    rx_m: Array
    sound_speed_m_s: Array
    pulse: Array
    sample_rate_hz: float
    n_samples: int
    transmitter: Transducer = OMNIDIRECTIONAL
    receiver: Transducer = OMNIDIRECTIONAL
    absorption_db_m: float | Callable[[Array], Array] = 0.0
    band_hz: tuple[float, float] = (0.0, np.inf)
    position_error_m: float = 0.0
    sound_speed_error_m_s: float = 0.0
    rail: Rail | None = None  # that it was set up on, if any

    def __post_init__(self) -> None:
        tx_m = finite_array("tx_m", self.tx_m, ("pings", 3)).astype(float)
        rate_hz = positive_number("sample_rate_hz", self.sample_rate_hz)
        vars(self).update(
            tx_m=tx_m,
            rx_m=finite_array("rx_m", self.rx_m, tx_m.shape).astype(float),
            sound_speed_m_s=sound_speed_per_ping(self.sound_speed_m_s, len(tx_m)),
            pulse=finite_array("pulse", self.pulse, ("time",)).astype(float),
            sample_rate_hz=rate_hz,
            band_hz=(float(self.band_hz[0]), min(float(self.band_hz[1]), rate_hz / 2)),
        )
        for name in ("tx_m", "pulse"):
            if getattr(self, name).size == 0:
                raise InputError(f"{name} is empty")
        if self.pulse.size > _MOST_SAMPLES:
            raise InputError(f"pulse has {self.pulse.size:,} samples, but the limit is {_MOST_SAMPLES:,}")
        most_samples = min(_MOST_SAMPLES, _MOST_VALUES // self.n_pings)
        if not isinstance(self.n_samples, Integral) or not 1 <= self.n_samples <= most_samples:
            raise InputError(f"n_samples must be a whole number from 1 to {most_samples}, not {self.n_samples}")
        vars(self)["n_samples"] = int(self.n_samples)
        for name, transducer in (("transmitter", self.transmitter), ("receiver", self.receiver)):
            if not isinstance(transducer, Transducer):
                raise InputError(f"{name} must be a Transducer(pattern, axis), not a {type(transducer).__name__}")
            if transducer.axis.ndim == 2:
                finite_array(f"{name}.axis", transducer.axis, tx_m.shape)

    @classmethod
    def on_rail(
        cls,
        rail: Rail,
        first_tx_m: Array,
        first_rx_m: Array,
        n_pings: int,
        tx_pattern: BeamPattern,
        rx_pattern: BeamPattern,
        **others: Any,
    ) -> Self:
        """first_tx_m and first_rx_m (3,) are the places at ping 0. `others` are the remaining fields."""
        travel_m, tilt_rad = np.outer(np.arange(n_pings), [rail.step_m, 0, 0]), np.radians(rail.tilt_deg)
        axis = np.array([0, np.cos(tilt_rad), -np.sin(tilt_rad)])
        return cls(
            tx_m=first_tx_m + travel_m,
            rx_m=first_rx_m + travel_m,
            sound_speed_m_s=air_sound_speed_m_s(rail.temperature_c),
            transmitter=Transducer(tx_pattern, axis),
            receiver=Transducer(rx_pattern, axis),
            absorption_db_m=partial(
                air_absorption_db_m, temperature_c=rail.temperature_c, humidity_percent=rail.humidity_percent
            ),
            rail=rail,
            **others,
        )

    @property
    def n_pings(self) -> int:
        return len(self.tx_m)

    def thinned(self, count: int) -> Self:
        """The same pass with at most `count` pings, spread evenly over it."""
        kept = np.unique(((np.arange(count) + 0.5) * self.n_pings / count).astype(int))
        return replace(self, tx_m=self.tx_m[kept], rx_m=self.rx_m[kept], sound_speed_m_s=self.sound_speed_m_s[kept])

    def with_errors(self, rng: np.random.Generator) -> Self:
        """A pass as it truly runs, with each ping's own place along x and sound speed."""
        slip_m = np.outer(rng.normal(0, self.position_error_m, self.n_pings), [1, 0, 0])
        speed_m_s = rng.normal(self.sound_speed_m_s, self.sound_speed_error_m_s)
        return replace(self, tx_m=self.tx_m + slip_m, rx_m=self.rx_m + slip_m, sound_speed_m_s=speed_m_s)

    def spectrum(self, length: int) -> tuple[Array, Array]:
        """The frequencies of a real FFT of this length, and the pulse's spectrum at them."""
        return np.fft.rfftfreq(length, 1 / self.sample_rate_hz), np.fft.rfft(self.pulse, length)

    def loss_np_m(self, frequencies_hz: Array) -> Array:
        """The absorption a(f)."""
        given = self.absorption_db_m(frequencies_hz) if callable(self.absorption_db_m) else self.absorption_db_m
        loss_db_m = finite_array("absorption_db_m", given, frequencies_hz.shape if np.ndim(given) else ())
        if (loss_db_m < 0).any():
            raise InputError(f"absorption_db_m must not be negative, but reaches {loss_db_m.min():g}")
        return np.broadcast_to(NEPERS_PER_DB * loss_db_m, frequencies_hz.shape)

    def surviving(self, path_m: Array, frequencies_hz: Array) -> Array:
        """The amplitude that absorption leaves, exp(-a(f) R), shaped (*path_m.shape, frequencies)."""
        return np.asarray(np.exp(np.multiply.outer(path_m, -self.loss_np_m(frequencies_hz), dtype=np.float32)))


_FILED_NUMBERS = ("sample_rate_hz", "position_error_m", "sound_speed_error_m_s")


def write_sonar(path: Path | str, sonar: Sonar) -> None:
    """The file holds a sonar as `on_rail` made it."""
    if sonar.rail is None:
        raise InputError("a sonar file holds only a sonar on a rail")
    fields = {name: getattr(sonar, name) for name in ("n_pings", "n_samples", "pulse", "band_hz", *_FILED_NUMBERS)}
    fields |= {"first_tx_m": sonar.tx_m[0], "tx_pattern": asdict(sonar.transmitter.pattern)}
    fields |= {"first_rx_m": sonar.rx_m[0], "rx_pattern": asdict(sonar.receiver.pattern)}
    write_file(path, "sonar", fields | sonar.rail._asdict())


def read_sonar(path: Path | str) -> Sonar:
    vectors: dict[str, int | str] = {"first_tx_m": 3, "first_rx_m": 3, "pulse": "time", "band_hz": 2}
    with reading(path, "sonar") as file:
        values: dict[str, Any] = {name: pattern_in(file, name) for name in ("tx_pattern", "rx_pattern")}
        values |= {name: finite_array(name, file.vector(name), (length,)) for name, length in vectors.items()}
        values |= {name: positive_count(name, file.number(name)) for name in ("n_pings", "n_samples")}
        values |= {name: file.number(name) for name in _FILED_NUMBERS}
        return Sonar.on_rail(Rail(*map(file.number, Rail._fields)), **values)
