"""The paper's normalisation: each chip's top 40 dB, mapped to [-1, 1]."""

from typing import Any

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.core.chips import Scale
from sas_fidelity.core.errors import InputError

_CHUNK_PIXELS = 1 << 18


def normalise(chips: Array, scale: Scale = "linear", name: str = "chips") -> Array:
    """ζ = max(-1, (η - max η + 20) / 20), with the maximum of each chip; (chips, y, x) to float32 of that shape.

    η is 20 log10 |chips| on the scale "linear", and the values themselves on "db". On "display" the values are
    log-like with no known unit, so each chip's own range is mapped to [-1, 1]. Errors call the chips `name`.
    """
    if scale not in _ZETA:
        raise InputError(f"scale must be 'linear', 'db' or 'display', not {scale!r}")
    if scale != "linear" and np.iscomplexobj(chips):
        raise InputError(f"{name} is complex, which scale={scale!r} cannot be; use scale='linear'")
    zeta = np.empty(chips.shape, np.float32)
    count = max(1, _CHUNK_PIXELS // (chips.shape[1] * chips.shape[2]))
    for first in range(0, len(chips), count):
        chunk = np.asarray(chips[first : first + count], np.result_type(chips.dtype, np.float32))
        for fault, faulty in _faults(chunk, scale).items():
            if faulty.any():
                raise InputError(f"{name}: chip {first + faulty.argmax()} {fault}")
        zeta[first : first + count] = _ZETA[scale](chunk)
    return zeta


def _faults(chips: Array, scale: Scale) -> dict[str, Any]:
    """What can be wrong with a chip, and which chips have it."""
    pixels = chips.reshape(len(chips), -1)
    silent: Any = np.isneginf(pixels) if scale == "db" else False  # the level of a zero amplitude
    faults = {"holds NaN or infinity; fill those pixels or drop it": ~(np.isfinite(pixels) | silent).all(1)}
    if scale == "display":
        return faults | {"has one value throughout, so it has no range; drop it": (pixels == pixels[:, :1]).all(1)}
    if scale == "db":
        return faults | {"is -inf dB throughout, so it has no peak; drop it": silent.all(1)}
    if not np.iscomplexobj(pixels):
        faults["has negative values, which amplitudes cannot have; for decibels use scale='db'"] = (pixels < 0).any(1)
    return faults | {"is all zero, so it has no peak; drop it": ~pixels.any(1)}


def _peak(chips: Array) -> Array:
    return np.asarray(chips.max((1, 2), keepdims=True))


def _from_amplitudes(chips: Array) -> Array:
    amplitude = np.abs(chips)
    return np.maximum(-1, 1 + np.log10(np.maximum(amplitude / _peak(amplitude), 1e-3)))


def _from_decibels(chips: Array) -> Array:
    return np.maximum(-1, 1 + (chips - _peak(chips)) / 20)


def _from_display(chips: Array) -> Array:
    height = chips - chips.min((1, 2), keepdims=True)
    return 2 * (height / _peak(height)) - 1


_ZETA = {"linear": _from_amplitudes, "db": _from_decibels, "display": _from_display}
