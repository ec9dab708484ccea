"""Arguments to API calls, and their results to text or JSON."""

from lionworkbench.cli.program import main as main
