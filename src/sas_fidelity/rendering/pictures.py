"""An image as the 8-bit picture that a sonar's display makes of it."""

import numpy as np

from sas_fidelity.core.checks import Array


def schlick(image: Array, median_grey: float = 0.3) -> Array:
    """Schlick's tone mapping, ⌊255 b L / ((b - 1) L + 1)⌋, as uint8.

    L is the magnitude scaled to run from 0 to 1, and b ≥ 1 brings its median to `median_grey`.
    """
    level = np.abs(image).astype(float)
    level = (level - level.min()) / (np.ptp(level) or 1)
    median = max(float(np.median(level)), 1e-9)
    gain = max(median_grey * (1 - median) / (median * (1 - median_grey)), 1)
    return np.asarray(255 * (gain * level / (gain * level + (1 - level))), np.uint8)
