"""A trained support vector machine."""

from itertools import pairwise
from typing import Any

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Bars, Chart, Description, Series, Table, View
from lionworkbench.core.errors import DataError, FitError
from lionworkbench.core.learner import Predictor
from lionworkbench.core.prediction import Prediction
from lionworkbench.core.schema import Schema
from lionworkbench.core.wording import count, number, quoted
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.smo import KernelFunction

MOST_DEGREE = 10
SAMPLE_SIZE = 2000

_ROWS_A_TASK = 2048
_VECTORS_SHOWN = 200
_FEATURES_SHOWN = 12
_WEIGHTS_SHOWN = 30


class SupportVectors(Predictor, id="support_vectors"):
    """One machine for a number, and one for each pair of the classes that had rows."""

    kernel: str
    gamma: float
    degree: int
    constant: float
    class_count: int
    present: Ints
    """The classes that had rows; [0] for a number."""
    pairs: Ints
    """Machines by 2: the class that g > 0 votes for, and the other; [[0, 0]] for a number."""
    intercepts: Floats
    weights: Floats | None
    """Features by machines, for the linear kernel."""
    vectors: Floats
    row_ids: Ints
    vector_classes: Ints
    """In rising order."""
    coefficients: Floats
    """Vectors by classes: each one's signed alpha in the machine against that class."""
    at_bound: Ints
    """For each vector, the number of machines in which its alpha reached the cost."""
    tube: float
    """Epsilon in the target's units."""
    samples: tuple[Floats, ...]
    """For the first few machines, g(x) and the target of some training rows, as two rows."""

    def feature_weights(self) -> Floats | None:
        return self.weights

    def decisions(self, X: Floats, ctx: Context) -> Floats:
        """g(x), as rows by machines."""
        if self.weights is not None:
            return X @ self.weights + self.intercepts
        function = KernelFunction(self.gamma, self.degree, self.constant)
        if len(self.pairs) == 1:
            return (
                function.sums(X, self.vectors, self.coefficients.sum(axis=1), ctx)[:, None] + self.intercepts
            )
        g = np.zeros((len(X), 1)) + self.intercepts
        starts = np.searchsorted(self.vector_classes, np.arange(self.class_count + 1))
        for code, (start, end) in enumerate(pairwise(starts)):
            machines, side = np.nonzero(self.pairs == code)
            against = self.coefficients[start:end, self.pairs[machines, 1 - side]]
            g[:, machines] += function.sums(X, self.vectors[start:end], against, ctx)
        return g

    def predict(self, data: Dataset, ctx: Context) -> Prediction:
        X = data.X

        def predict_block(first: int, ctx: Context) -> Prediction:
            with np.errstate(over="ignore", invalid="ignore"):
                g = self.decisions(X[first : first + _ROWS_A_TASK], ctx)
            if not np.isfinite(g).all():
                raise FitError("Some rows hold values too large for the svm's kernel.")
            return self._vote(g) if self.class_count else Prediction(g[:, 0])

        return Prediction.joined(ctx.map(predict_block, range(0, max(1, len(X)), _ROWS_A_TASK)))

    def _vote(self, g: Floats) -> Prediction:
        sides = np.zeros((len(self.pairs), self.class_count))
        np.put_along_axis(sides, self.pairs, np.array([[1.0, -1.0]]), axis=1)
        if len(self.pairs) == 1 and self.class_count == 2:
            return Prediction(np.where(g[:, 0] > 0, *self.pairs[0]).astype(np.float64), scores=g @ sides)
        votes, sums = (g > 0) @ np.maximum(sides, 0) + (g <= 0) @ np.maximum(-sides, 0), g @ sides
        # The summed g adds less than a third of a vote: it breaks ties and orders rows for ROC.
        scores = np.full(votes.shape, -1.0)
        scores[:, self.present] = (votes + sums / (3 * (np.abs(sums) + 1)))[:, self.present]
        return Prediction.from_scores(scores)

    def describe(self, schema: Schema) -> Description:
        facts: dict[str, Any] = {"kernel": self.kernel, "support_vectors": len(self.vectors)}
        if not len(self.pairs):
            only = quoted(schema.classes[self.present[0]])
            return Description(f"Always predicts {only}, the only class in the training rows.", facts)
        names = self._machine_names(schema)
        summary = f"Rests on {count(len(self.vectors), 'support vector')}, with the {self.kernel} kernel"
        views: list[View] = [
            self._chart(schema, machine, names[machine]) for machine in range(len(self.samples))
        ]
        if self.weights is None:
            facts["gamma"] = self.gamma
            summary += f" at gamma {number(self.gamma)}."
        else:
            each = [self._linear_facts(schema, machine) for machine in range(len(names))]
            facts |= each[0] if len(each) == 1 else {"machines": dict(zip(names, each, strict=True))}
            margin = facts.get("margin")
            summary += f". The margin 2 / |w| is {number(margin)}." if margin else "."
            views.append(self._weight_bars(schema, self.weights))
        if len(names) > 1:
            summary += f" Its {len(names):,} machines, one for each pair of classes, vote."
            views.insert(0, self._machine_table(names))
        elif self.class_count:
            summary += f" g(x) > 0 means {quoted(schema.classes[self.pairs[0, 0]])}."
        if self.class_count and len(schema.features) == 2:
            views.insert(0, self._plane(schema))
        return Description(summary, facts, (*views, self._vector_table(schema)))

    def _machine_names(self, schema: Schema) -> list[str]:
        if not self.class_count:
            return [schema.target.name]
        return [f"{schema.classes[a]} against {schema.classes[b]}" for a, b in self.pairs]

    def _margin(self, machine: int) -> float | None:
        """In the units that the machine was trained in."""
        length = 0.0 if self.weights is None else float(np.linalg.norm(self.weights[:, machine]))
        return 2 / length if length and self.class_count else None

    def _linear_facts(self, schema: Schema, machine: int) -> dict[str, Any]:
        assert self.weights is not None
        slopes = self.weights[:, machine] / [column.scale for column in schema.features]
        return {
            "intercept": float(
                self.intercepts[machine] - slopes @ [column.offset for column in schema.features]
            ),
            "coefficients": dict(zip(schema.feature_names, slopes.tolist(), strict=True)),
            "margin": self._margin(machine),
        }

    def _weight_bars(self, schema: Schema, weights: Floats) -> Bars:
        single = weights.shape[1] == 1
        values = weights[:, 0] if single else np.abs(weights).mean(axis=1)
        order = np.argsort(-np.abs(values), kind="stable")[:_WEIGHTS_SHOWN]
        labels = tuple(schema.features[j].name for j in order)
        caption = "The largest weights, on the features as the machine receives them."
        return Bars(
            "Weights", "weight" if single else "mean absolute weight", labels, values[order], caption=caption
        )

    def _chart(self, schema: Schema, machine: int, name: str) -> Chart:
        g, targets = self.samples[machine]
        if not self.class_count:
            errors, span = targets - g, np.array([g.min(), g.max()])
            inside = np.abs(errors) < self.tube * (1 - 1e-2)
            series = [
                Series("support vectors", g[~inside], errors[~inside], "rings"),
                Series("inside the tube", g[inside], errors[inside], "points"),
                *(
                    Series(label, span, np.full(2, sign * self.tube), "dashed", reference=True)
                    for label, sign in (("+epsilon", 1), ("-epsilon", -1))
                ),
            ]
            caption = f"Errors within {number(self.tube)} cost nothing. Only the other rows shape the model."
            return Chart(
                "The tube", f"predicted {name}", "actual - predicted", tuple(series), caption=caption
            )
        edges = np.linspace(min(g.min(), -1.5), max(g.max(), 1.5), 41)
        series = []
        for code, side in zip(self.pairs[machine].tolist(), (1, -1), strict=True):
            heights = np.r_[0.0, np.histogram(g[targets == side], edges)[0].repeat(2), 0.0]
            series.append(Series(schema.classes[code], edges.repeat(2), heights, class_code=code))
        top = np.array([0, max(line.y.max() for line in series)])
        for label, at in (("margin, g = -1", -1.0), ("boundary", 0.0), ("margin, g = +1", 1.0)):
            series.append(Series(label, np.full(2, at), top, "dashed" if at else "line", reference=True))
        caption = "A row on its class's margin, or on the wrong side of it, is a support vector."
        if len(g) >= SAMPLE_SIZE:
            caption += f" {SAMPLE_SIZE:,} random training rows are shown."
        return Chart(f"Margin: {name}", "g(x)", "rows", tuple(series), caption=caption)

    def _plane(self, schema: Schema) -> Chart:
        """With two features the support vectors, and a linear machine's margin, can be drawn as they are."""
        offsets, scales = np.array([(column.offset, column.scale) for column in schema.features]).T
        series = []
        for code in self.present.tolist():
            vectors = self.vectors[self.vector_classes == code]
            x, y = (offsets + scales * vectors[:: 1 + len(vectors) // SAMPLE_SIZE]).T
            series.append(Series(schema.classes[code], x, y, "rings", class_code=code))
        if self.weights is not None and len(self.pairs) == 1 and self._margin(0):
            w = self.weights[:, 0]
            along = np.array([-w[1], w[0]]) / np.linalg.norm(w)
            reach, extra = self.vectors @ along, 1 / np.linalg.norm(w)
            ends = np.outer([reach.min() - extra, reach.max() + extra], along)
            for label, at in (("margin, g = -1", -1), ("boundary", 0), ("margin, g = +1", 1)):
                x, y = (offsets + scales * (ends + (at - self.intercepts[0]) * w / (w @ w))).T
                series.append(Series(label, x, y, "dashed" if at else "line", reference=True))
        return Chart(
            "Where the support vectors lie", schema.features[0].name, schema.features[1].name, tuple(series)
        )

    def _machine_table(self, names: list[str]) -> Table:
        used = np.zeros((self.class_count, self.class_count), np.int64)
        np.add.at(used, self.vector_classes, self.coefficients != 0)
        header = ("Machine", "Support vectors", "Margin")[: 2 if self.weights is None else 3]
        rows = [
            (names[m], int(used[a, b] + used[b, a]), self._margin(m)) for m, (a, b) in enumerate(self.pairs)
        ]
        return Table("Machines", header, tuple(row[: len(header)] for row in rows))

    def _vector_table(self, schema: Schema) -> Table:
        alphas = np.abs(self.coefficients).max(axis=1)
        features = schema.features[:_FEATURES_SHOWN]
        edge, beyond = (
            ("on the margin", "past the margin") if self.class_count else ("on the tube", "outside it")
        )
        rows = tuple(
            (
                int(self.row_ids[i]) + 1,
                *([schema.classes[self.vector_classes[i]]] if self.class_count else []),
                float(alphas[i]),
                beyond if self.at_bound[i] else edge,
                *(column.as_in_file(float(self.vectors[i, j])) for j, column in enumerate(features)),
            )
            for i in np.lexsort((self.row_ids, self.at_bound > 0))[:_VECTORS_SHOWN]
        )
        alpha = "Alpha" if len(self.pairs) == 1 else "Largest alpha"
        header = ("Row", *(["Class"] if self.class_count else []), alpha, "Lies", *(c.name for c in features))
        caption = f"The first {len(rows)} of {len(self.vectors):,}." if len(rows) < len(self.vectors) else ""
        return Table("Support vectors", header, rows, caption)

    def verify(self, schema: Schema) -> None:
        size, machines, codes = self.row_ids.size, self.intercepts.size, max(1, len(schema.classes))
        shapes = [
            (self.vectors, (size, len(schema.features))),
            (self.coefficients, (size, codes)),
            (self.pairs, (machines, 2)),
            (self.intercepts, (machines,)),
            (self.present, (max(1, self.present.size),)),
            *((array, (size,)) for array in (self.row_ids, self.vector_classes, self.at_bound)),
            *((sample, (2, max(1, sample.size // 2))) for sample in self.samples),
            *([] if self.weights is None else [(self.weights, (len(schema.features), machines))]),
        ]
        if not (
            all(array.shape == shape for array, shape in shapes)
            and self.class_count == len(schema.classes)
            and (self.class_count or machines == 1)
            and len(self.samples) <= machines
            and 0 <= self.degree <= MOST_DEGREE
            and self.gamma > 0
            and all(
                np.isin(a, np.arange(codes)).all() for a in (self.pairs, self.present, self.vector_classes)
            )
        ):
            raise DataError("The support vectors do not fit each other or the model's columns.")
