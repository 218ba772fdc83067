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

_INDEX, _VECTOR = ir.IntType(64), ir.VectorType(ir.FloatType(), LANES)
_ZERO = ir.Constant(_VECTOR, None)
_BITS = ir.VectorType(ir.IntType(1), LANES)
_inlined = numba.njit(inline="always")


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


@_inlined
def _gather(plan: Any, zeta: tuple[Array, Array], crops: Array, affine: Array) -> None:
    """Fill the image (y, x, lane) with a crop a lane, pooled and standardised. A short batch repeats its last crop."""
    _, rows, stride = zeta[0].shape
    for y in range(len(plan.image)):
        for lane in range(LANES):
            crop = crops[min(lane, len(crops) - 1)]
            corner = (crop[1] * rows + crop[2] + y * plan.pre_pool) * stride + crop[3]
            _sum_rows(LANES, plan.lines[lane], zeta[crop[0]], corner, stride, plan.pre_pool)
        _interleave(LANES, plan.image[y], plan.lines, plan.columns, plan.pre_pool, affine)


@_inlined
def _forward(plan: Any, weights: Array) -> None:
    memory, tables, maps = plan.memory, plan.tables, plan.maps
    for at in range(maps.size):
        maps[at] = 0
    for layer in plan.layers:
        taps, masks, own = tables[layer.taps : layer.sources], plan.masks[layer.masks :], weights[layer.weights :]
        sources, targets = tables[layer.sources : layer.targets], tables[layer.targets : layer.deltas]
        _convolve_rectify_pool(plan.height, targets, masks, plan.filters, memory, own, taps, sources)


@_inlined
def _backward(plan: Any, weights: Array, sums: Array) -> None:
    """An input's gradient is the padded deltas convolved with the flipped weights; the first layer needs none."""
    height, filters, memory, tables, mirror = plan.height, plan.filters, plan.memory, plan.tables, plan.maps.size
    for layer in plan.layers[::-1]:
        taps, own = tables[layer.taps : layer.sources], sums[layer.weights :]
        sources, targets = tables[layer.sources : layer.targets], tables[layer.targets : layer.deltas]
        deltas = tables[layer.deltas : layer.back_taps]
        for first in range(0, sources.size, STRIP):
            strip, masks = slice(first, first + STRIP), plan.masks[layer.masks + first * filters :]
            _unpool(height, filters, memory, own, masks, mirror, targets[strip], deltas[strip])
            _correlate(height, filters, memory, own, taps, sources[strip], deltas[strip])
        taps, flipped = tables[layer.back_taps : layer.back_sources], weights[layer.flipped :]
        sources, targets = tables[layer.back_sources : layer.back_targets], tables[layer.back_targets : layer.end]
        _convolve(height, targets, filters, memory, flipped, taps, sources)


# Nothing is allocated here, so references need no counting; threads would contend for the count of the shared chips.
@cached_njit(nogil=True, error_model="numpy", _nrt=False)
def run_batch(plan: Any, weights: Array, zeta: Any, affine: Array, crops: Array, logits: Array, sums: Array) -> None:
    """Fill logits (crops,). Unless `sums` (weights, lane) is empty, add to it the mean cross-entropy's gradient."""
    features, dense = plan.features, plan.dense
    for first in range(0, len(crops), LANES):
        _gather(plan, zeta, crops[first:], affine)
        _forward(plan, weights)
        for lane in range(LANES):
            logit, error = np.float64(weights[dense]), 0.0
            for f in range(plan.filters):
                logit += weights[dense + 1 + f] * features[f, lane]
            if first + lane < len(crops):
                logits[first + lane] = logit
                # Past ±40 the error is lost in rounding, and left alone it would breed slow denormal numbers.
                error = (1 / (1 + np.exp(-max(logit, -40.0))) - crops[first + lane, 0]) / len(crops)
            if sums.size:
                sums[dense, lane] += error
                for f in range(plan.filters):
                    sums[dense + 1 + f, lane] += error * features[f, lane]
                    plan.feature_gradients[f, lane] = error * weights[dense + 1 + f]
        if sums.size:
            _backward(plan, weights, sums)
