"""The tables that are timed."""

import os
from functools import cache
from pathlib import Path

import numpy as np

import lionworkbench as lw

TEST_ROWS = 10_000
PUBLIC = {"adult": "uci/adult.data", "letter": "uci/letter-recognition.data", "spambase": "uci/spambase.data"}


def synthetic(rows, features=30):
    """Two classes of two clusters each. Half the features inform, a sixth repeat them, the rest are noise."""
    from sklearn.datasets import make_classification

    informative = max(3, features // 2)
    X, y = make_classification(
        rows, features, n_informative=informative, n_redundant=features // 6, random_state=0
    )
    return (X - X.mean(axis=0)) / X.std(axis=0), y


def has_public_data():
    return bool(os.environ.get("LIONWORKBENCH_TEST_DATA"))


@cache
def public(name):
    path = Path(os.environ["LIONWORKBENCH_TEST_DATA"]) / PUBLIC[name]
    return lw.read(path, task="classification", target="column_1" if name == "letter" else None)


def preparation(data):
    """scikit-learn's counterpart of the automatic steps."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    categories = np.array([column.has_levels for column in data.features])
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ~categories),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encoder), categories),
    )


def division(name, rows, features=30):
    """X and y for training, with at most `rows` rows, and X and y for testing. Both sides get these."""
    if name == "synthetic":
        X, y = synthetic(rows + TEST_ROWS, features)
    else:
        data = public(name)
        order = np.random.default_rng(0).permutation(len(data))
        X, y = preparation(data).fit_transform(data.X)[order], data.codes[order]
    X, tested = np.ascontiguousarray(X), min(TEST_ROWS, len(y) // 3) if name in PUBLIC else TEST_ROWS
    return X[tested:][:rows], y[tested:][:rows], X[:tested], y[:tested]


def write_csv(path, rows, columns):
    """Numbers to four decimals, and a class in the last column."""
    X, y = synthetic(rows, columns - 1)
    line = "%.4f," * (columns - 1) + "%s\n"
    with path.open("w") as file:
        file.write(",".join([*(f"x{j + 1}" for j in range(columns - 1)), "class"]) + "\n")
        file.writelines(
            line % (*row.tolist(), "yes" if label else "no") for row, label in zip(X, y, strict=True)
        )
    return path
