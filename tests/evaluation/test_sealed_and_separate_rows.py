"""A final test or a test file is as honest as a fold, in whatever order the work was done."""

import numpy as np
import pandas as pd
import pytest

import lionworkbench as lw
from tests.structured import as_read, memorizer, noise, panel, patients, walks


def at_random(data):
    return lw.seal(data, plan="kfold")


@pytest.mark.parametrize("sealing", [lw.seal, at_random])
def test_subjects_are_new_to_the_final_test(sealing):
    working, sealed = sealing(as_read(patients(subjects=300), "label"))
    assert len(sealed) == 300
    for plan in (None, "group_kfold(column=patient_id)"):
        result = lw.evaluate(memorizer(), working, plan, test=sealed)
        assert abs(result.metrics["accuracy"] - 0.5) < 0.15 and len(result.pooled.truth) == 300


@pytest.mark.parametrize("sealing", [lw.seal, at_random])
def test_sealing_and_then_removing_duplicates(sealing):
    working, sealed = sealing(as_read(pd.concat([noise(800)] * 2), "label"))
    result = lw.evaluate(memorizer(), lw.apply_edits(working, lw.DropDuplicates()), test=sealed)
    assert abs(result.metrics["accuracy"] - 0.5) < 0.17


@pytest.mark.parametrize("sealing", [lw.seal, at_random])
@pytest.mark.parametrize("make", [walks, panel])
def test_the_final_test_of_a_series_is_its_future(sealing, make):
    working, sealed = sealing(as_read(make(), "sales", shuffle=1))
    assert sealing is at_random or working.values("date").max() < sealed.values("date").min()
    assert lw.evaluate(memorizer(3), working, test=sealed).metrics["r2"] < 0


def test_training_rows_in_a_test_file_are_recognised_in_any_order_and_spelling():
    known, new = (noise(200, seed=seed).assign(colour=["red", "blue"] * 100) for seed in (0, 1))
    mixed = pd.concat([known.iloc[:150], new]).sample(frac=1, random_state=0)
    mixed = mixed[mixed.columns[::-1]].assign(colour=mixed["colour"].str.upper())
    data = as_read(known, "label")
    result, clean = (lw.evaluate(memorizer(), data, test=lw.read(f, like=data.schema)) for f in (mixed, new))
    assert np.array_equal(result.confusion, clean.confusion)
    assert "Left out of scoring: 150 test rows that training also has." in result.notes
    with pytest.raises(lw.DataError, match="Every test row is also a training row"):
        lw.evaluate(memorizer(), data, test=data)


@pytest.mark.parametrize("columns", [1, 3, 6])
def test_coarse_test_rows_that_equal_training_rows_by_chance_are_scored(columns):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(900, columns))
    data = lw.Dataset.from_arrays(X, X[:, 0] + rng.normal(size=900) > 1)
    result = lw.evaluate(lw.Logistic(), data.take(slice(600)), test=data.take(slice(600, 900)))
    assert len(result.pooled.truth) == 300


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%G-W%V"])
def test_a_test_file_among_the_training_dates_is_scored_after_earlier_rows(spelling, tmp_path):
    frame = walks(400).assign(date=pd.date_range("2015-01-01", periods=400, freq="W").strftime(spelling))
    frame = frame.sample(frac=1, random_state=0)
    frame[:300].to_csv(tmp_path / "train.csv", index=False)
    frame[300:].to_csv(tmp_path / "test.csv", index=False)
    data = lw.read(tmp_path / "train.csv", target="sales")
    result = lw.evaluate(memorizer(3), data, test=lw.read(tmp_path / "test.csv", like=data.schema))
    assert result.metrics["r2"] < 0 and any("overlap in 'date'" in note for note in result.notes)


def test_training_rows_are_recognised_at_single_precision():
    frame = noise(300)
    stored = frame[100:].astype(dict.fromkeys("abcde", "float32")).astype(dict.fromkeys("abcde", float))
    result = lw.evaluate(memorizer(), as_read(frame[:200], "label"), test=as_read(stored, "label"))
    assert len(result.pooled.truth) == 100
