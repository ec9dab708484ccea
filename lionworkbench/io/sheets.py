"""Reads Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date, time
from itertools import chain, islice
from typing import Any

from lionworkbench.core.context import Context
from lionworkbench.core.errors import DataError, OptionsError
from lionworkbench.core.wording import exact_number, listing, quoted, suggestion
from lionworkbench.io.body import Body
from lionworkbench.io.cells import RawTable, Request
from lionworkbench.io.findings import Findings
from lionworkbench.io.layout import find_layout
from lionworkbench.io.records import Row
from lionworkbench.io.source import MOST_BYTES

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAMPLE_ROWS = 250


def is_workbook(raw: bytes) -> bool:
    return raw.startswith((_ZIP, _OLD_EXCEL))


def open_sheet(raw: bytes, wanted: str | None, ctx: Context) -> tuple[Any, list[str]]:
    """The wanted sheet, or else the first visible one that holds a table; and all the sheets' names."""
    # Unpacking a sheet is one long call. On a thread of its own, it can be left behind after Stop.
    pool = ThreadPoolExecutor(1, thread_name_prefix="lionworkbench")
    opening = pool.submit(_open, raw, wanted, ctx)
    pool.shutdown(wait=False)
    while not wait([opening], timeout=0.03).done:
        ctx.check()
    return opening.result()


def read_sheet(sheet: Any, names: list[str], request: Request, findings: Findings, ctx: Context) -> RawTable:
    options, limit = request.options, request.limit
    if options.sheet is None and len(names) > 1:
        others = listing(name for name in names if name != sheet.name)
        findings.note(f"Read the sheet {quoted(sheet.name)}. The workbook also has {others}.")
    if not sheet.height:
        raise DataError(f"The sheet {quoted(sheet.name)} is empty.")
    rows = islice(_rows(sheet, options.decimal or "."), options.skip_rows or 0, None)
    head: list[Row] = []
    for row in rows:
        if any(row[1]):
            head.append(row)
        if len(head) == _SAMPLE_ROWS:
            break
    layout = find_layout(head, options, request.like, findings)
    body = Body(layout, findings, ctx)
    for line, fields in chain(head, rows):
        body.add(line, fields)
        if body.rows == limit:
            break
        if not line % 100:
            ctx.progress(line / (sheet.end[0] + 1))
    resolved = options.replace(
        encoding=None,
        separator=None,
        header=layout.names is not None,
        skip_rows=layout.first_line - 1,
        sheet=sheet.name,
    )
    return RawTable(layout.names, body.finish(whole=body.rows != limit), resolved, sheets=tuple(names))


def _open(raw: bytes, wanted: str | None, ctx: Context) -> tuple[Any, list[str]]:
    import python_calamine as calamine

    try:
        if raw.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(raw)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                    raise DataError("The workbook unpacks to more than the limit of 2 GB.")
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if wanted is not None:
            return book.get_sheet_by_name(_sheet_called(wanted, names)), names
        best = None
        for name in [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible] or names:
            ctx.check()
            sheet = book.get_sheet_by_name(name)
            if sheet.height > 1 and sheet.width > 1:
                return sheet, names
            if best is None or sheet.height > best.height:
                best = sheet
    except calamine.PasswordError as error:
        raise DataError("The workbook has a password. Save a copy without one.") from error
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError, OSError) as error:
        raise DataError(
            f"The file is a damaged workbook, or an archive that must be unpacked first ({error})."
        ) from error
    if best is None:
        raise DataError("The workbook is empty.")
    return best, names


def _sheet_called(wanted: str, names: list[str]) -> str:
    by_alias = {str(number): name for number, name in enumerate(names, 1)}
    by_alias |= {name.strip().casefold(): name for name in names}
    if wanted.strip().casefold() not in by_alias:
        raise OptionsError(f"There is no sheet called {quoted(wanted)}. {suggestion(wanted, names)}")
    return by_alias[wanted.strip().casefold()]


def _rows(sheet: Any, decimal: str) -> Iterator[Row]:
    """The rows as text, so that a sheet is understood by the same rules as a CSV file."""

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return exact_number(cell).replace(".", decimal)
        if isinstance(cell, bool):
            return str(cell).upper()
        return cell.isoformat() if isinstance(cell, date | time) else str(cell).strip()

    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield line, list(map(spell, cells))
