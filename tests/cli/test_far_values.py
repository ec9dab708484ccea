"""What the commands say about a slip of the hand, and about rows unlike any in training."""

import csv

import pytest


@pytest.fixture
def slipped(write):
    sizes = [40 + row * 37 % 101 / 4 for row in range(100)]
    rows = [f"{5234 if row == 16 else size},{size + row % 3}" for row, size in enumerate(sizes)]
    return write("slipped.csv", "size,price", *rows)


def test_inspect_and_evaluate_name_the_cell_and_ridge_survives_it(cli, slipped):
    evaluated = cli.json("evaluate", slipped, "--target", "price", "--model", "ridge")
    for notes in (evaluated["notes"], cli.json("inspect", slipped)["notes"]):
        assert sum("'size': 5234 in row 17" in note for note in notes) == 1
    assert evaluated["results"][0]["metrics"]["r2"] > 0.95


def test_every_output_of_predict_marks_a_far_row(cli, slipped, write, tmp_path):
    model, out = tmp_path / "m.lion", tmp_path / "out.csv"
    cli.run("train", slipped, "--target", "price", "--model", "ridge", "--out", model)
    new = write("new.csv", "size,outside_training", "50,a", "5000,b")
    found = cli.json("predict", model, new, "--out", out)
    assert found["outside"] == [False, True] and "5000 in row 2" in found["notes"][-1]
    rows = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert [(row["outside_training"], row["outside_training_input"]) for row in rows] == [
        ("no", "a"),
        ("yes", "b"),
    ]
    assert [line.split()[-1] for line in cli.run("predict", model, new).out.splitlines()[-2:]] == [
        "no",
        "yes",
    ]
    assert "outside" not in cli.run("predict", model, write("near.csv", "size", "50")).out


def test_a_comparison_tells_of_far_rows_once(cli, slipped):
    notes = cli.json("evaluate", slipped, "--target", "price", "--model", "ridge", "--model", "tree")["notes"]
    (told,) = [note for note in notes if "Outside" in note]
    assert told.startswith("Outside what the model knows: 1 tested row. 'size' was")
