"""The top of a tree as a diagram and as rules."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from lionworkbench.core.description import Lines, TreeDiagram, TreeNode
from lionworkbench.core.schema import Kind, Schema
from lionworkbench.core.wording import count, number
from lionworkbench.learners.trees.nodes import Nodes
from lionworkbench.learners.trees.questions import Answer, Seen, answers, value_text
from lionworkbench.numerics.arrays import Floats
from lionworkbench.numerics.tree_layout import CHILD, FEATURE, LEAF
from lionworkbench.numerics.tree_walk import entries_of, nearest_marked, parents_of

_MOST_NODES = 1000
_MOST_LEVELS = 40

_GAINS = {
    "entropy": "Gain is the entropy that a question removes, in bits.",
    "gini": "Gain is the Gini impurity that a question removes.",
    "variance": "Gain is the variance that a question removes.",
}


class Outline:
    """The nodes that are shown, level by level from the root, with what each of them predicts."""

    def __init__(
        self,
        nodes: Nodes,
        weights: Floats,
        gains: Floats,
        smoothed: Floats | None,
        seen: Seen,
        schema: Schema,
    ) -> None:
        self._nodes, self._weights, self._gains, self._schema = nodes, weights, gains, schema
        self._smoothed = smoothed
        self._answers: dict[int, tuple[Answer, ...]] = {}
        self._shown, waiting = [0], deque([(0, 0)])
        while waiting:
            node, depth = waiting.popleft()
            if nodes.links[node, FEATURE] == LEAF:
                continue
            options = self._answers[node] = answers(nodes, node, schema, seen)
            if depth < _MOST_LEVELS and len(self._shown) + len(options) <= _MOST_NODES:
                children = range(nodes.links[node, CHILD], nodes.links[node, CHILD] + len(options))
                self._shown += children
                waiting += ((child, depth + 1) for child in children)
        self._predictions = dict(zip(self._shown, self._pooled_leaves(), strict=True))

    def diagram(self, impurity: str) -> TreeDiagram:
        caption = _GAINS[impurity] + self._cut_off()
        return TreeDiagram("Tree", self._drawn(0, ""), self._schema.classes, caption)

    def rules(self) -> Lines:
        caption = "A value that no rule covers follows the branch with the most training rows."
        return Lines("Rules", tuple(self._rules(0, {})), caption + self._cut_off())

    def _cut_off(self) -> str:
        if len(self._shown) == len(self._weights):
            return ""
        return f" Only the top {len(self._shown):,} of the tree's {len(self._weights):,} nodes are shown."

    def _pooled_leaves(self) -> Floats:
        """For each node shown, the class shares or the mean of all the leaves below it."""
        nodes, weights, shown = self._nodes, self._weights, np.array(self._shown)
        parents, slot = parents_of(nodes.links), np.full(len(weights), -1)
        slot[shown] = np.arange(len(shown))
        home = slot[nearest_marked(parents, slot >= 0)]
        leaves = np.flatnonzero(nodes.links[:, FEATURE] == LEAF)
        sums = np.zeros((len(shown), len(self._schema.classes) or 1))
        if self._schema.classes:
            owners, entries = entries_of(nodes.links, leaves)
            np.add.at(sums, (home[owners], nodes.keys[entries]), nodes.amounts[entries] * weights[owners])
        else:
            np.add.at(sums[:, 0], home[leaves], nodes.values[leaves] * weights[leaves])
        for node in shown[:0:-1]:
            sums[slot[parents[node]]] += sums[slot[node]]
        return sums / weights[shown, None]

    def _children(self, node: int) -> list[tuple[int, Answer]]:
        first = int(self._nodes.links[node, CHILD])
        return list(enumerate(self._answers.get(node, ()), first)) if first in self._predictions else []

    def _outcome(self, node: int) -> str:
        predicted = self._predictions[node] if self._smoothed is None else self._smoothed[node]
        target = self._schema.target
        if self._schema.classes:
            return self._schema.classes[predicted.argmax()]
        return value_text(target, predicted[0]) if target.kind is Kind.DATETIME else number(predicted[0])

    def _drawn(self, node: int, branch: str) -> TreeNode:
        asks = node in self._answers
        return TreeNode(
            branch,
            self._answers[node][0].subject.name if asks else "",
            self._outcome(node),
            float(self._weights[node]),
            tuple(self._predictions[node].tolist()) if self._schema.classes else (),
            float(self._gains[node]) if asks else None,
            tuple(self._drawn(child, answer.branch()) for child, answer in self._children(node)),
        )

    def _rules(self, node: int, given: dict[str, Answer]) -> Iterator[str]:
        children = self._children(node)
        for child, answer in children:
            name = answer.subject.name
            yield from self._rules(child, {**given, name: answer.within(given.get(name, answer))})
        if not children:
            conditions = " AND ".join(answer.sentence() for answer in given.values())
            weight = float(self._weights[node])
            support = count(int(weight), "row") if weight.is_integer() else f"weight {number(weight)}"
            if self._schema.classes and self._smoothed is not None:
                answer_code = self._smoothed[node].argmax()
                share, probability = self._predictions[node][answer_code], self._smoothed[node, answer_code]
                support = f"{share:.0%} of {support}, smoothed to {probability:.0%}"
            elif self._schema.classes:
                support = f"{self._predictions[node].max():.0%} of {support}"
            if node in self._answers:
                support += ", before further questions"
            start = f"IF {conditions} THEN" if given else "ALWAYS"
            yield f"{start} {self._schema.target.name} = {self._outcome(node)} ({support})"
