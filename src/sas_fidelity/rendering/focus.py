"""How a processor forms its image: its two windows, and the phase error that its autofocus has not taken out."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Checked
from sas_fidelity.simulation.paths import phasor

_CYCLES = np.arange(2, 25)  # of the jitter, over the field of view; n cycles throw an echo n resolution cells aside


class Focus(Checked):
    """A taper is the share of a Tukey window that lies in its slopes, so 1 is Hann's window.

    At the default tapers the main lobes are as wide at -3 dB as the sonar's `resolution_m`. The squints' window is half
    way down at the edge of the field of view.
    """

    band_taper: Annotated[float, Field(ge=0.01, le=1)] = 0.25
    squint_taper: Annotated[float, Field(ge=0.01, le=1)] = 0.4
    defocus_rad: Annotated[float, Field(ge=-100, le=100)] = 0.0  # quadratic, at the edge of the field of view
    jitter_rad: Annotated[float, Field(ge=0, le=3)] = 0.0  # the rms of a random walk along the aperture

    @property
    def smear_cells(self) -> float:
        """How far along track, in resolution cells, the phase error throws an echo."""
        return 2 / np.pi * abs(self.defocus_rad) + (float(_CYCLES[-1]) if self.jitter_rad else 0.0)

    def error(self, places: Array, rng: np.random.Generator) -> Array:
        """exp(-iφ) at places u in the aperture, which are ±1 at the edges of the field of view.

        φ = defocus u² + Σ aₙ cos(π n u + θₙ), where aₙ falls as 1 / n and the θₙ are random.
        """
        nodes = np.linspace(-2, 2, 1025)
        heights_rad = self.jitter_rad * np.sqrt(2 / np.sum(1 / _CYCLES**2)) / _CYCLES
        jitter_rad = np.cos(np.pi * (np.outer(nodes, _CYCLES) + 2 * rng.random(len(_CYCLES)))) @ heights_rad
        return phasor((self.defocus_rad * places**2 + np.interp(places, nodes, jitter_rad)) / (2 * np.pi))


SHARP = Focus()
