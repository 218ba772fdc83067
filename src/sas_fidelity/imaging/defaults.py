"""Where to image, and how finely, when the user does not say."""

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pings import Pings, Recording
from sas_fidelity.imaging.compression import checked_replica

Span = tuple[float, float]

_IN_BAND = 0.99  # of the energy
_HIGHEST_SHARE = 0.45  # of the sample rate
_SHORTEST_SPECTRUM = 4096
_USUAL_SPEEDS_M_S = (343.0, 1500.0)  # air and water
_STRAIGHT = 0.1  # a track's width in y over its length in x
_WIDEST_GAP_DEG = 90  # in a track that surrounds its centre


def default_pixel_m(recording: Recording) -> float:
    """To one significant digit, a quarter of the shortest wavelength, which samples the complex image.

    For baseband it is half the resolution in range, c / 4B, which samples the envelope. One sonar's scenes must all
    get the same pixel, so neither the echoes nor the day's temperature enter.
    """
    speed_m_s = float(recording.pings.sound_speed_m_s.mean())
    speed_m_s = next((usual for usual in _USUAL_SPEEDS_M_S if abs(speed_m_s / usual - 1) < 0.15), speed_m_s)
    return float(f"{speed_m_s / _sampled_band_hz(recording) / 4:.0e}")


def _sampled_band_hz(recording: Recording) -> float:
    """The band that holds 99 % of the compressed pulse's energy: from 0 Hz, unless it is baseband.

    With no replica, it is all that can be imaged.
    """
    rate_hz, carrier_hz = recording.pings.sample_rate_hz, recording.pings.carrier_hz
    if recording.replica is None:
        return _HIGHEST_SHARE * rate_hz * (2 if carrier_hz else 1)
    pulse = checked_replica(recording.replica, carrier_hz)
    length = max(_SHORTEST_SPECTRUM, pulse.size)
    spectrum = np.abs(np.fft.fft(pulse / np.abs(pulse).max(), length)) ** 4
    energy = np.cumsum(np.fft.fftshift(spectrum) if carrier_hz else spectrum[1 : length // 2])
    lowest = np.searchsorted(energy, (1 - _IN_BAND) * energy[-1]) if carrier_hz else 0
    return float(1 + np.searchsorted(energy, _IN_BAND * energy[-1]) - lowest) / length * rate_hz


def default_spans_m(pings: Pings, z_m: float) -> tuple[Span, Span]:
    """The extent in x and in y: the +y side of a track along x, the inside of a loop, or else all within reach."""
    places_m = (pings.tx_m + pings.rx_m) / 2
    range_m = pings.sound_speed_m_s.max() * (pings.start_s + pings.samples.shape[1] / pings.sample_rate_hz) / 2
    height_m = np.abs(places_m[:, 2] - z_m).min()
    if range_m <= height_m:
        raise InputError(f"the record ends at a range of {range_m:g} m, short of the plane z = {z_m:g} m")
    reach_m = np.sqrt(range_m**2 - height_m**2)
    (west_m, south_m), (east_m, north_m) = places_m[:, :2].min(axis=0), places_m[:, :2].max(axis=0)
    if north_m - south_m <= _STRAIGHT * (east_m - west_m):
        if pings.carrier_hz and east_m > west_m:  # such sonars have narrow beams, and often a late gate
            near_m = np.sqrt(max((pings.sound_speed_m_s.min() * max(pings.start_s, 0) / 2) ** 2 - height_m**2, 0))
            return (west_m, east_m), (south_m + near_m, north_m + reach_m)
        spare_m = max(reach_m - (east_m - west_m), 0) / 2  # a short track sees well beyond its ends
        return (west_m - spare_m, east_m + spare_m), (south_m, north_m + reach_m)
    spare_m = 0 if _surrounds_centre(places_m) else reach_m
    return (west_m - spare_m, east_m + spare_m), (south_m - spare_m, north_m + spare_m)


def _surrounds_centre(places_m: Array) -> bool:
    x_m, y_m, _ = (places_m - places_m.mean(axis=0)).T
    bearings_deg = np.sort(np.degrees(np.arctan2(y_m, x_m)))
    return bool(np.diff(bearings_deg, append=bearings_deg[0] + 360).max() < _WIDEST_GAP_DEG)
