"""Sound in seawater."""

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_number
from sas_fidelity.core.errors import InputError


def seawater_absorption_db_m(
    frequency_hz: ArrayLike,
    temperature_c: float = 10.0,
    salinity_ppt: float = 35.0,
    ph: float = 8.0,
    depth_m: float = 0,
) -> Array:
    """Absorption in seawater by Ainslie and McColm (1998): boric acid, magnesium sulphate and viscosity."""
    ranges = {"temperature_c": (-6, 35), "salinity_ppt": (0, 50), "ph": (6, 9), "depth_m": (0, 11_000)}
    for (name, (least, most)), value in zip(ranges.items(), (temperature_c, salinity_ppt, ph, depth_m), strict=True):
        if not least <= finite_number(name, value) <= most:
            raise InputError(f"{name} must lie from {least} to {most} in seawater, not {value:g}")
    squared_khz2, salt, depth_km = (np.asarray(frequency_hz, float) / 1e3) ** 2, salinity_ppt / 35, depth_m / 1e3

    def relaxation(at_khz: float) -> Array:
        return at_khz * squared_khz2 / np.maximum(at_khz**2 + squared_khz2, 1e-30)

    boric = 0.106 * np.exp((ph - 8) / 0.56) * relaxation(0.78 * np.sqrt(salt) * np.exp(temperature_c / 26))
    sulphate = 0.52 * (1 + temperature_c / 43) * salt * np.exp(-depth_km / 6)
    sulphate = sulphate * relaxation(42 * np.exp(temperature_c / 17))
    viscous = 0.00049 * np.exp(-temperature_c / 27 - depth_km / 17) * squared_khz2
    return np.asarray((boric + sulphate + viscous) / 1e3)
