"""The simulator's compiled loops. They take arrays alone, and trust them."""

from collections.abc import Iterable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.compiling import cached_njit

kernel = cached_njit(nogil=True, fastmath=True, error_model="numpy")


def _vector_at(context: Any, builder: Any, kind: Any, value: Any, indices: list[Any], floats: int) -> Any:
    """A pointer to this many floats from value[indices] on. Where bounds checks are on, they cover both ends."""
    array, items = context.make_array(kind)(context, builder, value), floats * 32 // kind.dtype.bitwidth
    last = [*indices[:-1], builder.add(indices[-1], indices[-1].type(items - 1))]
    cgutils.get_item_pointer(context, builder, kind, array, last, False, context.enable_boundscheck)
    item = cgutils.get_item_pointer(context, builder, kind, array, indices, False, context.enable_boundscheck)
    return builder.bitcast(item, ir.VectorType(ir.FloatType(), floats).as_pointer())


@intrinsic
def _dot_eight(typing: Any, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    """Σ left[left_at : left_at + 8] * right[right_at : right_at + 8] of complex64 arrays, in vector operations."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def lanes(first: Any, second: Any, picked: Iterable[int]) -> Any:
            picked = list(picked)
            return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(picked))(picked))

        a, b = (
            builder.load(_vector_at(context, builder, kind, arguments[i], [arguments[i + 1]], 16), align=4)
            for kind, i in ((left, 0), (right, 2))
        )
        i_a = lanes(a, builder.fneg(a), (lane - 1 if lane % 2 else 16 + lane + 1 for lane in range(16)))
        real_b, imaginary_b = (lanes(b, b, (lane // 2 * 2 + part for lane in range(16))) for part in (0, 1))
        total = builder.fadd(builder.fmul(a, real_b), builder.fmul(i_a, imaginary_b))
        for half in (8, 4, 2):
            total = builder.fadd(lanes(total, total, range(half)), lanes(total, total, range(half, 2 * half)))
        result = context.make_complex(builder, numba.complex64)
        result.real, result.imag = (builder.extract_element(total, ir.IntType(32)(lane)) for lane in (0, 1))
        return result._getvalue()

    return numba.complex64(left, numba.intp, right, numba.intp), emit


@intrinsic
def _add_eight(typing: Any, row: Any, at: Any, splines: Any, phase: Any, real: Any, imaginary: Any) -> Any:
    """row[at : at + 8] += splines[phase] * (real, imaginary, real, ...), as one vector operation."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), 8)
        target = _vector_at(context, builder, row, arguments[0], [arguments[1]], 8)
        weights = _vector_at(context, builder, splines, arguments[2], [arguments[3], arguments[3].type(0)], 8)
        echo = vector(ir.Undefined)
        for lane in range(8):
            echo = builder.insert_element(echo, arguments[4 + lane % 2], ir.IntType(32)(lane))
        product = builder.fmul(builder.load(weights, align=4), echo)
        builder.store(builder.fadd(builder.load(target, align=4), product), target, align=4)

    return numba.void(row, numba.intp, splines, numba.intp, numba.float32, numba.float32), emit


@kernel
def _add_impulses(row: Array, splines: Array, ticks: Array, gains: Array, amplitudes: Array) -> None:
    """Spread each impulse over four complex cells of `row`. A tick is 1 / len(splines) of a cell, a power of two."""
    mask, shift = len(splines) - 1, int(np.log2(len(splines)) + 0.5)
    for j in range(len(amplitudes)):
        if ticks[j] >= 0:
            real, imaginary = gains[j] * amplitudes[j].real, gains[j] * amplitudes[j].imag
            _add_eight(row, 2 * (ticks[j] >> shift), splines, ticks[j] & mask, real, imaginary)


@kernel
def _lengths(points_m: Array, place_m: Array, length_m: Array) -> None:
    """Fill length_m with each point's distance from a transducer."""
    x, y, z = points_m[0], points_m[1], points_m[2]
    x0, y0, z0 = place_m[0], place_m[1], place_m[2]
    for j in range(len(x)):
        length_m[j] = np.sqrt((x[j] - x0) ** 2 + (y[j] - y0) ** 2 + (z[j] - z0) ** 2)


# With approximate division, freshly compiled and cached code would pick different entries.
@cached_njit(nogil=True, fastmath={"contract", "nsz"}, error_model="numpy")
def _entries(points_m: Array, place_m: Array, axis: Array, length_m: Array, size: int) -> Array:
    """Each point's place in a transducer's table of gain by sin(θ/2), which has this size."""
    x, y, z = points_m[0], points_m[1], points_m[2]
    x0, y0, z0, axis_x, axis_y, axis_z = place_m[0], place_m[1], place_m[2], axis[0], axis[1], axis[2]
    entries, last = np.empty(len(x), np.uint32), np.uint32(size - 1)
    for j in range(len(x)):
        ahead_m = (x[j] - x0) * axis_x + (y[j] - y0) * axis_y + (z[j] - z0) * axis_z
        half_sine = np.sqrt(np.abs(np.float32(length_m[j] - ahead_m) / np.float32(2 * length_m[j])))
        entries[j] = min(np.uint32(np.int32(half_sine * np.float32(last) + np.float32(0.5))), last)
    return entries


@kernel
def _leg(points_m: Array, place_m: Array, axis: Array, pattern: Array, length_m: Array, gains: Array) -> None:
    """Fill length_m with each point's distance from a transducer, and multiply gains by its pattern."""
    _lengths(points_m, place_m, length_m)
    if len(pattern) == 1:
        gains *= pattern[0]
        return
    entries = _entries(points_m, place_m, axis, length_m, len(pattern))
    for j in range(len(gains)):
        gains[j] *= pattern[entries[j]]


@kernel
def _sine(cycles: np.float32) -> np.float32:
    """sin(2π cycles) to 4e-6. Unlike the library's, it vectorises."""
    turn = cycles - np.rint(cycles)
    angle = np.float32(2 * np.pi) * max(min(turn, np.float32(0.5) - turn), np.float32(-0.5) - turn)
    total = np.float32(1)
    for n in range(8, 0, -2):
        total = np.float32(1) - total * angle * angle * np.float32(1 / (n * (n + 1)))
    return angle * total


@kernel
def _attenuate(gains: Array, out_m: Array, back_m: Array, loss_np_m: float) -> None:
    """Multiply by exp(-a R), as the 256th power of a short series, which vectorises."""
    for j in range(len(gains)):
        nepers, left = min(np.float32((out_m[j] + back_m[j]) * loss_np_m / 256), np.float32(0.25)), np.float32(1)
        for n in range(4, 0, -1):
            left = np.float32(1) - left * nepers * np.float32(1 / n)
        for _ in range(8):
            left *= left
        gains[j] *= left


@kernel
def _cosines(points_m: Array, place_m: Array, direction: Array, length_m: Array, cosines: Array) -> None:
    """Fill cosines with the part of `direction` that lies toward each point."""
    x, y, z = points_m[0], points_m[1], points_m[2]
    x0, y0, z0, along_x, along_y, along_z = place_m[0], place_m[1], place_m[2], direction[0], direction[1], direction[2]
    for j in range(len(x)):
        ahead_m = (x[j] - x0) * along_x + (y[j] - y0) * along_y + (z[j] - z0) * along_z
        cosines[j] = np.float32(ahead_m) / np.float32(length_m[j])


@kernel
def _diffract(gains: Array, cosines: Array, wavelengths: np.float32) -> None:
    """Multiply by the gain of one side of a rectangle."""
    for j in range(len(gains)):
        cycles = max(np.abs(cosines[j]) * wavelengths * np.float32(0.5), np.float32(1e-6))
        gains[j] *= _sine(cycles) / (np.float32(2 * np.pi) * cycles)


@kernel
def _overtaken(points_m: Array, place_m: Array, mach: Array, out_m: Array, seen_m: Array) -> None:
    """Fill seen_m with each point, less the way that the receiver has gone when its echo arrives.

    The whole path R solves R = r_tx + |point - place - mach R|, which is a quadratic.
    """
    x, y, z, seen_x, seen_y, seen_z = points_m[0], points_m[1], points_m[2], seen_m[0], seen_m[1], seen_m[2]
    x0, y0, z0, mach_x, mach_y, mach_z = place_m[0], place_m[1], place_m[2], mach[0], mach[1], mach[2]
    slowed, path_m = 1 - mach_x**2 - mach_y**2 - mach_z**2, np.empty(len(x))
    for j in range(len(x)):
        dx, dy, dz = x[j] - x0, y[j] - y0, z[j] - z0
        half_m = out_m[j] - (dx * mach_x + dy * mach_y + dz * mach_z)
        path_m[j] = (half_m + np.sqrt(np.abs(half_m**2 + slowed * (dx**2 + dy**2 + dz**2 - out_m[j] ** 2)))) / slowed
    for own, seen, share in ((x, seen_x, mach_x), (y, seen_y, mach_y), (z, seen_z, mach_z)):
        for j in range(len(x)):
            seen[j] = own[j] - share * path_m[j]


@kernel
def _turned(amplitudes: Array, cycles: Array, turned: Array) -> None:
    """Fill turned with amplitudes exp(-2πi cycles)."""
    given, parts = amplitudes.view(np.float32), turned.view(np.float32)
    for j in range(len(cycles)):
        turn = np.float32(np.rint(cycles[j]) - cycles[j])
        cosine, sine = _sine(turn + np.float32(0.25)), _sine(turn)
        parts[2 * j] = given[2 * j] * cosine - given[2 * j + 1] * sine
        parts[2 * j + 1] = given[2 * j] * sine + given[2 * j + 1] * cosine


@kernel
def _add_stretched(
    rows: Array, ping: int, splines: Array, ticks: Array, gains: Array, at: Array, echoes: Array
) -> None:
    """Add the echoes to each of rows[:, ping], times the Chebyshev polynomial Tₙ(at) of its place n. gains is spent."""
    _add_impulses(rows[0, ping], splines, ticks, gains, echoes)
    if len(rows) > 1:
        earlier = gains * at  # T₋₁ is T₁
        for n in range(1, len(rows)):
            for j in range(len(gains)):
                earlier[j], gains[j] = gains[j], np.float32(2) * at[j] * gains[j] - earlier[j]
            _add_impulses(rows[n, ping], splines, ticks, gains, echoes)


@kernel
def add_point_echoes(
    grids: Array,
    splines: Array,
    last_tick: int,
    ticks_per_m: Array,
    clock: tuple[float, float],
    amplitudes: Array,
    transmitter: tuple[Array, Array, Array, Array, Array, Array],
    receiver: tuple[Array, Array, Array, Array, Array, Array],
    loss_np_m: Array,
    mach: Array,
    doppler: tuple[float, float, float],
    lambert: bool,
) -> None:
    """Add A D_tx D_rx exp(-a R) / (r_tx r_rx) at each point's delay, times sqrt(sin θ_in sin θ_out) if `lambert`.

    grids (nodes, stretches, pings, 2 cells) holds the terms of `colouring`, real and imaginary parts interleaved.
    clock is the tick at which they begin, and the carrier's cycles in a tick. amplitudes is (1 or pings, blocks,
    points), loss_np_m (nodes,), and mach (pings, 3) the velocity over the sound speed. doppler is the `most` and
    `cycles` of `Stretches`, and their lag in ticks.

    A transducer is the points as it sees them (blocks, 3, points), its places and axes (pings, 3), its gain by
    sin(θ/2), and its rectangle's sides (pings, 0 or 2, 3) with their lengths in wavelengths (nodes, 0 or 2).
    """
    tx_points_m, tx_m, tx_axes, tx_pattern, tx_sides, tx_wavelengths = transmitter
    rx_points_m, rx_m, rx_axes, rx_pattern, rx_sides, rx_wavelengths = receiver
    (first_tick, cycles_per_tick), (most_stretch, stretch_cycles, stretch_ticks) = clock, doppler
    count = amplitudes.shape[2]
    out_m, back_m, cycles, seen_m = np.empty(count), np.empty(count), np.empty(count), np.empty((3, count))
    gains, coloured, ticks = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.int64)
    stretch, closing, turned = np.zeros(count, np.float32), np.empty(count, np.float32), np.empty(count, np.complex64)
    tx_cosines, rx_cosines = np.empty((2, count), np.float32), np.empty((2, count), np.float32)
    for ping, scale in enumerate(ticks_per_m):
        heights_m2, moving = np.float32(tx_m[ping, 2] * rx_m[ping, 2]), mach[ping].any()
        for block in range(len(tx_points_m)):
            sent_m, heard_m = tx_points_m[block], rx_points_m[block]
            echoes = amplitudes[ping % len(amplitudes), block]
            gains[:] = 1
            _leg(sent_m, tx_m[ping], tx_axes[ping], tx_pattern, out_m, gains)
            if moving:
                _overtaken(heard_m, rx_m[ping], mach[ping], out_m, seen_m)
                heard_m = seen_m
            _leg(heard_m, rx_m[ping], rx_axes[ping], rx_pattern, back_m, gains)
            for j in range(count):
                spreading = np.float32(1) / np.float32(out_m[j] * back_m[j])
                gains[j] *= spreading * np.sqrt(heights_m2 * spreading) if lambert else spreading

            if most_stretch:
                _cosines(sent_m, tx_m[ping], mach[ping], out_m, stretch)
                _cosines(heard_m, rx_m[ping], mach[ping], back_m, closing)
                for j in range(count):  # ε, as a share of the most
                    stretch[j] = -(stretch[j] + closing[j]) / ((np.float32(1) + closing[j]) * np.float32(most_stretch))
            for j in range(count):
                delay = (out_m[j] + back_m[j]) * scale + stretch[j] * most_stretch * stretch_ticks
                cycles[j] = delay * cycles_per_tick + stretch[j] * most_stretch * stretch_cycles
                tick = delay - first_tick + 0.5
                ticks[j] = np.int32(tick if 0 <= tick <= last_tick else -1.0)
            if cycles_per_tick or most_stretch:
                _turned(echoes, cycles, turned)
                echoes = turned

            for side in range(tx_sides.shape[1]):
                _cosines(sent_m, tx_m[ping], tx_sides[ping, side], out_m, tx_cosines[side])
            for side in range(rx_sides.shape[1]):
                _cosines(heard_m, rx_m[ping], rx_sides[ping, side], back_m, rx_cosines[side])
            for node in range(len(grids)):
                for j in range(count):
                    coloured[j] = gains[j]
                for side in range(tx_sides.shape[1]):
                    _diffract(coloured, tx_cosines[side], tx_wavelengths[node, side])
                for side in range(rx_sides.shape[1]):
                    _diffract(coloured, rx_cosines[side], rx_wavelengths[node, side])
                if loss_np_m[node]:
                    _attenuate(coloured, out_m, back_m, loss_np_m[node])
                _add_stretched(grids[node], ping, splines, ticks, coloured, stretch, echoes)


