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
def add_point_echoes(
    grid: Array,
    splines: Array,
    last_tick: int,
    ticks_per_m: Array,
    points_m: Array,
    amplitudes: Array,
    transmitter: tuple[Array, Array, Array],
    receiver: tuple[Array, Array, Array],
    lambert: bool,
) -> None:
    """Add A D_tx D_rx / (r_tx r_rx) at each point's delay, times sqrt(sin θ_in sin θ_out) if `lambert`.

    grid (pings, 2 cells) interleaves real and imaginary parts. points_m is (blocks, 3, points) and amplitudes
    (blocks, points). A transducer is its places (pings, 3), its axes (pings, 3) and its gain by sin(θ/2).
    """
    (tx_m, tx_axes, tx_pattern), (rx_m, rx_axes, rx_pattern) = transmitter, receiver
    count = amplitudes.shape[1]
    out_m, back_m = np.empty(count), np.empty(count)
    gains, ticks = np.empty(count, np.float32), np.empty(count, np.int64)
    for ping in range(len(grid)):
        scale, heights_m2 = ticks_per_m[ping], np.float32(tx_m[ping, 2] * rx_m[ping, 2])
        for block in range(len(points_m)):
            gains[:] = 1
            _leg(points_m[block], tx_m[ping], tx_axes[ping], tx_pattern, out_m, gains)
            _leg(points_m[block], rx_m[ping], rx_axes[ping], rx_pattern, back_m, gains)
            for j in range(count):
                spreading = np.float32(1) / np.float32(out_m[j] * back_m[j])
                gains[j] *= spreading * np.sqrt(heights_m2 * spreading) if lambert else spreading
            for j in range(count):
                tick = (out_m[j] + back_m[j]) * scale + 0.5
                ticks[j] = np.int32(tick if tick <= last_tick else -1.0)
            _add_impulses(grid[ping], splines, ticks, gains, amplitudes[block])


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
