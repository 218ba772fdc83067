"""With one seed, a small change to an effect is a small change to the pings."""

import numpy as np
import pytest

from sas_fidelity.simulation.model import Model
from sas_fidelity.simulation.seabed.interface import Interface
from sas_fidelity.simulation.seabed.texture import Ripples
from sas_fidelity.simulation.simulator import Simulator
from tests.simulation.rigs import rig_sonar

PATCH = Interface(x_m=(0.31, 0.61), y_m=(0.5, 0.8), lambert=0.033)
RIPPLES = Ripples(amplitude_m=0.005, wavelength_m=0.02 * np.pi, direction_deg=60)
EVERY_EFFECT = Model(patchiness_db=4, patch_length_m=0.04, ripples=RIPPLES, noise_rms=0.005)
FEW_PINGS = rig_sonar(n_pings=16, step_m=0.02)


def correlation(density_per_m, first, second):
    pings = [
        Simulator(FEW_PINGS, model).backgrounds(PATCH, density_per_m)(np.random.default_rng(0))
        for model in (first, second)
    ]
    return np.corrcoef([own.samples.ravel() for own in pings])[0, 1]


@pytest.mark.parametrize("density_per_m", [128, None])
@pytest.mark.parametrize("others", [Model(), EVERY_EFFECT], ids=["alone", "among the others"])
@pytest.mark.parametrize(
    ("field", "off", "faint"),
    [("patchiness_db", 0, 1e-9), ("ripples", Ripples(), Ripples(amplitude_m=1e-9)), ("noise_rms", 0, 1e-9)],
)
def test_a_faint_effect_redraws_nothing(density_per_m, others, field, off, faint):
    assert (
        correlation(density_per_m, others.model_copy(update={field: off}), others.model_copy(update={field: faint}))
        > 0.999999
    )


@pytest.mark.parametrize(
    "change", [{"patch_length_m": 0.0408}, {"ripples": RIPPLES.model_copy(update={"wavelength_m": 0.06284})}]
)
def test_a_textures_length_reshapes_the_same_field(change):
    assert 0.999 < correlation(128, EVERY_EFFECT, EVERY_EFFECT.model_copy(update=change)) < 1


def test_each_scene_of_one_generator_has_its_own_noise():
    make, rng = Simulator(FEW_PINGS, Model(noise_rms=1e3)).backgrounds(PATCH, 32), np.random.default_rng(0)
    assert abs(np.corrcoef(make(rng).samples.ravel(), make(rng).samples.ravel())[0, 1]) < 0.05
