"""The AirSAS characterization tables: acquisition settings and sensor positions."""

from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

import numpy as np

from sas_fidelity.airsas.layout import ACQUISITION, COORDINATES, characterization_file
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pulses import chirp
from sas_fidelity.core.tables import Row, Table, read_table

IMAGE_PLANE_M = 0.6032  # z of the interface in the data set's frame; it is 0 in ours
N_CHANNELS = 4

# Data rows of the acquisition table, counted from 1.
_SETTING_ROWS = {"sample_rate_hz": 1, "group_delay_samples": 2, "start_hz": 8, "stop_hz": 9, "pulse_s": 10, "taper": 13}


@dataclass(frozen=True)
class Waveform:
    sample_rate_hz: float
    group_delay_samples: float
    start_hz: float
    stop_hz: float
    pulse_s: float
    taper: float

    @property
    def band_hz(self) -> Array:
        return np.sort([self.start_hz, self.stop_hz])

    @property
    def replica(self) -> Array:
        return chirp(self.start_hz, self.stop_hz, self.pulse_s, self.sample_rate_hz, self.taper)


def data_rows(table: Table, *columns: int) -> list[Row]:
    """The rows from the first with a number in one of these columns; titles and the header come before it."""
    return list(dropwhile(lambda row: not any(map(row.is_number, columns)), table.rows))


def read_waveform(root: Path | str) -> Waveform:
    table = read_table(characterization_file(root, ACQUISITION), keep_single_cells=True)
    rows = data_rows(table, 1)
    if len(rows) < max(_SETTING_ROWS.values()):
        raise InputError(
            f"{table.path}: expected at least {max(_SETTING_ROWS.values())} settings with their values in column 2, "
            f"the sample rate first, but found {len(rows)}"
        )
    values = {name: table.number(rows[number - 1], 1, name) for name, number in _SETTING_ROWS.items()}

    # Settings are known by their row alone, so ranges are what catches a shifted table or another unit.
    rate_hz = max(values["sample_rate_hz"], 1)
    ranges = {
        "sample_rate_hz": (1e3, 1e8),
        "group_delay_samples": (-rate_hz / 100, rate_hz / 100),
        "start_hz": (100, rate_hz / 2),
        "stop_hz": (100, rate_hz / 2),
        "pulse_s": (2 / rate_hz, 0.1),
        "taper": (0, 1),
    }
    for name, (low, high) in ranges.items():
        if not low <= values[name] <= high:
            raise InputError(
                f"{table.path}, line {rows[_SETTING_ROWS[name] - 1].line}: {name} (data row {_SETTING_ROWS[name]}) "
                f"must be between {low:g} and {high:g}, not {values[name]:g}"
            )
    return Waveform(**values)


def read_home_positions(root: Path | str, channel: int) -> tuple[Array, Array]:
    """The loudspeaker and one microphone, each (3,), with the carriage at home and the interface at z = 0."""
    table = read_table(characterization_file(root, COORDINATES))
    rows = data_rows(table, 1, 2, 3)
    if len(rows) != 1 + N_CHANNELS:
        raise InputError(
            f"{table.path}: expected {1 + N_CHANNELS} rows of label, x, y, z (the loudspeaker, then the microphones), "
            f"but found {len(rows)}"
        )
    homes_m = np.array([[table.number(row, 1 + i, axis) for i, axis in enumerate("xyz")] for row in rows])
    if not (homes_m[:, 2] > IMAGE_PLANE_M).all() or np.abs(homes_m).max() > 20:
        raise InputError(f"{table.path}: sensors must be given in metres, above the plane z = {IMAGE_PLANE_M}")
    homes_m[:, 2] -= IMAGE_PLANE_M
    return homes_m[0], homes_m[channel]
