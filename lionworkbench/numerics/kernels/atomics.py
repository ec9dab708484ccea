"""Counters that compiled loops on several threads share. Each is an entry of an array of int64."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from lionworkbench.numerics.kernels.lanes import indexed_address


@intrinsic
def read_counter(typing_context: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(indexed_address(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.int64), generate


@intrinsic
def add_to_counter(typing_context: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Returns the earlier value. What this thread wrote before is seen by whoever reads the new one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = indexed_address(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, arguments[2], "acq_rel")

    return types.int64(counters, types.int64, types.int64), generate


@intrinsic
def claim_counter(typing_context: Any, counters: Any, index: Any, expected: Any) -> Any:
    """Adds 1 if the counter is `expected`, and says whether it was. Of several threads, one succeeds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, raised = (
            indexed_address(context, builder, signature, arguments),
            builder.add(arguments[2], arguments[2].type(1)),
        )
        return builder.extract_value(builder.cmpxchg(address, arguments[2], raised, "acq_rel", "acquire"), 1)

    return types.boolean(counters, types.int64, types.int64), generate
