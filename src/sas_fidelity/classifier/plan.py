"""A network and a crop size, turned into the memory and the tables of offsets that the kernels follow.

Memory holds, in order: the image; each layer's pooled map; the gradients of those maps, in the same layout; and
each layer's deltas, the gradients before its ReLU. Offsets count floats.
"""

from typing import NamedTuple

import numpy as np

from sas_fidelity.classifier.architecture import DENSE_GAIN, Architecture, Shape
from sas_fidelity.classifier.kernels import HEIGHTS, LANES, STRIP, TILE
from sas_fidelity.core.checks import Array

_MAX_FLOATS = 1 << 29  # 2 GB, which also keeps offsets within 32 bits
_SLOTS = 32 // LANES  # for the usual batch; a larger one computes the rest of its maps twice

# Where each of a layer's tables starts; it ends where the next starts. Position p reads sources[p] + taps[t], adds
# to the cell at targets[p], and has its delta at deltas[p]. The back_ tables serve the input's gradient.
_TABLES = ("taps", "sources", "targets", "deltas", "back_taps", "back_sources", "back_targets", "end")
_LAYER = np.dtype([(field, np.int64) for field in (*_TABLES, "masks", "weights", "flipped")])


class Plan(NamedTuple):
    """A network's layout. Each slot of `masks` and `memory` holds one vector of crops, from forward to backward."""

    pre_pool: int
    height: int
    filters: int  # padded with silent ones to a multiple of the tile's height
    dense: int  # where the packed weights hold each dense output's bias, and then its weights
    layers: Array
    tables: Array
    masks: Array  # (slots, ...), a bit a lane: where each ReLU was active
    lines: Array  # (lane, x): one row of the image, pooled along y alone
    columns: Array  # its transpose
    memory: Array  # (slots, floats)
    image_rows: int
    first_map: int
    last_map: int  # the global averages
    mirror: int  # from a map to its gradient


class Packing(NamedTuple):
    """packed[i] = scale[i] weights[origins[i]]. The first `trained` hold each weight once; flipped copies follow.

    The kernels pool by summing. Since ReLU(s x) = s ReLU(x), the average's 1 / area goes into the weights.
    """

    origins: Array
    scale: Array
    trained: int
    places: Array  # (parameters,): where each weight went

    def pack(self, weights: Array) -> Array:
        return weights[self.origins] * self.scale


def kernels_cover(architecture: Architecture, crop: Shape) -> bool:
    """Whether a row of the crop fills a vector, and a bound on the kernels' memory stays within its limit."""
    width = architecture.output_sides(crop[1])[0] + architecture.convolutions[0].kernel - 1
    if width * architecture.pre_pool < LANES:
        return False
    sizes = zip(architecture.convolutions, *map(architecture.output_sides, crop), strict=True)
    image, *others = ((y + 2 * kernel) * (x + 2 * kernel) for (_, kernel, _), y, x in sizes)
    return _SLOTS * LANES * (image + 3 * (architecture.filters + 1) * sum(others)) < _MAX_FLOATS


