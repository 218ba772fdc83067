"""With one seed, a small change to an effect is a small change to the pings."""

from dataclasses import replace

import numpy as np
import pytest

from sas_fidelity.simulation.scene import Interface, Ripples
from sas_fidelity.simulation.simulator import Effects, Simulator
from tests.simulation.rigs import SONAR

PATCH = Interface(x_m=(0.31, 0.61), y_m=(0.5, 0.8), lambert=0.033)
RIPPLES = Ripples(amplitude_m=0.005, wavelength_m=0.02 * np.pi, direction_deg=60)
EVERY_EFFECT = Effects(patchiness_db=4, patch_length_m=0.04, ripples=RIPPLES, noise_rms=0.005)
FEW_PINGS = replace(SONAR, n_pings=16, step_m=0.02)


def correlation(density_per_m, first, second):
    pings = [
        Simulator(FEW_PINGS, effects).backgrounds(PATCH, density_per_m)(np.random.default_rng(0))
        for effects in (first, second)
    ]
    return np.corrcoef([own.samples.ravel() for own in pings])[0, 1]


@pytest.mark.parametrize("density_per_m", [128, None])
@pytest.mark.parametrize("others", [Effects(), EVERY_EFFECT], ids=["alone", "among the others"])
@pytest.mark.parametrize(
    ("field", "off", "faint"),
    [("patchiness_db", 0, 1e-9), ("ripples", Ripples(), Ripples(amplitude_m=1e-9)), ("noise_rms", 0, 1e-9)],
)
def test_a_faint_effect_redraws_nothing(density_per_m, others, field, off, faint):
    assert correlation(density_per_m, replace(others, **{field: off}), replace(others, **{field: faint})) > 0.999999


@pytest.mark.parametrize(
    "change", [{"patch_length_m": 0.0408}, {"ripples": RIPPLES.model_copy(update={"wavelength_m": 0.06284})}]
)
def test_a_textures_length_reshapes_the_same_field(change):
    assert 0.999 < correlation(128, EVERY_EFFECT, replace(EVERY_EFFECT, **change)) < 1


def test_each_scene_of_one_generator_has_its_own_noise():
    make, rng = Simulator(FEW_PINGS, Effects(noise_rms=1e3)).backgrounds(PATCH, 32), np.random.default_rng(0)
    assert abs(np.corrcoef(make(rng).samples.ravel(), make(rng).samples.ravel())[0, 1]) < 0.05
