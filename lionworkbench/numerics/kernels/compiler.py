"""How every kernel is compiled: one signature, cached, and without the interpreter lock."""

from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def reads(dtype: Any, ndim: int = 1, layout: str = "C") -> Any:
    """The type of an array that a kernel only reads. Writable arrays match it too."""
    return types.Array(dtype, ndim, layout, readonly=True)


def writes(dtype: Any, ndim: int = 1, layout: str = "C") -> Any:
    return types.Array(dtype, ndim, layout)


STOP_FLAG = reads(types.uint8)


def kernel(*argument_types: Any, **options: Any) -> Decorator:
    """Compiles an entry point for exactly these argument types."""
    return numba.njit([argument_types], nogil=True, cache=True, error_model="numpy", **options)


def helper(**options: Any) -> Decorator:
    """A function that only kernels call. It is cached as part of its callers."""
    return numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


@intrinsic
def _load_atomically(typing_context: Any, flag: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.load_atomic(array.data, "monotonic", 1)

    return types.uint8(flag), generate


@helper()
def stop_requested(flag: Any) -> bool:
    """Reads `Monitor.stop_flag`. A plain read could be hoisted out of the caller's loop."""
    return _load_atomically(flag) != 0
