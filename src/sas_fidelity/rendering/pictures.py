"""An image as measured ones come: the 8-bit picture that a sonar's display makes of it."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sas_fidelity.core.checks import Array
from sas_fidelity.core.settings import Checked


class Display(Checked):
    """Schlick's tone mapping, whose gain is set anew for each image."""

    median_grey: Annotated[float, Field(gt=0, lt=1)] = 0.3

    def picture(self, image: Array) -> Array:
        """⌊255 b L / ((b - 1) L + 1)⌋ as uint8. L is the magnitude scaled to 0..1, and b ≥ 1 sets the median."""
        level = np.abs(image).astype(float)
        level = (level - level.min()) / (np.ptp(level) or 1)
        median = max(float(np.median(level)), 1e-9)
        gain = max(self.median_grey * (1 - median) / (median * (1 - self.median_grey)), 1)
        return np.asarray(255 * (gain * level / (gain * level + (1 - level))), np.uint8)
