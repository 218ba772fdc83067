"""The texture that one side's seabed has and the other's lacks, from their spectra."""

from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from sas_fidelity.core.checks import Array
from sas_fidelity.diagnosis.stack import Stack

_FINEST_CYCLES_A_GRAIN = 0.13  # finer than this is speckle


def _seabed_db(own: Stack) -> Array:
    """Without targets, each chip's mean, and the side's trends in range and along track."""
    level_db = own.without(own.target)
    level_db -= level_db.mean((1, 2), keepdims=True)
    for across in (1, 2):
        profile_db = level_db.mean((0, across))
        places = np.arange(profile_db.size)
        level_db -= np.expand_dims(np.polyval(np.polyfit(places, profile_db, 1), places), across - 1)
    return level_db


class Seabed:
    """`power` (y, x) is the mean spectrum of a side's level, in the order of the FFT."""

    def __init__(self, own: Stack) -> None:
        self.level_db = _seabed_db(own)
        _, rows, columns = self.level_db.shape
        self.cycles = fft.fftfreq(rows)[:, None] + 1j * fft.fftfreq(columns)  # a pixel: in range, and along track
        self.band = np.exp(-((np.abs(self.cycles) * own.grain_px / _FINEST_CYCLES_A_GRAIN) ** 4))
        window = np.outer(np.hanning(rows), np.hanning(columns)).astype(np.float32) ** 0.5
        power = np.square(np.abs(fft.fft2(self.level_db * window))).mean(0)
        self.power = ndimage.gaussian_filter(power, 0.7, mode="wrap") + 1e-6

    @cached_property
    def ripples(self) -> Array:
        """The power that stands above its ring, or above a ring of longer waves. That of patches only falls."""
        ring = np.rint(np.abs(self.cycles) * min(self.power.shape)).astype(int)
        medians = ndimage.median(self.power, ring, np.arange(ring.max() + 1))
        medians[2:] = np.minimum.accumulate(medians[2:])
        return np.asarray((self.power - 1.5 * medians[ring]).clip(0) * (ring > 1))


class Lack:
    """The texture that the seabed of `own` lacks of the `other`'s: all of it, or the ripples alone."""

    def __init__(self, own: Seabed, other: Seabed, *, ripples: bool) -> None:
        self._other = other
        rim = (own.band > 0.005) & (own.band < 0.3)  # spikes raise the whole spectrum, and that is no texture
        floor = max(np.median(other.power[rim] - own.power[rim]), 0)
        self.power = (other.power - 1.1 * own.power - floor).clip(0) * own.band + 1e-9
        if ripples:
            self.power = np.minimum(self.power, other.ripples + 1e-9)

    @property
    def wavelength_px(self) -> float:
        return float(1 / np.average(np.abs(self._other.cycles), weights=self.share**4))

    @property
    def _heading(self) -> complex:
        """The mean of e^(2iθ) over the waves' directions θ."""
        return complex(np.average(np.exp(2j * np.angle(self._other.cycles)), weights=self.share**4))

    @property
    def runs_one_way(self) -> bool:
        return abs(self._heading) > 0.35

    @property
    def crests_deg(self) -> float:
        """From along track toward range, 0 to 180."""
        return float(-np.angle(self._heading, deg=True) / 2 % 180)

    @cached_property
    def share(self) -> Array:
        """(y, x): of the other side's power. By this, and not by power, chance in a few long waves counts little."""
        return np.asarray(self.power / self._other.power)

    @cached_property
    def _field_db(self) -> Array:
        return _filtered(self._other.level_db, np.sqrt(self.share))

    def supplied(self, own: Stack, factor: float) -> Array:
        """With that texture, cut from the other side's chips."""
        return _added(own, factor * self._field_db)

    def exchanged(self, own: Stack, _: float, *, surplus: "Lack") -> Array:
        """With the other side's texture in place of its own, at the wavenumbers where either side has far more."""
        gain = (4 * np.maximum(self.share, surplus.share)).clip(0, 1)
        unwanted_db = _filtered(_seabed_db(own), 1 - np.sqrt(1 - gain**2))
        return np.asarray(_added(own, _filtered(self._other.level_db, gain)) - unwanted_db * ~own.target)


def _added(own: Stack, field_db: Array) -> Array:
    return np.asarray(own.level_db + field_db[np.arange(len(own.level_db)) % len(field_db)] * ~own.target)


def _filtered(images: Array, gain: Array) -> Array:
    half = gain[:, : gain.shape[1] // 2 + 1].astype(np.float32)
    return np.asarray(fft.irfft2(fft.rfft2(images) * half, images.shape[1:]))
