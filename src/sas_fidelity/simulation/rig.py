"""The parameters of the laboratory's `Sonar`, where no data set describes it."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from sas_fidelity.core.air import air_sound_speed_m_s
from sas_fidelity.core.settings import Settings
from sas_fidelity.core.sonar import Rail, Sonar, chirp
from sas_fidelity.core.transducers import OMNIDIRECTIONAL, piston_pattern


class Rig(Settings):
    """A baffled piston that sends a linear chirp, and an omnidirectional microphone."""

    first_x_m: float
    step_m: PositiveFloat
    n_pings: Annotated[int, Field(ge=2, le=100_000)]
    height_m: PositiveFloat
    tilt_deg: Annotated[float, Field(ge=-90, le=90)]
    receiver_offset_m: tuple[float, float, float]
    piston_diameter_m: PositiveFloat
    sample_rate_hz: PositiveFloat
    n_samples: Annotated[int, Field(ge=16, le=1_000_000)]
    start_hz: PositiveFloat
    stop_hz: PositiveFloat
    pulse_s: PositiveFloat
    taper: Annotated[float, Field(ge=0, le=1)]
    temperature_c: Annotated[float, Field(ge=-20, le=50)]  # the range of ISO 9613-1
    humidity_percent: Annotated[float, Field(ge=0, le=100)]
    position_error_m: NonNegativeFloat
    sound_speed_error_m_s: Annotated[float, Field(ge=0, le=10)]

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
