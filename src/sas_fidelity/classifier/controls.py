"""Two comparisons whose answers are known, made from the measured side alone."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from sas_fidelity.classifier.architecture import NETWORKS, Design
from sas_fidelity.classifier.comparison import Stacks
from sas_fidelity.classifier.levels import by_rank, typical_levels
from sas_fidelity.classifier.normalisation import PAPERS_RANGE_DB, normalise
from sas_fidelity.classifier.split import group_names
from sas_fidelity.core.checks import Array

CONTROLS = ("early_late", "blurred")
BLUR_PX = 2.0
_CHEAP = "KLM"
_MOST_CHIPS = 1000  # so that the controls stay cheap beside a large comparison


def control_networks(networks: Mapping[str, Design], chip_shape: tuple[int, ...]) -> dict[str, Design]:
    """A few cheap networks. The smallest of `networks` serves where none of those fits."""
    cheap: dict[str, Design] = {name: NETWORKS[name] for name in _CHEAP if NETWORKS[name].fits(chip_shape)}
    return cheap or dict([min(networks.items(), key=lambda item: item[1].parameters)])


def control_comparison(
    name: str,
    zeta: Array,
    groups: ArrayLike | None,
    dynamic_range_db: float = PAPERS_RANGE_DB,
    levels_matched: bool = False,
    classes: Array | None = None,
) -> Stacks:
    """Early scenes are the first half in order of appearance. Matched levels must not give a blur away either."""
    kept = slice(None, None, -(-len(zeta) // _MOST_CHIPS))
    zeta, scenes = zeta[kept], np.array(group_names("measured_groups", groups, len(zeta)))[kept]
    levels = typical_levels(zeta) if levels_matched else None

    def matched(chips: Array) -> Array:
        return chips if levels is None else np.array([by_rank(chip, levels) for chip in chips])

    zeta = matched(zeta)
    if name == "blurred":
        amplitudes = gaussian_filter(10 ** (zeta * (dynamic_range_db / 40)), (0, BLUR_PX, BLUR_PX))
        return Stacks(zeta, matched(normalise(amplitudes, dynamic_range_db=dynamic_range_db)), scenes, scenes)
    in_order = list(dict.fromkeys(scenes))
    is_early = np.isin(scenes, in_order[: len(in_order) // 2])
    if classes is not None:  # a survey that meets other targets later on has not drifted
        classes = np.append(classes[kept][is_early], classes[kept][~is_early])
    return Stacks(zeta[is_early], zeta[~is_early], scenes[is_early], scenes[~is_early], classes)
