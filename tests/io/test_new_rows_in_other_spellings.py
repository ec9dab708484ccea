import pytest

import lionworkbench as lw
from tests.io.cells import column, noted


def text(cells):
    return "v,y\n" + "".join(f"{cell},{i}.5\n" for i, cell in enumerate(cells.split(";")))


@pytest.mark.parametrize(
    ("training", "new", "values"),
    [
        ("8.7 kg;0.1 kg", "8700 g;100 g", [8.7, 0.1]),
        ("8.7 kg;0.1 kg", "700 g", [0.7]),
        ("8.7 kg;0.1 kg", "5;3", [5, 3]),
        ("170 cm;150 cm", "1.63 m;1.9 m", [163, 190]),
        ("20°C;3°C", "212°F;32°F", [100, 0]),
        ("$5;$9", "USD 7;USD 8", [7, 8]),
        ("87%;1%", "0.07;0.94", [7, 94]),
        ("87%;1%", "7;94", [7, 94]),
        ("87%;1%", "1", [1]),
        ("0.9%;0.1%", "0.5;0.2", [0.5, 0.2]),
        ("0.87;0.01", "7%;94%", [0.07, 0.94]),
        ("87;1", "7%;94%", [7, 94]),
        ("0;1;1", "True;False", [1, 0]),
    ],
)
def test_numbers_arrive_in_the_unit_of_training(table, training, new, values):
    trained = table(text(training), features="v")
    assert column(table(text(new), like=trained.schema), "v") == values


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        ("$5;$9", "7 €;8 €", r"'v' was in \$ in training, but is in € here"),
        ("8 kg;1 kg", "8 m;1 m", "'v' was in kg in training, but is in m here"),
        ("8 kg;1 kg", "8000;1000", "'v' was in kg in training, and has no unit here"),
        ("8;1", "8000 g;1000 g", "'v' had no unit in training, and is in g here"),
        ("87%;0%", "0.5", "could be 0.5% or 50%"),
        ("male;female", "M;F;" * 5 + "M", "'v' held 'female' and 'male' in training"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(table, training, new, message):
    trained = table(text(training), features="v")
    with pytest.raises(lw.DataError, match=message):
        table(text(new), like=trained.schema)


@pytest.mark.parametrize("like", [True, False])
@pytest.mark.parametrize(
    ("training", "new"),
    [("False;True", "0;1"), ("0;1", "FALSE;TRUE"), ("no;yes", "False;True"), ("1 kg;2 kg", "1000 g;2000 g")],
)
def test_another_spelling_gives_the_same_predictions(table, training, new, like):
    data = table(text(training), features="v")
    model = lw.Pipeline(learner=lw.Ridge()).fit(data)
    rows = table(text(new), like=model if like else None)
    assert model.predict(rows).values.tolist() == model.predict(data).values.tolist()


def test_a_conversion_is_noted(table):
    assert noted(table(text("5 g;7 g"), like=table(text("1 kg;2 kg")).schema), "'v' from g to kg")


def test_full_width_letters_and_a_full_stop_make_no_new_level(table):
    data = table(text("ok;late"), features="v")
    model = lw.Pipeline(learner=lw.Ridge()).fit(data)
    predicted = model.predict(table(text("ｏｋ;late."), like=model))
    assert predicted.values.tolist() == model.predict(data).values.tolist()
