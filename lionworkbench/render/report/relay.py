"""Work that only the GUI thread may do, in steps so short that the window stays alive."""

import time
import traceback
from collections.abc import Generator
from concurrent.futures import Future, wait
from typing import Any, TypeAlias, TypeVar

from lionworkbench.core.context import Context

_Result = TypeVar("_Result")
_TURN_SECONDS = 0.015
_CHECK_SECONDS = 0.05

Steps: TypeAlias = Generator[float, None, _Result]
"""Yields the share that is done after each step, and returns the result."""


def at_once(steps: Steps[_Result], ctx: Context) -> _Result:
    try:
        while True:
            ctx.progress(next(steps))
    except StopIteration as end:
        result: _Result = end.value
        return result


class Relay:
    """Lets a worker have its steps taken by the GUI thread."""

    def __init__(self) -> None:
        # Steps that are abandoned stay here, so that their Qt objects are not freed on the worker.
        self._errand: tuple[Steps[Any], Future[Any]] | None = None
        self._share = 0.0

    def result(self, steps: Steps[_Result], ctx: Context) -> _Result:
        """Waits for it, on a worker."""
        future: Future[_Result] = Future()
        self._share, self._errand = 0.0, (steps, future)
        while not wait([future], _CHECK_SECONDS).done:
            ctx.progress(self._share)
        return future.result()

    def advance(self) -> None:
        """Takes a few steps, on the GUI thread."""
        if self._errand is None:
            return
        (steps, future), until = self._errand, time.monotonic() + _TURN_SECONDS
        try:
            self._share = next(steps)
            while time.monotonic() < until:
                self._share = next(steps)
        except StopIteration as end:
            self._errand = None
            future.set_result(end.value)
        except Exception as error:
            self._errand = None
            traceback.clear_frames(error.__traceback__)
            future.set_exception(error)
