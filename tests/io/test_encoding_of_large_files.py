import pytest

import lionworkbench as lw


@pytest.mark.parametrize("encoding", ["utf_8", "cp1252", "utf_16"])
def test_letters_after_megabytes_of_plain_text_are_read_rightly(tmp_path, encoding):
    path = tmp_path / "cities.csv"
    path.write_bytes(("city,size\n" + "Paris,1\n" * 600_000 + "Orléans,2\nBesançon,3\n").encode(encoding))
    assert set(lw.read(path).column("city").levels) == {"Paris", "Orléans", "Besançon"}
