"""The stand-in for measured data: the `Model` that has the effects which the paper's leaves out."""

from pydantic import PositiveFloat

from sas_fidelity.core.settings import Settings
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.model import Model, PatchinessDb, PatchLengthM
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.simulator import Simulator

SOURCE = "stand-in"


class StandIn(Settings):
    """The sizes of its effects. The grounds for each are in docs/method.md."""

    tweeter_cutoff_hz: PositiveFloat
    patchiness_db: PatchinessDb
    patch_length_m: PatchLengthM
    noise_below_background_db: float

    def simulator(self, sonar: Sonar, interface: Interface) -> Simulator:
        """Its noise has one absolute level, in target scenes too."""
        quiet = Model(pattern_hz=None, most_bounces=2, **self.model_dump(exclude={"noise_below_background_db"}))
        noise_rms = Simulator(sonar, quiet).background_rms(interface) * 10 ** (-self.noise_below_background_db / 20)
        return Simulator(sonar, quiet.model_copy(update={"noise_rms": noise_rms}))
