"""Counts a leaf's rows into the histograms of all its columns, with one vector addition for each cell."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.boosting_layout import COLUMNS_ABREAST, GRADIENT, SUMS, WEIGHT, Boosting
from lionworkbench.numerics.kernels.compiler import stop_requested
from lionworkbench.numerics.kernels.lanes import indexed_address
from lionworkbench.numerics.kernels.tree_splits import called, inlined, whole
from lionworkbench.numerics.tree_layout import Indices

_VECTOR, _LANE = ir.VectorType(ir.DoubleType(), SUMS), ir.IntType(32)
_SUMS = types.UniTuple(types.float64, SUMS)
_ROWS_PER_BLOCK, _ROWS_AHEAD = 2048, 12
# The histograms that one pass over the rows writes to should stay near the processor.
_CELLS_PER_PASS = SUMS * 1600


@intrinsic
def add_sums(typing_context: Any, target: Any, index: Any, sums: Any) -> Any:
    """`target[index : index + 4] += sums`, as one vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(
            indexed_address(context, builder, signature, arguments), _VECTOR.as_pointer()
        )
        added = _VECTOR([0.0] * SUMS)
        for lane in range(len(signature.args[2])):
            added = builder.insert_element(added, builder.extract_value(arguments[2], lane), _LANE(lane))
        builder.store(builder.fadd(builder.load(pointer, align=8, typ=_VECTOR), added), pointer, align=8)

    return types.void(target, index, sums), generate


@intrinsic
def _sums_at(typing_context: Any, sums: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(
            indexed_address(context, builder, signature, arguments), _VECTOR.as_pointer()
        )
        loaded = builder.load(pointer, align=8, typ=_VECTOR)
        return context.make_tuple(
            builder, _SUMS, [builder.extract_element(loaded, _LANE(k)) for k in range(SUMS)]
        )

    return _SUMS(sums, types.int64), generate


@intrinsic
def _entry(typing_context: Any, array: Any, index: Any) -> Any:
    """Of an array that is read as one long row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(indexed_address(context, builder, signature, arguments))

    return array.dtype(array, types.int64), generate


@intrinsic
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _LANE, _LANE, _LANE])
        address = builder.bitcast(indexed_address(context, builder, signature, arguments), cgutils.voidptr_t)
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, _LANE(0), _LANE(3), _LANE(1)])

    return types.void(array, types.int64), generate


@inlined
def _four_cells(place: int, at: int, work: Boosting) -> tuple[int, int, int, int]:
    offsets, codes = work.offsets, work.by_row
    return (
        _entry(offsets, place) + SUMS * whole(_entry(codes, at + place)),
        _entry(offsets, place + 1) + SUMS * whole(_entry(codes, at + place + 1)),
        _entry(offsets, place + 2) + SUMS * whole(_entry(codes, at + place + 2)),
        _entry(offsets, place + 3) + SUMS * whole(_entry(codes, at + place + 3)),
    )


@inlined
def _add_to_four(histogram: Floats, cells: tuple[int, int, int, int], added: Any) -> None:
    add_sums(histogram, cells[0], added)
    add_sums(histogram, cells[1], added)
    add_sums(histogram, cells[2], added)
    add_sums(histogram, cells[3], added)


@called
def _count_rows(
    histogram: Floats, rows: Indices, size: int, places: tuple[int, int], weighed: Ints, work: Boosting
) -> None:
    """The first `size` rows, into a range of places and into the moments of the `weighed` ones.

    A read that follows a write waits for its address, so several cells are found before any is written.
    """
    codes, offsets, sums, width = work.by_row, work.offsets, work.row_sums, work.by_row.shape[1]
    first, end = places
    pairs, rest = divmod(end - first, 2 * COLUMNS_ABREAST)
    coming = whole(_entry(rows, 0))
    for i in range(size):
        row, coming = coming, whole(_entry(rows, min(i + 1, len(rows) - 1)))
        ahead = whole(_entry(rows, min(i + _ROWS_AHEAD, len(rows) - 1)))
        _prefetch(sums, ahead * SUMS)
        _prefetch(codes, ahead * width + first)
        added, at, place = _sums_at(sums, row * SUMS), row * width, first
        for _ in range(pairs):
            cells, more = _four_cells(place, at, work), _four_cells(place + COLUMNS_ABREAST, at, work)
            _add_to_four(histogram, cells, added)
            _add_to_four(histogram, more, added)
            place += 2 * COLUMNS_ABREAST
        if rest >= COLUMNS_ABREAST:
            _add_to_four(histogram, _four_cells(place, at, work), added)
            place += COLUMNS_ABREAST
        if place < end:
            cells = _four_cells(place, at, work)
            add_sums(histogram, cells[0], added)
            if place + 1 < end:
                add_sums(histogram, cells[1], added)
            if place + 2 < end:
                add_sums(histogram, cells[2], added)
        if len(weighed):
            moments = added[GRADIENT] * added[WEIGHT], 1.0, added[WEIGHT] ** 2
            for k in range(len(weighed)):
                place = _entry(weighed, k)
                start = _entry(offsets, len(work.drawn) + place)
                add_sums(histogram, start + SUMS * whole(_entry(codes, at + place)), moments)


@inlined
def count_rows(histogram: Floats, rows: Indices, work: Boosting, stop: Any) -> None:
    offsets, places = work.offsets, len(work.drawn)
    for row in range(0, len(rows), _ROWS_PER_BLOCK):
        if stop_requested(stop):
            return
        first, size = whole(0), min(_ROWS_PER_BLOCK, len(rows) - row)
        while first < places:
            end = min(first + COLUMNS_ABREAST, places)
            while (
                end < places
                and offsets[min(end + COLUMNS_ABREAST, places)] - offsets[first] <= _CELLS_PER_PASS
            ):
                end = min(end + COLUMNS_ABREAST, places)
            weighed = work.weighed[: work.weighed[-1] if end == places else 0]
            _count_rows(histogram, rows[row:], size, (first, end), weighed, work)
            first = end
