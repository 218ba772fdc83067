"""Sound in air."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array

NEPERS_PER_DB = np.log(10) / 20


def air_sound_speed_m_s(temperature_c: Any) -> Any:
    """c = 331.6 + 0.61 T, as the authors of the AirSAS data set take it."""
    return 331.6 + 0.61 * temperature_c


def air_density_kg_m3(sound_speed_m_s: float) -> float:
    """ρ = γ p / c², at sea level."""
    return 1.4 * 101_325 / sound_speed_m_s**2


def air_absorption_db_m(
    frequency_hz: ArrayLike, temperature_c: float = 20.0, humidity_percent: float = 50.0, pressure_kpa: float = 101.325
) -> Array:
    """Absorption in air by ISO 9613-1: a classical term in f², and the relaxation of oxygen and of nitrogen."""
    kelvin = temperature_c + 273.15
    warmth, pressure = kelvin / 293.15, pressure_kpa / 101.325
    vapour_percent = humidity_percent * 10 ** (4.6151 - 6.8346 * (273.16 / kelvin) ** 1.261) / pressure
    oxygen_hz = pressure * (24 + 4.04e4 * vapour_percent * (0.02 + vapour_percent) / (0.391 + vapour_percent))
    nitrogen_hz = pressure * warmth**-0.5 * (9 + 280 * vapour_percent * np.exp(-4.17 * (warmth ** (-1 / 3) - 1)))

    squared_hz2 = np.asarray(frequency_hz, float) ** 2
    classical = 1.84e-11 * warmth**0.5 / pressure
    oxygen = 0.01275 * np.exp(-2239.1 / kelvin) / (oxygen_hz + squared_hz2 / oxygen_hz)
    nitrogen = 0.1068 * np.exp(-3352.0 / kelvin) / (nitrogen_hz + squared_hz2 / nitrogen_hz)
    return np.asarray(squared_hz2 * (classical + warmth**-2.5 * (oxygen + nitrogen)) / NEPERS_PER_DB)
