"""The analytic matched filter."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Pings
from sas_fidelity.core.pulses import doppler_coupling
from sas_fidelity.imaging.carrier import pings_with_carrier, with_carrier
from sas_fidelity.imaging.filtering import convolve

_SHORTEST_TAIL = 128  # samples kept of an analytic replica, beyond each end of the real one


def compress(pings: Pings, replica: ArrayLike | None, *, doppler: bool = True) -> Pings:
    """Matched-filter the pings with the transmitted pulse.

    g[p, n] = Σₘ x̃[p, n + m] conj(r̃[m]), so that an echo peaks at the sample where it begins.

    x̃ and r̃ are the analytic pings and replica (time,); complex input must be analytic already, or both baseband if
    the pings have a carrier_hz. Nothing is normalised, and the record is zero beyond its ends, so nothing wraps round.
    With replica=None, g is x̃. A moving sonar's pings gain the replica's coupling of range and Doppler, for the
    beamformer to undo; turn `doppler` off for pings that were simulated without that effect.
    """
    pings = pings_with_carrier(pings)
    samples = pings.samples
    if replica is None:
        return replace(pings, samples=_analytic(samples)) if np.isrealobj(samples) else pings
    pulse = checked_replica(replica, pings.carrier_hz)
    if doppler and pings.velocity_m_s.any():
        pings = replace(
            pings, doppler_coupling=np.array(doppler_coupling(pulse, pings.sample_rate_hz, pings.carrier_hz))
        )
    tail = 0
    if real_sides := np.isrealobj(samples) + np.isrealobj(pulse):
        # The analytic filter is 2 or 0 at each frequency, so doing it twice only doubles it.
        tail = max(pulse.size, _SHORTEST_TAIL)
        pulse = real_sides * _analytic(np.pad(pulse, tail)[None])[0]
    return replace(pings, samples=convolve(samples, pulse[::-1].conj(), tail + 1 - pulse.size))


def checked_replica(replica: ArrayLike, carrier_hz: float) -> Array:
    """The replica as a vector of finite numbers in double precision, not all zero, and baseband only with a carrier."""
    pulse = finite_array("replica", replica, ("time",), real=False)
    if not pulse.any():
        raise InputError("replica is empty or all zero")
    if carrier_hz:
        return pulse.astype(complex)
    return with_carrier("replica", pulse.astype(np.result_type(pulse, float))[None]).ravel()


def _analytic(samples: Array) -> Array:
    """x + i h * x along the last axis, where h is the ideal Hilbert filter: 2 / πk at odd lags k."""
    lags = np.arange(1 - samples.shape[1], samples.shape[1])
    hilbert = np.divide(2 / np.pi, lags, out=np.zeros(lags.size), where=lags % 2 == 1)
    return convolve(samples, (lags == 0) + 1j * hilbert, lags[0])
