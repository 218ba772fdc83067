"""What a seabed is made of. docs/scenes.md gives the source of each value."""

from typing import NamedTuple

import numpy as np

from sas_fidelity.core.air import NEPERS_PER_DB


class Sediment(NamedTuple):
    """The two ratios are to the water's values."""

    density_ratio: float
    speed_ratio: float
    loss_db_per_wavelength: float
    lambert_db: float
    fine_roughness_m: float  # the rms height over the ground that one bounce touches

    def reflection(self, grazing_rad: float, wavelength_m: float) -> complex:
        """Rayleigh's coefficient for a fluid, times exp(-2 (kσ sin θ)²), the share that roughness leaves coherent."""
        index = (1 - 1j * NEPERS_PER_DB * self.loss_db_per_wavelength / (2 * np.pi)) / self.speed_ratio
        sine = np.sin(grazing_rad)
        above, below = self.density_ratio * sine, np.sqrt(index**2 - np.cos(grazing_rad) ** 2)
        coherent = np.exp(-2 * (2 * np.pi / wavelength_m * self.fine_roughness_m * sine) ** 2)
        return complex(coherent * (above - below) / (above + below))


SEDIMENTS = {
    "mud": Sediment(1.5, 1.00, 0.2, -30.0, 0.002),
    "silt": Sediment(1.7, 1.05, 1.0, -27.0, 0.003),
    "sand": Sediment(1.9, 1.10, 0.8, -22.0, 0.005),
    "gravel": Sediment(2.0, 1.20, 0.6, -16.0, 0.01),
    "rock": Sediment(2.4, 2.00, 0.1, -12.0, 0.02),
}
