"""Opens the workbench; the same entry point as the installed `lionworkbench` command."""

import multiprocessing
import sys

if __name__ == "__main__":
    # In a frozen program, helper processes start here too, and need none of the imports that follow.
    multiprocessing.freeze_support()
    from lionworkbench.cli import main

    sys.exit(main())
