"""Ready sonars, and the options of each. docs/sonar.md gives the grounds for the values."""

from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, ValidationError, model_validator

from sas_fidelity.core.air import air_sound_speed_m_s
from sas_fidelity.core.errors import InputError
from sas_fidelity.core.pulses import Sweep, chirp
from sas_fidelity.core.settings import Settings
from sas_fidelity.core.sonar import Rail, Sonar
from sas_fidelity.core.track import Track
from sas_fidelity.core.transducers import OMNIDIRECTIONAL, Transducer, piston_pattern, rectangle_pattern
from sas_fidelity.core.water import seawater_absorption_db_m


class AirSas(Settings):
    """The study's sonar: a baffled piston that sends a linear chirp, and an omnidirectional microphone, on a rail."""

    first_x_m: float = 0.25
    step_m: PositiveFloat = 0.005
    n_pings: Annotated[int, Field(ge=2, le=100_000)] = 1001
    height_m: PositiveFloat = 0.7
    tilt_deg: Annotated[float, Field(ge=-90, le=90)] = 25
    receiver_offset_m: tuple[float, float, float] = (0.03, 0, 0.04)
    piston_diameter_m: PositiveFloat = 0.0191
    sample_rate_hz: PositiveFloat = 100e3
    n_samples: Annotated[int, Field(ge=16, le=1_000_000)] = 3000
    start_hz: PositiveFloat = 30e3
    stop_hz: PositiveFloat = 10e3
    pulse_s: PositiveFloat = 0.5e-3
    taper: Annotated[float, Field(ge=0, le=1)] = 0.1
    temperature_c: Annotated[float, Field(ge=-20, le=50)] = 20  # the range of ISO 9613-1
    humidity_percent: Annotated[float, Field(ge=0, le=100)] = 50
    position_error_m: NonNegativeFloat = 1e-4
    sound_speed_error_m_s: Annotated[float, Field(ge=0, le=10)] = 0.03

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if max(self.start_hz, self.stop_hz) >= self.sample_rate_hz / 2:
            raise ValueError("start_hz and stop_hz must lie below half of sample_rate_hz")
        if not 4 <= self.pulse_s * self.sample_rate_hz <= self.n_samples / 2:
            raise ValueError("pulse_s must last between four samples and half of n_samples")
        if self.height_m + self.receiver_offset_m[2] <= 0:
            raise ValueError("receiver_offset_m puts the receiver under the interface")
        return self

    def sonar(self) -> Sonar:
        first_tx_m = np.array([self.first_x_m, 0.0, self.height_m])
        frequencies_hz = np.linspace(0, self.sample_rate_hz / 2, 101)
        return Sonar.on_rail(
            Rail(self.step_m, self.tilt_deg, self.temperature_c, self.humidity_percent),
            first_tx_m=first_tx_m,
            first_rx_m=first_tx_m + self.receiver_offset_m,
            n_pings=self.n_pings,
            pulse=chirp(self.start_hz, self.stop_hz, self.pulse_s, self.sample_rate_hz, self.taper),
            band_hz=np.sort([self.start_hz, self.stop_hz]),
            sample_rate_hz=self.sample_rate_hz,
            n_samples=self.n_samples,
            tx_pattern=piston_pattern(self.piston_diameter_m, frequencies_hz, air_sound_speed_m_s(self.temperature_c)),
            rx_pattern=OMNIDIRECTIONAL.pattern,
            position_error_m=self.position_error_m,
            sound_speed_error_m_s=self.sound_speed_error_m_s,
        )


