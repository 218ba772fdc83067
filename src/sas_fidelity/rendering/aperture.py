"""What a sonar's pass makes of the waves that reach it: its band, its fan of squints, and its gain."""

from functools import cached_property

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.rendering.focus import SHARP, Focus
from sas_fidelity.simulation.paths import leg
from sas_fidelity.simulation.scatterers import looks_aside
from sas_fidelity.simulation.streams import Streams

_WIDEST_SQUINT = 0.35
_FAINTEST_GAIN = 0.01  # of a beam, that the image is still corrected for


def tukey(offsets: Array, taper: float) -> Array:
    """1 in the middle, and falling as a cosine to 0 at offsets of ±1."""
    return np.asarray(0.5 - 0.5 * np.cos(np.pi * np.clip((1 - np.abs(offsets)) / taper, 0, 1), dtype=np.float32))


class Aperture:
    """A squint is the tangent of the angle from broadside. line_m is the (y, z) about which the track runs."""

    def __init__(self, sonar: Sonar, focus: Focus = SHARP) -> None:
        self.sonar, self.focus, self.speed_m_s = sonar, focus, float(sonar.sound_speed_m_s.mean())
        self.centres_m = (sonar.tx_m + sonar.rx_m) / 2
        self.line_m = self.centres_m[:, 1:].mean(axis=0)
        frequencies_hz, pulse = sonar.spectrum(8 * max(sonar.pulse.size, 128))
        order = np.argsort(frequencies_hz)
        self._pulse = frequencies_hz[order], np.abs(pulse[order])
        strong_hz = frequencies_hz[np.abs(pulse) > 0.1 * np.abs(pulse).max()]
        self.band_hz = np.clip([strong_hz.min(), strong_hz.max()], *sonar.band_hz)
        self.wavenumbers = 4 * np.pi * self.band_hz / self.speed_m_s
        self._edge_squint = float(np.tan(np.radians(min(sonar.field_of_view_deg, 179) / 2)))
        self.most_squint = self._edge_squint / (1 - focus.squint_taper / 2)

    @cached_property
    def is_straight(self) -> bool:
        """Whether it is a narrow beam, held steady along one line in even steps, so that it images all x alike."""
        sonar = self.sonar
        pointing = [vectors for each in (sonar.transmitter, sonar.receiver) for vectors in (each.axis, each.along)]
        off_line_m = np.abs(np.concatenate([sonar.tx_m, sonar.rx_m])[:, 1:] - self.line_m).max()
        return bool(
            looks_aside(sonar)
            and self.most_squint < _WIDEST_SQUINT
            and off_line_m < sonar.wavelength_m / 50
            and np.abs(sonar.velocity_m_s[..., 1:]).max() < 1e-6
            and all(np.ptp(np.atleast_2d(vectors), axis=0).max() < 1e-4 for vectors in pointing)
            and not (sonar.position_error_m or sonar.sound_speed_error_m_s or np.ptp(sonar.sound_speed_m_s))
        )

    def reaches(self, x_m: Array, y_m: Array) -> bool:
        """Whether the track is long enough to give all these pixels their whole field of view."""
        half_m = (y_m.max() - self.line_m[0]) * np.tan(np.radians(self.sonar.field_of_view_deg / 2))
        return bool(
            self.centres_m[:, 0].min() <= x_m.min() - half_m <= x_m.max() + half_m <= self.centres_m[:, 0].max()
        )

    def slant_m(self, y_m: Array | float, z_m: Array | float = 0.0) -> Array:
        return np.asarray(np.sqrt((y_m - self.line_m[0]) ** 2 + (z_m - self.line_m[1]) ** 2))

    def ground_m(self, slant_m: Array | float, z_m: Array | float = 0.0) -> Array:
        """The y at which this height has this slant range."""
        return np.asarray(self.line_m[0] + np.sqrt(np.maximum(slant_m**2 - (z_m - self.line_m[1]) ** 2, 0)))

    def band_window(self, frequencies_hz: Array) -> Array:
        return tukey((frequencies_hz - self.band_hz.mean()) / (np.ptp(self.band_hz) / 2), self.focus.band_taper)

    def fan_window(self, squints: Array) -> Array:
        return tukey(squints / self.most_squint, self.focus.squint_taper)

    def errors(self, squints: Array, wavenumbers: Array, streams: Streams) -> Array:
        """The focus's errors, as a factor on the spectrum. They are the same all over the scene."""
        in_band = (wavenumbers - self.wavenumbers.mean()) / (np.ptp(self.wavenumbers) / 2)
        along = self.focus.aperture_error(squints / self._edge_squint, streams.of("jitter"))
        return np.asarray(along * self.focus.band_error(in_band, streams.of("range sidelobes")))

    def equaliser(self, frequencies_hz: Array, pulse: Array) -> Array:
        """The filter after which the matched filter leaves the band's window, whatever the pulse's own shape."""
        return np.asarray(self.band_window(frequencies_hz) / np.maximum(abs(pulse), 0.05 * abs(pulse).max()) ** 2)

    def beams(self, directions: Array, frequencies_hz: Array) -> Array:
        """The two-way gain (..., frequencies) of a straight pass, toward unit vectors (..., 3)."""
        transmitter, receiver = (each.at(np.array(0)) for each in (self.sonar.transmitter, self.sonar.receiver))
        return np.asarray(transmitter.gain(directions, frequencies_hz) * receiver.gain(directions, frequencies_hz))

    def broadside_gain(self, slant_m: Array, z_m: Array | float) -> Array:
        """The vertical beams' gain toward points, in the middle of the band."""
        return np.asarray(np.interp((self.line_m[1] - z_m) / slant_m, *self._by_depression))

    @cached_property
    def _by_depression(self) -> tuple[Array, Array]:
        sines = np.linspace(0, 1, 513)
        directions = np.column_stack([0 * sines, np.sqrt(1 - sines**2), -sines])
        gains = np.abs(self.beams(directions, self.band_hz.mean(keepdims=True))[:, 0])
        return sines, np.maximum(gains, _FAINTEST_GAIN * gains.max())

    def levels(self, part: Sonar, x_m: float, y_m: Array) -> tuple[Array, Array]:
        """At each y_m: the peak of a unit point on z = 0 in the sum of these pings, and the rms of their noise."""
        frequencies_hz = np.linspace(self.band_hz[0], self.band_hz[1], 18)[1:-1]
        shares = self.band_window(frequencies_hz) * (frequencies_hz[1] - frequencies_hz[0]) / part.sample_rate_hz
        shares *= 1 if part.carrier_hz else 4  # a real ping and a real pulse are each doubled as they are made analytic
        nodes_m = np.linspace(y_m.min(), y_m.max(), 3 + int(np.ptp(y_m) / self.slant_m(y_m.min()) * 40))
        points_m = np.stack(np.broadcast_arrays(x_m, nodes_m[:, None], 0.0), axis=-1)
        (out_m, leaving), (back_m, looking) = leg(part.tx_m, points_m), leg(part.rx_m, points_m)
        if self.is_straight:
            along_m = x_m - (part.tx_m[:, 0] + part.rx_m[:, 0]) / 2
            counted = self.fan_window(along_m / self.slant_m(nodes_m)[:, None])
        else:
            east, north, _ = np.moveaxis(leaving + looking, -1, 0)
            bearings_deg = np.degrees(np.abs(np.arctan2(east, north)))
            counted = bearings_deg <= (self.sonar.field_of_view_deg / 2 if looks_aside(part) else 180)
        beams = part.transmitter.gain(leaving, frequencies_hz) * part.receiver.gain(looking, frequencies_hz)
        heard = np.maximum(np.abs(beams), _FAINTEST_GAIN**2) * part.surviving(out_m + back_m, frequencies_hz) @ shares
        peaks = np.maximum(np.sum(counted * heard / (out_m * back_m), axis=1), 1e-30)
        power = np.sum(shares * self.band_window(frequencies_hz) / np.interp(frequencies_hz, *self._pulse) ** 2)
        noise = part.noise_rms * np.sqrt(np.sum(counted**2, axis=1) * power * (1 if part.carrier_hz else 4))
        return np.exp(np.interp(y_m, nodes_m, np.log(peaks))), np.interp(y_m, nodes_m, noise)