@kernel
def _facet_leg(
    facets: tuple[Array, Array, Array, Array, Array, float], place_m: Array, axis: Array, size: int
) -> tuple[Array, Array, Array]:
    """Each facet's distance from a transducer, its cosine toward it (not positive if dark), and its pattern entry."""
    centres_m, normals, _, columns, clearance_m, height_m = facets
    x, y, z, normal_x, normal_y, normal_z = centres_m[0], centres_m[1], centres_m[2], normals[0], normals[1], normals[2]
    x0, y0, z0, count = place_m[0], place_m[1], place_m[2], len(x)
    length_m, cosines, slopes = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    _lengths(centres_m, place_m, length_m)
    cells, flat, bins = np.empty(count, np.uint32), clearance_m.reshape(-1), np.int32(clearance_m.shape[1])
    for j in range(count):
        dx, dy, dz = x0 - x[j], y0 - y[j], z0 - z[j]
        cosines[j] = (dx * normal_x[j] + dy * normal_y[j] + dz * normal_z[j]) / length_m[j]
        per_m = np.float32(1) / np.sqrt(dx * dx + dy * dy + np.float32(1e-12))
        share = np.float32(0.5) + np.float32(0.5) * (normal_x[j] * dy - normal_y[j] * dx) * per_m
        slopes[j] = dz * per_m
        cells[j] = columns[j] * bins + max(0, min(np.int32(share * np.float32(bins)), bins - 1))
    for j in range(count):  # a ray to a mirrored transducer must pass under the mirrored body
        cosines[j] *= np.float32(np.abs(z[j] + slopes[j] * flat[cells[j]]) >= np.float32(height_m))
    return length_m, cosines, _entries(centres_m, place_m, axis, length_m, size)


