"""Opens the workbench; the same entry point as the installed `lionworkbench` command."""

import sys

from lionworkbench.cli import main

if __name__ == "__main__":
    sys.exit(main())
