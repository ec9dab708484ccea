"""Holds BLAS to one thread while models are fitted and used.

The order of a threaded sum depends on the thread count, and so would every result. Work is
spread over cores one level up instead, in pieces of a fixed size.
"""

import functools
import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users = 0
_limit: Any = None


@functools.cache
def _controller() -> ThreadpoolController:
    # SciPy brings its own BLAS, and the controller sees only libraries already loaded.
    importlib.import_module("scipy.linalg")
    return ThreadpoolController()


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so it lifts only when the last thread leaves."""
    global _users, _limit
    controller = _controller()
    with _lock:
        if not _users:
            _limit = controller.limit(limits=1, user_api="blas")
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.restore_original_limits()
