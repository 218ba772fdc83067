"""One simulator for both the paper's model and the stand-in, which differ only in their `Model`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.pings import Pings
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.seabed.routes import LambertSum, direct_sum, is_sparse, lambert_sum
from sas_fidelity.simulation.shadows import Shadows
from sas_fidelity.simulation.streams import Streams
from sas_fidelity.simulation.targets.placing import Targets

SceneMaker = Callable[[np.random.Generator], Pings]


class Simulator:
    """`nominal` is a pass of the sonar as the model has it, without errors. A maker's set-up serves every scene."""

    def __init__(self, sonar: Sonar, model: Model) -> None:
        self.sonar, self.model, self.nominal = sonar, model, model.applied_to(sonar)
        self._dense_sums: dict[Interface, LambertSum] = {}  # their tables serve every density

    def targets(self, targets: Targets) -> SceneMaker:
        """Scenes of targets on a smooth interface, which itself returns nothing."""
        total = targets.target.prepared(self.nominal)

        def echoes(true: Sonar, streams: Streams) -> Array:
            return total(true, *targets.draw_poses(streams.scene), targets.reflection, self.model.most_bounces)

        return partial(self._record, echoes)

    def solids_m(self, targets: Targets, rng: np.random.Generator) -> Array:
        """Triangles (triangles, 3, 3) of the targets, as a maker of their scenes poses them with this `rng`."""
        self.nominal.with_errors(rng)  # which it draws first
        bodies = map(targets.body, *targets.draw_poses(rng))
        return np.concatenate([body.posed(self.nominal.wavelength_m) for body in bodies])

    def backgrounds(
        self, interface: Interface, density_per_m: float | None, solids_m: Array | None = None
    ) -> SceneMaker:
        """Scenes of a rough interface, less what `solids_m` hide of it. A density of None is the dense limit."""
        nominal = self.nominal
        spacing_m = float(nominal.sound_speed_m_s[0]) / (2 * nominal.sample_rate_hz)  # a quarter of the shortest wave
        total = self._sum(interface, interface.n_points(density_per_m or 1 / spacing_m))

        def echoes(true: Sonar, streams: Streams) -> Array:
            if density_per_m is None:
                strips = interface.draw_gaussian_field(spacing_m, streams.scene)
            else:
                strips = interface.draw_points(density_per_m, streams.scene)
            points = self.model.textured(strips, interface, nominal, streams)
            if solids_m is None:
                return total(true, points)
            shadows = Shadows(true, solids_m)
            whole = total(true, shadows.noting(points))
            return np.asarray(whole - shadows.hidden_echoes)

        return partial(self._record, echoes)

    def background_rms(self, interface: Interface) -> float:
        """The rms of a background's raw pings, estimated from one sparse scene. It does not depend on the density."""
        points = interface.draw_points(np.sqrt(20_000 / interface.area_m2), np.random.default_rng(0))
        return float(np.sqrt(np.mean(np.square(direct_sum(self.nominal.thinned(64), points), dtype=float))))

    def _sum(self, interface: Interface, n_points: int) -> LambertSum:
        if is_sparse(self.nominal, n_points):
            return direct_sum
        if interface not in self._dense_sums:
            self._dense_sums[interface] = lambert_sum(self.nominal, interface, n_points)
        return self._dense_sums[interface]

    def _record(self, echoes: Callable[[Sonar, Streams], Array], rng: np.random.Generator) -> Pings:
        """Echoes follow the true places and sound speeds. The record holds the nominal ones, as errors are unknown."""
        nominal, streams = self.nominal, Streams(rng)
        samples = echoes(nominal.with_errors(streams.scene), streams)
        if self.model.noise_rms:
            samples += self.model.noise_rms * streams.of("noise").standard_normal(samples.shape, np.float32)
        return Pings(samples, nominal.sample_rate_hz, nominal.tx_m, nominal.rx_m, nominal.sound_speed_m_s)
