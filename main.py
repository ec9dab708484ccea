"""Opens the workbench; the same entry point as the installed `lionworkbench` command."""

import multiprocessing
import sys

from lionworkbench.cli import main

if __name__ == "__main__":
    # In a frozen program, the processes that compile kernels start here too.
    multiprocessing.freeze_support()
    sys.exit(main())
