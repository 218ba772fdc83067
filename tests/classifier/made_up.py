"""Small stacks of chips, and small networks, for the tests of training and scoring."""

import numpy as np
from scipy.ndimage import uniform_filter

from sas_fidelity.classifier.architecture import DENSE_GAIN, Architecture
from sas_fidelity.classifier.pools import make_pools
from sas_fidelity.classifier.split import split_chips

TINY = Architecture(pre_pool=1, filters=3, blocks=((3,), (3,)), pools=(2,))


def speckle(seed, count=32, shape=(28, 28), blur=1):
    """Linear amplitudes (count, y, x), averaged over squares of side `blur`."""
    return uniform_filter(np.random.default_rng(seed).rayleigh(size=(count, *shape)), (1, blur, blur))


def training_logits(module, crops):
    """The plain module, with its global averages standardised over the batch."""
    averages = module[:-1](crops)
    standardised = (averages - averages.mean(0)) / (averages.var(0, correction=0) + 1e-10).sqrt()
    return module[-1](DENSE_GAIN * standardised)


def pools_of(measured_zeta, simulated_zeta):
    return make_pools(measured_zeta, simulated_zeta, split_chips(measured_zeta, simulated_zeta, None, None, 0))
