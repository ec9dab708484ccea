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
