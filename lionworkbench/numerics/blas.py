"""Holds BLAS to one thread while models are fitted and used.

The order of a threaded sum depends on the thread count, and so would every result. Work is
spread over cores one level up instead, in pieces of a fixed size.
"""

import functools
import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import LibController, ThreadpoolController

_lock = threading.Lock()
_users = 0
_usual: list[int] = []


@functools.cache
def _libraries() -> list[LibController]:
    # SciPy brings its own BLAS, and the controller sees only libraries already loaded.
    importlib.import_module("scipy.linalg")
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(counts: list[int]) -> None:
    for library, count in zip(_libraries(), counts, strict=True):
        library.set_num_threads(count)
        # From threadpoolctl 3.8, OpenBLAS obeys only the thread that set it, until that thread lets go.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so it lifts only when the last thread leaves."""
    global _users, _usual
    libraries = _libraries()
    with _lock:
        if not _users:
            _usual = [library.num_threads for library in libraries]
            _set_threads([1] * len(libraries))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _set_threads(_usual)
