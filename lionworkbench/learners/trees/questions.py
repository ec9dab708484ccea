"""A node's question and its answers, in words and in the file's own units."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lionworkbench.core.record import Record
from lionworkbench.core.schema import Column, Kind, Schema, iso_date
from lionworkbench.core.wording import exact_number
from lionworkbench.learners.trees.nodes import Nodes
from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.tree_layout import (
    ANY_VALUE,
    COMBINATION,
    FALLBACK,
    FEATURE,
    MISSING_KEY,
    NUMBER,
    Binned,
)

_MOST_LEVELS = 8
_SECONDS_A_DAY = 86_400


class Seen(Record, id="tree_seen"):
    """What the wording needs to know of each feature's training values."""

    missing: tuple[bool, ...]
    spacings: Floats
    """The smallest distance between two values that a threshold can part."""

    @classmethod
    def of(cls, binned: Binned) -> "Seen":
        missing, spacings = [], np.full(len(binned.bins), np.finfo(np.float64).max)
        for j, (kind, bins) in enumerate(zip(binned.kinds, binned.bins, strict=True)):
            missing.append(not (binned.codes[j] if kind < 0 else binned.wide[kind]).all())
            if kind == NUMBER and bins > 2:
                spacings[j] = (binned.low[j, 2:bins] / 2 - binned.high[j, 1 : bins - 1] / 2).min() * 2
        return cls(tuple(missing), spacings)


@dataclass(frozen=True)
class Answer:
    """The values that take one branch: some levels, or the numbers above `low` and up to `high`."""

    subject: Column
    missing: bool
    levels: frozenset[int] = frozenset()
    low: float = -math.inf
    high: float = math.inf
    spacing: float = math.inf

    def within(self, earlier: "Answer") -> "Answer":
        """The values that give both this answer and an earlier one about the same subject."""
        low, high = max(self.low, earlier.low), min(self.high, earlier.high)
        return replace(self, missing=self.missing and earlier.missing, low=low, high=high)

    def branch(self) -> str:
        """As in "≤ 2.45" and "red, green or missing"."""
        options = [*self._values(), *["missing"] * self.missing]
        return " or ".join(filter(None, [", ".join(options[:-1]), options[-1]]))

    def sentence(self) -> str:
        branch = self.branch()
        symbol = not self.subject.has_levels and branch.startswith(("≤", ">"))
        return f"{self.subject.name} {'' if symbol else 'is '}{branch}"

    def _values(self) -> list[str]:
        if self.subject.has_levels:
            names = [self.subject.levels[level] for level in sorted(self.levels)[:_MOST_LEVELS]]
            others = len(self.levels) - len(names)
            return [*names, f"{others:,} more"] if others else names
        if self.low >= ANY_VALUE:
            return []
        bounds = [f"> {value_text(self.subject, self.low, self.spacing)}"] if self.low > -math.inf else []
        bounds += [f"≤ {value_text(self.subject, self.high, self.spacing)}"] if self.high < ANY_VALUE else []
        return [" and ".join(bounds) or "known"]


def value_text(column: Column, value: float, spacing: float = math.inf) -> str:
    """Six digits, or as many more as it takes to fall between values that are `spacing` apart."""
    amount = column.as_in_file(value)
    if column.kind is Kind.DATETIME:
        return iso_date(round(amount * _SECONDS_A_DAY, 3) / _SECONDS_A_DAY).replace("T", " ")
    roundings = (float(f"{amount:.{digits}g}") for digits in range(6, 17))
    return exact_number(next((x for x in roundings if abs(x - amount) < spacing * column.scale / 20), amount))


def answers(nodes: Nodes, node: int, schema: Schema, seen: Seen) -> tuple[Answer, ...]:
    """One for each branch. Missing values are named only for features that had some in training."""
    feature, fallback = nodes.links[node, FEATURE], int(nodes.links[node, FALLBACK])
    keys, amounts = nodes.entries(node)
    threshold = float(nodes.values[node])
    if feature == COMBINATION:
        subject, threshold = _combination([schema.features[key] for key in keys], amounts, threshold)
        gaps, spacing = any(seen.missing[key] for key in keys), math.inf
    else:
        subject, gaps, spacing = (
            schema.features[feature],
            seen.missing[feature],
            float(seen.spacings[feature]),
        )
    if not subject.has_levels:
        return (
            Answer(subject, gaps and fallback == 0, high=threshold, spacing=spacing),
            Answer(subject, gaps and fallback == 1, low=threshold, spacing=spacing),
        )
    groups: list[set[int]] = [set() for _ in range(int(max(amounts)) + 1)]
    for key, branch in zip(keys, amounts, strict=True):
        groups[int(branch)].add(key)
    if gaps and MISSING_KEY not in keys:
        groups[fallback].add(MISSING_KEY)
    return tuple(Answer(subject, MISSING_KEY in group, frozenset(group - {MISSING_KEY})) for group in groups)


def branch_taken(nodes: Nodes, node: int, row: Floats) -> tuple[int, float]:
    """The branch that a row takes, and the value that decides it."""
    feature, fallback = nodes.links[node, FEATURE], int(nodes.links[node, FALLBACK])
    keys, amounts = nodes.entries(node)
    if feature == COMBINATION:
        value = 0.0
        for key, coefficient in zip(keys, amounts, strict=True):
            value += coefficient * row[key]
    else:
        value = row[feature]
        if keys:
            key = MISSING_KEY if math.isnan(value) else int(value)
            return int(amounts[keys.index(key)]) if key in keys else fallback, value
    return fallback if math.isnan(value) else int(value > nodes.values[node]), value


def _combination(columns: list[Column], coefficients: list[float], threshold: float) -> tuple[Column, float]:
    """The sum as a column of its own, scaled so that its largest coefficient is 1 or -1."""
    slopes = [coefficient / c.scale for coefficient, c in zip(coefficients, columns, strict=True)]
    largest = max(map(abs, slopes)) or 1.0
    terms = [
        f"{'−' if slope < 0 else '+'} {f'{abs(slope) / largest:.6g} × '.removeprefix('1 × ')}{column.name}"
        for slope, column in zip(slopes, columns, strict=True)
        if slope
    ]
    if threshold < ANY_VALUE:
        shift = sum(slope * column.offset for slope, column in zip(slopes, columns, strict=True))
        threshold = (threshold + shift) / largest
    return Column(" ".join(terms).removeprefix("+ ")), threshold
