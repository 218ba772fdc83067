"""A scene's random numbers."""

import zlib

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.simulation.paths import phasor


class Streams:
    """`scene` draws the track's errors and the scatterers. Each effect has a stream that nothing else can shift."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.scene = rng
        self._key = int(rng.spawn(1)[0].integers(2**63))  # spawning draws nothing from `rng`

    def of(self, effect: str) -> np.random.Generator:
        return np.random.default_rng([self._key, zlib.crc32(effect.encode())])

    def uniforms(self, effect: str, *address: Array) -> tuple[Array, Array]:
        """Two numbers between 0 and 1 at each address: whole numbers that broadcast, such as a cell's row and column.

        They depend on nothing else, so any part of an endless seabed can be drawn alone. The hash is SplitMix64's.
        """
        bits = self.of(effect).integers(2**63, size=1, dtype=np.uint64)
        for index in address:
            bits = bits + np.asarray(index, np.int64).view(np.uint64) * 0x9E3779B97F4A7C15
            for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
                bits ^= bits >> shift
                bits *= factor
            bits ^= bits >> 31
        high, low = ((half.astype(np.uint32) >> 9).astype(np.float32) for half in (bits >> 32, bits))
        return (high + 0.5) / 2**23, (low + 0.5) / 2**23

    def speckle(self, effect: str, *address: Array) -> Array:
        """A unit circular Gaussian at each address."""
        level, turns = self.uniforms(effect, *address)
        return np.asarray(np.sqrt(-np.log(level)) * phasor(turns))
