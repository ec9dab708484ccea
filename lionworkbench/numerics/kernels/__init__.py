"""Compiled loops. Importing a module here compiles it, or loads it from Numba's cache.

So the rest of `numerics` imports these modules inside the functions that use them.
"""

import importlib
import pkgutil

from lionworkbench.numerics.monitor import Monitor

# The default comparison needs these, so they come first.
_FIRST = ("neighbours", "tree", "perceptron")


def warm_up(monitor: Monitor) -> None:
    """Gets every kernel ready, so that a later run does not wait for the compiler."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    names.sort(key=lambda name: not name.startswith(_FIRST))
    for done, name in enumerate(names):
        monitor.progress(done / len(names))
        importlib.import_module(f"{__name__}.{name}")
