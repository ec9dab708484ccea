import pytest

import lionworkbench as lw


@pytest.mark.parametrize("file", ["AllElectronics.csv", "buys_computer.csv"])
def test_the_gains_are_those_of_the_textbook(public_data, file):
    ranking = lw.rank("information_gain", lw.read(public_data / "textbook" / file))
    assert [name.lower() for name in ranking.features] == ["age", "student", "credit_rating", "income"]
    assert list(ranking.scores.values()) == pytest.approx([0.246, 0.151, 0.048, 0.029], abs=0.001)
