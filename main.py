"""Opens the workbench; the same entry point as the installed `lionworkbench` command."""

import builtins
import gc
import multiprocessing
import sys

if __name__ == "__main__":
    # In a frozen program, helper processes start here too, and need none of the imports that follow.
    multiprocessing.freeze_support()
    # The executable has loaded PySide by now; see `gui/launch/display.py`.
    builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)
    # The imports make no garbage, yet looking for it would take a tenth of their time.
    gc.disable()
    from lionworkbench.cli import main

    gc.freeze()
    gc.enable()
    sys.exit(main())
