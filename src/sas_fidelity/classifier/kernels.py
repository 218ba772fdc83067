"""The training kernels. They know no geometry: `plan` turns a network into the tables of offsets that they follow.

Samples ride in the lanes of a vector, so a map is laid out [y][x][channel][lane] and no row has a remainder.
All arithmetic is one outer product, summed in a tile of twelve vector registers. Auto-vectorisers do not find that
shape, so the loops marked @_emitted are written as LLVM IR, on vectors that LLVM lowers for any CPU.
Everything lives in this file because numba's cache watches no other.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from sas_fidelity.core.checks import Array
from sas_fidelity.runtime.compiling import cached_njit

# Read from the key of numba's cache, so that code cached for one width is never run with another.
LANES = 16 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 8
TILE = 12  # of 16 vector registers; the rest hold operands
HEIGHTS = (4, 3, 2)  # filters in a tile
STRIP = 768 // LANES  # positions whose gradients stay in the first-level cache while every tap passes over them

BETAS, EPSILON = (0.9, 0.999), 1e-8  # Adam's
LEAST_VARIANCE = 1e-10  # added to a feature's, which would otherwise magnify its rounding errors

_INDEX, _VECTOR = ir.IntType(64), ir.VectorType(ir.FloatType(), LANES)
_ZERO = ir.Constant(_VECTOR, None)
_BITS = ir.VectorType(ir.IntType(1), LANES)
# Nothing is allocated here, so references need no counting; threads would contend for the count of the shared chips.
_helper = numba.njit(error_model="numpy", _nrt=False)
_kernel = cached_njit(nogil=True, error_model="numpy", _nrt=False)


class _Integer:
    """An integer of the emitted code, with Python's operators."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def __add__(self, other: Any) -> "_Integer":
        return _Integer(self.builder, self.builder.add(self.value, _index(other)))

    def __sub__(self, other: Any) -> "_Integer":
        return _Integer(self.builder, self.builder.sub(self.value, _index(other)))

    def __mul__(self, other: Any) -> "_Integer":
        return _Integer(self.builder, self.builder.mul(self.value, _index(other)))

    def __floordiv__(self, other: Any) -> "_Integer":
        return _Integer(self.builder, self.builder.sdiv(self.value, _index(other)))

    def at_most(self, limit: "_Integer") -> "_Integer":
        within = self.builder.icmp_signed("<", self.value, limit.value)
        return _Integer(self.builder, self.builder.select(within, self.value, limit.value))


def _index(number: Any) -> Any:
    return number.value if isinstance(number, _Integer) else ir.Constant(_INDEX, number)


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), LANES), order))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


class _Buffer:
    """A contiguous array of the emitted code, read flat. It obeys NUMBA_BOUNDSCHECK."""

    def __init__(self, context: Any, builder: Any, array: Any) -> None:
        self.context, self.builder, self.data = context, builder, array.data
        self.size = _Integer(builder, array.nitems)

    def pointer(self, at: _Integer, count: int = 1) -> Any:
        if self.context.enable_boundscheck:
            for edge in (at, at + (count - 1)):
                cgutils.do_boundscheck(self.context, self.builder, edge.value, self.size.value)
        pointer = self.builder.gep(self.data, [at.value], inbounds=True)
        return pointer if count == 1 else self.builder.bitcast(pointer, _VECTOR.as_pointer())

    def __getitem__(self, at: _Integer) -> _Integer:
        return _Integer(self.builder, self.builder.zext(self.builder.load(self.pointer(at)), _INDEX))

    def vector(self, at: _Integer) -> Any:
        return self.builder.load(self.pointer(at, LANES), align=4)

    def broadcast(self, at: _Integer) -> Any:
        first = self.builder.insert_element(_ZERO, self.builder.load(self.pointer(at)), _index(0))
        return _shuffled(self.builder, first, _ZERO, [0] * LANES)

    def prefetch(self, at: _Integer) -> None:
        """A hint, which may point anywhere: data, to be read, into the second-level cache."""
        pointer = self.builder.bitcast(self.builder.gep(self.data, [at.value]), cgutils.voidptr_t)
        _call(self.builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *map(cgutils.int32_t, (0, 2, 1)))

    def store(self, at: _Integer, vector: Any) -> None:
        self.builder.store(vector, self.pointer(at, LANES), align=4)

    def add(self, at: _Integer, vector: Any) -> None:
        self.store(at, self.builder.fadd(self.vector(at), vector))


