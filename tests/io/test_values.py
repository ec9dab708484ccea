import pytest
from hypothesis import given
from hypothesis import strategies as st

import lionworkbench as lw
from tests.io.cells import column, noted


def lines(cells, separator="\t"):
    return "".join(f'"{cell}"{separator}{"kab"[i and 1 + i % 2]}\n' for i, cell in enumerate(["v", *cells]))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1 234,5", "7,25"], [1234.5, 7.25]),
        (["1\u202f234,5", "−7,25"], [1234.5, -7.25]),
        (["1'234.5", "7"], [1234.5, 7]),
        (["12,34,567.5", "1,000"], [1234567.5, 1000]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["1,234", "987"], [1234, 987]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["$1,200.50", "-$3.00", "($4.25)"], [1200.5, -3, -4.25]),
        (["12,5 €", "3,0 €"], [12.5, 3]),
        (["12%", "7.5%", "0"], [12, 7.5, 0]),
        (["12.50-", "１２"], [-12.5, 12]),
        (["1,5E-3", "2"], [0.0015, 2]),
        (["1e999", "-Inf", "3."], [None, None, 3]),
        (["#DIV/0!", "null", "N/A", "?", "4"], [None, None, None, None, 4]),
        (["$5", "€5", "£5"], ["$5", "€5", "£5"]),
        (["5%", "0.05"], ["5%", "0.05"]),
        (["1_000", "2²", "0x1F"], ["1_000", "2²", "0x1F"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
        (["+390461123456", "+390461123457"], ["+390461123456", "+390461123457"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["OK", "NA", "OK"], ["OK", None, "OK"]),
        (["Nan", "Na", "None"], ["Nan", "Na", "None"]),
        (["e\u0301te\u0301", "été", "a\xa0b"], ["été", "été", "a b"]),
        (
            ["2024-03-05T14:30:00+02:00", "2024-03-05T14:30:00Z"],
            ["2024-03-05T12:30:00", "2024-03-05T14:30:00"],
        ),
        (["3/25/24 2:05 PM", "1/2/24 12:00 AM"], ["2024-03-25T14:05:00", "2024-01-02"]),
        (["01.02.2024", "3.4.2024"], ["2024-02-01", "2024-04-03"]),
        (["5 Jan 2024", "March 3rd, 1999", "07-Sep-85"], ["2024-01-05", "1999-03-03", "1985-09-07"]),
        (["2024/1/5", "2024年2月3日", "2024-07"], ["2024-01-05", "2024-02-03", "2024-07-01"]),
        (["03/2024", "Fri Jan  5 10:00:00 2024"], ["2024-03-01", "2024-01-05T10:00:00"]),
        (["13/01/2024", "01/13/2024"], ["13/01/2024", "01/13/2024"]),
    ],
    ids=lambda cells: ascii(cells[0]),
)
def test_cells_give_their_values(loaded, cells, values):
    reading = loaded(lines(cells), header=True)
    assert column(reading.data, "v") == values
    assert not reading.doubts


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,"))
def test_numbers_are_the_nearest_double(values, mark):
    text = lines([repr(value).replace(".", mark) for value in values])
    assert (
        column(lw.read(lw.Source.from_text(text), task="regression", decimal=mark, missing_codes=False), "v")
        == values
    )


def test_ambiguous_number_is_refused_until_the_mark_is_given(table, loaded):
    text = lines(["1,234", "5,678"])
    with pytest.raises(lw.DataError, match=r"'1,234' could be 1.234 or 1234. Set the decimal mark"):
        table(text)
    assert len(loaded(text).doubts) == 1
    assert column(table(text, decimal=","), "v") == [1.234, 5.678]
    assert column(table(text, decimal="."), "v") == [1234, 5678]


def test_one_column_shows_the_notation_of_another(loaded):
    reading = loaded("a;b;c;d\n1.234;0,5;01/02/2024;25/02/2024\n5.678;2,5;03/04/2024;26/02/2024\n")
    assert column(reading.data, "a") == [1234, 5678]
    assert column(reading.data, "c") == ["2024-02-01", "2024-04-03"]
    assert (reading.doubts, reading.resolved.decimal, reading.resolved.day_first) == ((), ",", True)
    assert noted(reading.data, "thousands", "2 cells in 'a'")


def test_ambiguous_dates_raise_a_doubt(loaded):
    text = lines(["01/02/2024", "03/04/2024"])
    assert "Set the dates to day first or month first" in loaded(text).doubts[0]
    assert noted(loaded(text).data, "01/02/2024", "month first")
    assert column(loaded(text, day_first=True).data, "v") == ["2024-02-01", "2024-04-03"]
    assert not loaded(text, day_first=True).doubts


def test_stray_words_are_named_and_can_be_made_missing(loaded, table):
    text = lines([*(f"{i}.5" for i in range(30)), "unknown", "-", "-999.0"])
    reading = loaded(text)
    assert reading.strays == {"v": ("unknown", "-")}
    assert noted(reading.data, "'v'", "'unknown'", "2 cells")
    assert column(table(text, missing=["unknown", "-", -999]), "v")[-4:] == [29.5, None, None, None]
    with pytest.raises(lw.DataError, match="missing mark"):
        table(text, "v")


def test_a_word_that_fills_most_of_a_column_of_numbers_is_a_stray(loaded):
    reading = loaded(lines(["1.5", "2", "7", "9", *["-"] * 20]), header=True)
    assert reading.strays == {"v": ("-",)}
    assert column(lw.retype(reading.data, "v", "numeric"), "v")[3:5] == [9, None]
    assert not loaded(lines(["2", "3", "4", "5more"] * 5), header=True).strays


def test_levels_merge_by_case_with_a_way_back(loaded):
    text = lines(["Yes", "yes ", "Yes", "no"])
    assert (column(loaded(text).data, "v"), loaded(text).merged) == (["Yes", "Yes", "Yes", "no"], ("v",))
    assert noted(loaded(text).data, "letter case", "1 cell in 'v'")
    assert loaded(text, merge_case=False).data.column("v").levels == ("no", "Yes", "yes")


def test_usual_marks_can_be_kept_as_levels(table):
    assert column(table(lines(["?", "NA", "x"]), usual_missing=False, header=True), "v") == ["?", "NA", "x"]


def test_numbers_become_categories_as_written_and_back(table):
    data = lw.retype(table(lines(["10.0", "2.0", "", "2.0"])), "v", "categorical")
    assert (data.column("v").levels, column(data, "v")) == (("2.0", "10.0"), ["10.0", "2.0", None, "2.0"])
    assert column(lw.retype(data, "v", "numeric"), "v") == [10, 2, None, 2]


def test_retyping_makes_strays_missing_or_refuses(table):
    data = table(lines(["1,5", "n.d.", "2,5", "007"]))
    numbers = lw.retype(data, "v", "numeric")
    assert column(numbers, "v") == [1.5, None, 2.5, 7]
    assert noted(numbers, "'n.d.'", "1 cell")
    with pytest.raises(lw.DataError, match="cannot be read as dates"):
        lw.retype(data, "v", "datetime")
    with pytest.raises(lw.DataError, match="cannot be read as numbers"):
        lw.with_task(data, "regression")


@pytest.mark.parametrize("cells", [["20240105", "20240217"], ["45296", "45339"]])
def test_numbers_become_dates(table, cells):
    assert column(lw.retype(table(lines(cells), "k"), "v", "datetime"), "v") == ["2024-01-05", "2024-02-17"]
