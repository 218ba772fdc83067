"""Straight paths, and the phase along them."""

import numpy as np

from sas_fidelity.core.checks import Array

MIRROR = np.array([1.0, 1.0, -1.0])  # in the interface


def leg(start_m: Array, end_m: Array) -> tuple[Array, Array]:
    """The length (...) and unit direction (..., 3) of straight paths."""
    step_m = end_m - start_m
    length_m = np.sqrt(np.einsum("...i,...i", step_m, step_m))
    return length_m, step_m / length_m[..., None]


def phasor(cycles: Array) -> Array:
    """exp(-2πi cycles) in single precision, which vectorises; whole cycles go first, so none of it is wasted."""
    angle = (cycles - np.rint(cycles)).astype(np.float32) * np.float32(-2 * np.pi)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result
