"""Runs a command's work with a progress bar, and answers Ctrl-C."""

import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from lionworkbench.cli.text import printable
from lionworkbench.core.context import Context

_Result = TypeVar("_Result")

_POLL_SECONDS = 0.1
_QUIET_SECONDS = 0.3
_BAR_WIDTH = 24


def run_watched(work: Callable[[Context], _Result]) -> _Result:
    """The work runs on a thread of its own, since a compiled loop would not notice a signal."""
    ctx, started, drawn = Context(), time.monotonic(), 0
    with ThreadPoolExecutor(1, thread_name_prefix="command") as pool:
        try:
            future = pool.submit(work, ctx)
            while not wait([future], _POLL_SECONDS).done:
                if sys.stderr.isatty() and time.monotonic() - started > _QUIET_SECONDS:
                    drawn = _draw(progress_line(ctx, shutil.get_terminal_size().columns - 1), drawn)
            return future.result()
        finally:
            ctx.cancel()
            if drawn:
                _draw("", drawn)


def progress_line(ctx: Context, width: int) -> str:
    bar = "#" * int(ctx.done * _BAR_WIDTH)
    return f"[{bar:.<{_BAR_WIDTH}}] {ctx.done:4.0%} {printable(ctx.status)}"[:width]


def _draw(line: str, covered: int) -> int:
    print(f"\r{line:<{covered}}", end="" if line else "\r", file=sys.stderr, flush=True)
    return len(line)
