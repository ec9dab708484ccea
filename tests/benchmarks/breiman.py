"""Repeats Tables 2 and 3 of Breiman's "Random Forests" (2001), and prints them as Markdown.

Usage: LIONWORKBENCH_TEST_DATA=FOLDER python -m tests.benchmarks.breiman [--splits 100]
It exits with 1 if a forest's error is more than 2.5 points above the paper's.
"""

import argparse
import math
import os
import sys
from pathlib import Path

import numpy as np

import lionworkbench as lw

MARGIN = 2.5

# The file, and its columns that only identify a row.
SETS = {
    "Glass": ("uci/glass.data", ["column_1"]),
    "Breast cancer": ("uci/breast-cancer-wisconsin.data", ["column_1"]),
    "Diabetes": ("weka/diabetes.arff", []),
    "Sonar": ("uci/sonar.all-data", []),
    "Ionosphere": ("uci/ionosphere.data", []),
    "German credit": ("weka/credit-g.arff", []),
    "Image": ("weka/segment.arff", []),
    "Votes": ("weka/vote.arff", []),
}

# Test error in percent: selection, the smaller number of features, one tree and AdaBoost.
FOREST_RI = {
    "Glass": (20.6, 21.2, 36.9, 22.0),
    "Breast cancer": (2.9, 2.7, 6.3, 3.2),
    "Diabetes": (24.2, 24.3, 33.1, 26.6),
    "Sonar": (15.9, 18.0, 31.7, 15.6),
    "Ionosphere": (7.1, 7.5, 12.7, 6.4),
    "German credit": (24.4, 26.2, 33.3, 23.5),
    "Image": (2.1, 2.7, 6.4, 1.6),
    "Votes": (4.1, 4.6, 7.4, 4.8),
}
FOREST_RC = {"Breast cancer": (3.1, 2.9, 5.8), "Sonar": (13.6, 13.8, 31.7)}

ADABOOST = lw.AdaBoost(lw.Tree(criterion="gini"), rounds=50, sampling="resample")


def forests_ri(data):
    return [lw.Forest(features=features) for features in (1, int(math.log2(len(data.features)) + 1))]


def forests_rc(data):
    return [lw.Pipeline(learner=lw.ForestRC(features=features, combine=3)) for features in (2, 8)]


def errors_on_split(data, forests, others, seed):
    order = np.random.default_rng(seed).permutation(len(data))
    test, train = map(data.take, np.split(order, [round(len(data) / 10)]))

    def error(model):
        return np.mean(model.predict(test).estimates != test.y)

    models = [forest.fit(train, seed) for forest in forests]
    selected = min(models, key=lambda model: model.describe().facts["oob_error"])
    # The out-of-bag curve starts with the error of one tree.
    one_tree = selected.curves[0].y[0]
    return [error(selected), error(models[0]), one_tree, *(error(other.fit(train, seed)) for other in others)]


def print_table(header, published, forests, others, folder, splits):
    """Returns the most points by which a forest is above the paper."""
    print(f"| Set | {' | '.join(header)} |\n|---|{'---:|' * len(header)}")
    worst = -math.inf
    for name, paper in published.items():
        file, identifiers = SETS[name]
        data = lw.read(folder / file, task="classification", ignore=identifiers)
        errors = 100 * np.array(
            [errors_on_split(data, forests(data), others, seed) for seed in range(splits)]
        )
        means, margins = errors.mean(axis=0), errors.std(axis=0) / math.sqrt(max(1, splits - 1))
        cells = (f"{m:.1f} ± {e:.1f} ({p})" for m, e, p in zip(means, margins, paper, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        worst = max(worst, *(means[:2] - paper[:2]))
    print()
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=100, help="random 90/10 splits of each set")
    splits = parser.parse_args().splits
    if not (folder := os.environ.get("LIONWORKBENCH_TEST_DATA")):
        parser.error("set LIONWORKBENCH_TEST_DATA to the folder of public data sets")
    tables = [
        (("Selection", "Single input", "One tree", "AdaBoost"), FOREST_RI, forests_ri, [ADABOOST]),
        (("Selection", "Two features", "One tree"), FOREST_RC, forests_rc, []),
    ]
    worst = max(print_table(*table, Path(folder), splits) for table in tables)
    print(f"The forests are at most {worst:.1f} points above the paper.")
    return int(worst > MARGIN)


if __name__ == "__main__":
    sys.exit(main())
