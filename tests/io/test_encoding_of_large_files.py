import pytest

from lionworkbench import Context
from lionworkbench.io import source


@pytest.mark.parametrize("encoding", ["utf_8", "cp1252", "utf_16"])
def test_letters_after_the_first_piece_decide_the_encoding(monkeypatch, encoding):
    monkeypatch.setattr(source, "_PIECE", 7)
    raw = ("city,size\n" + "Paris,1\n" * 20 + "Orléans,2\nBesançon,3\n").encode(encoding)
    assert source.guess_encoding(raw, Context()) == encoding
