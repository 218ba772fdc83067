"""A scene's random numbers."""

import zlib

import numpy as np


class Streams:
    """`scene` draws the track's errors and the scatterers. Each effect has a stream that nothing else can shift."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.scene = rng
        self._key = int(rng.spawn(1)[0].integers(2**63))  # spawning draws nothing from `rng`

    def of(self, effect: str) -> np.random.Generator:
        return np.random.default_rng([self._key, zlib.crc32(effect.encode())])
