"""Spheres resting on a flat interface in air."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.legendre import legvander
from scipy import fft

from sas_fidelity.core.air import air_density_kg_m3
from sas_fidelity.core.checks import Array
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.paths import MIRROR, leg, phasor
from sas_fidelity.simulation.targets.form_function import Solid, modes

_GUARD_SAMPLES = 48
_TAIL_RADII = 16  # of path after the centre's delay: the creeping wave has died away in two circuits
_FIRST_RESONANCE = 0.4  # of a solid sphere: f a over the shear speed
_RINGING_NP = 4


class Sphere(NamedTuple):
    radius_m: float
    solid: Solid | None = None  # None is rigid

    def prepared(self, sonar: Sonar) -> Callable[..., Array]:
        def echoes(true: Sonar, places_m: Array, headings_deg: Array, reflection: float, most_bounces: int) -> Array:
            centres_m = np.column_stack([places_m, np.full(len(places_m), self.radius_m)])
            return sphere_echoes(true, centres_m, self.radius_m, reflection, most_bounces, self.solid)

        return echoes


def sphere_echoes(
    sonar: Sonar, centres_m: Array, radius_m: float, reflection: float, most_bounces: int, solid: Solid | None = None
) -> Array:
    """Samples (pings, time) from spheres at centres_m (spheres, 3), by the method of images in the plane z = 0.

    Each path is a point echo of amplitude (a / 2) f*(ka, θ) at its own scattering angle, times the reflection
    coefficient for each bounce. An echo is short, so it is made in a window of its own and added in place.
    """
    rate_hz, speed_m_s = sonar.sample_rate_hz, sonar.sound_speed_m_s
    radius_samples = radius_m * rate_hz / speed_m_s.mean()
    lead = _GUARD_SAMPLES + round(2 * radius_samples)
    tail = round(_TAIL_RADII * radius_samples)
    if solid:
        # Ringing that outlasted the window would wrap round, so the loss is at least that which ends it in one record.
        lowest_hz = max(sonar.band_hz[0], _FIRST_RESONANCE * solid.shear_m_s / radius_m)
        ringing = _RINGING_NP * rate_hz / (np.pi * lowest_hz)  # samples, at a loss of 1
        solid = replace(solid, loss=max(solid.loss, ringing / sonar.n_samples))
        tail += round(ringing / solid.loss)
    window = fft.next_fast_len(lead + len(sonar.pulse) + tail + _GUARD_SAMPLES, True)
    frequencies_hz, pulse = sonar.spectrum(window)
    mean_m_s = float(speed_m_s.mean())
    series = modes(2 * np.pi * frequencies_hz * radius_m / mean_m_s, solid, mean_m_s, air_density_kg_m3(mean_m_s))
    # The conjugate, because NumPy's FFT has the time dependence exp(+iωt).
    echoes = (radius_m / 2 * pulse * np.conj(list(series))).astype(np.complex64).view(np.float32)

    last_start = lead + sonar.n_samples  # later echoes pile up here, beyond the record
    samples = np.zeros((sonar.n_pings, last_start + window), np.float32)
    windows = sliding_window_view(samples, window, axis=1, writeable=True)
    for centre_m in centres_m:
        for out_bounces, back_bounces in ((0, 0), (1, 0), (0, 1), (1, 1)):
            if out_bounces + back_bounces > most_bounces:
                continue
            out_m, leaving = leg(sonar.tx_m, centre_m * MIRROR**out_bounces)
            back_m, looking = leg(sonar.rx_m, centre_m * MIRROR**back_bounces)
            cosine = -np.sum(leaving * looking * MIRROR ** (out_bounces + back_bounces), axis=1)
            strength = reflection ** (out_bounces + back_bounces) / (out_m * back_m)
            legendre = (strength[:, None] * legvander(cosine, len(echoes) - 1)).astype(np.float32)
            # The modes are those of the mean sound speed, so the specular echo's head start needs each ping's own.
            early_s = radius_m * np.sqrt(np.abs(2 - 2 * cosine)) * (1 / speed_m_s - 1 / mean_m_s)
            start, fraction = np.divmod(((out_m + back_m) / speed_m_s - early_s) * rate_hz, 1)

            spectra = (legendre @ echoes).view(np.complex64) * phasor(
                np.outer(lead + fraction, frequencies_hz / rate_hz)
            )
            spectra *= (
                sonar.transmitter.gain(leaving, frequencies_hz)
                * sonar.receiver.gain(looking, frequencies_hz)
                * sonar.surviving(out_m + back_m, frequencies_hz)
            )
            windows[np.arange(len(samples)), np.minimum(start, last_start).astype(int)] += fft.irfft(spectra, window)
    return samples[:, lead:last_start].copy()
