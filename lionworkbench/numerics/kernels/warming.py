"""Gets the kernels ready before they are needed.

Numba compiles one function at a time in a process, and holds the interpreter lock for much of it.
So other processes compile into the cache: two at once, and with no stall of the window.
"""

import gc
import importlib
import multiprocessing
import pkgutil
import signal
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Protocol

from lionworkbench.numerics.monitor import Monitor

# The default comparison needs these. In this order, two processes finish them at about the same time.
_FIRST = tuple(
    f"{__package__}.{name}"
    for name in (
        "neighbours",
        "forest_growth",
        "sparse_neighbours",
        "tree_binning",
        "tree_growth",
        "boosting",
        "tree_walk",
        "tree_passes",
        "forest_sums",
        "shallow_network",
        "perceptron",
        "boosted_scores",
        "boosting_losses",
    )
)
_POLL_SECONDS = 0.03
_ANNOUNCEMENT = "Compiling the fast kernels, which happens once"

KERNELS: dict[str, list[Any]] = {}
"""The entry points of each module that has been imported."""

# The modules that other processes have yet to compile, and those of them that some thread waits for.
_promised: dict[str, threading.Event] = {}
_awaited: set[str] = set()


class Announcer(Monitor, Protocol):
    threads: int

    def announce(self, status: str) -> None: ...


def wait_for_compiler(module: str) -> None:
    """Called for a kernel that is not in the cache. It may be there when this returns."""
    if (compiled := _promised.get(module)) is not None:
        _awaited.add(module)
        compiled.wait()


def every_module() -> list[str]:
    """The most needed first."""
    found = (f"{__package__}.{module.name}" for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    return list(dict.fromkeys((*_FIRST, *found)))


def warm_up(monitor: Announcer, give_way: Callable[[], object] = lambda: None) -> None:
    """Gets every kernel ready, so that a later run does not wait for the compiler.

    `give_way` is called before each is loaded. It may wait for a run, which loads just those that it needs.
    """
    prepare(every_module(), monitor, give_way)


def prepare(modules: list[str], monitor: Announcer, give_way: Callable[[], object] = lambda: None) -> None:
    """Loads these modules in order, and announces it if any has to be compiled first."""
    # Promised before anything is known, or a run that starts now would compile beside the window.
    _promised.update({module: threading.Event() for module in modules})
    try:
        # If these came with the program, so did the rest, and each loads in a moment when it is called.
        first = [module for module in modules if module in _FIRST]
        wanted = first if first and all(map(_is_shipped, first)) else modules
        lacking = [module for module in wanted if not all(each.is_compiled for each in kernels_of(module))]
        storable = [module for module in lacking if all(each.can_be_stored for each in kernels_of(module))]
        _release(set(modules) - set(storable))
        if lacking:
            monitor.announce(_ANNOUNCEMENT)
            _compile_elsewhere(storable, monitor)
    finally:
        _release(modules)
        _awaited.clear()
    # This compiles whatever has no cache, or was lost with its process.
    for module in wanted:
        for each in kernels_of(module):
            give_way()
            monitor.check()
            each.prepare()


def _is_shipped(module: str) -> bool:
    return all(each.cache is not None and each.cache.is_shipped for each in kernels_of(module))


def _release(modules: Iterable[str]) -> None:
    for module in modules:
        if (compiled := _promised.pop(module, None)) is not None:
            compiled.set()


def kernels_of(module: str) -> list[Any]:
    importlib.import_module(module)
    return KERNELS.get(module, [])


def _compile_elsewhere(modules: list[str], monitor: Announcer) -> None:
    waiting, processes = list(modules), []
    idle: list[Any] = []
    busy: dict[Any, str] = {}
    try:
        while waiting or busy:
            monitor.progress(1 - (len(waiting) + len(busy)) / len(modules))
            for module in list(waiting):
                # Once the first are ready, the other cores are left to the user's runs.
                if module in _awaited or len(busy) < (min(2, monitor.threads) if module in _FIRST else 1):
                    if not idle:
                        process, pipe = _start_compiler()
                        processes.append(process)
                        idle.append(pipe)
                    idle[-1].send(module)
                    busy[idle.pop()] = module
                    waiting.remove(module)
            finished: list[Any] = wait(list(busy), _POLL_SECONDS)
            for pipe in finished:
                pipe.recv()
                _release([busy.pop(pipe)])
                idle.append(pipe)
    except (OSError, EOFError):
        return
    finally:
        for process in processes:
            process.terminate()
            process.join()


def _start_compiler() -> tuple[Any, Any]:
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe()
    process = spawning.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _serve(pipe: Any) -> None:
    # Ctrl+C reaches every process of the terminal, and is for the window to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The compiler makes millions of objects, and this process ends soon.
    gc.disable()
    with suppress(EOFError, OSError):
        while True:
            for each in kernels_of(pipe.recv()):
                each.prepare()
            pipe.send(None)