def aligned_zeros(count: int) -> Array:
    """Floats that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(count + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + count]


def make_plan(architecture: Architecture, crop: Shape, classes: int = 2) -> tuple[Plan, Packing]:
    height = min(HEIGHTS, key=lambda height: -architecture.filters % height)
    filters = architecture.filters + -architecture.filters % height
    pixel = filters * LANES
    convolutions = architecture.convolutions
    outputs = list(zip(*map(architecture.output_sides, crop), strict=True))
    pools = [(pool, pool) if pool else output for (*_, pool), output in zip(convolutions, outputs, strict=True)]

    heap, margin = _Heap(), convolutions[0].kernel - 1
    image = heap.grid(outputs[0][0] + margin, outputs[0][1] + margin, LANES)
    maps = [heap.grid(y // down, x // across, pixel) for (y, x), (down, across) in zip(outputs, pools, strict=True)]
    spare_cell = heap.grid(1, 1, pixel).item()  # positions that only fill a tile add here, and get no gradient
    first_map = maps[0][0, 0]
    mirror = heap.size - first_map
    heap.size += mirror
    strip = heap.grid(1, STRIP, pixel)

    tables: list[Array] = []
    layers, mask_count = np.zeros(len(convolutions), _LAYER), 0
    for number, (channels, kernel, _) in enumerate(convolutions):
        (rows, columns), source = outputs[number], maps[number - 1] if number else image
        targets = maps[number].repeat(pools[number][0], 0).repeat(pools[number][1], 1)
        own = [_taps(source, kernel, channels), _filled(source[:rows, :columns]), _filled(targets, spare_cell)]
        if number:
            edge = kernel - 1
            padded = heap.grid(rows + 2 * edge, columns + 2 * edge, pixel)
            own.append(_filled(padded[edge:, edge:][:rows, :columns], strip[0, 0]))
            own += [_taps(padded, kernel, channels), _filled(padded[: rows + edge, : columns + edge])]
            own.append(_filled(source + mirror))
        else:  # nothing needs these deltas afterwards, so one strip is used again and again
            own += [np.resize(strip, own[1].size), *np.empty((3, 0), int)]
        starts = np.cumsum([sum(map(len, tables)), *map(len, own)])
        layers[number] = (*starts, mask_count, 0, 0)
        tables += own
        mask_count += own[1].size * filters

    packing, starts = _packing(architecture, filters, [rows * columns for rows, columns in pools], classes - 1)
    layers["weights"], dense, layers["flipped"][1:] = (
        starts[: len(layers)],
        starts[len(layers)],
        starts[len(layers) + 1 :],
    )
    width = image.shape[1] * architecture.pre_pool
    plan = Plan(
        pre_pool=architecture.pre_pool,
        height=height,
        filters=filters,
        dense=int(dense),
        layers=layers,
        tables=np.concatenate(tables).astype(np.uint32),
        masks=np.zeros((_SLOTS, mask_count), f"uint{LANES}"),
        lines=aligned_zeros(LANES * width).reshape(LANES, width),
        columns=aligned_zeros(LANES * width),
        memory=aligned_zeros(_SLOTS * heap.size).reshape(_SLOTS, -1),
        image_rows=len(image),
        first_map=int(first_map),
        last_map=maps[-1].item(),
        mirror=int(mirror),
    )
    return plan, packing


class _Heap:
    size = 0

    def grid(self, rows: int, columns: int, pixel: int) -> Array:
        """Set aside a map, and return the offset of each of its pixels."""
        offsets = self.size + pixel * np.arange(rows * columns).reshape(rows, columns)
        self.size += pixel * rows * columns
        return offsets


def _taps(grid: Array, kernel: int, channels: int) -> Array:
    """Offsets from a window's corner, in the order (y, x, channel)."""
    return np.add.outer(grid[:kernel, :kernel] - grid[0, 0], LANES * np.arange(channels)).ravel()


def _filled(offsets: Array, filler: int | None = None) -> Array:
    """Flat, and filled up to whole tiles; by default with the last position again."""
    return np.append(offsets, np.full(-offsets.size % TILE, offsets[-1, -1] if filler is None else filler))


def _packing(architecture: Architecture, filters: int, areas: list[int], outputs: int) -> tuple[Packing, Array]:
    """Each convolution as a matrix (1 + taps, filters) with the bias on top, and where each matrix starts."""
    real, count = architecture.filters, 0
    forward, flipped = [], []
    for (channels, kernel, _), area in zip(architecture.convolutions, areas, strict=True):
        weight = count + np.arange(real * channels * kernel**2).reshape(real, channels, kernel, kernel)
        bias = count + weight.size + np.arange(real)
        count += weight.size + real
        forward.append((np.vstack([bias, weight.transpose(2, 3, 1, 0).reshape(-1, real)]), area))
        turned = weight[:, :, ::-1, ::-1].transpose(2, 3, 0, 1).reshape(-1, channels)
        flipped.append((np.vstack([np.full(channels, -1), turned]), area))

    def widened(matrix: Array) -> Array:
        return np.pad(matrix, ((0, 0), (0, filters - real)), constant_values=-1).ravel()  # -1 packs as zero

    head = count + np.arange(outputs * real).reshape(outputs, real)
    dense = widened(np.column_stack([count + head.size + np.arange(outputs), head]))
    divisors = np.tile(np.append(1, np.full(filters, 1 / DENSE_GAIN)), outputs)
    parts: list[tuple[Array, Array | int]] = [(widened(matrix), area) for matrix, area in forward]
    parts.append((dense, divisors))
    trained = sum(part.size for part, _ in parts)
    parts += [(widened(matrix), area) for matrix, area in flipped[1:]]
    origins = np.concatenate([part for part, _ in parts])
    scale = np.concatenate([(part >= 0) / area for part, area in parts]).astype(np.float32)
    places = np.argsort(origins[:trained])[-architecture.parameters_for(outputs + 1) :]
    return Packing(origins, scale, trained, places), np.cumsum([0, *(part.size for part, _ in parts[:-1])])
