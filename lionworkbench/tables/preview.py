"""How a source would be read with some options, quickly enough to follow each change of them."""

import io
from dataclasses import dataclass, replace
from itertools import islice

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError, OptionsError, TooLargeError
from lionworkbench.io.databases.database import Database
from lionworkbench.io.databases.extract import is_extract
from lionworkbench.io.databases.opening import Format, format_of
from lionworkbench.io.formats.detection import first_part, open_content
from lionworkbench.io.formats.sheets import is_workbook
from lionworkbench.io.guessing.assignment import Wishes
from lionworkbench.io.holding import check_fit
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.reading import Reading, load
from lionworkbench.io.source import Source
from lionworkbench.tables.edits.rows import RowEdit

_BYTES_READ_WHOLE = 4_000_000
_ROWS = 200
_TEXT_BYTES, _TEXT_LINES, _LINE_CHARACTERS = 1_000_000, 200, 500


@dataclass(frozen=True)
class Preview:
    reading: Reading | None
    error: DataError | None
    """Why there is no reading."""
    whole: bool
    """False if only the first rows of a large file were read."""
    lines: tuple[str, ...]
    """The beginning of a text file, as it is written."""
    typed: bool = False
    """Whether the source has no layout to guess, as Parquet and databases have none."""
    tables: tuple[str, ...] = ()
    """Those of a database."""
    refusal: str = ""
    """Why the whole would not be read, where that is known at once."""


def preview(source: Source, options: ReadOptions, ctx: Context, wishes: Wishes | None = None) -> Preview:
    """Of a large source the first rows are shown, also where a sample will be drawn from it."""
    source = source.repeatable(ctx.child())
    if is_extract(source):
        shown = _first_rows(source, options, wishes, ctx)
        typed = shown.reading is None or shown.reading.resolved.separator is None
        return replace(shown, typed=typed, tables=shown.reading.sheets if shown.reading else ())
    try:
        kind = format_of(source, options)
    except OptionsError as error:
        return Preview(None, error, True, ())
    shown = (
        _of_bytes(source, options, wishes, ctx)
        if kind in (None, Format.TEXT)
        else _of_typed(source, kind, options, wishes, ctx)
    )
    if shown.reading is not None and not shown.whole:
        try:
            check_fit(source, options, ctx.child())
        except TooLargeError as error:
            return replace(shown, refusal=str(error))
    return shown


def _of_bytes(source: Source, options: ReadOptions, wishes: Wishes | None, ctx: Context) -> Preview:
    start = source.beginning(_BYTES_READ_WHOLE + 1)
    if len(start) <= _BYTES_READ_WHOLE and options.query is None:
        shown = _read(source, options, wishes, None, ctx)
    elif options.query is not None or is_workbook(start):
        shown = _first_rows(source, options, wishes, ctx)
    else:
        shown = replace(_first_rows(first_part(source), options, wishes, ctx), whole=False)
    encoding = options.encoding if shown.reading is None else shown.reading.resolved.encoding
    return replace(shown, lines=_first_lines(start, encoding))


def _of_typed(
    source: Source, kind: Format, options: ReadOptions, wishes: Wishes | None, ctx: Context
) -> Preview:
    shown = replace(_first_rows(source, options, wishes, ctx), typed=True)
    if shown.reading is not None:
        return replace(shown, tables=shown.reading.sheets)
    if not kind.has_tables or not isinstance(shown.error, OptionsError):
        return shown
    # After a wrong table or a bad query, another can be chosen.
    with open_content(source, ReadOptions(), ctx.child()) as database:
        assert isinstance(database, Database)
        return replace(shown, tables=tuple(database.tables() or ()))


def _first_rows(source: Source, options: ReadOptions, wishes: Wishes | None, ctx: Context) -> Preview:
    undrawn = options if is_extract(source) else options.replace(sample=None)
    shown = _read(source, undrawn, wishes, _ROWS, ctx)
    return replace(
        shown, whole=shown.reading is not None and len(shown.reading.data) < _ROWS and undrawn == options
    )


def _read(
    source: Source, options: ReadOptions, wishes: Wishes | None, limit: int | None, ctx: Context
) -> Preview:
    try:
        return Preview(
            load(source, options, ctx.child(share=1.0), limit=limit, wishes=wishes), None, True, ()
        )
    except DataError as error:
        return Preview(None, error, True, ())


def same_rows_chosen(ours: ReadOptions, theirs: ReadOptions) -> bool:
    return (ours.query, ours.sample, ours.sample_seed) == (theirs.query, theirs.sample, theirs.sample_seed)


def without_rows(shown: Preview, hidden: RowEdit, ctx: Context, *, all_of_them: bool = False) -> Preview:
    """For rows that may not be looked at. The text of the file would show them, so it goes too."""
    reading = shown.reading
    if reading is not None:
        kept = slice(0) if all_of_them else hidden.kept(reading.data, ctx)
        reading = replace(reading, data=reading.data.take(kept))
    return replace(shown, reading=reading, lines=())


def _first_lines(content: bytes, encoding: str | None) -> tuple[str, ...]:
    if is_workbook(content):
        return ()
    text = content[:_TEXT_BYTES].decode(encoding or "utf-8", "replace").removeprefix("\ufeff")
    lines = islice(io.StringIO(text, newline=None), _TEXT_LINES)
    return tuple(line.removesuffix("\n")[:_LINE_CHARACTERS] for line in lines)
