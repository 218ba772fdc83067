"""Every statistic of a chip, by name."""

from typing import Literal, NamedTuple

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.parallel import parallel_map
from sas_fidelity.statistics import regions, texture

Family = Literal["speckle", "texture", "highlight", "shadow"]
_CHUNK_PIXELS = 1 << 18


class Statistic(NamedTuple):
    name: str
    family: Family
    unit: str  # "log" of a ratio, "dB", "px", or a plain "share"
    meaning: str


_TABLES: dict[Family, dict[str, tuple[str, str]]] = {
    "speckle": texture.SPECKLE,
    "texture": texture.TEXTURE | regions.LAYOUT,
    "highlight": regions.HIGHLIGHT,
    "shadow": regions.SHADOW,
}
STATISTICS = tuple(Statistic(name, family, *row) for family, table in _TABLES.items() for name, row in table.items())
FAMILIES = tuple(_TABLES)
NAMES = tuple(statistic.name for statistic in STATISTICS)


def chip_statistics(zeta: Array, dynamic_range_db: float) -> Array:
    """(chips, statistics) in the order of STATISTICS, from ζ (chips, y, x), which spans `dynamic_range_db`.

    None depends on a chip's gain. One that needs more pixels than the chips have is 0.
    """
    count = max(1, _CHUNK_PIXELS // (zeta.shape[1] * zeta.shape[2]))

    def of_chunk(first: int) -> Array:
        level_db = (zeta[first : first + count] - 1) * np.float32(dynamic_range_db / 2)
        intensity = np.exp(level_db * np.float32(np.log(10) / 10))
        found = texture.measure(level_db, intensity) | regions.measure(intensity)
        return np.column_stack([found.get(name, np.zeros(len(level_db))) for name in NAMES])

    return np.concatenate(parallel_map(of_chunk, range(0, len(zeta), count)), dtype=float)
