"""The echo of a rough interface, by whichever route is quicker and exact enough."""

from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import announce
from sas_fidelity.core.sonar import Sonar
from sas_fidelity.simulation.points import point_sum
from sas_fidelity.simulation.seabed.interface import Interface, Points, batched
from sas_fidelity.simulation.seabed.wavenumber import WavenumberSum

LambertSum = Callable[[Sonar, Iterable[Points]], Array]

_MOST_DIRECT_ECHOES = 80_000  # points times the patterns' terms, where the two routes cost the same
_MOST_TABLE_BYTES = 1.8e9
_BATCH_STRIPS = 64
_ATTEMPTS = (((0, 1), 16), ((0, 0.22, 1), 16), ((0, 0.22, 1), 24))  # the zones' edges as shares of y, and the taps
_TOLERANCE = 10 ** (-43 / 20)


def direct_sum(sonar: Sonar, strips: Iterable[Points]) -> Array:
    """Samples (pings, time), point by point."""
    sums = (
        point_sum(sonar, np.column_stack([x_m, y_m, np.zeros(len(x_m))]), amplitudes, lambert=True)
        for x_m, y_m, amplitudes in batched(strips, _BATCH_STRIPS)
    )
    return reduce(np.add, sums)


def is_sparse(nominal: Sonar, n_points: int) -> bool:
    """Whether the direct sum is the quicker."""
    return n_points * len(nominal.transmitter.by_angle) * len(nominal.receiver.by_angle) <= _MOST_DIRECT_ECHOES


def lambert_sum(nominal: Sonar, interface: Interface, n_points: int) -> LambertSum:
    """The sum for scenes of about `n_points` under a straight track.

    The wavenumber route's accuracy depends on the geometry and the beam patterns, which are the user's, so it must
    first match the direct sum on a trial scene.
    """
    beside = interface.y_m[0] > max(nominal.tx_m[0, 1], nominal.rx_m[0, 1])
    if is_sparse(nominal, n_points):
        return direct_sum

    def slowly(cause: str) -> LambertSum:
        announce(f"{cause}, so its {n_points:,} points are summed one by one, which is slow")
        return direct_sum

    if not beside:
        return slowly("the interface reaches under the track")
    few = nominal.thinned(32)
    trial = list(interface.draw_points(np.sqrt(10_000 / interface.area_m2), np.random.default_rng(0)))
    exact = direct_sum(few, trial)
    for shares, taps in _ATTEMPTS:
        fast = WavenumberSum(nominal, interface.x_m, np.interp(shares, (0, 1), interface.y_m).tolist(), taps)
        if fast.table_bytes > _MOST_TABLE_BYTES:
            return slowly("the interface is too large for the fast route's tables")
        if np.linalg.norm(fast(few, trial) - exact) <= _TOLERANCE * np.linalg.norm(exact):
            return fast
    return slowly("the fast route is inexact for this interface, as rough beam patterns can make it")
