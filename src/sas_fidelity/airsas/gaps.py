"""A few lost readings in a log or a table are bridged. Many mean that the file is bad."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

MOST_BRIDGED = 0.05  # of the readings, but always one
_NEIGHBOURS = 11


def bridged(name: str, values: Array, bad: Array, notes: list[str], at: Array | None = None) -> Array:
    """`values` (readings,), with a straight line in `at` across each `bad` stretch. `notes` is told of it."""
    if not bad.any():
        return values
    words = f"{name} has {bad.sum()} of {bad.size} readings missing or implausible (the first is {values[bad][0]:g})"
    if bad.sum() > max(1, MOST_BRIDGED * bad.size):
        raise InputError(f"{words}, and at most {MOST_BRIDGED:.0%} are bridged")
    notes.append(f"{words}; bridged from their neighbours")
    at = np.arange(values.size) if at is None else at
    return np.where(bad, np.interp(at, at[~bad], values[~bad]), values)


def dropouts(values: Array, jump: float, drift: float) -> Array:
    """Readings that are not finite, or lie over `jump` from their neighbours' median or `drift` from that of all."""
    known = np.isfinite(values)
    bad = ~known
    if known.any():
        padded = np.pad(values[known], _NEIGHBOURS // 2, "reflect")
        near = np.median(sliding_window_view(padded, _NEIGHBOURS), axis=1)  # SciPy 1.15.0's median_filter crashes
        bad[known] = (np.abs(values[known] - near) > jump) | (np.abs(values[known] - np.median(values[known])) > drift)
    return bad
