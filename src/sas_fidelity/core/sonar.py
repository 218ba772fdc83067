"""A sonar: everything between the pulse and the record, except the scene. And its file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.air import NEPERS_PER_DB, air_absorption_db_m, air_sound_speed_m_s
from sas_fidelity.core.checks import Array, finite_array, non_negative_number, positive_count, positive_number
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.hdf5 import reading, write_file
from sas_fidelity.core.pings import MOST_PINGS, Pings, checked_velocity, path_bounds_m, sound_speed_per_ping
from sas_fidelity.core.track import Track
from sas_fidelity.core.transducers import OMNIDIRECTIONAL, BeamPattern, Transducer, pattern_in

_MOST_SAMPLES = 2_000_000  # a ping; the simulator's kernels count 1024 ticks a sample in 32 bits
_MOST_VALUES = 2**31  # pings times samples: 8 GB
_SPARE_SAMPLES = 32  # at each end of a narrowed gate, for the sidelobes of echoes


class Rail(NamedTuple):
    """Even steps along +x in air, looking along +y and tilted down at the plane z = 0."""

    step_m: float
    tilt_deg: float
    temperature_c: float
    humidity_percent: float


@dataclass(frozen=True, eq=False)
class Sonar:
    """A pass of a sonar. Each channel of an array is a ping of its own, and those of one transmission adjoin.

    tx_m and rx_m (pings, 3) are the places at transmission. Both then move on at velocity_m_s, (3,) or (pings, 3),
    which stretches each echo too unless `doppler` is off. sound_speed_m_s is (pings,) or given as one value. The pulse
    (time,) is real, or complex baseband about a carrier_hz above 0, and so are the pings. The range gate opens start_s
    after transmission, and holds n_samples.

    Absorption is one number, or a function of frequency in Hz. band_hz is the pulse's lowest and highest frequency,
    by default all that can be sampled. Noise is white. The two errors are standard deviations, drawn for each ping.
    """

    tx_m: Array
    rx_m: Array
    sound_speed_m_s: Array
    pulse: Array
    sample_rate_hz: float
    n_samples: int
    transmitter: Transducer = OMNIDIRECTIONAL
    receiver: Transducer = OMNIDIRECTIONAL
    absorption_db_m: float | Callable[[Array], Array] = 0.0
    band_hz: tuple[float, float] = (0.0, np.inf)
    position_error_m: float = 0.0
    sound_speed_error_m_s: float = 0.0
    rail: Rail | None = None  # that it was set up on, if any
    carrier_hz: float = 0.0
    start_s: float = 0.0
    velocity_m_s: Array = field(default_factory=lambda: np.zeros(3))
    doppler: bool = True
    noise_rms: float = 0.0

    def __post_init__(self) -> None:
        tx_m = finite_array("tx_m", self.tx_m, ("pings", 3)).astype(float)
        rate_hz = positive_number("sample_rate_hz", self.sample_rate_hz)
        for name in ("carrier_hz", "start_s", "noise_rms"):
            vars(self)[name] = non_negative_number(name, getattr(self, name))
        pulse = finite_array("pulse", self.pulse, ("time",), real=False)
        if np.iscomplexobj(pulse) and not self.carrier_hz:
            raise InputError("pulse must hold real numbers, or else be baseband and come with its carrier_hz")
        speed_m_s, (low_hz, high_hz) = sound_speed_per_ping(self.sound_speed_m_s, len(tx_m)), map(float, self.band_hz)
        vars(self).update(
            tx_m=tx_m,
            rx_m=finite_array("rx_m", self.rx_m, tx_m.shape).astype(float),
            sound_speed_m_s=speed_m_s,
            velocity_m_s=checked_velocity(self.velocity_m_s, speed_m_s),
            pulse=pulse.astype(complex if self.carrier_hz else float),
            sample_rate_hz=rate_hz,
            band_hz=(max(0, low_hz, self.carrier_hz - rate_hz / 2), min(high_hz, self.carrier_hz + rate_hz / 2)),
        )
        for name in ("tx_m", "pulse"):
            if getattr(self, name).size == 0:
                raise InputError(f"{name} is empty")
        if self.band_hz[0] > self.band_hz[1]:
            raise InputError(f"band_hz must ascend within what is sampled, but runs from {low_hz:g} to {high_hz:g}")
        if self.pulse.size > _MOST_SAMPLES:
            raise InputError(f"pulse has {self.pulse.size:,} samples, but the limit is {_MOST_SAMPLES:,}")
        most_samples = min(_MOST_SAMPLES, _MOST_VALUES // self.n_pings)
        if not isinstance(self.n_samples, Integral) or not 1 <= self.n_samples <= most_samples:
            raise InputError(f"n_samples must be a whole number from 1 to {most_samples}, not {self.n_samples}")
        vars(self)["n_samples"] = int(self.n_samples)
        for name, transducer in (("transmitter", self.transmitter), ("receiver", self.receiver)):
            if not isinstance(transducer, Transducer):
                raise InputError(f"{name} must be a Transducer(pattern, axis), not a {type(transducer).__name__}")
            for part, direction in (("axis", transducer.axis), ("along", transducer.along)):
                if direction.ndim == 2:
                    finite_array(f"{name}.{part}", direction, tx_m.shape)

    @staticmethod
    def preset(name: str, **options: Any) -> "Sonar":
        """A ready sonar, "airsas" or "water-300khz". Its track runs along x at y = 0, and it looks along +y."""
        from sas_fidelity.core.presets import preset  # which is built on this class

        return preset(name, options)

    @classmethod
    def on_track(
        cls,
        track: Track,
        ping_times_s: ArrayLike,
        *,
        range_m: tuple[float, float],
        pulse: ArrayLike,
        sample_rate_hz: float,
        sound_speed_m_s: float,
        transmitter: Transducer = OMNIDIRECTIONAL,
        receiver: Transducer = OMNIDIRECTIONAL,
        tx_offset_m: ArrayLike = (0, 0, 0),
        rx_offsets_m: ArrayLike = ((0, 0, 0),),
        moving: bool = True,
        **others: Any,
    ) -> Self:
        """A vehicle's sonar, whose gate holds the whole echoes from these slant ranges.

        The transducers' directions, tx_offset_m (3,) and rx_offsets_m (receivers, 3) are in the vehicle's own frame.
        Unless it is `moving`, it stops for each ping. `others` are the remaining fields.
        """
        times_s = finite_array("ping_times_s", ping_times_s, ("transmissions",)).astype(float)
        offsets_m = finite_array("rx_offsets_m", rx_offsets_m, ("receivers", 3))
        if not 0 < (count := times_s.size * len(offsets_m)) <= MOST_PINGS:
            raise InputError(f"ping_times_s and rx_offsets_m make {count:,} pings, but must make 1 to {MOST_PINGS:,}")
        if times_s.min() < track.time_s[0] or times_s.max() > track.time_s[-1]:
            raise InputError(f"ping_times_s must lie within the track's, {track.time_s[0]:g} to {track.time_s[-1]:g} s")
        near_s, far_s = 2 * finite_array("range_m", range_m, (2,)) / positive_number("sound_speed_m_s", sound_speed_m_s)
        if not 0 <= near_s < far_s:
            raise InputError(f"range_m must ascend from 0 or more, but runs from {range_m[0]:g} to {range_m[1]:g}")
        rate_hz = positive_number("sample_rate_hz", sample_rate_hz)
        first, stop = int(near_s * rate_hz), int(np.ceil(far_s * rate_hz)) + np.size(pulse)

        # A receiver follows the straight line that best fits its path over the gate: that through the Gauss points.
        middle_s, step_s = (near_s + far_s) / 2 * moving, (far_s - near_s) / np.sqrt(12)
        early_m, late_m = (track.placed(times_s + middle_s + side * step_s * moving, offsets_m) for side in (-1, 1))
        velocity_m_s = (late_m - early_m) / (2 * step_s)

        def pointed(name: str, own: Transducer, at_s: Array) -> Transducer:
            directions = (finite_array(f"{name}.{part}", getattr(own, part), (3,)) for part in ("axis", "along"))
            return Transducer(own.pattern, *(track.turned(at_s, np.full(offsets_m.shape, each)) for each in directions))

        return cls(
            tx_m=track.placed(times_s, np.full(offsets_m.shape, finite_array("tx_offset_m", tx_offset_m, (3,)))),
            rx_m=(early_m + late_m) / 2 - middle_s * velocity_m_s,
            velocity_m_s=velocity_m_s,
            sound_speed_m_s=np.array(sound_speed_m_s),
            pulse=np.asarray(pulse),
            sample_rate_hz=rate_hz,
            start_s=first / rate_hz,
            n_samples=stop - first,
            transmitter=pointed("transmitter", transmitter, times_s),
            receiver=pointed("receiver", receiver, times_s + middle_s),
            **others,
        )

    @classmethod
    def on_rail(
        cls,
        rail: Rail,
        first_tx_m: Array,
        first_rx_m: Array,
        n_pings: int,
        tx_pattern: BeamPattern,
        rx_pattern: BeamPattern,
        **others: Any,
    ) -> Self:
        """first_tx_m and first_rx_m (3,) are the places at ping 0. `others` are the remaining fields."""
        travel_m, tilt_rad = np.outer(np.arange(n_pings), [rail.step_m, 0, 0]), np.radians(rail.tilt_deg)
        axis = np.array([0, np.cos(tilt_rad), -np.sin(tilt_rad)])
        return cls(
            tx_m=first_tx_m + travel_m,
            rx_m=first_rx_m + travel_m,
            sound_speed_m_s=air_sound_speed_m_s(rail.temperature_c),
            transmitter=Transducer(tx_pattern, axis),
            receiver=Transducer(rx_pattern, axis),
            absorption_db_m=partial(
                air_absorption_db_m, temperature_c=rail.temperature_c, humidity_percent=rail.humidity_percent
            ),
            rail=rail,
            **others,
        )

    @property
    def n_pings(self) -> int:
        return len(self.tx_m)

    @property
    def mach(self) -> Array:
        """The velocity over the sound speed, (pings, 3)."""
        return self.velocity_m_s / self.sound_speed_m_s[:, None]

    @cached_property
    def wavelength_m(self) -> float:
        """In the middle of the pulse's energy."""
        frequencies_hz, pulse = self.spectrum(4 * self.pulse.size)
        if not pulse.any():
            raise InputError("pulse is empty or all zero")
        return float(self.sound_speed_m_s.mean() / np.average(frequencies_hz, weights=np.abs(pulse) ** 2))

    @cached_property
    def field_of_view_deg(self) -> float:
        """The full angle along the track in which the two-way beam keeps half its amplitude: the one to image with."""
        angles_rad, gain = np.radians(np.linspace(0, 90, 9001)), np.ones(9001)
        for transducer in (self.transmitter, self.receiver):
            level = Transducer(transducer.pattern, np.array([0, 1, 0]))
            directions = np.column_stack([np.sin(angles_rad), np.cos(angles_rad), 0 * angles_rad])
            gain *= np.abs(level.gain(directions, self.sound_speed_m_s.mean(keepdims=True) / self.wavelength_m)[:, 0])
        return 2 * float(np.degrees(angles_rad[gain < gain[0] / 2].min(initial=np.pi / 2)))

    @property
    def resolution_m(self) -> tuple[float, float]:
        """Along the track, λ / 4 sin(half the field of view), and in slant range, c / 2B."""
        along_m = self.wavelength_m / (4 * np.sin(np.radians(self.field_of_view_deg / 2)))
        return float(along_m), float(self.sound_speed_m_s.mean() / (2 * (self.band_hz[1] - self.band_hz[0])))

    def undersampling(self) -> str | None:
        """What is wrong, if the phase centres lie further apart along the track than the beam resolves."""
        is_new = np.append(True, np.diff(self.tx_m, axis=0).any(axis=1))  # a transmission
        starts_m, transmission = self.tx_m[is_new], np.cumsum(is_new) - 1
        if len(starts_m) < 2:
            return None
        gone_m = np.append(0, np.cumsum(np.linalg.norm(np.diff(starts_m, axis=0), axis=1)))
        course = np.gradient(starts_m, gone_m, axis=0)[transmission]
        centres_m = gone_m[transmission] + np.sum((self.rx_m - self.tx_m) / 2 * course, axis=1)
        gap_m = np.diff(np.sort(centres_m)).max()
        most_m = max(self.resolution_m[0], self.wavelength_m / np.sqrt(8))  # closer still, ghosts lie over 90° away
        if gap_m <= most_m * 1.001:
            return None
        return (
            f"the aperture is undersampled, so images would show ghosts: its phase centres lie up to {gap_m:.3g} m "
            f"apart, and this beam allows {most_m:.3g} m; go slower, ping more often, or use more receivers"
        )

    def at(self, pings: Array | slice) -> Self:
        """The pass of these pings alone."""
        rows = {name: getattr(self, name)[pings] for name in ("tx_m", "rx_m", "sound_speed_m_s")}
        rows["velocity_m_s"] = self.velocity_m_s[pings] if self.velocity_m_s.ndim == 2 else self.velocity_m_s
        return replace(self, **rows, transmitter=self.transmitter.at(pings), receiver=self.receiver.at(pings))

    def seeing(self, x_m: ArrayLike, y_m: ArrayLike) -> Array:
        """(pings,): which have the rectangle about these coordinates in their field of view. Some must."""
        low_m, high_m = np.transpose([_extent("x_m", x_m), _extent("y_m", y_m)])
        eyes_m = np.stack([self.tx_m, (self.tx_m + self.rx_m) / 2])  # the beamformer looks from one or the other
        reach_m = (high_m[1] - eyes_m[..., 1]) * np.tan(np.radians(min(self.field_of_view_deg, 179) / 2))
        seeing = (np.abs(eyes_m[..., 0] - np.clip(eyes_m[..., 0], low_m[0], high_m[0])) < reach_m).any(axis=0)
        if not seeing.any():
            raise InputError(
                f"no ping sees x from {low_m[0]:g} to {high_m[0]:g} m at y = {high_m[1]:g} m: the track runs from "
                f"x = {self.tx_m[:, 0].min():.3g} to {self.tx_m[:, 0].max():.3g} m, and looks along +y"
            )
        return np.asarray(seeing)

    def covering(self, x_m: ArrayLike, y_m: ArrayLike, z_m: ArrayLike = 0.0) -> Self:
        """The pings that have the box about these coordinates in their field of view, gated to its echoes."""
        part = self.at(self.seeing(x_m, y_m))
        low_m, high_m = np.transpose([_extent("x_m", x_m), _extent("y_m", y_m), _extent("z_m", z_m)])
        paths_m = path_bounds_m(part.tx_m, part.rx_m, part.mach, low_m, high_m)
        near, far = (paths_m / part.sound_speed_m_s - self.start_s) * self.sample_rate_hz
        first = max(0, int(near.min()) - _SPARE_SAMPLES)
        stop = min(self.n_samples, int(far.max()) + self.pulse.size + _SPARE_SAMPLES)
        if far.max() < 0 or stop <= first:
            gate_m = (self.start_s + np.array([0, self.n_samples]) / self.sample_rate_hz) * self.sound_speed_m_s[0] / 2
            raise InputError(
                f"y from {low_m[1]:g} to {high_m[1]:g} m lies outside the range gate, which spans slant ranges from "
                f"{gate_m[0]:.3g} to {gate_m[1]:.3g} m"
            )
        return replace(part, start_s=self.start_s + first / self.sample_rate_hz, n_samples=stop - first)

    def recorded(self, echoes: Array, rng: np.random.Generator | None = None) -> Pings:
        """The pings that hold these samples (pings, time), and the sonar's noise if there is an `rng` to draw it."""
        if self.noise_rms and rng:
            parts = 2 if self.carrier_hz else 1
            noise = rng.standard_normal((self.n_pings, parts * self.n_samples), np.float32)
            echoes = echoes + (noise * float(self.noise_rms / np.sqrt(parts))).view(self.sample_type)
        geometry = self.tx_m, self.rx_m, self.sound_speed_m_s
        return Pings(echoes, self.sample_rate_hz, *geometry, self.start_s, self.carrier_hz, self.velocity_m_s)

    @property
    def sample_type(self) -> type:
        return np.complex64 if self.carrier_hz else np.float32

    def thinned(self, count: int) -> Self:
        """The same pass with at most `count` pings, spread evenly over it."""
        return self.at(np.unique(((np.arange(count) + 0.5) * self.n_pings / count).astype(int)))

    def with_errors(self, rng: np.random.Generator) -> Self:
        """A pass as it truly runs, with each ping's own place along x and sound speed."""
        slip_m = np.outer(rng.normal(0, self.position_error_m, self.n_pings), [1, 0, 0])
        speed_m_s = rng.normal(self.sound_speed_m_s, self.sound_speed_error_m_s)
        return replace(self, tx_m=self.tx_m + slip_m, rx_m=self.rx_m + slip_m, sound_speed_m_s=speed_m_s)

    def spectrum(self, length: int) -> tuple[Array, Array]:
        """The frequencies of an FFT of this length, real unless in baseband, and the pulse's spectrum at them."""
        if self.carrier_hz:
            return self.carrier_hz + np.fft.fftfreq(length, 1 / self.sample_rate_hz), np.fft.fft(self.pulse, length)
        return np.fft.rfftfreq(length, 1 / self.sample_rate_hz), np.fft.rfft(self.pulse, length)

    def loss_np_m(self, frequencies_hz: Array) -> Array:
        """The absorption a(f)."""
        given = self.absorption_db_m(frequencies_hz) if callable(self.absorption_db_m) else self.absorption_db_m
        loss_db_m = finite_array("absorption_db_m", given, frequencies_hz.shape if np.ndim(given) else ())
        if (loss_db_m < 0).any():
            raise InputError(f"absorption_db_m must not be negative, but reaches {loss_db_m.min():g}")
        return np.broadcast_to(NEPERS_PER_DB * loss_db_m, frequencies_hz.shape)

    def surviving(self, path_m: Array, frequencies_hz: Array) -> Array:
        """The amplitude that absorption leaves, exp(-a(f) R), shaped (*path_m.shape, frequencies)."""
        return np.asarray(np.exp(np.multiply.outer(path_m, -self.loss_np_m(frequencies_hz), dtype=np.float32)))


