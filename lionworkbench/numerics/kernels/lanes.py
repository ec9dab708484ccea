"""Eight float32 numbers that kernels add, multiply and compare at once. No index here is checked.

The compiler vectorises only long loops by itself. It splits these for a processor with narrower registers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8

_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType()


def address_of(context: Any, builder: Any, kind: Any, numbers: Any, at: Any) -> Any:
    """Of an entry, counted from the start of an array or from a pointer."""
    if isinstance(kind, types.Array):
        numbers = context.make_array(kind)(context, builder, numbers).data
    return builder.gep(numbers, [at])


def indexed_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """For an intrinsic whose first arguments are an array and an index."""
    return address_of(context, builder, signature.args[0], *arguments[:2])


def _vector_at(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any = _VECTOR) -> Any:
    return builder.bitcast(indexed_address(context, builder, signature, arguments), vector.as_pointer())


def _shuffled(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, LANES)(places))


@intrinsic
def load(typing_context: Any, numbers: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_vector_at(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return (_LANES(numbers, types.int64), generate) if numbers.dtype == types.float32 else None


@intrinsic
def store(typing_context: Any, numbers: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _vector_at(context, builder, signature, arguments), align=4)

    return (types.void(numbers, types.int64, _LANES), generate) if numbers.dtype == types.float32 else None


@intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = context.cast(builder, arguments[0], number, types.float32)
        return _shuffled(builder, builder.insert_element(_VECTOR(None), single, _INDEX(0)), [0] * LANES)

    return _LANES(number), generate


@intrinsic
def gather_bytes(typing_context: Any, table: Any, start: Any, offsets: Any, at: Any) -> Any:
    """`table[start + offsets[at + lane]]`, for a table of bytes and offsets of int64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base = address_of(context, builder, table, *arguments[:2])
        places = address_of(context, builder, offsets, *arguments[2:])
        found = ir.VectorType(ir.IntType(8), LANES)(None)
        for lane in map(_INDEX, range(LANES)):
            offset = builder.load(builder.gep(places, [lane]))
            found = builder.insert_element(found, builder.load(builder.gep(base, [offset])), lane)
        return builder.uitofp(found, _VECTOR)

    return _LANES(table, types.int64, offsets, types.int64), generate


@intrinsic
def nonzero_bits(typing_context: Any, words: Any, at: Any) -> Any:
    """A bit for each of 64 entries of int64, which is set unless the entry is 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(64), 64)
        loaded = builder.load(_vector_at(context, builder, signature, arguments, vector), align=8, typ=vector)
        return builder.bitcast(builder.icmp_signed("!=", loaded, vector(None)), ir.IntType(64))

    return types.int64(words, types.int64), generate


def _choice(comparison: str) -> Any:
    @intrinsic
    def choose(typing_context: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *arguments[:2]), *arguments[2:])

        return _LANES(_LANES, _LANES, _LANES, _LANES), generate

    return choose


if_at_most, if_equal = _choice("<="), _choice("==")
"""In each lane, the third argument if the first two compare so, and else the fourth."""


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def reduce(typing_context: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = arguments[0]
            for step in (4, 2, 1):
                partners = _shuffled(builder, vector, [lane ^ step for lane in range(LANES)])
                vector = combine(builder, vector, partners)
            return builder.extract_element(vector, _INDEX(0))

        return types.float32(_LANES), generate

    return reduce


lane_sum = _reduction(lambda builder, a, b: builder.fadd(a, b))
lane_max = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _define(instruction: str, *operators: Any) -> None:
    def typing(context: Any) -> Any:
        return lambda left, right: _LANES if left == right == _LANES else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))

    for each in operators:
        type_callable(each)(typing)
        lower_builtin(each, _LanesType, _LanesType)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)
