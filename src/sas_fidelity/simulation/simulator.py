"""One simulator for both the paper's model and the stand-in, which differ only in their effects."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.pings import Pings
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.acquisition import Acquisition
from sas_fidelity.simulation.air import air_absorption_db_m
from sas_fidelity.simulation.background import direct_sum, lambert_sum
from sas_fidelity.simulation.facets import facet_echoes
from sas_fidelity.simulation.letters import letter_facets
from sas_fidelity.simulation.scene import Interface, Ripples, Targets
from sas_fidelity.simulation.sphere import sphere_echoes
from sas_fidelity.simulation.streams import Streams
from sas_fidelity.simulation.texture import patchy, rippled
from sas_fidelity.simulation.transducers import Transducer, low_passed, narrowband

SceneMaker = Callable[[np.random.Generator], Pings]

FACETS_PER_WAVELENGTH = 3  # at the top of the band


@dataclass(frozen=True)
class Effects:
    """The physics that is switched on. The defaults are the paper's model."""

    pattern_hz: float | None = 10e3  # the beam patterns of this frequency serve all; None keeps each one's own
    tweeter_cutoff_hz: float | None = None
    most_bounces: int = 1
    patchiness_db: float = 0.0
    patch_length_m: float = 0.1
    ripples: Ripples = field(default_factory=Ripples)
    noise_rms: float = 0.0
    calibration: float = 1.0  # recorded units for a unit echo


@dataclass(frozen=True, eq=False)
class Simulator:
    sonar: Sonar
    effects: Effects

    @cached_property
    def nominal(self) -> Acquisition:
        """A pass without errors."""
        sonar, effects = self.sonar, self.effects
        tx_pattern, rx_pattern = sonar.tx_pattern, sonar.rx_pattern
        if effects.pattern_hz is not None:
            tx_pattern, rx_pattern = (
                narrowband(tx_pattern, effects.pattern_hz),
                narrowband(rx_pattern, effects.pattern_hz),
            )
        if effects.tweeter_cutoff_hz is not None:
            tx_pattern = low_passed(tx_pattern, effects.tweeter_cutoff_hz, sonar.sample_rate_hz / 2)
        axis = np.array([0, np.cos(np.radians(sonar.tilt_deg)), -np.sin(np.radians(sonar.tilt_deg))])
        return Acquisition(
            sonar.tx_m,
            sonar.rx_m,
            np.full(sonar.n_pings, sonar.sound_speed_m_s),
            effects.calibration * sonar.pulse,
            sonar.sample_rate_hz,
            sonar.n_samples,
            Transducer(tx_pattern, axis),
            Transducer(rx_pattern, axis),
            partial(air_absorption_db_m, temperature_c=sonar.temperature_c, humidity_percent=sonar.humidity_percent),
        )

    def targets(self, targets: Targets) -> SceneMaker:
        """Scenes of spheres or letters on a smooth interface, which itself returns nothing."""

        def spheres(acquisition: Acquisition, streams: Streams) -> Array:
            centres_m, radius_m = targets.draw_centres_m(streams.layout), targets.diameter_m / 2
            return sphere_echoes(acquisition, centres_m, radius_m, targets.reflection, self.effects.most_bounces)

        if targets.shape == "sphere":
            return partial(self._record, spheres)
        facet_m = self.sonar.sound_speed_m_s / self.sonar.band_hz[1] / FACETS_PER_WAVELENGTH
        facets = letter_facets(targets.shape, targets.letter, facet_m)

        def letters(acquisition: Acquisition, streams: Streams) -> Array:
            poses = targets.draw_centres_m(streams.layout)[:, :2], targets.draw_headings_deg(streams.layout)
            return facet_echoes(acquisition, facets, *poses, targets.reflection, self.effects.most_bounces)

        return partial(self._record, letters)

    def backgrounds(self, interface: Interface, density_per_m: float | None) -> SceneMaker:
        """Scenes of a rough interface; a density of None is the dense limit. The set-up serves every scene."""
        spacing_m = self.sonar.sound_speed_m_s / (2 * self.sonar.sample_rate_hz)  # a quarter of the shortest wave
        total = lambert_sum(self.nominal, interface, interface.n_points(density_per_m or 1 / spacing_m))

        def echoes(acquisition: Acquisition, streams: Streams) -> Array:
            if density_per_m is None:
                strips = interface.draw_gaussian_field(spacing_m, streams.layout)
            else:
                strips = interface.draw_points(density_per_m, streams.layout)
            if self.effects.patchiness_db:
                strips = patchy(
                    interface, strips, self.effects.patchiness_db, self.effects.patch_length_m, streams.of("patchiness")
                )
            if self.effects.ripples.amplitude_m:
                strips = rippled(interface, strips, self.effects.ripples, self.sonar.first_tx_m, streams.of("ripples"))
            return total(acquisition, strips)

        return partial(self._record, echoes)

    def background_rms(self, interface: Interface) -> float:
        """The rms of a background's raw pings, estimated from one sparse scene. It does not depend on the density."""
        points = interface.draw_points(np.sqrt(20_000 / interface.area_m2), np.random.default_rng(0))
        return float(np.sqrt(np.mean(np.square(direct_sum(self.nominal.thinned(64), points), dtype=float))))

    def _record(self, echoes: Callable[[Acquisition, Streams], Array], rng: np.random.Generator) -> Pings:
        """Echoes follow the true places and sound speeds. The record holds the nominal ones, as errors are unknown."""
        sonar, nominal = self.sonar, self.nominal
        slip_m = np.outer(rng.normal(0, sonar.position_error_m, sonar.n_pings), [1, 0, 0])
        speed_m_s = rng.normal(nominal.sound_speed_m_s, sonar.sound_speed_error_m_s)
        true = replace(nominal, tx_m=nominal.tx_m + slip_m, rx_m=nominal.rx_m + slip_m, sound_speed_m_s=speed_m_s)
        streams = Streams(rng)
        samples = echoes(true, streams)
        if self.effects.noise_rms:
            samples += self.effects.noise_rms * streams.of("noise").standard_normal(samples.shape, np.float32)
        return Pings(samples, sonar.sample_rate_hz, nominal.tx_m, nominal.rx_m, nominal.sound_speed_m_s)
