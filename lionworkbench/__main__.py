import sys

from lionworkbench.cli import main

sys.exit(main())
