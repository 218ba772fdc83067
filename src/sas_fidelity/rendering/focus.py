"""How a processor forms its image: its two windows, and the errors that it leaves in the aperture and the band."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Checked
from sas_fidelity.simulation.paths import phasor

_CYCLES = np.arange(2, 25)  # of the jitter, over the field of view; n cycles throw an echo n resolution cells aside
_LAGS = np.r_[-32:-1, 2:33]  # of the range sidelobes, in resolution cells
_NODES = np.linspace(-2, 2, 2049)


class Focus(Checked):
    """The windows and the focusing errors with which `render` forms an image.

    A taper is the share of a Tukey window that lies in its slopes, so 1 is Hann's window.

    At the default tapers the main lobes are as wide at -3 dB as the sonar's `resolution_m`. The squints' window is half
    way down at the edge of the field of view.
    """

    band_taper: Annotated[float, Field(ge=0.01, le=1)] = 0.25
    squint_taper: Annotated[float, Field(ge=0.01, le=1)] = 0.4
    defocus_rad: Annotated[float, Field(ge=-100, le=100)] = 0.0  # quadratic, at the edge of the field of view
    jitter_rad: Annotated[float, Field(ge=0, le=3)] = 0.0  # the rms of a random walk along the aperture
    range_sidelobes_db: Annotated[float, Field(le=0)] | None = None  # all their power, over the main lobe's

    @property
    def smear_cells(self) -> tuple[float, float]:
        """How far the errors throw an echo along track and in range, in resolution cells."""
        along = 2 / np.pi * abs(self.defocus_rad) + (_CYCLES[-1] if self.jitter_rad else 0)
        return float(along), float(0 if self.range_sidelobes_db is None else _LAGS[-1])

    def aperture_error(self, places: Array, rng: np.random.Generator) -> Array:
        """exp(-iφ) at places u in the aperture, which are ±1 at the edges of the field of view.

        φ = defocus u² + Σ aₙ cos(π n u + θₙ), where aₙ falls as 1 / n and the θₙ are random.
        """
        heights_rad = self.jitter_rad * np.sqrt(2 / np.sum(1 / _CYCLES**2)) / _CYCLES
        jitter_rad = np.cos(np.pi * (np.outer(_NODES, _CYCLES) + 2 * rng.random(len(_CYCLES)))) @ heights_rad
        return phasor((self.defocus_rad * places**2 + np.interp(places, _NODES, jitter_rad)) / (2 * np.pi))

    def band_error(self, places: Array, rng: np.random.Generator) -> Array:
        """1 + Σ c exp(-i (π n v + θₙ)) at places v in the band, which are ±1 at its edges: an echo at each lag n."""
        if self.range_sidelobes_db is None:
            return np.ones(1, np.float32)
        echoes = phasor(np.outer(_NODES, _LAGS) / 2 + rng.random(len(_LAGS))).sum(axis=1)
        error = 1 + echoes * np.sqrt(10 ** (self.range_sidelobes_db / 10) / len(_LAGS))
        return np.asarray(np.interp(places, _NODES, error), np.complex64)


SHARP = Focus()
