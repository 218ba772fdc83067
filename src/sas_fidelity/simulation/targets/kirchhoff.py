"""The echo of flat triangles of any size, by the Kirchhoff approximation.

Where the range s is linear over a triangle of area S, with the values sᵢ at its corners,

    ∫ exp(-iKs) dS = -(2S / K²) Σᵢ exp(-iKsᵢ) / ((sᵢ - sⱼ)(sᵢ - sₖ)).

So a triangle is three impulses at every frequency, and triangles that share a corner share its impulse. With
Kirchhoff's factor (iK / 8π)(cos θ_in + cos θ_out), where K = 4πf / c, the impulses' response is -i / 8πK.
"""

import numpy as np

from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.compiling import cached_njit

kernel = cached_njit(nogil=True, fastmath=True, error_model="numpy")

_LEAST_GAP_RAD = 0.15  # between the phases of two corners; closer ones are moved apart, which errs by 0.2 %


@kernel
def corner_impulses(ranges_m: Array, faces: Array, strengths: Array, wavenumber: float) -> tuple[Array, Array, Array]:
    """Each impulse's corner, range and weight.

    ranges_m is (corners,) and faces (triangles, 3). strengths (triangles,) is S (cos θ_in + cos θ_out), or 0 if dark.
    """
    count, gap_m = len(ranges_m), _LEAST_GAP_RAD / wavenumber
    size = count + 3 * len(faces)
    corners, at_m, weights = np.empty(size, np.int64), np.empty(size), np.empty(size)
    shared, n = np.zeros(count), 0
    for t in range(len(faces)):
        if strengths[t] == 0:
            continue
        a, b, c = faces[t, 0], faces[t, 1], faces[t, 2]
        ab, bc, ca = ranges_m[a] - ranges_m[b], ranges_m[b] - ranges_m[c], ranges_m[c] - ranges_m[a]
        if min(abs(ab), abs(bc), abs(ca)) >= gap_m:
            scale = -2 * strengths[t] / (ab * bc * ca)
            shared[a] += scale * bc
            shared[b] += scale * ca
            shared[c] += scale * ab
            continue
        low_m, high_m = min(ranges_m[a], ranges_m[b], ranges_m[c]), max(ranges_m[a], ranges_m[b], ranges_m[c])
        middle_m = ranges_m[a] + ranges_m[b] + ranges_m[c] - low_m - high_m
        if high_m - low_m < 2 * gap_m:
            middle_m, below_m, above_m = (low_m + middle_m + high_m) / 3, gap_m, gap_m
        elif middle_m - low_m < gap_m:
            middle_m = (low_m + middle_m + gap_m) / 2
            below_m, above_m = gap_m, high_m - middle_m
        else:
            middle_m = (middle_m + high_m - gap_m) / 2
            below_m, above_m = middle_m - low_m, gap_m
        scale = 2 * strengths[t] / (below_m * above_m * (below_m + above_m))
        corners[n : n + 3] = a
        at_m[n], at_m[n + 1], at_m[n + 2] = middle_m - below_m, middle_m, middle_m + above_m
        weights[n], weights[n + 1], weights[n + 2] = scale * above_m, -scale * (below_m + above_m), scale * below_m
        n += 3
    for corner in range(count):
        corners[n], at_m[n], weights[n] = corner, ranges_m[corner], shared[corner]
        n += shared[corner] != 0
    return corners[:n], at_m[:n], weights[:n]


@kernel
def range_profiles(
    corners_m: tuple[Array, Array],
    faces: Array,
    facing: Array,
    areas_m2: Array,
    squints: Array,
    looks: Array,
    wavenumber: float,
    period_m: float,
    cells: int,
) -> Array:
    """(views, cells): the impulses along s = ρ + x squint, times exp(-i wavenumber s), on a periodic grid.

    corners_m is x and ρ. facing (3, triangles) is the cosine from each normal to -x, and to the track by either leg.
    View n has the lit areas areas_m2[looks[n]]. Impulses are spread with a cubic B-spline, which starts at their cell.
    """
    (x_m, range_m), (back, out_leg, home_leg) = corners_m, (facing[0], facing[1], facing[2])
    profiles, strengths = np.zeros((len(squints), cells + 3), np.complex128), np.empty(len(faces))
    for view, squint in enumerate(squints):
        cosine, lit_m2, profile = 1 / np.sqrt(1 + squint**2), areas_m2[looks[view]], profiles[view]
        for t in range(len(faces)):
            cos_in, cos_out = out_leg[t] + squint * back[t], home_leg[t] + squint * back[t]
            strengths[t] = lit_m2[t] * cosine * (cos_in + cos_out) * (min(cos_in, cos_out) > 0)
        _, at_m, weights = corner_impulses(range_m + squint * x_m, faces, strengths, wavenumber)
        real, imaginary = _turned(at_m * (wavenumber / (2 * np.pi)), weights)
        for n in range(len(at_m)):
            place = (at_m[n] / period_m - np.floor(at_m[n] / period_m)) * cells
            cell = np.uint64(min(int(place), cells - 1))
            u, echo = place - cell, complex(real[n], imaginary[n])
            v = 1 - u
            for k, tap in enumerate((v**3 / 6, 2 / 3 - u * u * (1 - u / 2), 2 / 3 - v * v * (1 - v / 2), u**3 / 6)):
                profile[cell + np.uint64(k)] += complex(tap * echo.real, tap * echo.imag)
        profile[:3] += profile[cells:]
    return profiles[:, :cells].astype(np.complex64)


@kernel
def _turned(cycles: Array, weights: Array) -> tuple[Array, Array]:
    """weights exp(-2πi cycles), as real and imaginary parts. A series for an eighth of the angle vectorises."""
    real, imaginary = np.empty(len(cycles)), np.empty(len(cycles))
    for n in range(len(cycles)):
        angle = -np.pi / 4 * (cycles[n] - np.rint(cycles[n]))
        square = angle * angle
        cosine = 1 - square / 2 * (1 - square / 12 * (1 - square / 30 * (1 - square / 56)))
        sine = angle * (1 - square / 6 * (1 - square / 20 * (1 - square / 42 * (1 - square / 72))))
        for _ in range(3):
            cosine, sine = cosine * cosine - sine * sine, 2 * cosine * sine
        real[n], imaginary[n] = weights[n] * cosine, weights[n] * sine
    return real, imaginary
