"""How every kernel is compiled: one signature, cached, and without the interpreter lock."""

from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic

from lionworkbench.numerics.kernels.cache import KernelCache
from lionworkbench.numerics.kernels.warming import before_compiling

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def reads(dtype: Any, ndim: int = 1, layout: str = "C") -> Any:
    """The type of an array that a kernel only reads. Writable arrays match it too."""
    return types.Array(dtype, ndim, layout, readonly=True)


def writes(dtype: Any, ndim: int = 1, layout: str = "C") -> Any:
    return types.Array(dtype, ndim, layout)


STOP_FLAG = reads(types.uint8)


def kernel(*argument_types: Any, module: str = "", **options: Any) -> Decorator:
    """Compiles an entry point for exactly these argument types.

    `module` is the one whose import compiles it, if that is not the function's own.
    """

    def compile_once(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if numba.config.DISABLE_JIT:
            return dispatcher
        name = module or function.__module__
        try:
            dispatcher._cache = cache = KernelCache(function)
        except RuntimeError:
            before_compiling(name, can_store=False)
        else:
            if not cache.holds(argument_types, dispatcher.targetctx):
                before_compiling(name, can_store=True)
        dispatcher.compile(argument_types)
        dispatcher.disable_compile()
        return dispatcher

    return compile_once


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