@kernel
def add_facet_echoes(
    grids: Array,
    splines: Array,
    last_tick: int,
    ticks_per_m: Array,
    facets: tuple[Array, Array, Array, Array, Array, float],
    transmitter: tuple[Array, Array, Array],
    receiver: tuple[Array, Array, Array],
    strengths: Array,
) -> None:
    """Add strength S (cos θ_in + cos θ_out) D_tx D_rx / (r_tx r_rx) at the delay of each facet that both legs see.

    grids is (tx terms, rx terms, pings, 2 cells). A transducer is its places and its axes (pings, images, 3) and its
    gains (terms, entries). strengths (images, images) weighs each pair of legs. `Facets` describes the facets.
    """
    (tx_m, tx_axes, tx_patterns), (rx_m, rx_axes, rx_patterns) = transmitter, receiver
    areas_m2 = facets[2]
    count, images = len(areas_m2), len(strengths)
    lit, ticks, gains = np.empty(count, np.uint32), np.empty(count, np.int64), np.empty(count, np.float32)
    tx_at, rx_at, amplitudes = np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count, np.float32)
    for ping, scale in enumerate(ticks_per_m):
        outs = [_facet_leg(facets, tx_m[ping, i], tx_axes[ping, i], tx_patterns.shape[1]) for i in range(images)]
        backs = [_facet_leg(facets, rx_m[ping, i], rx_axes[ping, i], rx_patterns.shape[1]) for i in range(images)]
        for (out, back), strength in np.ndenumerate(strengths):
            if strength == 0:
                continue
            (out_m, cos_in, out_entries), (back_m, cos_out, back_entries), n_lit = outs[out], backs[back], 0
            for j in range(count):
                lit[np.uint32(n_lit)] = j
                n_lit += min(cos_in[j], cos_out[j]) > 0
            for k in range(n_lit):
                at = lit[k]
                tick = (out_m[at] + back_m[at]) * scale + 0.5
                ticks[k] = np.int32(tick if tick <= last_tick else -1.0)
                amplitudes[k] = strength * areas_m2[at] * (cos_in[at] + cos_out[at]) / (out_m[at] * back_m[at])
                tx_at[k], rx_at[k] = out_entries[at], back_entries[at]
            for tx_term, rx_term in np.ndindex(grids.shape[:2]):
                tx_pattern, rx_pattern = tx_patterns[tx_term], rx_patterns[rx_term]
                for k in range(n_lit):
                    gains[k] = tx_pattern[tx_at[k]] * rx_pattern[rx_at[k]]
                _add_impulses(grids[tx_term, rx_term, ping], splines, ticks, gains, amplitudes[:n_lit])


