"""Writes the tables in resources/samples again. It needs scikit-learn, which holds two of them."""

import csv
import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).resolve().parents[1] / "resources" / "samples"
datasets = importlib.import_module("sklearn.datasets")


def iris() -> dict[str, Any]:
    bunch = datasets.load_iris()
    names = ("sepal_length", "sepal_width", "petal_length", "petal_width")
    return {**dict(zip(names, bunch.data.T, strict=True)), "species": bunch.target_names[bunch.target]}


def diabetes() -> dict[str, Any]:
    bunch = datasets.load_diabetes(scaled=False)
    names = "age sex bmi blood_pressure cholesterol ldl hdl cholesterol_ratio log_triglycerides glucose"
    return {**dict(zip(names.split(), bunch.data.T, strict=True)), "progression": bunch.target}


def churn(rows: int = 1000) -> dict[str, Any]:
    """Invented subscribers. Region and age have no effect, so that a ranking has something to reject."""
    rng = np.random.default_rng(7)
    contract = rng.choice(["monthly", "one year", "two years"], rows, p=[0.55, 0.25, 0.2])
    monthly = contract == "monthly"
    months = np.clip(rng.gamma(1.6, np.where(monthly, 11, 24)), 1, 96).round()
    plan = rng.choice(3, rows, p=[0.35, 0.4, 0.25])
    fee = (np.array([24, 49, 82])[plan] + rng.normal(0, 7, rows)).clip(9).round(2)
    usage = rng.lognormal(2.2 + 0.5 * plan, 0.6).round(1)
    calls = rng.poisson(rng.gamma(1.5, 1.0, rows))
    satisfaction = np.clip(rng.normal(7.6 - 0.5 * calls, 1.6), 1, 10).round()
    payment = rng.choice(["card", "direct debit", "invoice"], rows, p=[0.4, 0.35, 0.25])
    log_odds = (
        -0.9
        + 1.5 * monthly
        - 0.8 * np.log(months / 6)
        + 0.018 * (fee - 50)
        - 0.4 * (satisfaction - 7)
        + 1.3 * (calls >= 4)
        + 0.6 * (payment == "invoice")
        + 1.4 * ((fee > 60) & (usage < 18))
    )

    def with_gaps(values: Any, share: float) -> list[Any]:
        return [None if gap else value for value, gap in zip(values, rng.random(rows) < share, strict=True)]

    return {
        "customer_id": [f"C{number}" for number in rng.choice(90_000, rows, replace=False) + 10_000],
        "age": with_gaps(np.clip(rng.normal(44, 14, rows), 18, 85).round(), 0.05),
        "region": rng.choice(["north", "south", "east", "west"], rows),
        "plan": np.array(["basic", "standard", "premium"])[plan],
        "contract": contract,
        "payment": with_gaps(payment, 0.03),
        "months": months,
        "monthly_fee": fee,
        "usage_gb": with_gaps(usage, 0.02),
        "support_calls": calls,
        "satisfaction": with_gaps(satisfaction, 0.12),
        "churn": np.where(rng.logistic(size=rows) < log_odds, "yes", "no"),
    }


def save(key: str, columns: Mapping[str, Any]) -> None:
    with (FOLDER / f"{key}.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for row in zip(*columns.values(), strict=True):
            writer.writerow(f"{cell:g}" if isinstance(cell, float) else cell for cell in row)


if __name__ == "__main__":
    for make in (iris, churn, diabetes):
        save(make.__name__, make())
