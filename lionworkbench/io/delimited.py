"""Reads CSV and its kin."""

import io
import re
from itertools import islice
from typing import TextIO

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError
from lionworkbench.core.schema import Schema
from lionworkbench.io import orange
from lionworkbench.io.blocks import BlockReader
from lionworkbench.io.body import Body
from lionworkbench.io.cells import RawTable
from lionworkbench.io.findings import Findings
from lionworkbench.io.layout import find_layout
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.records import LONGEST_LINE, guess_separator, sample_rows, split

_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_SAMPLE_LINES = 250
_SAMPLE_CHARACTERS = 200_000
_FIRST_CHARACTERS = 100_000
_TAIL_CHARACTERS = 4000
_BLOCK_CHARACTERS = 3_000_000
_SMALL_BYTES = 1_500_000
"""Up to this size, reading row by row takes less time than importing pandas."""


def read_delimited(
    stream: TextIO,
    size: int,
    options: ReadOptions,
    like: Schema | None,
    limit: int | None,
    findings: Findings,
    ctx: Context,
) -> RawTable:
    skipped = sum(1 for _ in islice(stream, options.skip_rows or 0))
    head, separator = _first_lines(stream), options.separator
    if head and (stated := _SEPARATOR_LINE.fullmatch(head[0])):
        head, skipped, separator = head[1:], skipped + 1, stated[1] if separator is None else separator
    if separator is None:
        separator = guess_separator(head, options.decimal)
    ctx.check()
    rows = sample_rows(head, separator, skipped + 1)
    if not any(any(fields) for _, fields in rows):
        rows = [row[:2] for row in split(head, separator, skipped + 1)]  # Raises if a quote is to blame.
    if separator == " ":
        rows = [(n, [f"# {f[1]}", *f[2:]] if len(f) > 1 and f[0] == "#" else f) for n, f in rows]
    layout = orange.find_layout(rows, options, findings) or find_layout(rows, options, like, findings)
    body = Body(layout, findings, ctx)

    def add_rows(lines: list[str], line: int) -> int:
        for start, fields, line in split(lines, separator, line, stream):  # noqa: B020
            body.add(start, fields)
            if limit is not None and body.rows >= limit:
                break
            if not line % 1000:
                ctx.check()
        return line

    line = add_rows(head[layout.first_line - skipped - 1 :], layout.first_line)
    blocks, done, wanted = None, sum(map(len, head)), _FIRST_CHARACTERS
    while (limit is None or body.rows < limit) and (block := stream.read(wanted)):
        if len(block) == wanted:
            block += stream.readline()
        elif blocks and (cut := block.rfind("\n", 0, -_TAIL_CHARACTERS) + 1):
            # The last lines go row by row, since they may be a footer.
            block, stream = block[:cut], io.StringIO(block[cut:], newline="")
        taken = blocks.take(block) if blocks and len(block) > _TAIL_CHARACTERS * 2 else 0
        line = line + taken if taken else add_rows(io.StringIO(block, newline="").readlines(), line)
        done += len(block)
        ctx.progress(0.95 * done / size)
        if blocks is None and limit is None and size > _SMALL_BYTES and body.rows >= 10:
            blocks = BlockReader(body, separator, options, ctx)
            # pandas has a cost for each column of each block.
            wanted = _BLOCK_CHARACTERS * min(1 + layout.width // 2000, 5)
    columns = body.finish(whole=limit is None or body.rows < limit)
    resolved = options.replace(
        separator=separator, header=layout.names is not None, skip_rows=layout.first_line - 1
    )
    return RawTable(layout.names, columns, resolved, layout.declared)


def _first_lines(stream: TextIO) -> list[str]:
    lines: list[str] = []
    characters = filled = 0
    while filled < 4 or (filled < _SAMPLE_LINES and characters < _SAMPLE_CHARACTERS):
        line = stream.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise DataError(
                f"Line {len(lines) + 1} is over {LONGEST_LINE:,} characters long, so it is no row."
            )
        if not line or len(lines) > _SAMPLE_CHARACTERS:
            return [*lines, line] if line else lines
        lines.append(line)
        characters, filled = characters + len(line), filled + (not line.isspace())
    return lines