@kernel
def add_even_echoes(grid: Array, splines: Array, last_tick: int, ticks_per_echo: Array, amplitudes: Array) -> None:
    """Add amplitudes[ping, n] at n * ticks_per_echo[ping]."""
    count = amplitudes.shape[1]
    gains, ticks = np.ones(count, np.float32), np.empty(count, np.int64)
    for ping in range(len(grid)):
        for n in range(count):
            tick = n * ticks_per_echo[ping] + 0.5
            ticks[n] = np.int32(tick if tick <= last_tick else -1.0)
        _add_impulses(grid[ping], splines, ticks, gains, amplitudes[ping])


@kernel
def add_grid_points(grid: Array, weights: Array, rows: Array, columns: Array, amplitudes: Array) -> None:
    """Spread each point over four by four complex cells of `grid`. rows and columns count ticks."""
    mask, shift = len(weights) - 1, int(np.log2(len(weights)) + 0.5)
    cells, width = grid.reshape(-1), grid.shape[1]
    for j in range(len(amplitudes)):
        corner, phase = (rows[j] >> shift) * width + 2 * (columns[j] >> shift), columns[j] & mask
        for k in range(4):
            gain = weights[rows[j] & mask, 2 * k]
            _add_eight(cells, corner + k * width, weights, phase, gain * amplitudes[j].real, gain * amplitudes[j].imag)


