import pytest

import lionworkbench as lw

ROWS = "shop,sold,price\na,3,1.5\nb,4,2.5\nc,5,1.25\nd,9,2\n"


def notes(text):
    return " ".join(lw.read(lw.Source.from_text(text)).notes)


@pytest.mark.parametrize(
    ("last", "noted"), [(",21,7.25", True), (",21,", True), ("e,21,7.25", False), (",21,3", False)]
)
def test_an_unlabelled_row_of_sums_is_pointed_out(last, noted):
    assert ("sums of the rows" in notes(ROWS + last)) is noted


def test_backslash_quotes_are_pointed_out():
    assert "'shop' seems to write a quote" in notes(ROWS + '"say \\"no\\" twice",1,1\n')
    assert "quote" not in notes(ROWS + '"say ""no""",1,1\n"C:\\temp",1,1\n')


@pytest.mark.parametrize(("name", "marked"), [("shop", False), ("Łódź", True)])
def test_only_text_beyond_ascii_gets_a_byte_order_mark(tmp_path, name, marked):
    lw.write_dataset(tmp_path / "out.csv", lw.read(lw.Source.from_text(ROWS.replace("\na,", f"\n{name},"))))
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf") is marked


def test_subtotals_are_pointed_out():
    assert "'shop' has rows called 'Subtotal'" in notes(ROWS + "Subtotal,21,7.25\ne,1,1\n")


@pytest.mark.parametrize(
    ("cells", "noted"),
    [
        ("-999 5000 0 70", True),
        ("-99.9 -3.5 4 12", True),
        ("9999 31 45 62", True),
        ("999 499 799 1", False),
        ("999 998 997 998", False),
        ("-99 -80 15 60", False),
    ],
)
def test_nines_far_from_the_other_values_are_pointed_out(cells, noted):
    assert ("missing mark" in notes("v,y\n" + "".join(f"{cell},a\n" for cell in cells.split()))) is noted


@pytest.mark.parametrize(("name", "words"), [("zip", "may be codes"), ("order_date", "look like dates")])
def test_numbers_that_are_no_amounts_are_pointed_out(name, words):
    body = ",size,y\n20240105,1,a\n20240217,2,b\n20240301,3,a\n20240105,4,b\n"
    assert words in notes(name + body)
    assert words not in notes("income" + body)
