"""The compiled loops of the delay-and-sum. Complex arrays arrive as float32 pairs, and delays are in fine samples."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.compiling import cached_njit

RUN = 8  # complex values in one vector; lines are padded by as many
_TILE_ROWS, _TILE_COLUMNS = 16, 64  # a tile's sums and delays fit a first-level cache together

# No "ninf" or "reassoc": infinity marks the end of a walk, and the order of sums is fixed.
_compiled = cached_njit(nogil=True, fastmath={"contract", "nsz"}, error_model="numpy")


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, index: Any, lanes: int) -> Any:
    """A pointer to array[index : index + lanes] as one vector. It obeys NUMBA_BOUNDSCHECK as indexing does."""
    fields = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(lanes - 1))):
            outside = builder.icmp_unsigned(">=", end, fields.nitems)
            with cgutils.if_unlikely(builder, outside):
                context.call_conv.return_user_exc(builder, IndexError, ("vector is out of bounds",))
    vector = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.bitcast(builder.gep(fields.data, [index]), vector.as_pointer())


def _picked(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _joined(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    first, second = _joined(builder, vectors[:half]), _joined(builder, vectors[half:])
    return _picked(builder, first, second, list(range(2 * first.type.count)))


def _repeated(builder: Any, value: Any, lanes: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, 1)(None), value, ir.IntType(32)(0))
    return _picked(builder, vector, vector, [0] * lanes)


def _multiply_add(builder: Any, first: Any, second: Any, addend: Any) -> Any:
    return builder.fadd(builder.fmul(first, second, flags=["contract"]), addend, flags=["contract"])


@intrinsic
def _add_pixels(_: Any, sums: Any, fine: Any, index: Any, fraction: Any, n: Any) -> Any:
    """sums[m] += g₀ + fraction[m] (g₁ - g₀) for RUN pixels m from n; one load at fine[index[m]] brings g₀ and g₁."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = values[4]
        pairs = []
        for m in range(RUN):
            at = builder.load(_vector_at(context, builder, index, values[2], builder.add(first, first.type(m)), 1))
            at = builder.zext(builder.extract_element(at, first.type(0)), first.type)
            pairs.append(builder.load(_vector_at(context, builder, fine, values[1], at, 4), align=4))
        # Even and odd pixels are joined apart, so that no value has to leave its 128 bits to find its place.
        even, odd = _joined(builder, pairs[::2]), _joined(builder, pairs[1::2])
        lanes = [4 * (m // 2) + 2 * RUN * (m % 2) + part for m in range(RUN) for part in (0, 1)]
        early, late = _picked(builder, even, odd, lanes), _picked(builder, even, odd, [lane + 2 for lane in lanes])
        weights = builder.load(_vector_at(context, builder, fraction, values[3], first, RUN), align=4)
        weights = _picked(builder, weights, weights, [lane // 2 for lane in range(2 * RUN)])
        read = _multiply_add(builder, weights, builder.fsub(late, early), early)
        target = _vector_at(context, builder, sums, values[0], builder.add(first, first), 2 * RUN)
        builder.store(builder.fadd(read, builder.load(target, align=4)), target, align=4)

    return numba.void(sums, fine, index, fraction, numba.intp), generate


@intrinsic
def _add_run(_: Any, sums: Any, to: Any, fine: Any, at: Any, weight: Any, next_at: Any, next_weight: Any) -> Any:
    """sums[to:] += weight * fine[at:] + next_weight * fine[next_at:], over RUN complex values."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target = _vector_at(context, builder, sums, values[0], values[1], 2 * RUN)
        total = builder.load(target, align=4)
        for index, scale in (values[3:5], values[5:7]):
            run = builder.load(_vector_at(context, builder, fine, values[2], index, 2 * RUN), align=4)
            total = _multiply_add(builder, run, _repeated(builder, scale, 2 * RUN), total)
        builder.store(total, target, align=4)

    return numba.void(sums, numba.intp, fine, numba.intp, numba.float32, numba.intp, numba.float32), generate


@_compiled
def _squared_legs(squares: Array, pixels_m: Array, sensor_m: float, height_m: float, fine_per_m: float) -> None:
    """Differences are taken in float64, so a frame far from its origin costs no accuracy."""
    for i in range(pixels_m.size):
        squares[i] = ((pixels_m[i] - sensor_m) ** 2 + height_m**2) * fine_per_m**2


@_compiled
def _advances(advances: Array, pixels_m: Array, sensor_m: float, rest_m: float, mach: float, fine_per_m: float) -> None:
    """One axis's part of mach · (pixel - receiver), with rest_m from the axes that do not vary."""
    for i in range(pixels_m.size):
        advances[i] = ((pixels_m[i] - sensor_m) * mach + rest_m) * fine_per_m


@_compiled
def _quarter_sine(turn: np.float32) -> np.float32:
    """sin(2π turn) to 2e-4, within a quarter of a turn of 0. Unlike the library's, it vectorises."""
    square = turn * turn
    odd = np.float32(-41.341702) + square * (np.float32(81.605249) - square * np.float32(76.705860))
    return turn * (np.float32(2 * np.pi) + square * odd)


@_compiled
def _add_turned(sums: Array, values: Array, turns: Array) -> None:
    """sums += values exp(2πi turns), for turns from -1/2 to 1/2. values is left zero."""
    for i in range(turns.size):
        size = np.abs(turns[i])
        cosine = _quarter_sine(np.float32(0.25) - size)
        sine = _quarter_sine(np.copysign(min(size, np.float32(0.5) - size), turns[i]))
        real, imaginary = values[2 * i], values[2 * i + 1]
        sums[2 * i] += real * cosine - imaginary * sine
        sums[2 * i + 1] += real * sine + imaginary * cosine
        values[2 * i] = values[2 * i + 1] = 0


@_compiled
def add_pings(
    image: Array,
    x_m: Array,
    y_m: Array,
    z_m: float,
    fine: Array,
    record: Array,
    tx_m: Array,
    rx_m: Array,
    mach: Array,
    fine_per_m: Array,
    eyes_m: Array,
    slope: float,
    margin_m: float,
) -> None:
    """Add pings of any geometry to image (y, x), tile by tile.

    fine (pings, 2 fine samples) ends in two zeros, which unseen pixels read. record holds the delay of fine
    sample 0, the last fine sample that may be read, the carrier's cycles in a fine sample, and the delay and the cycles
    that a unit of Doppler stretch adds; delays are computed in its precision. mach (pings, 3) is the velocity over the
    sound speed. Where the sonar moves, the delay R solves R = r_tx + |pixel - receiver - mach R|, which is a quadratic.
    """
    start, last, carrier, stretch_lag, stretch_cycles = record[0], record[1], record[2], record[3], record[4]
    silent = np.int32(fine.shape[1] - 4)
    squares = np.zeros((4, _TILE_COLUMNS), record.dtype)
    tx_x, rx_x, tx_y, rx_y = squares[0], squares[1], squares[2], squares[3]
    delays, cycles, advance_x, advance_y = [np.zeros(_TILE_COLUMNS, record.dtype) for _ in range(4)]
    turns, read = np.zeros(_TILE_ROWS * _TILE_COLUMNS, np.float32), np.zeros(2 * _TILE_ROWS * _TILE_COLUMNS, np.float32)
    squared_mach = (mach**2).sum(axis=1).astype(record.dtype)
    tx_behind = ((mach * (rx_m - tx_m)).sum(axis=1) * fine_per_m).astype(record.dtype)
    slowed, quickened = (1 - squared_mach).astype(record.dtype), (1 / (1 - squared_mach)).astype(record.dtype)
    sums = np.empty(2 * _TILE_ROWS * _TILE_COLUMNS, np.float32)
    index = np.zeros(_TILE_ROWS * _TILE_COLUMNS, np.int32)
    fraction = np.zeros(_TILE_ROWS * _TILE_COLUMNS, np.float32)
    is_turned = carrier != 0 or stretch_cycles != 0
    target = read if is_turned else sums  # what is read gets its phase back before it joins the sums
    for top in range(0, y_m.size, _TILE_ROWS):
        for left in range(0, x_m.size, _TILE_COLUMNS):
            xs_m, ys_m = x_m[left : left + _TILE_COLUMNS], y_m[top : top + _TILE_ROWS]
            columns, rows = np.uint64(xs_m.size), np.uint64(ys_m.size)  # unsigned indices vectorise
            width = np.uint64(-(-xs_m.size // (2 * RUN)) * 2 * RUN)  # whole vectors; the spare sums are dropped
            west_m, east_m, south_m, north_m = xs_m.min(), xs_m.max(), ys_m.min(), ys_m.max()
            sums[:] = 0
            for p in range(len(fine)):
                from_x_m, from_y_m = eyes_m[p, 0], eyes_m[p, 1]
                near_m = slope * max(west_m - from_x_m, from_x_m - east_m, 0.0)
                far_m = slope * max(from_x_m - west_m, east_m - from_x_m)
                if north_m - from_y_m - margin_m <= min(near_m, far_m):
                    continue
                _squared_legs(tx_x, xs_m, tx_m[p, 0], 0.0, fine_per_m[p])
                _squared_legs(rx_x, xs_m, rx_m[p, 0], 0.0, fine_per_m[p])
                _squared_legs(tx_y, ys_m, tx_m[p, 1], z_m - tx_m[p, 2], fine_per_m[p])
                _squared_legs(rx_y, ys_m, rx_m[p, 1], z_m - rx_m[p, 2], fine_per_m[p])
                if squared_mach[p]:
                    _advances(advance_x, xs_m, rx_m[p, 0], 0.0, mach[p, 0], fine_per_m[p])
                    _advances(advance_y, ys_m, rx_m[p, 1], (z_m - rx_m[p, 2]) * mach[p, 2], mach[p, 1], fine_per_m[p])
                on_edge, ping = south_m - from_y_m - margin_m <= max(near_m, far_m), fine[p]
                # Look-ups run one row behind the square roots, so that the processor does both at once.
                for j in range(rows + np.uint64(1)):
                    if j < rows:
                        out, back = tx_y[j], rx_y[j]
                        if squared_mach[p]:
                            advance, slow, quick = advance_y[j], slowed[p], quickened[p]
                            behind, squared = tx_behind[p], squared_mach[p]
                            for i in range(width):
                                r_tx, ahead = np.sqrt(tx_x[i] + out), advance_x[i] + advance
                                half, excess = r_tx - ahead, (rx_x[i] - tx_x[i]) + (back - out)
                                path = (half + np.sqrt(np.abs(half * half + slow * excess))) * quick
                                r_rx, rx_ahead = path - r_tx, ahead - squared * path
                                closing = (ahead + behind) * r_rx + rx_ahead * r_tx
                                stretch = -closing / max(r_tx * (r_rx + rx_ahead), np.float32(1))
                                delays[i] = path + stretch * stretch_lag
                                cycles[i] = path * carrier + stretch * (stretch_lag * carrier + stretch_cycles)
                        else:
                            for i in range(width):
                                delays[i] = np.sqrt(tx_x[i] + out) + np.sqrt(rx_x[i] + back)
                                cycles[i] = delays[i] * carrier
                        if is_turned:
                            for i in range(width):
                                turns[j * width + i] = cycles[i] - np.rint(cycles[i])
                        for i in range(width):
                            delay = delays[i] - start
                            inside = (delay >= 0) & (delay <= last)
                            delay = delay if inside else last
                            whole = np.floor(delay)
                            index[j * width + i] = np.int32(whole + whole) if inside else silent
                            fraction[j * width + i] = delay - whole
                        if on_edge:
                            ahead_m = ys_m[j] - from_y_m - margin_m
                            for i in range(columns):
                                seen = ahead_m > slope * abs(xs_m[i] - from_x_m)
                                index[j * width + i] = index[j * width + i] if seen else silent
                    if j:
                        for run in range(np.intp(width) // RUN):
                            _add_pixels(target, ping, index, fraction, np.intp(j * width - width) + RUN * run)
                if is_turned:
                    _add_turned(sums, read, turns[: rows * width])
            for j in range(rows):
                row = image[top + np.intp(j), left:]
                for i in range(columns):
                    at = 2 * np.intp(j * width + i)
                    row[i] += np.complex64(complex(sums[at], sums[at + 1]))


@_compiled
def add_block(
    lines: Array,
    walks: Array,
    due: Array,
    legs: Array,
    step: float,
    fine: Array,
    pings_per_comb: int,
    start: float,
    first: int,
    last: int,
) -> None:
    """Add one block of time, from all the pings of an even straight track, to lines (lines, 2 (pixels + RUN)).

    Pixel m of a line and ping k + combs m have the same delay for every m, so offset k adds a contiguous run of
    fine (time, combs, 2 (pings_per_comb + RUN)). Delay grows both ways from a line's nearest offset. Each way is
    a walk, resumed block after block: walks (lines, 2, 2) holds its next and its final offset, and due (lines, 2)
    a delay that the next is known to reach. legs (lines, 4) holds the line's x and its squared distance from the
    track, for the transmitter and then the receiver. Lengths are in fine samples. The block begins at fine
    sample `first` of a record that begins at delay `start` and ends at fine sample `last`.
    """
    n_fine, combs, width = fine.shape
    pixels = lines.shape[1] // 2 - RUN
    sums, values = lines.reshape(-1), fine.reshape(-1)
    stop = first + n_fine - 1
    for line in range(len(lines)):
        for way in range(2):
            if due[line, way] >= stop:
                continue
            direction = 2 * way - 1
            offset, final = walks[line, way, 0], walks[line, way, 1]
            shift, comb = divmod(offset, combs)
            due[line, way] = np.inf
            while (final - offset) * direction >= 0:
                along = offset * step
                delay = np.sqrt((legs[line, 0] - along) ** 2 + legs[line, 1]) - start
                delay += np.sqrt((legs[line, 2] - along) ** 2 + legs[line, 3])
                if delay >= stop:
                    due[line, way] = delay
                    break
                if 0 <= delay <= last:
                    sample = max(np.intp(delay) - first, 0)
                    late = np.float32(delay - first - sample)
                    early = np.float32(1) - late
                    to, at = line * lines.shape[1], (sample * combs + comb) * width + 2 * shift
                    # A last run that overshoots reads zeros or writes padding.
                    begin, end = 2 * max(0, -shift), 2 * min(pixels, pings_per_comb - shift)
                    while begin < end:
                        _add_run(sums, to + begin, values, at + begin, early, at + begin + combs * width, late)
                        begin += 2 * RUN
                offset += direction
                comb += direction
                if not 0 <= comb < combs:
                    shift, comb = shift + direction, comb - direction * combs
            walks[line, way, 0] = offset
