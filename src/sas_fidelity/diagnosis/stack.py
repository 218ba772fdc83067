"""Some chips of one side as levels in decibels, and the parts of them that remedies act on."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import fft, ndimage

from sas_fidelity.core.checks import Array
from sas_fidelity.statistics.regions import IN_PLANE

_PHASE_ROUNDS, _MOMENTUM = 12, 0.8
_STANDS_OUT = 3.6  # deviations of the smoothed level, which chance seldom reaches in one chip
_PLAIN_DB = 16  # a highlight this strong stands out from any texture


def blurred(images: Array, y_px: float, x_px: float) -> Array:
    """By a Gaussian of those deviations."""
    return np.asarray(_blur_matrix(images.shape[-2], y_px) @ images @ _blur_matrix(images.shape[-1], x_px).T)


@lru_cache(32)
def _blur_matrix(side: int, deviation_px: float) -> Array:
    return np.asarray(ndimage.gaussian_filter(np.eye(side, dtype=np.float32), (deviation_px, 0)))


def decibels(intensity: Array) -> Array:
    return np.asarray(10 * np.log10(intensity + np.float32(1e-20)))


def intensities(level_db: Array) -> Array:
    return np.asarray(np.exp(level_db * np.float32(np.log(10) / 10)))


def widened(mask: Array, by_px: float) -> Array:
    return blurred(mask.astype(np.float32), by_px, by_px) > 0.16


@dataclass(frozen=True, eq=False)
class Stack:
    """Every image is (chips, y, x). `grain_px` is the unit of all lengths: the measured point response's deviation."""

    level_db: Array
    scenes: Array
    grain_px: float
    seed: int

    def smoothed(self, images: Array, grains: float) -> Array:
        return blurred(images, grains * self.grain_px, grains * self.grain_px)

    @cached_property
    def intensity(self) -> Array:
        return intensities(self.level_db)

    @cached_property
    def median_db(self) -> Array:
        """(chips, 1, 1)."""
        return np.asarray(np.median(self.level_db[:, ::2, ::2], (1, 2), keepdims=True))

    @cached_property
    def local_db(self) -> Array:
        """The level without its speckle."""
        return self.smoothed(self.level_db, 4)

    @cached_property
    def contrast_db(self) -> Array:
        smooth_db = self.smoothed(self.level_db, 2)
        return np.asarray(smooth_db - np.median(smooth_db[:, ::2, ::2], (1, 2), keepdims=True))

    @cached_property
    def highlight(self) -> Array:
        return self._standing_out(self.contrast_db, _PLAIN_DB)

    @cached_property
    def strongest(self) -> Array:
        """The highlight's strongest echoes."""
        intensity = self.smoothed(self.intensity, 1)
        return np.asarray(self.highlight & widened(intensity > intensity.max((1, 2), keepdims=True) / 5, self.grain_px))

    @cached_property
    def shadow(self) -> Array:
        return self._standing_out(-self.contrast_db)

    @cached_property
    def target(self) -> Array:
        return self.highlight | self.shadow

    @cached_property
    def white(self) -> Array:
        """Two images of unit Gaussian noise."""
        return np.random.default_rng(self.seed).standard_normal((2, *self.level_db.shape), np.float32)

    @cached_property
    def speckle(self) -> Array:
        """The same with the measured grain: the real and imaginary parts of fresh speckle."""
        parts = self.smoothed(self.white, 1)
        return np.asarray(parts / parts.std())

    @cached_property
    def field(self) -> Array:
        """Real and imaginary parts with these magnitudes, and a phase that gives them their speckle's bandwidth.

        Gerchberg and Saxton's method, for a Gaussian point response. An intensity's correlation is the field's squared.
        """
        amplitude = np.sqrt(self.intensity)
        speckle = amplitude / self.smoothed(amplitude, 3)
        swing = np.minimum(speckle**2, 8)
        swing -= swing.mean()
        spectra = []
        for axis, side in enumerate(swing.shape[1:], 1):
            correlation = np.clip((swing * np.roll(swing, 1, axis)).mean() / (swing.var() + 1e-9), 1e-3, 0.98)
            spectra.append(np.abs(fft.fft(correlation ** ((side * fft.fftfreq(side)) ** 2 / 2))))
        wanted = np.sqrt(np.outer(*spectra)).astype(np.float32)
        guess = last = fft.ifft2((self.white[0] + 1j * self.white[1]) * wanted)
        for _ in range(_PHASE_ROUNDS):
            spectrum = fft.fft2(guess * (speckle / (np.abs(guess) + 1e-12)))
            field = fft.ifft2(spectrum * (wanted / (np.abs(spectrum).mean(0) + 1e-9)) ** 1.5)
            field /= np.abs(field).mean()
            guess, last = field + _MOMENTUM * (field - last), field
        guess *= amplitude / (np.abs(guess) + 1e-12)
        return np.array([guess.real, guess.imag])

    def without(self, mask: Array) -> Array:
        """The level, with seabed from half a chip along track in the mask's place."""
        return np.where(mask, np.roll(self.level_db, self.level_db.shape[2] // 2, 2), self.level_db)

    def _standing_out(self, contrast_db: Array, plain_db: float = np.inf) -> Array:
        """The regions, with their rims, whose peaks stand out from the chip's own texture."""
        deviation_db = 1.48 * np.median(np.abs(contrast_db[:, ::2, ::2]), (1, 2), keepdims=True)
        edge_db = np.clip(0.4 * contrast_db.max((1, 2), keepdims=True), 3, 8)
        regions, count = ndimage.label(contrast_db > edge_db, IN_PLANE)
        kept = np.zeros(count + 1, bool)
        kept[regions[contrast_db > np.minimum(_STANDS_OUT * deviation_db, plain_db)]] = True
        kept[0] = False
        return widened(kept[regions], 2 * self.grain_px)
