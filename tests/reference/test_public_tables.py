"""Public tables open with no options, in their published shape."""

import json

import numpy as np
import pandas as pd
import pytest

import lionworkbench as lw
from lionworkbench.io.reading import load
from tests.io.cells import rows

# File: rows, columns, target, and the number of classes (0 for regression).
TABLES = {
    "uci/adult.data": (32561, 15, "column_15", 2),
    "uci/adult.test": (16281, 15, "target", 2),
    "uci/bank.csv": (4521, 17, "y", 2),
    "uci/winequality-red.csv": (1599, 12, "quality", 0),
    "uci/winequality-white.csv": (4898, 12, "quality", 0),
    "uci/german.data": (1000, 21, "column_21", 2),
    "uci/agaricus-lepiota.data": (8124, 23, "column_1", 2),
    "uci/car.data": (1728, 7, "column_7", 4),
    "uci/house-votes-84.data": (435, 17, "column_1", 2),
    "uci/processed.cleveland.data": (303, 14, "column_14", 5),
    "uci/ionosphere.data": (351, 35, "column_35", 2),
    "uci/sonar.all-data": (208, 61, "column_61", 2),
    "uci/glass.data": (214, 11, "column_11", 6),
    "uci/spambase.data": (4601, 58, "column_58", 2),
    "uci/segmentation.data": (210, 20, "column_1", 7),
    "uci/segmentation.test": (2100, 20, "column_1", 7),
    "uci/abalone.data": (4177, 9, "column_9", 0),
    "uci/auto-mpg.data": (398, 9, "column_1", 0),
    "uci/Concrete_Data.xls": (1030, 9, "Concrete", 0),
    "uci/letter-recognition.data": (20000, 17, "column_1", 26),
    "uci/breast-cancer-wisconsin.data": (699, 11, "column_11", 2),
    "other/titanic.csv": (891, 12, "Survived", 2),
    "other/Telco-Customer-Churn.csv": (7043, 21, "Churn", 2),
    "other/penguins.csv": (344, 8, "species", 3),
    "other/penguins_raw.csv": (344, 17, "Species", 3),
    "weka/weather.nominal.arff": (14, 5, "play", 2),
    "weka/weather.numeric.arff": (14, 5, "play", 2),
    "weka/contact-lenses.arff": (24, 5, "contact-lenses", 3),
    "weka/iris.arff": (150, 5, "class", 3),
    "weka/labor.arff": (57, 17, "class", 2),
    "weka/vote.arff": (435, 17, "Class", 2),
    "weka/soybean.arff": (683, 36, "class", 19),
    "weka/credit-g.arff": (1000, 21, "class", 2),
    "weka/diabetes.arff": (768, 9, "class", 2),
    "weka/cpu.with.vendor.arff": (209, 8, "class", 0),
    "weka/breast-cancer.arff": (286, 10, "Class", 2),
    "weka/segment.arff": (2310, 20, "class", 7),
    "orange/iris.tab": (150, 5, "iris", 3),
    "orange/zoo.tab": (101, 18, "type", 7),
    "orange/titanic.tab": (2201, 4, "survived", 2),
    "orange/heart_disease.tab": (303, 14, "diameter", 2),
    "orange/lenses.tab": (24, 5, "lenses", 3),
    "orange/imports-85.tab": (205, 26, "price", 0),
    "textbook/AllElectronics.csv": (14, 6, "class_buy_computer", 2),
    "textbook/buys_computer.csv": (14, 5, "Buys_Computer", 2),
}


@pytest.mark.parametrize("name", TABLES)
def test_shape_and_target(public_data, name):
    reading = load(public_data / name)
    data = reading.data
    assert (len(data), len(data.columns), data.target.name.split()[0], len(data.classes)) == TABLES[name]
    assert not reading.doubts


@pytest.mark.parametrize(
    ("name", "missing"),
    [
        ("uci/adult.data", 4262),
        ("uci/agaricus-lepiota.data", 2480),
        ("uci/house-votes-84.data", 392),
        ("uci/auto-mpg.data", 6),
        ("other/titanic.csv", 866),
        ("other/Telco-Customer-Churn.csv", 11),
        ("other/penguins.csv", 19),
        ("orange/imports-85.tab", 59),
    ],
)
def test_missing_cells(public_data, name, missing):
    assert np.isnan(lw.read(public_data / name).arrays).sum() == missing


@pytest.mark.parametrize("name", ["uci/adult.data", "uci/spambase.data", "uci/sonar.all-data"])
def test_values_agree_with_pandas(public_data, name):
    peer = pd.read_csv(public_data / name, header=None, skipinitialspace=True, na_values="?")
    data = lw.read(public_data / name, task="regression" if "spam" in name else None)
    assert rows(data) == peer.astype(object).where(peer.notna(), None).to_numpy().tolist()


def test_nist_numbers_are_exact(public_data):
    path = public_data / "nist" / "Filip.dat"
    expected = [list(map(float, line.split())) for line in path.read_text().splitlines()[60:] if line.strip()]
    assert rows(lw.read(path, skip_rows=60)) == expected


def test_csv_spectrum(public_data):
    answers = sorted((public_data / "csv-conformance" / "csv-spectrum" / "json").glob("*.json"))
    assert len(answers) == 11
    for answer in answers:
        records = json.loads(answer.read_bytes())
        data = lw.read(answer.parents[1] / "csvs" / f"{answer.stem}.csv", header=True)
        assert data.names == tuple(records[0]), answer.stem
        assert_same(data, [list(record.values()) for record in records], answer.stem)


def test_csv_test_data(public_data):
    answers = sorted((public_data / "csv-conformance" / "csv-test-data" / "json").glob("*.json"))
    assert len(answers) == 18
    for answer in answers:
        path, header = answer.parents[1] / "csv" / f"{answer.stem}.csv", answer.stem.startswith("header")
        if answer.stem == "all-empty":
            with pytest.raises(lw.DataError, match="empty"):
                lw.read(path, header=header)
            continue
        records = [list(record.values()) if header else record for record in json.loads(answer.read_bytes())]
        assert_same(lw.read(path, header=header), [record for record in records if any(record)], answer.stem)


def assert_same(data, records, name):
    labels = [
        [c.label(a[i]) for c, a in zip(data.columns, data.arrays, strict=True)] for i in range(len(data))
    ]
    assert labels == [[text.strip() for text in record] for record in records], name
