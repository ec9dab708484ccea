"""Parquet files are read back with DuckDB alone, so that no fault of ours can hide another."""

import sys
from datetime import date, datetime

import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lionworkbench as lw
from lionworkbench.io.saving import parquet
from lionworkbench.io.saving.spelling import rows_of, spell
from lionworkbench.io.saving.writing import write_parts, write_table


def stored(path):
    copy = path.with_name("plain.parquet")
    copy.write_bytes(path.read_bytes())
    with duckdb.connect() as duck:
        found = duck.read_parquet(str(copy))
        return dict(zip(found.columns, map(str, found.types), strict=True)), found.fetchall()


def test_each_kind_gets_its_type_and_a_gap_is_null(tmp_path, table):
    data = table(
        'zip,count,price,day,moment,paid,"say ""x""",nothing\n'
        "007,1,0.1,2024-01-31,2024-01-31 10:00:00.250,True,=1+1,\n"
        "010,,2,1899-01-01,,False,Łódź,\n"
        ",-3,,,2024-02-01,,,\n",
        guess_target=False,
    )
    path = tmp_path / ("it's [a].parquet" if sys.platform == "win32" else "it's [a] *.parquet")
    lw.write_dataset(path, data)
    assert [each.name for each in tmp_path.iterdir()] == [path.name]
    types, rows = stored(path)
    assert list(types) == list(data.names)
    assert " ".join(types.values()) == "VARCHAR BIGINT DOUBLE DATE TIMESTAMP BOOLEAN VARCHAR DOUBLE"
    assert rows == [
        ("007", 1, 0.1, date(2024, 1, 31), datetime(2024, 1, 31, 10, 0, 0, 250_000), True, "=1+1", None),
        ("010", None, 2.0, date(1899, 1, 1), None, False, "Łódź", None),
        (None, -3, None, None, datetime(2024, 2, 1), None, None, None),
    ]


def test_a_late_part_widens_the_type_and_the_rows_keep_their_order(tmp_path, table, monkeypatch):
    monkeypatch.setattr(parquet, "_CELLS_A_PIECE", 1)
    data = table("a,b\n" + "".join(f"{i},{i}\n" for i in range(5000)) + "0.5,\n", guess_target=False)
    parts = [data.take(slice(0, 5000)), data.take(slice(5000, None))]
    write_parts(tmp_path / "t.parquet", parts, len(data), lw.Context())
    rows = [*((i, i) for i in range(5000)), (0.5, None)]
    assert stored(tmp_path / "t.parquet") == ({"a": "DOUBLE", "b": "BIGINT"}, rows)


def test_a_table_without_rows_keeps_its_columns(tmp_path, table):
    lw.write_dataset(tmp_path / "t.parquet", table("a,b\n1,x\n").take(slice(0, 0)))
    assert stored(tmp_path / "t.parquet") == ({"a": "DOUBLE", "b": "VARCHAR"}, [])


def test_a_table_of_results_is_typed_by_its_cells(tmp_path):
    rows = [["=a", 1, date(2024, 1, 2), 1.5], ["b", np.nan, None, "failed"]]
    write_table(tmp_path / "t.parquet", ["", "n", "day", "n"], rows)
    assert stored(tmp_path / "t.parquet") == (
        {"column_1": "VARCHAR", "n": "DOUBLE", "day": "DATE", "n_4": "VARCHAR"},
        [("=a", 1.0, date(2024, 1, 2), "1.5"), ("b", None, None, "failed")],
    )


def test_a_refused_or_stopped_write_leaves_the_old_file(tmp_path, table):
    (path := tmp_path / "t.parquet").write_text("old")
    with pytest.raises(lw.DataError, match="'a' and 'A' differ only in letter case"):
        lw.write_dataset(path, table("a,A\n1,2\n"))
    (ctx := lw.Context()).cancel()
    with pytest.raises(lw.Cancelled):
        lw.write_dataset(path, table("a,b\n1,2\n"), ctx)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("t.parquet", "old")]


@given(st.lists(st.floats() | st.integers(-(10**19), 10**19).map(float), min_size=1, max_size=8))
def test_a_column_of_numbers_is_spelled_as_its_cells_are(values):
    data = lw.Dataset.of([lw.Column("x")], [values])
    assert list(rows_of(data, spelled=True)) == [(spell(value),) for value in values]
