"""The study's sonar on a short track, and passes of it with errors."""

from dataclasses import replace

import numpy as np

from benchmarks.backgrounds import RIG as STUDYS_RIG
from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.stand_in import StandIn

RIG = STUDYS_RIG.model_copy(update={"n_pings": 201, "n_samples": 1000})
SONAR = RIG.sonar()
INTERFACE = Interface(x_m=(0.31, 1.19), y_m=(0.06, 1.1), lambert=0.033)
STAND_IN = StandIn(tweeter_cutoff_hz=25e3, patchiness_db=1.5, patch_length_m=0.1, noise_below_background_db=30)
MODELS = {"model": Model(), "broadband": Model(pattern_hz=None, tweeter_cutoff_hz=25e3)}


def rig_sonar(**changes):
    return RIG.model_copy(update=changes).sonar()


def with_patterns(sonar, tx_pattern, rx_pattern):
    transmitter, receiver = replace(sonar.transmitter, pattern=tx_pattern), replace(sonar.receiver, pattern=rx_pattern)
    return replace(sonar, transmitter=transmitter, receiver=receiver)


def with_errors(nominal, n_pings, position_m=1e-3, speed_m_s=0.3):
    """A few pings, the first and last among them, with ten times the study's errors so that ignoring them shows."""
    rng, kept = np.random.default_rng(3), np.linspace(0, nominal.n_pings - 1, n_pings).astype(int)
    slip_m = np.outer(rng.normal(0, position_m, n_pings), [1, 0, 0])
    return replace(
        nominal,
        tx_m=nominal.tx_m[kept] + slip_m,
        rx_m=nominal.rx_m[kept] + slip_m,
        sound_speed_m_s=rng.normal(nominal.sound_speed_m_s[kept], speed_m_s),
    )
