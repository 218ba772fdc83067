"""Everything that the simulator must know about a sonar on a straight track, and its file."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from sas_fidelity.core.checks import Array, finite_array, finite_number, positive_count, positive_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import Fields, reading, write_file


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


def air_sound_speed_m_s(temperature_c: Any) -> Any:
    """c = 331.6 + 0.61 T, as the authors of the AirSAS data set take it."""
    return 331.6 + 0.61 * temperature_c


@dataclass(frozen=True, eq=False)
class BeamPattern:
    """Linear gain (frequencies, angles) of an axisymmetric transducer, by the angle off its axis.

    Both axes ascend. Gain is linear between entries and constant beyond them, so one row serves all frequencies.
    """

    angles_deg: Array
    frequencies_hz: Array
    gain: Array

    def __post_init__(self) -> None:
        for name in ("angles_deg", "frequencies_hz"):
            axis = finite_array(name, getattr(self, name), ("entries",)).astype(float)
            if axis.size == 0 or axis[0] < 0 or (np.diff(axis) <= 0).any():
                raise InputError(f"{name} of a beam pattern must ascend from 0 or more")
            vars(self)[name] = axis
        shape = (self.frequencies_hz.size, self.angles_deg.size)
        vars(self)["gain"] = finite_array("gain", self.gain, shape).astype(float)


@dataclass(frozen=True, eq=False)
class Sonar:
    """A transmitter and a receiver that step along +x and look along +y, tilted down at the plane z = 0.

    first_tx_m and first_rx_m (3,) are their places at ping 0. band_hz is the pulse's lowest and highest
    frequency. The two errors are standard deviations, drawn anew for each ping.
    """

    first_tx_m: Array
    first_rx_m: Array
    step_m: float
    n_pings: int
    pulse: Array
    band_hz: Array
    sample_rate_hz: float
    n_samples: int
    tilt_deg: float
    tx_pattern: BeamPattern
    rx_pattern: BeamPattern
    temperature_c: float
    humidity_percent: float
    position_error_m: float
    sound_speed_error_m_s: float

    @property
    def tx_m(self) -> Array:
        return self._track(self.first_tx_m)

    @property
    def rx_m(self) -> Array:
        return self._track(self.first_rx_m)

    @property
    def sound_speed_m_s(self) -> float:
        return float(air_sound_speed_m_s(self.temperature_c))

    def _track(self, first_m: Array) -> Array:
        return np.asarray(first_m + np.outer(np.arange(self.n_pings), [self.step_m, 0, 0]))


def read_pattern(file: Fields, group: str) -> BeamPattern:
    return BeamPattern(
        file.vector(f"{group}/angles_deg"), file.vector(f"{group}/frequencies_hz"), file.rows(f"{group}/gain")
    )


def write_sonar(path: Path | str, sonar: Sonar) -> None:
    write_file(path, "sonar", asdict(sonar))


def read_sonar(path: Path | str) -> Sonar:
    vectors: dict[str, int | str] = {"first_tx_m": 3, "first_rx_m": 3, "pulse": "time", "band_hz": 2}
    with reading(path, "sonar") as file:
        values: dict[str, Any] = {name: read_pattern(file, name) for name in ("tx_pattern", "rx_pattern")}
        values |= {name: finite_array(name, file.vector(name), (length,)) for name, length in vectors.items()}
        values |= {name: positive_count(name, file.number(name)) for name in ("n_pings", "n_samples")}
        values |= {field.name: file.number(field.name) for field in fields(Sonar) if field.name not in values}
        return Sonar(**values)
