"""Reads the regular stretches of a large file with pandas' C parser, which frees the interpreter lock.

A block with anything irregular in it is declined, and then read row by row like a small file.
"""

import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.io import numerals
from lionworkbench.io.body import Body
from lionworkbench.io.missing import marks_among
from lionworkbench.io.options import ReadOptions

_FEW_TEXTS = 100
_WHOLE = re.compile("-?[0-9]+")


class BlockReader:
    """Columns that began as plain numbers are parsed as numbers. All others are kept as text."""

    def __init__(self, body: Body, separator: str, options: ReadOptions, ctx: Context) -> None:
        body.flush()
        self.body, self.separator, self.ctx = body, separator, ctx
        self.marks: dict[int, list[str]] = {}
        found = {}
        for j, gatherer in enumerate(body.gatherers):
            ctx.check()
            marks = marks_among(list(gatherer.index), options)
            texts = [text for text in gatherer.index if text not in marks]
            # A few numbers may be classes, whose spelling must be kept unless it is the obvious one.
            if len(texts) > min(_FEW_TEXTS, body.rows / 2) or (texts and all(map(_WHOLE.fullmatch, texts))):
                self.marks[j], found[j] = sorted({"", *marks}), self._mark_of(texts, options.decimal)
        shown = list(found.values())
        self.decimal = "," if shown.count(",") > shown.count(".") and separator != "," else "."
        self.numeric = {j for j, mark in found.items() if mark in ("", self.decimal)}
        self.whole = {j for j, mark in found.items() if mark == ""}
        """The numeric columns that have shown no decimal mark so far."""
        for j in self.numeric - self.whole:
            body.gatherers[j].mark = self.decimal

    def _mark_of(self, texts: Sequence[str], decimal: str | None) -> str | None:
        """The decimal mark of plain numbers, empty for whole ones, and None for anything else."""
        for mark in decimal or ".,":
            if numerals.plain_values(texts, mark) is not None and not numerals.are_codes(texts):
                if not any(mark in text for text in texts):
                    return ""
                sure = decimal or (mark, self.separator) == (".", ",") or numerals.shows_mark(texts, mark)
                return mark if sure else None
        return None

    def take(self, block: str) -> int:
        """Adds a block's rows to the body and returns their number; 0 if the block is declined."""
        import pandas as pd

        raw = block.encode("utf-8", "replace")
        characters = np.frombuffer(raw, np.uint8)
        lines = int(np.count_nonzero(characters == ord("\n")))
        if not lines or b"\0" in raw or len(self.separator.encode()) != 1:
            return 0
        numeric = (
            self.numeric - self.whole if self.whole and self._has_leading_zeros(characters) else self.numeric
        )
        columns = self._parse(raw, numeric, lines)
        if columns and (unfit := {j for j in numeric if not self._is_numeric(j, columns[j])}):
            numeric = numeric - unfit
            columns = self._parse(raw, numeric, lines)
        if not columns or not self._is_regular(columns, numeric, characters, lines):
            return 0
        self.body.flush()
        for j, (gatherer, column) in enumerate(zip(self.body.gatherers, columns, strict=False)):
            self.ctx.check()
            if j in numeric:
                gatherer.add_numbers(column)
            else:
                codes, texts = pd.factorize(column)
                gatherer.add_coded(texts.tolist(), codes)
        self.body.rows += lines
        return lines

    def _parse(self, raw: bytes, numeric: set[int], lines: int) -> list[Any]:
        import pandas as pd

        self.ctx.check()
        width = self.body.layout.width
        try:
            frame = pd.read_csv(
                io.BytesIO(raw),
                sep=r"\s+" if self.separator == " " else self.separator,
                header=None,
                dtype={j: object for j in range(width) if j not in numeric},
                keep_default_na=False,
                na_values={j: self.marks[j] for j in numeric},
                decimal=self.decimal,
                skipinitialspace=True,
                low_memory=False,
            )
        except (ValueError, OverflowError):
            return []
        if len(frame) != lines or frame.shape[1] < width or (frame.iloc[:, width:] != "").any(axis=None):
            return []
        return [series.to_numpy() for _, series in frame.items()]

    def _is_numeric(self, j: int, values: Any) -> bool:
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "if":
            return False
        if j not in self.whole:
            return True
        # Among whole numbers, 1.000 may be a thousand, and twenty digits are a code.
        return (values.dtype.kind == "i" or self.separator == ",") and not (np.abs(values) >= 2**53).any()

    def _is_regular(self, columns: list[Any], numeric: set[int], characters: np.ndarray, lines: int) -> bool:
        """Whether no row is short, empty, a comment or the header again; pandas would take them as data."""

        def empty(j: int) -> np.ndarray:
            return np.isnan(columns[j]) if j in numeric else np.asarray(columns[j] == "")

        names, width = self.body.layout.names, self.body.layout.width
        if names and 0 not in numeric and (columns[0] == names[0]).any() and width > 1 and names[0]:
            return False
        gaps = empty(width - 1)
        if not gaps.any():
            return True
        for j in range(1, width - 1):
            if not (gaps := gaps & empty(j)).any():
                break
        if gaps.any() or self.separator == " ":
            return False
        separators = np.flatnonzero(characters == ord(self.separator))
        inside = np.searchsorted(np.flatnonzero(characters == ord('"')), separators) % 2
        return len(separators) - int(inside.sum()) == lines * (len(columns) - 1)

    def _has_leading_zeros(self, characters: np.ndarray) -> bool:
        """Whether some field is digits that start with 0, or might be."""
        before, digits = characters[:-2], characters - np.uint8(ord("0")) < 10
        starts = (before == ord(self.separator)) | (before <= ord('"'))
        return bool(
            (starts & (characters[1:-1] == ord("0")) & digits[2:]).any()
            or characters[0] == ord("0")
            and digits[1]
        )
