import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

import lionworkbench as lw
from lionworkbench.io.reading import load
from tests.io.cells import noted, rows

ARFF = r"""% A comment
@RELATION 'shop'
@attribute 'unit price' REAL
@attribute code {2, 1, 'a b', NA}
@attribute remark string
@attribute day date "dd/MM/yyyy"
@attribute sold integer
@data
1.5, 'a b', 'it\'s, 5%', 01/02/2024, 1 % a remark
?,NA,x,?,0
{0 3, 2 "y z"}
2	1	x	03/04/2024	1, {2}
"""


def test_arff_keeps_its_declarations(table):
    data = table(ARFF)
    assert rows(data) == [
        [1.5, "a b", "it's, 5%", "2024-02-01", 1],
        [None, "NA", "x", None, 0],
        [3, "2", "y z", None, 0],
        [2, "1", "x", "2024-04-03", 1],
    ]
    assert data.column("code").levels == ("2", "1", "a b", "NA")
    assert (data.schema.feature_names, data.target.name, data.task) == (
        ("unit price", "code"),
        "sold",
        "regression",
    )
    assert noted(data, "weights of 1 row")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "1,2\n", "Line 13 has 2 values"),
        (ARFF + "{9 1}\n", "Line 13 is not a sparse row"),
        (ARFF.replace("string", "relational"), "Line 5 gives 'remark' the type"),
        (ARFF.partition("@data")[0], "no @data"),
    ],
    ids=["short", "sparse", "type", "no data"],
)
def test_broken_arff_names_its_line(table, text, message):
    with pytest.raises(lw.DataError, match=message):
        table(text)


@pytest.mark.parametrize(
    "header",
    ["name\tkind\tlegs\tmass\nstring\td\t4 2\tc\nmeta\tclass\t\t\n", "mS#name\tcD#kind\tD#legs\tC#mass\n"],
)
def test_orange_header_declares_kinds_and_roles(table, header):
    data = table(header + "cat\t1\t4\t3.5\nhen\t2\t2\t?\n")
    assert rows(data) == [["cat", "1", "4", 3.5], ["hen", "2", "2", None]]
    assert (data.target.name, data.schema.feature_names) == ("kind", ("legs", "mass"))


def test_single_letters_are_not_an_orange_header(table):
    assert len(table("p\tq\nc\td\nm\tc\nc\tc\n")) == 3


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("Plots")
    sheet["B2"] = "Field trial"
    for i, row in enumerate(
        [
            ["code", "yield", "sown", "wet"],
            ["007", 1.234, date(2024, 2, 1), True],
            ["010", "#DIV/0!", datetime(2024, 4, 3, 9, 30), False],
            ["011", 500, None, True],
        ]
    ):
        for j, cell in enumerate(row):
            sheet.cell(4 + i, 2 + j, cell)
    other = book.create_sheet("Costs")
    other.append(["a", "b"])
    other.append([1, 2])
    book.save(tmp_path / "trial.xlsx")
    return tmp_path / "trial.xlsx"


def test_workbook_opens_at_its_first_table(workbook):
    reading = load(workbook)
    assert rows(reading.data) == [
        ["007", 1.234, "2024-02-01", "TRUE"],
        ["010", None, "2024-04-03T09:30:00", "FALSE"],
        ["011", 500, None, "TRUE"],
    ]
    assert (reading.sheets, reading.doubts) == (("About", "Plots", "Costs"), ())
    assert (reading.resolved.sheet, reading.resolved.skip_rows) == ("Plots", 3)
    assert rows(load(workbook, reading.resolved).data) == rows(reading.data)


def test_sheet_is_chosen_by_name_or_number(workbook):
    assert rows(lw.read(workbook, sheet="costs")) == rows(lw.read(workbook, sheet=3)) == [[1, 2]]
    with pytest.raises(lw.DataError, match="Did you mean 'Costs'"):
        lw.read(workbook, sheet="Cost")


def test_damaged_workbook_is_refused(workbook):
    with pytest.raises(lw.DataError, match="damaged workbook"):
        lw.read(lw.Source("cut.xlsx", raw=workbook.read_bytes()[:2000]))


def test_open_document_sheet():
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    body = row(text("x"), text("kind")) + row(number(1.5), text("a")) + row(number(2), text("b"))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="One">{body}</table:table>')
    assert rows(lw.read(lw.Source("t.ods", raw=packed.getvalue()))) == [[1.5, "a"], [2, "b"]]