def _extent(name: str, coordinates_m: ArrayLike) -> tuple[float, float]:
    checked_m = finite_array(name, np.ravel(coordinates_m), ("coordinates",))
    if checked_m.size == 0:
        raise InputError(f"{name} is empty")
    return float(checked_m.min()), float(checked_m.max())


_FILED_NUMBERS = ("sample_rate_hz", "position_error_m", "sound_speed_error_m_s")


def write_sonar(path: Path | str, sonar: Sonar) -> None:
    """The file holds a sonar as `on_rail` made it."""
    if sonar.rail is None:
        raise InputError("a sonar file holds only a sonar on a rail")
    fields = {name: getattr(sonar, name) for name in ("n_pings", "n_samples", "pulse", "band_hz", *_FILED_NUMBERS)}
    fields |= {"first_tx_m": sonar.tx_m[0], "tx_pattern": sonar.transmitter.pattern.stored}
    fields |= {"first_rx_m": sonar.rx_m[0], "rx_pattern": sonar.receiver.pattern.stored}
    write_file(path, "sonar", fields | sonar.rail._asdict())


def read_sonar(path: Path | str) -> Sonar:
    vectors: dict[str, int | str] = {"first_tx_m": 3, "first_rx_m": 3, "pulse": "time", "band_hz": 2}
    with reading(path, "sonar") as file:
        values: dict[str, Any] = {name: pattern_in(file, name) for name in ("tx_pattern", "rx_pattern")}
        values |= {name: finite_array(name, file.vector(name), (length,)) for name, length in vectors.items()}
        values |= {name: positive_count(name, file.number(name)) for name in ("n_pings", "n_samples")}
        values |= {name: file.number(name) for name in _FILED_NUMBERS}
        return Sonar.on_rail(Rail(*map(file.number, Rail._fields)), **values)
