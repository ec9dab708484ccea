import numpy as np
import pandas as pd
import pytest

import lionworkbench as lw
from tests.io.cells import column, noted

RNG = np.random.default_rng(0)
N = 400
VALUES = {
    "normal": RNG.normal(0, 1, N),
    "age": RNG.integers(18, 90, N).astype(float),
    "income": RNG.lognormal(10, 1, N).round(),
    "balance": RNG.normal(0, 5000, N).round(2),
    "answer": RNG.integers(1, 6, N).astype(float),
    "change": RNG.uniform(-95, 80, N).round(),
    "gain": RNG.uniform(0, 300, N).round(),
    "price": RNG.choice([9.0, 19, 49, 99, 199], N),
}


def frame(kind, *codes):
    values = VALUES[kind].copy()
    values[::50] = np.resize(codes or values[::50], N // 50)
    return pd.DataFrame({"v": values, "y": 2 * VALUES[kind]})


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        *((kind, [-999]) for kind in VALUES),
        *(("normal", [code]) for code in (-99, -99.9, 9999, -999.25, -32768, 1e30, -3.4028235e38)),
        ("normal", [1.7976931348623157e308]),
        ("age", [-200]),
        ("age", [-1]),
        ("age", [-9999, 999]),
        ("answer", [98, 99]),
        ("answer", [-9]),
    ],
)
def test_codes_are_missing_with_a_note_and_a_way_back(kind, codes):
    source = frame(kind, *codes)
    data = lw.read(source)
    assert np.array_equal(np.flatnonzero(np.isnan(data.values("v"))), np.arange(0, N, 50))
    assert noted(data, "code", "in 'v'")
    assert np.array_equal(lw.read(source, missing_codes=False).values("v"), source["v"])


@pytest.mark.parametrize(
    ("kind", "value"),
    [("age", 99), ("income", 9999), ("change", -99), ("change", -100), ("gain", -100), ("price", 999)],
)
def test_real_values_are_not_taken_for_codes(kind, value):
    assert not np.isnan(lw.read(frame(kind, value)).values("v")).any()


def test_an_identifier_keeps_its_nines():
    assert not np.isnan(lw.read(frame("answer", 999).rename(columns={"v": "site_id"})).arrays).any()


def test_a_code_in_the_target_is_no_class(table):
    assert table("x,y\n" + "1.5,0\n2.5,1\n" * 10 + "3.5,-999\n").classes == ("0", "1")


def test_codes_do_not_wreck_a_model():
    model = lw.Pipeline(learner=lw.Ridge()).fit(lw.read(frame("normal", -999)))
    predicted = model.predict(lw.read(frame("normal"), like=model)).values
    assert np.abs(predicted - 2 * VALUES["normal"]).max() < 0.1


@pytest.mark.parametrize("codes", [[-999], []])
def test_a_saved_model_reads_a_single_new_row_the_same_way(table, tmp_path, codes):
    source = frame("age", *codes)
    lw.save_model(
        lw.Pipeline(learner=lw.Ridge()).fit(lw.read(source, missing="refused")), tmp_path / "m.lion"
    )
    model = lw.load_model(tmp_path / "m.lion")
    for cell, value in (("-999", None), ("refused", None), ("999", 999), ("5000", 5000)):
        assert column(table(f"v\n{cell}\n", like=model), "v") == [value]
    assert column(table("v\n-999\n", like=model, missing_codes=False), "v") == [-999]


def test_rows_read_by_themselves_get_the_codes_of_training(table):
    model = lw.Pipeline(learner=lw.Ridge()).fit(lw.read(frame("age", -999)))
    coded, blank = model.predict(table("v,z\n-999,a\n,b\n")).values
    assert coded == blank


def test_a_model_that_kept_the_codes_keeps_them_in_new_rows(table):
    kept = lw.read(frame("age", -999), missing_codes=False)
    assert column(lw.read(frame("age", -999), like=kept.schema), "v")[0] == -999