class _Tile:
    """A grid of vector sums that stays in registers."""

    def __init__(self, builder: Any, start: list[list[Any]]) -> None:
        self.builder = builder
        self.cells = [[cgutils.alloca_once_value(builder, vector) for vector in row] for row in start]

    def __getitem__(self, cell: tuple[int, int]) -> Any:
        return self.builder.load(self.cells[cell[0]][cell[1]])

    def add(self, i: int, j: int, vector: Any) -> None:
        self.builder.store(self.builder.fadd(self[i, j], vector), self.cells[i][j])

    def add_outer_product(self, left: list[Any], right: list[Any]) -> None:
        # With the longer side outermost, only the shorter one has to stay in registers.
        cells = product(range(len(left)), range(len(right)))
        for i, j in sorted(cells, key=lambda cell: cell[len(right) > len(left)]):
            total = _call(self.builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, left[i], right[j], self[i, j])
            self.builder.store(total, self.cells[i][j])


@contextmanager
def _loop(builder: Any, start: Any, stop: Any, step: int = 1) -> Iterator[_Integer]:
    with cgutils.for_range_slice(builder, _index(start), _index(stop), _index(step)) as (counter, _):
        yield _Integer(builder, counter)


def _emitted(*variants: int) -> Callable[[Callable[..., None]], Any]:
    """Make `emit(builder, variant, ...)` callable from numba as `emit(variant, ...)`, unrolled for each variant."""

    def decorate(emit: Callable[..., None]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            variant, *rest = (
                _Buffer(context, builder, context.make_array(kind)(context, builder, value))
                if isinstance(kind, types.Array)
                else _Integer(builder, context.cast(builder, value, kind, types.int64))
                for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True)
            )
            for known in variants:
                with builder.if_then(builder.icmp_signed("==", _index(variant), _index(known))):
                    emit(builder, known, *rest)

        return intrinsic(lambda _, *arguments: (types.void(types.StarArgTuple.from_types(arguments)), generate))

    return decorate


def _convolution(builder: Any, height: int, *operands: Any) -> Iterator[tuple[_Integer, _Integer, Any]]:
    """(p, f, w[0, f] + Σₜ w[1 + t, f] memory[sources[p] + taps[t]]) for every position p and filter f."""
    filters, memory, weights, taps, sources = operands
    width = TILE // height
    with _loop(builder, 0, sources.size, width) as p, _loop(builder, 0, filters, height) as f:
        corners = [sources[p + j] for j in range(width)]
        tile = _Tile(builder, [[weights.broadcast(f + i)] * width for i in range(height)])
        with _loop(builder, 0, taps.size) as t:
            row, tap = (t + 1) * filters + f, taps[t]
            tile.add_outer_product(
                [weights.broadcast(row + i) for i in range(height)], [memory.vector(at + tap) for at in corners]
            )
        for j, i in product(range(width), range(height)):
            yield p + j, f + i, tile[i, j]


@_emitted(*HEIGHTS)
def _convolve_rectify_pool(builder: Any, height: int, targets: Any, masks: Any, *operands: Any) -> None:
    """Add each ReLU to its pool's cell. Of the full-size map, only one bit a sample is kept: whether it was active."""
    filters, memory, *_ = operands
    for p, f, total in _convolution(builder, height, *operands):
        active = builder.fcmp_ordered(">", total, _ZERO)
        builder.store(builder.bitcast(active, ir.IntType(LANES)), masks.pointer(p * filters + f))
        memory.add(targets[p] + f * LANES, builder.select(active, total, _ZERO))


@_emitted(*HEIGHTS)
def _convolve(builder: Any, height: int, targets: Any, *operands: Any) -> None:
    _, memory, *_ = operands
    for p, f, total in _convolution(builder, height, *operands):
        memory.store(targets[p] + f * LANES, total)


