"""Chooses a kernel's tile, without tuning.

Gems turns a tile into loops over vectors along its last axis that is longer than 1, and compiles a
large one as fast as a small one. So a tile is long along the axis that is contiguous in memory.

Inductor names axes from the outermost: `z0_`, `y` and `x`, and then the reduced `r0_` and `r1_`.
"""

import collections
import dataclasses
import math
from collections.abc import Iterator, Mapping

from sympy import Expr
from torch._inductor.codegen.simd_kernel_features import SIMDKernelFeatures
from torch._inductor.dependencies import MemoryDep
from torch._inductor.runtime.runtime_utils import next_power_of_2
from torch._inductor.utils import prefix_is_reduction, sympy_product
from torch._inductor.virtualized import V

# All in elements.
_POINTWISE_TILE = 4096  # A few of them fit the first cache.
_REDUCED_TILE = 512  # Shorter rows than this share a program.
_TRANSPOSED_SIDE = 64
_SHORTEST_ROW = 8  # That is worth a loop over vectors.
_LONGEST_ROW = 8192  # That a program holds as a whole.
_ACCUMULATORS = 256
_VECTOR = 16
_LONGEST_CHAIN = 4096  # Of additions to one accumulator: the rounding errors grow with it.
_PART = 1 << 15  # Of a reduction that is split among programs.

Sizes = dict[str, int]


@dataclasses.dataclass(frozen=True)
class Tile:
    sides: Sizes
    has_whole_rows: bool = False
    """Whether the reduced axes are in it as a whole. They are not in `sides` then."""


def axes_to_try(features: SIMDKernelFeatures) -> Iterator[list[Expr]]:
    """Ways to lay out a pointwise kernel, best first.

    On Inductor's one flat axis, each vector has to find its row by division.
    """
    nests = [node.get_ranges()[0] for node in features.scheduler_nodes()]
    for rank in (3, 2):
        for loops in nests:
            if len(loops) >= rank and _hint(loops[-1]) >= _SHORTEST_ROW:
                yield [sympy_product(loops[: 1 - rank]), *loops[1 - rank :]]


def choose(axes: Mapping[str, Expr], features: SIMDKernelFeatures, whole_rows: bool | None) -> Tile:
    """`whole_rows` is what the kernel's operations need, if anything."""
    extents = {axis: _expected(extent) for axis, extent in axes.items()}
    kept = {axis: n for axis, n in extents.items() if not prefix_is_reduction(axis)}
    reduced = {axis: n for axis, n in extents.items() if axis not in kept}
    traffic = _contiguous_traffic({axis: _hint(n) for axis, n in axes.items()}, features)

    if not features.is_reduction():
        transposed = {axis: _TRANSPOSED_SIDE for axis in kept if axis != "x" and traffic[axis]}
        return Tile(_grown(transposed, kept, _POINTWISE_TILE))

    length, last = math.prod(reduced.values()), next(reversed(reduced))
    contiguous = max(reversed(extents), key=traffic.__getitem__)
    is_in_order = whole_rows or features.contains_op("scan")
    if kept.get(contiguous, 0) >= _SHORTEST_ROW and not is_in_order:
        # A reduction of columns takes one row at a time, unless that is too inexact.
        columns = _grown({contiguous: _ACCUMULATORS}, kept, 1)
        rows = 1 if length <= _LONGEST_CHAIN else _VECTOR
        return Tile(columns | dict.fromkeys(reduced, 1) | {last: rows})

    rows_of_a_program = _grown({}, kept, _REDUCED_TILE // next_power_of_2(length))
    if whole_rows is None:
        whole_rows = V.graph.sizevars.statically_known_leq(features.reduction_numel, _LONGEST_ROW)
    if whole_rows:
        return Tile(rows_of_a_program, has_whole_rows=True)
    step = min(_ACCUMULATORS, next_power_of_2(reduced[last]))
    return Tile(rows_of_a_program | dict.fromkeys(reduced, 1) | {last: step})


def split_count(outputs: int, length: int, is_contiguous: bool) -> int:
    """Into how many parts a reduction with few outputs is cut, so that threads can share it.

    The number of threads has no part in this, so a result does not depend on it.
    """
    if is_contiguous:
        return max(1, length // _PART)
    return max(1, length // max(_ACCUMULATORS, min(_PART // outputs, _LONGEST_CHAIN // 2)))


def _grown(least: Sizes, extents: Sizes, elements: int) -> Sizes:
    """Lengthens the sides from the last one outwards, until the tile has so many elements."""
    most = {axis: next_power_of_2(extent) for axis, extent in extents.items()}
    sides = {axis: min(least.get(axis, 1), most[axis]) for axis in extents}
    for axis in reversed(sides):
        room = max(1, elements // math.prod(sides.values()))
        sides[axis] = min(sides[axis] * room, most[axis])
    return sides


def _contiguous_traffic(extents: Sizes, features: SIMDKernelFeatures) -> Sizes:
    """For each axis, the elements that are read or written with a stride of 1 along it."""
    # Each access has loops of its own. One is an axis if a turn skips as much of the flat index.
    total = math.prod(extents.values())
    by_step = collections.Counter[int]()
    for node in features.scheduler_nodes():
        for access in node.read_writes.reads_and_writes():
            if not isinstance(access, MemoryDep):
                continue
            strides = V.graph.sizevars.stride_hints(access.index, access.var_names)
            loops = list(zip(map(_hint, access.size), strides, strict=True))
            step, touched = total, math.prod(size for size, stride in loops if stride != 0)
            for size, stride in loops:
                step //= size
                if stride == 1:
                    by_step[step] += touched

    traffic, step = {}, total
    for axis, extent in extents.items():
        step //= extent
        traffic[axis] = by_step[step] if extent > 1 else 0
    return traffic


def _expected(size: Expr) -> int:
    """A size that is not fixed may grow, as a sequence does, and a tile's unused part is cheap."""
    return max(_hint(size), 4 * _VECTOR if size.free_symbols else 1)


def _hint(size: Expr) -> int:
    """The size in the call that is being compiled."""
    return max(1, int(V.graph.sizevars.optimization_hint(size)))
