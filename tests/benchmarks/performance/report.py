"""Markdown tables that are printed a row at a time, and the choice of rows."""

import re
from dataclasses import dataclass


@dataclass
class Report:
    pattern: str = ""
    missed: int = 0
    _heading: str = ""

    def wants(self, name):
        return bool(re.search(self.pattern, name, re.IGNORECASE))

    def table(self, title, *columns):
        """The heading waits for the first row, so a table with no chosen rows prints nothing."""
        self._heading = f"\n### {title}\n\n{_line(*columns, 'Result')}\n{'|---' * (len(columns) + 1)}|\n"

    def row(self, *cells, met):
        """`met` is None for a figure that has no target."""
        self.missed += met is not None and not met
        result = "" if met is None else "met" if met else "**missed**"
        print(self._heading + _line(*cells, result), flush=True)
        self._heading = ""


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.{0 if seconds >= 0.01 else 1}f} ms"


def _line(*cells):
    return f"| {' | '.join(cells)} |"
