"""The physics that is switched on."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat

from sas_fidelity.core.settings import Settings
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.core.transducers import low_passed, narrowband
from sas_fidelity.simulation.seabed.interface import Interface, Points
from sas_fidelity.simulation.seabed.texture import Ripples, patchy, rippled
from sas_fidelity.simulation.streams import Streams

Part = Literal["targets", "background"]
PatchinessDb = Annotated[float, Field(ge=0, le=20)]
PatchLengthM = Annotated[float, Field(ge=0.02)]


class _Switch(NamedTuple):
    fields: tuple[str, ...]  # of `Model`
    parts: tuple[Part, ...] = ("targets", "background")  # of a scene, that it changes


# What the paper's model leaves out. Each can be switched on alone.
_SWITCHES = {
    "dense_limit": _Switch((), ("background",)),  # a property of the scene
    "directivity": _Switch(("pattern_hz",)),
    "tweeter": _Switch(("tweeter_cutoff_hz",)),
    "double_bounce": _Switch(("most_bounces",), ("targets",)),
    "patchiness": _Switch(("patchiness_db", "patch_length_m"), ("background",)),
    "noise": _Switch(("noise_rms",)),
    "shadow": _Switch((), ()),  # one part hides the other, so it acts only on whole scenes
}
if TYPE_CHECKING:
    Effect = str
else:
    Effect = Literal[tuple(_SWITCHES)]


def acting_on(part: Part, effects: Collection[Effect]) -> tuple[Effect, ...]:
    """Those of `effects` that change this part of a scene, in the same order."""
    return tuple(effect for effect in effects if part in _SWITCHES[effect].parts)


class Model(Settings):
    """The defaults are the paper's model."""

    pattern_hz: PositiveFloat | None = 10e3  # the beam patterns of this frequency serve all; None keeps each one's own
    most_bounces: Annotated[int, Field(ge=0, le=2)] = 1
    calibration: Annotated[float, Field(ge=1e-9, le=1e9)] = 1.0  # recorded units for a unit echo
    tweeter_cutoff_hz: PositiveFloat | None = None
    noise_rms: NonNegativeFloat = 0.0
    patchiness_db: PatchinessDb = 0.0
    patch_length_m: PatchLengthM = 0.1
    ripples: Ripples = Ripples()

    def switched_on(self, effects: Collection[Effect], full: "Model") -> Self:
        """This model, with these effects as `full` has them. Noise keeps its ratio to the echoes."""
        values = dict(full) | {"noise_rms": full.noise_rms * self.calibration / full.calibration}
        return self.model_copy(update={name: values[name] for effect in effects for name in _SWITCHES[effect].fields})

    def applied_to(self, sonar: Sonar) -> Sonar:
        """The sonar with this model's beam patterns and calibration."""
        tx_pattern, rx_pattern = sonar.transmitter.pattern, sonar.receiver.pattern
        if self.pattern_hz is not None:
            tx_pattern, rx_pattern = narrowband(tx_pattern, self.pattern_hz), narrowband(rx_pattern, self.pattern_hz)
        if self.tweeter_cutoff_hz is not None:
            tx_pattern = low_passed(tx_pattern, self.tweeter_cutoff_hz, sonar.sample_rate_hz / 2)
        return replace(
            sonar,
            pulse=self.calibration * sonar.pulse,
            transmitter=replace(sonar.transmitter, pattern=tx_pattern),
            receiver=replace(sonar.receiver, pattern=rx_pattern),
        )

    def textured(
        self, strips: Iterable[Points], interface: Interface, sonar: Sonar, streams: Streams
    ) -> Iterable[Points]:
        if self.patchiness_db:
            strips = patchy(interface, strips, self.patchiness_db, self.patch_length_m, streams.of("patchiness"))
        if self.ripples.amplitude_m:
            strips = rippled(interface, strips, self.ripples, sonar.tx_m[0], streams.of("ripples"))
        return strips
