"""The inner loop of the neighbour scan: a matrix product that is compared while still in the registers.

It is written as vector instructions, since the compiler does not keep such a block of sums there by itself.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TILE = 64
"""Reference rows screened at once: one for each bit of a mask."""
ABREAST = 4
"""Queries screened at once."""


def _strip_width(context: Any) -> int:
    """As many columns as leave all the sums in registers. Any width gives the same masks."""
    return TILE if "+avx512f" in context.codegen().magic_tuple()[2] else 16


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _strip_sums(builder: Any, probes: list[Any], strip: Any, depth: Any, vector: Any) -> list[Any]:
    sums = [cgutils.alloca_once(builder, vector) for _ in probes]
    for total in sums:
        builder.store(vector(None), total)
    with cgutils.for_range(builder, depth) as loop:
        row = builder.gep(strip, [builder.mul(loop.index, depth.type(TILE))])
        values = builder.load(builder.bitcast(row, vector.as_pointer()), align=4)
        for probe, total in zip(probes, sums, strict=True):
            factor = _spread(builder, builder.load(builder.gep(probe, [loop.index])), vector)
            product = builder.fmul(factor, values, flags=("contract",))
            builder.store(builder.fadd(builder.load(total), product, flags=("contract",)), total)
    return [builder.load(total) for total in sums]


@intrinsic
def survivors(typing_context: Any, probes: Any, limits: Any, first: Any, tiles: Any, tile: Any) -> Any:
    """For each q of ABREAST from `first`, a mask of where `probes[q] @ tiles[tile]` is not above `limits[q]`.

    The arrays are float32 in C order, and no index is checked.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def start_of(argument: int, index: Any) -> Any:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, arguments[argument])
            indices = [index, *[index.type(0)] * (kind.ndim - 1)]
            return cgutils.get_item_pointer(context, builder, kind, array, indices)

        word, width = ir.IntType(TILE), _strip_width(context)
        vector = ir.VectorType(ir.FloatType(), width)
        shape = context.make_array(signature.args[0])(context, builder, arguments[0]).shape
        depth = builder.extract_value(shape, 1)
        queries = [builder.add(arguments[2], depth.type(i)) for i in range(ABREAST)]
        masks = [word(0)] * ABREAST
        for column in range(0, TILE, width):
            strip = builder.gep(start_of(3, arguments[4]), [depth.type(column)])
            sums = _strip_sums(builder, [start_of(0, query) for query in queries], strip, depth, vector)
            for i, query in enumerate(queries):
                limit = _spread(builder, builder.load(start_of(1, query)), vector)
                kept = builder.bitcast(builder.fcmp_unordered("<=", sums[i], limit), ir.IntType(width))
                masks[i] = builder.or_(masks[i], builder.shl(builder.zext(kept, word), word(column)))
        return context.make_tuple(builder, signature.return_type, masks)

    return types.UniTuple(types.int64, ABREAST)(probes, limits, types.intp, tiles, types.intp), generate