@kernel
def contract(scene: Array, first: Array, weights: Array) -> Array:
    """out[f, n] = Σₘ weights[n, f, m] scene[n, first[n, f] + m], with n in FFT order and m in whole eights."""
    count, bins, taps = weights.shape
    out, flat = np.empty((bins, count), np.complex64), weights.reshape(-1)
    for n in range(count):
        row = scene[n if 2 * n < count else n - count]
        for f in range(bins):
            total = np.complex64(0)
            for m in range(0, taps, 8):
                total += _dot_eight(flat, (n * bins + f) * taps + m, row, first[n, f] + m)
            out[f, n] = total
    return out


@kernel
def absorb(grid: Array, taps: Array, stretch: Array, stride: int) -> None:
    """Filter each row in place: out[i] = Σₖ taps[k, i * stretch[ping]] (row[i - k stride] + row[i + k stride])."""
    width, margin = grid.shape[1], len(taps) * stride
    padded = np.zeros(width + 2 * margin, np.float32)
    for ping in range(len(grid)):
        for i in range(width):
            padded[margin + i], grid[ping, i] = grid[ping, i], 0
        for start in range(0, width, 512):
            out, column = grid[ping, start : start + 512], int(start * stretch[ping])
            for k in range(len(taps)):
                weight = taps[k, column:]
                early, late = padded[margin + start - k * stride :], padded[margin + start + k * stride :]
                for i in range(len(out)):
                    out[i] += weight[i] * (early[i] + late[i])
