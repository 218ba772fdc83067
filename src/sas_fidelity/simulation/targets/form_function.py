"""How a sphere scatters a plane wave: rigid, or solid and elastic (Faran's series)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sas_fidelity.core.checks import Array, finite_array, non_negative_number, positive_number
from sas_fidelity.core.errors import InputError

MOST_KA = 10_000
_MOST_INNER_KA = 100_000  # of a solid's shear wave


@dataclass(frozen=True)
class Solid:
    """An isotropic material and the speeds of its two waves. `loss` is the loss factor of its moduli, 1 / Q."""

    density_kg_m3: float
    longitudinal_m_s: float
    shear_m_s: float
    loss: float = 0.0

    def __post_init__(self) -> None:
        for name in ("density_kg_m3", "longitudinal_m_s", "shear_m_s"):
            positive_number(name, getattr(self, name))
        non_negative_number("loss", self.loss)
        if 4 * self.shear_m_s**2 >= 3 * self.longitudinal_m_s**2:
            raise InputError("shear_m_s must be under 0.866 of longitudinal_m_s, as it is in any solid")


def modes(ka: Array, solid: Solid | None, sound_speed_m_s: float, density_kg_m3: float) -> Iterator[Array]:
    """(2i / ka) (2n + 1) (jₙ' - Yₙ jₙ) / (hₙ' - Yₙ hₙ) at ka, for n = 0, 1, ..., until the series has converged.

    Yₙ says how the surface yields, and is 0 if it is rigid. The upward recurrence loses jₙ once n passes ka, but only
    to rounding errors of hₙ, which it is divided by.
    """
    largest = ka.max(initial=0)
    count = int(largest + 4 * np.cbrt(largest)) + 10
    previous: Array
    with np.errstate(all="ignore"):
        previous, hankel = np.exp(1j * ka) / ka, -1j * np.exp(1j * ka) / ka
        yielding = _yielding(ka, count, solid, sound_speed_m_s, density_kg_m3) if solid else np.zeros(count)
    for n in range(count):
        with np.errstate(all="ignore"):
            slope = previous - (n + 1) / ka * hankel
            mode = 2j / ka * (2 * n + 1) * (slope.real - yielding[n] * hankel.real) / (slope - yielding[n] * hankel)
            previous, hankel = hankel, (2 * n + 1) / ka * hankel - previous
        yield np.where(np.isfinite(mode), mode, 0)  # hₙ overflows where a mode is negligible


def _yielding(ka: Array, count: int, solid: Solid, sound_speed_m_s: float, density_kg_m3: float) -> Array:
    """Yₙ (count, *ka.shape), from the stresses that vanish or match at the surface.

    It needs the solid's two waves only through x jₙ'(x) / jₙ(x), whose downward recurrence is stable for any x.
    """
    inner = ka * sound_speed_m_s / np.sqrt(1 - 1j * solid.loss)
    shear2, longitudinal2 = (inner / solid.shear_m_s) ** 2, (inner / solid.longitudinal_m_s) ** 2
    largest = np.sqrt(np.abs(shear2).max(initial=0))
    if largest > _MOST_INNER_KA:
        raise InputError(f"shear_m_s makes a ka of {largest:.3g} in the solid, but the limit is {_MOST_INNER_KA:,}")
    start = max(count, int(largest + 8 * np.cbrt(largest))) + 16
    pressing = shearing = np.full(ka.shape, start, complex)
    yielding = np.empty((count, *ka.shape), complex)
    for n in range(start - 1, -1, -1):
        pressing, shearing = n - longitudinal2 / (n + 2 + pressing), n - shear2 / (n + 2 + shearing)
        if n < count:
            order, bending = n * (n + 1), n * (n + 1) - 1 - shear2 / 2 - shearing
            moved = pressing * bending + order * (1 - pressing)
            stressed = (order - shear2 / 2 - 2 * pressing) * bending - order * (1 - shearing) * (1 - pressing)
            yielding[n] = -density_kg_m3 / solid.density_kg_m3 * shear2 / (2 * ka) * moved / stressed
    return yielding


def sphere_form_function(
    ka: ArrayLike,
    angle_rad: ArrayLike = np.pi,
    *,
    solid: Solid | None = None,
    sound_speed_m_s: float | None = None,
    density_kg_m3: float | None = None,
) -> Array:
    """A sphere's exact far-field form function.

    f(ka, θ) = Σₙ modeₙ(ka) Pₙ(cos θ), where θ = π is backscatter. The arguments broadcast.

    The sphere is rigid unless it is of a `solid`, which needs the sound speed and the density of the fluid about it.
    With time dependence exp(-iωt), the scattered far field is p₀ (a / 2r) f exp(ikr).
    """
    ka = finite_array("ka", ka, ("any",) * np.ndim(ka)).astype(float)
    angle_rad = finite_array("angle_rad", angle_rad, ("any",) * np.ndim(angle_rad))
    if ((ka < 0) | (ka > MOST_KA)).any():
        raise InputError(f"ka must lie between 0 and {MOST_KA}")
    fluid = 0.0, 0.0
    if solid is not None:
        if not isinstance(solid, Solid) or sound_speed_m_s is None or density_kg_m3 is None:
            raise InputError("solid must be a Solid, and come with the fluid's sound_speed_m_s and density_kg_m3")
        fluid = positive_number("sound_speed_m_s", sound_speed_m_s), positive_number("density_kg_m3", density_kg_m3)
    try:
        total = np.zeros(np.broadcast_shapes(ka.shape, angle_rad.shape), complex)
    except ValueError:
        raise InputError(f"ka {ka.shape} and angle_rad {angle_rad.shape} have shapes that do not broadcast") from None
    cosine = np.cos(angle_rad, dtype=float)
    previous, legendre = np.zeros_like(cosine), np.ones_like(cosine)
    for n, mode in enumerate(modes(ka, solid, *fluid)):
        total += mode * legendre
        previous, legendre = legendre, ((2 * n + 1) * cosine * legendre - n * previous) / (n + 1)
    return total[()]


def sphere_target_strength_db(
    frequency_hz: ArrayLike,
    radius_m: float,
    *,
    sound_speed_m_s: float,
    solid: Solid | None = None,
    density_kg_m3: float | None = None,
) -> Array:
    """A sphere's target strength.

    20 log10(a |f| / 2) in backscatter, re 1 m². The arguments by name are those of `sphere_form_function`.
    """
    frequency_hz = finite_array("frequency_hz", frequency_hz, ("any",) * np.ndim(frequency_hz))
    ka = 2 * np.pi * positive_number("radius_m", radius_m) / positive_number("sound_speed_m_s", sound_speed_m_s)
    form = sphere_form_function(
        ka * frequency_hz, solid=solid, sound_speed_m_s=sound_speed_m_s, density_kg_m3=density_kg_m3
    )
    with np.errstate(divide="ignore"):
        return np.asarray(20 * np.log10(radius_m / 2 * np.abs(form)))[()]