@_emitted(*HEIGHTS)
def _unpool(builder: Any, height: int, *operands: Any) -> None:
    """memory[deltas[p], f] = mask[p, f] memory[mirror + targets[p], f], and sums[0, f] gains it, as the bias does."""
    filters, memory, sums, masks, mirror, targets, deltas = operands
    with _loop(builder, 0, filters, height) as f:
        tile = _Tile(builder, [[_ZERO]] * height)
        with _loop(builder, 0, targets.size) as p:
            cell, delta, row = mirror + targets[p] + f * LANES, deltas[p] + f * LANES, p * filters + f
            for i in range(height):
                active = builder.bitcast(builder.load(masks.pointer(row + i)), _BITS)
                value = builder.select(active, memory.vector(cell + i * LANES), _ZERO)
                memory.store(delta + i * LANES, value)
                tile.add(i, 0, value)
        for i in range(height):
            sums.add((f + i) * LANES, tile[i, 0])


@_emitted(*HEIGHTS)
def _correlate(builder: Any, height: int, *operands: Any) -> None:
    """sums[1 + t, f] gains Σₚ memory[deltas[p], f] memory[sources[p] + taps[t]]."""
    filters, memory, sums, taps, sources, deltas = operands
    whole = taps.size // (TILE // height) * (TILE // height)
    for start, stop, width in ((0, whole, TILE // height), (whole, taps.size, 1)):
        with _loop(builder, 0, filters, height) as f, _loop(builder, start, stop, width) as t:
            offsets = [taps[t + j] for j in range(width)]
            tile = _Tile(builder, [[_ZERO] * width] * height)
            with _loop(builder, 0, sources.size) as p:
                delta, corner = deltas[p], sources[p]
                tile.add_outer_product(
                    [memory.vector(delta + (f + i) * LANES) for i in range(height)],
                    [memory.vector(corner + tap) for tap in offsets],
                )
            for j, i in product(range(width), range(height)):
                sums.add(((t + (j + 1)) * filters + f + i) * LANES, tile[i, j])


@_emitted(LANES)
def _sum_rows(builder: Any, lanes: int, line: Any, chips: Any, corner: Any, stride: Any, pool: Any) -> None:
    """line[x] = Σ_d chips[corner + d stride + x]. The last vector overlaps the one before it."""
    with _loop(builder, 0, line.size, lanes) as block:
        x, tile = block.at_most(line.size - lanes), _Tile(builder, [[_ZERO]])
        with _loop(builder, 0, pool) as d:
            tile.add(0, 0, chips.vector(corner + d * stride + x))
            chips.prefetch(corner + (d + pool) * stride + x)  # rows are too short for the hardware to foresee
        line.store(x, tile[0, 0])


@_emitted(LANES)
def _interleave(builder: Any, lanes: int, row: Any, lines: Any, columns: Any, pool: Any, affine: Any) -> None:
    """row[x, lane] = affine[0] + affine[1] Σ_d lines[lane, pool x + d], by way of the transpose, `columns`."""
    width, half = lines.size // lanes, lanes // 2
    zips = [[start + i // 2 + i % 2 * lanes for i in range(lanes)] for start in (0, half)]
    with _loop(builder, 0, width, lanes) as block:
        x = block.at_most(width - lanes)
        square = [lines.vector(width * lane + x) for lane in range(lanes)]
        for _ in range(half.bit_length()):  # log2(lanes) perfect shuffles transpose a square
            square = [_shuffled(builder, square[i], square[i + half], order) for i in range(half) for order in zips]
        for i, column in enumerate(square):
            columns.store((x + i) * lanes, column)
    offset, gain = (affine.broadcast(_Integer(builder, _index(i))) for i in range(2))
    with _loop(builder, 0, width // pool) as x:
        tile = _Tile(builder, [[offset]])
        with _loop(builder, x * pool, (x + 1) * pool) as column:
            tile.add_outer_product([gain], [columns.vector(column * lanes)])
        row.store(x * lanes, tile[0, 0])


@_helper
def _forward(plan: Any, slot: int, weights: Array, zeta: tuple[Array, Array], affine: Array, crops: Array) -> None:
    """Fill a slot's image (y, x, lane) with a crop a lane, and then its maps. A short batch repeats its last crop."""
    memory, tables, (_, rows, stride) = plan.memory[slot], plan.tables, zeta[0].shape
    for y in range(plan.image_rows):
        for lane in range(LANES):
            crop = crops[min(lane, len(crops) - 1)]
            corner = (crop[1] * rows + crop[2] + y * plan.pre_pool) * stride + crop[3]
            _sum_rows(LANES, plan.lines[lane], zeta[crop[4]], corner, stride, plan.pre_pool)
        row = memory[y * (plan.first_map // plan.image_rows) :]
        _interleave(LANES, row, plan.lines, plan.columns, plan.pre_pool, affine)
    maps = memory[plan.first_map :][: plan.mirror]
    for at in range(maps.size):
        maps[at] = 0
    for layer in plan.layers:
        taps, masks, own = tables[layer.taps : layer.sources], plan.masks[slot, layer.masks :], weights[layer.weights :]
        sources, targets = tables[layer.sources : layer.targets], tables[layer.targets : layer.deltas]
        _convolve_rectify_pool(plan.height, targets, masks, plan.filters, memory, own, taps, sources)


@_helper
def _backward(plan: Any, slot: int, weights: Array, feature_gradients: Array, sums: Array) -> None:
    """An input's gradient is the padded deltas convolved with the flipped weights; the first layer needs none."""
    height, filters, memory, tables, mirror = plan.height, plan.filters, plan.memory[slot], plan.tables, plan.mirror
    for f in range(feature_gradients.shape[1]):
        for lane in range(LANES):
            is_used = lane < len(feature_gradients)
            memory[plan.last_map + mirror + f * LANES + lane] = feature_gradients[lane, f] if is_used else 0
    for layer in plan.layers[::-1]:
        taps, own = tables[layer.taps : layer.sources], sums[layer.weights :]
        sources, targets = tables[layer.sources : layer.targets], tables[layer.targets : layer.deltas]
        deltas = tables[layer.deltas : layer.back_taps]
        for first in range(0, sources.size, STRIP):
            strip, masks = slice(first, first + STRIP), plan.masks[slot, layer.masks + first * filters :]
            _unpool(height, filters, memory, own, masks, mirror, targets[strip], deltas[strip])
            _correlate(height, filters, memory, own, taps, sources[strip], deltas[strip])
        taps, flipped = tables[layer.back_taps : layer.back_sources], weights[layer.flipped :]
        sources, targets = tables[layer.back_sources : layer.back_targets], tables[layer.back_targets : layer.end]
        _convolve(height, targets, filters, memory, flipped, taps, sources)


@_kernel
def find_features(plan: Any, weights: Array, zeta: Any, affine: Array, crops: Array, features: Array) -> None:
    """Fill features (crops, filters), the global averages. The slots are left with the last vectors' maps."""
    for first in range(0, len(crops), LANES):
        slot = first // LANES % len(plan.memory)
        _forward(plan, slot, weights, zeta, affine, crops[first:])
        for lane in range(min(LANES, len(crops) - first)):
            for f in range(features.shape[1]):
                features[first + lane, f] = plan.memory[slot, plan.last_map + f * LANES + lane]


@_helper
def _dense(
    plan: Any, weights: Array, crops: Array, features: Array, spreads: Array, errors: Array, sums: Array
) -> float:
    """The mean cross-entropy of logits w[k, 0] + Σ w[k, 1 + f] z[f], where z is a feature standardised over the batch.

    Output k is the logit of class k + 1, and that of class 0 is zero. `errors` (crops, classes) is scratch.
    `sums` (outputs x (1 + filters), lane) gains the gradient of w, and features (crops, filters) become their own.
    """
    count, filters = features.shape
    for f in range(filters):
        mean = variance = 0.0
        for n in range(count):
            mean += features[n, f] / count
        for n in range(count):
            variance += (features[n, f] - mean) ** 2 / count
        spreads[f] = np.sqrt(variance + LEAST_VARIANCE)
        for n in range(count):
            features[n, f] = (features[n, f] - mean) / spreads[f]
    loss, row, classes = 0.0, 1 + plan.filters, errors.shape[1]
    for n in range(count):
        logits = errors[n]
        logits[0] = highest = total = 0.0
        for k in range(classes - 1):
            logits[k + 1] = weights[k * row]
            for f in range(filters):
                logits[k + 1] += weights[k * row + 1 + f] * features[n, f]
            highest = max(highest, logits[k + 1])
        for logit in logits:
            total += np.exp(logit - highest)
        loss += (highest - logits[crops[n, 0]] + np.log(total)) / count
        for k in range(1, classes):
            # Past -40 the error is lost in rounding, and left alone it would breed slow denormal numbers.
            errors[n, k] = (np.exp(max(logits[k] - highest, -40.0)) / total - (crops[n, 0] == k)) / count
            sums[(k - 1) * row, 0] += errors[n, k]
    by_feature = errors[:, 0]  # class 0 has no output, so its column is free
    for f in range(filters):
        by_feature[:] = mean = slope = 0.0
        for k in range(classes - 1):
            gradient = 0.0
            for n in range(count):
                gradient += errors[n, k + 1] * features[n, f]
                by_feature[n] += errors[n, k + 1] * weights[k * row + 1 + f]
            sums[k * row + 1 + f, 0] += gradient
            slope += gradient * weights[k * row + 1 + f] / count
        for n in range(count):
            mean += by_feature[n] / count
        for n in range(count):
            features[n, f] = (by_feature[n] - mean - slope * features[n, f]) / spreads[f]
    return loss


@_kernel
def take_steps(
    plan: Any,
    packing: Any,
    scratch: Any,
    zeta: Any,
    affine: Array,
    adam: Any,
    batches: Array,
    rates: Array,
    losses: Array,
) -> None:
    """One step of Adam for each of batches (steps, crops, 5), at rates (steps,). Fills losses (steps,)."""
    weights, means, squares, steps_taken = adam
    packed, sums, features, spreads, errors = scratch
    vectors, slots = -(-batches.shape[1] // LANES), len(plan.memory)
    for step, crops in enumerate(batches):
        for at in range(packed.size):
            packed[at] = weights[packing.origins[at]] * packing.scale[at]
        sums.fill(0)
        find_features(plan, packed, zeta, affine, crops, features)
        losses[step] = _dense(plan, packed[plan.dense :], crops, features, spreads, errors, sums[plan.dense :])
        for vector in range(vectors - 1, -1, -1):
            if vector < vectors - slots:  # a later one took its slot
                _forward(plan, vector % slots, packed, zeta, affine, crops[vector * LANES :])
            _backward(plan, vector % slots, packed, features[vector * LANES :], sums)
        steps_taken[0] += 1
        first_bias, second_bias = 1 - BETAS[0] ** steps_taken[0], 1 - BETAS[1] ** steps_taken[0]
        for i, place in enumerate(packing.places):
            gradient = sums[place].sum() * packing.scale[place]
            if abs(gradient) < 1e-15:  # or a silent unit's moments would decay into slow denormal numbers
                gradient = 0
                means[i], squares[i] = means[i] * (abs(means[i]) > 1e-30), squares[i] * (squares[i] > 1e-30)
            means[i] += (1 - BETAS[0]) * (gradient - means[i])
            squares[i] += (1 - BETAS[1]) * (gradient**2 - squares[i])
            weights[i] -= rates[step] * means[i] / first_bias / (np.sqrt(squares[i] / second_bias) + EPSILON)


@_kernel
def pool_phases(chips: Array, chosen: Array, line: Array, pooled: Array) -> None:
    """pooled[n, a, b, y, x] is the sum of chips[chosen[n]] over the square of side p that starts at (p y + a, p x + b).

    `line` (x,) is scratch. Where no whole square fits, `pooled` keeps what it held.
    """
    pool, (_, rows, columns) = pooled.shape[1], chips.shape
    for n, chip in enumerate(chosen):
        for y in range(rows - pool + 1):
            line.fill(0)
            for row in chips[chip, y : y + pool]:
                for x in range(columns):
                    line[x] += row[x]
            total = 0.0
            for x in range(pool - 1):
                total += line[x]
            phases, phase, place = pooled[n, y % pool, :, y // pool], 0, 0
            for x in range(columns - pool + 1):
                phases[phase, place] = total = total + line[x + pool - 1]
                total -= line[x]
                phase, place = (0, place + 1) if phase == pool - 1 else (phase + 1, place)