class Water300Khz(Settings):
    """A vehicle with a rectangular transmitter amid a line of receivers, over a seabed at z = 0."""

    altitude_m: PositiveFloat = 10
    range_m: tuple[PositiveFloat, PositiveFloat] = (30, 60)  # over the ground
    x_m: tuple[float, float] = (-10, 10)  # the seabed that gets a whole aperture
    speed_m_s: Annotated[float, Field(gt=0, le=20)] = 1.5
    moving: bool = True  # during each ping
    ping_interval_s: PositiveFloat | None = None  # None advances by half the array
    n_receivers: Annotated[int, Field(ge=1, le=1024)] = 32
    rx_width_m: PositiveFloat = 1 / 30  # and their pitch
    tx_width_m: PositiveFloat = 0.05
    element_height_m: PositiveFloat = 0.012
    carrier_hz: PositiveFloat = 300e3
    bandwidth_hz: PositiveFloat = 60e3
    pulse_s: Annotated[float, Field(gt=0, le=1)] = 4e-3
    sweep: Sweep = "linear"
    taper: Annotated[float, Field(ge=0, le=1)] = 0.1
    sound_speed_m_s: PositiveFloat = 1500
    temperature_c: Annotated[float, Field(ge=-6, le=35)] = 10
    salinity_ppt: Annotated[float, Field(ge=0, le=50)] = 35
    ph: Annotated[float, Field(ge=6, le=9)] = 8
    depth_m: Annotated[float, Field(ge=0, le=11_000)] = 0
    source_level_db: Annotated[float, Field(ge=0, le=300)] = 210  # re 1 µPa at 1 m
    noise_level_db: Annotated[float, Field(ge=-100, le=200)] | None = 35  # re 1 µPa² / Hz

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.range_m[0] >= self.range_m[1] or self.x_m[0] > self.x_m[1]:
            raise ValueError("range_m and x_m must ascend")
        if self.bandwidth_hz > self.carrier_hz:
            raise ValueError("bandwidth_hz must not exceed carrier_hz")
        if self.pulse_s * self.bandwidth_hz < 3:
            raise ValueError("pulse_s must last 3 / bandwidth_hz or more")
        return self

    def sonar(self) -> Sonar:
        speed_m_s, rate_hz = self.sound_speed_m_s, 4 / 3 * self.bandwidth_hz
        band_hz = self.carrier_hz - self.bandwidth_hz / 2, self.carrier_hz + self.bandwidth_hz / 2
        near_m, far_m = np.hypot(self.range_m, self.altitude_m)
        # The two-way beam keeps half its amplitude to a sine of 0.6 λ / width at most.
        beam_sine = min(0.6 * speed_m_s / self.carrier_hz / max(self.tx_width_m, self.rx_width_m), 0.9)
        far_m /= np.sqrt(1 - beam_sine**2)
        interval_s = self.ping_interval_s or self.n_receivers * self.rx_width_m / 2 / self.speed_m_s
        if self.moving and interval_s < (listening_s := 2 * far_m / speed_m_s + self.pulse_s):
            raise InputError(
                f"pings {interval_s:.3g} s apart overlap, as echoes take {listening_s:.3g} s, and fewer would leave "
                "the aperture undersampled: lower speed_m_s or range_m, or raise n_receivers"
            )
        step_m, spare_m = self.speed_m_s * interval_s, beam_sine * far_m
        first, last = np.floor((self.x_m[0] - spare_m) / step_m), np.ceil((self.x_m[1] + spare_m) / step_m)
        track = Track.straight(
            [first * step_m, 0, self.altitude_m], [last * step_m, 0, self.altitude_m], self.speed_m_s
        )
        tilt_rad = np.arctan2(self.altitude_m, self.range_m).mean()
        transmitter, receiver = (
            Transducer(
                rectangle_pattern(width_m, self.element_height_m, speed_m_s),
                np.array([0, np.cos(tilt_rad), -np.sin(tilt_rad)]),
            )
            for width_m in (self.tx_width_m, self.rx_width_m)
        )
        noise_db = -np.inf if self.noise_level_db is None else self.noise_level_db + 10 * np.log10(rate_hz)
        water = self.model_dump(include={"temperature_c", "salinity_ppt", "ph", "depth_m"})
        return Sonar.on_track(
            track,
            track.times_every(step_m),
            range_m=(0.97 * near_m, far_m),  # with room for relief
            pulse=chirp(*band_hz, self.pulse_s, rate_hz, self.taper, sweep=self.sweep, carrier_hz=self.carrier_hz),
            sample_rate_hz=rate_hz,
            sound_speed_m_s=speed_m_s,
            transmitter=transmitter,
            receiver=receiver,
            rx_offsets_m=np.outer(np.arange(self.n_receivers) - (self.n_receivers - 1) / 2, [self.rx_width_m, 0, 0]),
            moving=self.moving,
            carrier_hz=self.carrier_hz,
            band_hz=band_hz,
            absorption_db_m=partial(seawater_absorption_db_m, **water),
            noise_rms=10 ** ((noise_db - self.source_level_db) / 20),
        )


PRESETS: dict[str, type[AirSas | Water300Khz]] = {"airsas": AirSas, "water-300khz": Water300Khz}


def preset(name: str, options: dict[str, Any]) -> Sonar:
    if name not in PRESETS:
        raise InputError(f"there is no preset {name!r}: choose {' or '.join(PRESETS)}")
    if unknown := options.keys() - (known := PRESETS[name].model_fields).keys():
        raise InputError(f"the preset {name} has no option {min(unknown)}; it has {', '.join(known)}")
    try:
        sonar = PRESETS[name](**options).sonar()
    except ValidationError as error:
        fault = error.errors()[0]
        words = [f"the preset {name}", *map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")]
        raise InputError(": ".join(words)) from None
    if fault_in_words := sonar.undersampling():
        raise InputError(fault_in_words)
    return sonar
