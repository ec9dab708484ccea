import io
import zipfile
from datetime import date, time, timedelta

import openpyxl
import pytest

import lionworkbench as lw
from tests.io.cells import column, noted, rows

PLOTS = [["x", "z", "kind"], *([i + 0.5, i % 3, "ab"[i % 2]] for i in range(20))]


def workbook(table, change=lambda sheet: None):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for row in table:
        book.active.append(row)
    change(book.active)
    book.save(packed)
    return lw.Source("t.xlsx", raw=packed.getvalue())


def open_document(body):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="One">{body}</table:table>')
    return lw.Source("t.ods", raw=packed.getvalue())


def word(text, more=""):
    return f'<table:table-cell office:value-type="string"{more}><text:p>{text}</text:p></table:table-cell>'


def line(*cells, more=""):
    return f"<table:table-row{more}>{''.join(cells)}</table:table-row>"


@pytest.mark.parametrize("cell", ["XFD1048576", "XFD5000", "XFD2", "A900000", "Z300", "B200"])
def test_a_stray_cell_is_left_out_and_named(cell):
    data = lw.read(workbook(PLOTS, lambda sheet: sheet.__setitem__(cell, "oops")))
    assert (list(data.names), rows(data)) == (PLOTS[0], PLOTS[1:])
    assert noted(data, "far from the table", cell)


def test_a_whole_row_far_below_is_data():
    assert len(lw.read(workbook([*PLOTS, *[[]] * 200, [1.5, 2, "a"]]))) == 21


def test_a_sheet_of_scattered_cells_is_refused_by_its_far_corner():
    def scatter(sheet):
        for step in range(1, 17):
            sheet.cell(60_000 * step, 1000 * step, 1)

    with pytest.raises(lw.DataError, match="as far as WQJ960000"):
        lw.read(workbook(PLOTS, scatter))


def test_cells_merged_downwards_fill_their_rows_but_not_the_header():
    def merge(sheet):
        for cells in ("B1:B2", "C1:D1", "B3:B5", "B6:B7"):
            sheet.merge_cells(cells)

    table = [["group", "size", None], [None, "low", "high"], ["a", 1, 2], [None, 3, 4], [None, 5, 6]]
    table += [["b", 7, 8], [None, 9, 1], [None, 2, 3]]
    data = lw.read(workbook([[None, *row] for row in table], merge))
    assert data.names == ("group", "size low", "size high")
    assert column(data, "group") == ["a", "a", "a", "b", "b", None]


def test_hidden_rows_are_read_or_left_out_and_either_is_said():
    source = workbook(PLOTS, lambda sheet: sheet.row_dimensions.group(3, 6, hidden=True))
    assert rows(lw.read(source)) == PLOTS[1:]
    assert noted(lw.read(source), "hidden rows", "4")
    assert rows(lw.read(source, skip_hidden=True)) == [PLOTS[1], *PLOTS[6:]]
    assert noted(lw.read(source, skip_hidden=True), "4 hidden rows")


def test_durations_are_seconds_as_in_the_csv_of_the_sheet(table):
    cells = [timedelta(hours=30), time(3, 5, 6), timedelta(seconds=1.5), timedelta(hours=-3)]
    data = lw.read(workbook([["x", "time"], *([i + 0.5, cell] for i, cell in enumerate(cells))]))
    assert (column(data, "time"), data.task) == ([108_000, 11_106, 1.5, -10_800], "regression")
    assert rows(table("x,time\n0.5,30:00:00\n1.5,3:05:06\n2.5,0:00:01.5\n3.5,-3:00:00\n")) == rows(data)


@pytest.mark.parametrize("style", ["0%", "0.0%", '0.00" "%'])
def test_percentages_predict_alike_from_a_workbook_and_from_text(table, style):
    def show(sheet):
        for cell in sheet["A"][1:]:
            cell.number_format = style

    shares = [7, 94, 29, 57, 1]
    book = workbook([["off", "y"], *([share / 100, share + 0.5] for share in shares)], show)
    text = lw.Source.from_text("off,y\n" + "".join(f"{share}%,{share}.5\n" for share in shares))
    for training, new in ((book, text), (text, book)):
        data = lw.read(training)
        assert rows(lw.read(new, like=data.schema)) == rows(data)


def test_day_numbers_are_dates_by_name_by_company_or_by_training():
    days = ["2024-01-05", "2024-02-17", "2024-02-18"]
    named = lw.read(workbook([["order date", "cost", "y"], *([d, d, "a"] for d in (45296, 45339, 45340))]))
    assert (column(named, "order date"), column(named, "cost")[0]) == (days, 45296)
    mixed = lw.read(workbook([["sent", "y"], [date(2024, 1, 5), 1], [45339, 2], [45340, 4]]), features="sent")
    assert column(mixed, "sent") == days
    assert column(lw.read(workbook([["sent"], [45296]]), like=mixed.schema), "sent") == days[:1]


def test_formulas_without_results_are_pointed_out():
    assert noted(lw.read(workbook([*PLOTS, ["=1+1", 2, "a"]])), "no result for 1 formula")


def test_a_workbook_can_have_an_orange_header():
    data = lw.read(workbook([PLOTS[0], ["c", "d", "d"], ["class", None, "meta"], *PLOTS[1:]]))
    assert (data.target.name, data.schema.feature_names, len(data)) == ("x", ("z",), 20)


def test_an_open_document_has_merges_hidden_rows_and_a_limit_too():
    body = line(word("group"), word("kind")) + line(word("a", ' table:number-rows-spanned="2"'), word("p"))
    body += line("<table:covered-table-cell/>", word("q"))
    body += line(word("b"), word("p"), more=' table:visibility="filter"')
    assert rows(lw.read(open_document(body), skip_hidden=True)) == [["a", "p"], ["a", "q"]]
    body += line("<table:table-cell/>", more=' table:number-rows-repeated="4995"')
    body += line('<table:table-cell table:number-columns-repeated="16383"/>', word("oops"))
    with pytest.raises(lw.DataError, match="XFD5000"):
        lw.read(open_document(body))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "start", ["<div>\n", "<meta charset='utf-8'>", "<!-- x -->", "<h1>Sales</h1>", "MIME-Version: 1.0\n\n"]
)
def test_a_web_page_named_like_a_workbook_is_refused(start, encoding):
    with pytest.raises(lw.DataError, match="web page"):
        lw.read(lw.Source("t.xls", raw=f"{start}<table><tr><td>1</td></tr></table>".encode(encoding)))
