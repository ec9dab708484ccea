"""Free text as a few numbers that any learner can use."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from lionworkbench.core.accepts import Accepts
from lionworkbench.core.automatic.cross_fitting import (
    cross_fitting_parts,
    rounded,
    rounding_steps,
    unit_numbers,
)
from lionworkbench.core.automatic.relevance import PlainFeatures, independent_rows, outcomes
from lionworkbench.core.automatic.vocabulary import Vocabulary
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Table, View
from lionworkbench.core.errors import require
from lionworkbench.core.parameters import flag, integer, real
from lionworkbench.core.purposes import MethodPurpose
from lionworkbench.core.record import Record
from lionworkbench.core.schema import Column, Kind
from lionworkbench.core.step import HOLDS_WORD, Condition, Transform, Transformer, replace_features
from lionworkbench.core.structure.key_columns import numbered
from lionworkbench.core.tokens import column_tokens
from lionworkbench.core.wording import quoted
from lionworkbench.numerics.arrays import Floats, Ints
from lionworkbench.numerics.sparse_ridge import sparse_ridge
from lionworkbench.numerics.telling_terms import agreement, telling_terms

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FEWEST_TEXTS = 2
_FOLDS = 5
_PENALTIES = np.array([0.3, 1.0, 3.0, 10.0, 30.0])
_MOST_WORDS_A_FIT = 3_000_000
_SCORE_Z = 3.5
_MOST_SHOWN = 20


class TextScores(Record, id="text_scores"):
    """What was learned from one column. It holds no text, only terms that several texts share."""

    name: str
    vocabulary: Vocabulary
    scores: tuple[str, ...]
    weights: Floats
    """Terms by scores."""
    offsets: Floats
    marked: Ints
    """The terms that get a column of their own."""
    steps: Floats | None = None
    """What each score is rounded to."""

    @classmethod
    def of_noise(cls, name: str, needed: bool) -> "TextScores":
        """No term, and no column unless one is `needed`, which is then constant."""
        scores, nothing = (f"{name}: no telling words",) * needed, np.empty(0, np.int64)
        vocabulary = Vocabulary((), nothing, np.empty(0))
        return cls(name, vocabulary, scores, np.empty((0, len(scores))), np.zeros(len(scores)), nothing)

    @property
    def names(self) -> tuple[str, ...]:
        terms = map(self.vocabulary.spelled, self.marked.tolist())
        return (*self.scores, *(f'{self.name}{HOLDS_WORD}{term}"' for term in terms))

    def made(self, vectors: "csr_array", scores: Floats | None = None) -> list[tuple[Column, Floats]]:
        scores = vectors @ self.weights + self.offsets if scores is None else scores
        scores = scores if self.steps is None else rounded(scores, self.steps)
        marks = (vectors[:, self.marked].toarray() > 0).astype(np.float64)
        columns = (Column(name, origin=self.name) for name in self.names)
        return list(zip(columns, (*scores.T, *marks.T), strict=True))

    def strongest(self) -> Iterator[tuple[str, str, float]]:
        """For each score, the terms that move it most, from the highest weight to the lowest."""
        rarities = self.vocabulary.rarities
        for score, weights in zip(self.scores, self.weights.T, strict=True):
            # A rare term can have a large weight, and yet move few rows.
            terms = np.argsort(-np.abs(weights) * rarities * np.exp(-rarities / 2), kind="stable")[
                :_MOST_SHOWN
            ]
            for term in sorted(terms.tolist(), key=lambda term: -weights[term]):
                yield score, self.vocabulary.spelled(term), float(weights[term])


class Scoring(Transform, id="text_scoring"):
    most_rows_at_once: ClassVar[int | None] = 2048

    texts: tuple[TextScores, ...]

    def apply(self, data: Dataset) -> Dataset:
        made: dict[str, list[tuple[Column, Floats]]] = {}
        for each in self.texts:
            made[each.name] = []
            if each.scores or len(each.marked):
                tokens, texts = column_tokens(data.column(each.name), data.values(each.name), Context())
                made[each.name] = each.made(each.vocabulary.vectors(tokens, texts, Context()))
        return replace_features(data, made)

    def views(self) -> tuple[View, ...]:
        rows = tuple(row for each in self.texts for row in each.strongest())
        caption = (
            "The terms that move each score most. It sums the weights of a text's terms, by their TF-IDF."
        )
        return (Table("Words", ("Score", "Term", "Weight"), rows, caption),) if rows else ()

    def verify(self) -> None:
        for each in self.texts:
            each.vocabulary.verify()
            terms = len(each.vocabulary.rarities)
            require(each.weights.shape == (terms, len(each.scores)) == (terms, *each.offsets.shape))
            require(each.steps is None or each.steps.shape == each.offsets.shape)
            require(each.marked.ndim == 1 and ((each.marked >= 0) & (each.marked < terms)).all())

    def sources(self, made: Collection[str]) -> Collection[str]:
        plain = {name.rstrip("'") for name in made}
        return {*made, *(each.name for each in self.texts if not plain.isdisjoint(each.names))}


class Words(Transformer, id="words", title="Learn from the words of a text"):
    """Turns free text into a score that sums its words' weights, and a column for each most telling word.

    A term is a word, or a pair of words, that at least two training texts hold. A text is a TF-IDF
    vector of length 1, where a term counts once. Ridge regression on those vectors, of what the
    numbers and small categories leave of the target, gives `review: words for yes`. Beyond two classes
    each has a score. A training row gets its score from the other 4 of 5 folds, which keep copies and
    subjects together, and in time order from earlier periods.

    The score stays only if it goes with the target on those held-out rows (z > 3.5). A term gets a column
    of 0 and 1, such as `review has "refund"`, if it stands out beyond what the best of so many would by
    chance. So a text that is noise gives no column at all. Without a target, the commonest terms get one.
    """

    purpose = MethodPurpose.ENCODING
    accepts = Accepts(text=True)

    telling: int = integer(20, low=0, high=1000, help="At most this many terms get a column of their own.")
    pairs: bool = flag(True, help="Also counts two words in a row, such as 'not good'.")
    vocabulary: int = integer(
        50_000,
        low=1,
        high=500_000,
        log=True,
        help="Only this many of the commonest terms count, words first.",
    )
    penalty: float | None = real(
        None, above=0.0, log=True, unset="automatic", help="Larger values trust rare terms less."
    )
    coarse: bool = flag(
        False, help="Rounds the scores if no number has over 100 values, which helps a forest."
    )

    def leaves(self, condition: Condition) -> Condition:
        return replace(condition, scaled=False)

    def fit(self, data: Dataset, ctx: Context) -> Transform:
        return self.fit_and_apply(data, ctx)[0]

    def fit_and_apply(self, data: Dataset, ctx: Context) -> tuple[Transform, Dataset]:
        ctx.check()
        chosen = self.chosen(data)
        texts = [column for column in chosen if column.kind is Kind.TEXT]
        if self.columns and (others := [c.name for c in chosen if c.kind is not Kind.TEXT and not c.origin]):
            ctx.note(f"words left {quoted(others[0])} unchanged. Give it the kind text first.")
        learned: list[TextScores] = []
        made: dict[str, list[tuple[Column, Floats]]] = {}
        for column in texts:
            needed = column is texts[-1] and len(texts) == len(data.features) and not any(made.values())
            each, made[column.name] = self._learn(column, data, needed, ctx.child(share=1 / len(texts)))
            learned.append(each)
        return Scoring(tuple(learned)), replace_features(data, made)

    def _learn(
        self, column: Column, data: Dataset, needed: bool, ctx: Context
    ) -> tuple[TextScores, list[tuple[Column, Floats]]]:
        """With the training rows' columns. The last feature is `needed`, even if it tells nothing."""
        tokens, texts = column_tokens(column, data.values(column.name), ctx, keep=True)
        lengths = np.diff(tokens.starts)[texts]
        counted = texts[_affordable(independent_rows(data, texts.astype(np.float64)), lengths, ctx)]
        vocabulary = Vocabulary.of(
            tokens, counted, ctx, pairs=self.pairs, fewest=_FEWEST_TEXTS, most=self.vocabulary
        )
        vectors = vocabulary.vectors(tokens, texts, ctx)
        ctx.progress(0.3)
        if data.target is None:
            marked = np.argsort(vocabulary.rarities, kind="stable")[: self.telling]
            learned = TextScores(
                column.name, vocabulary, (), np.empty((vectors.shape[1], 0)), np.empty(0), marked
            )
            return learned, learned.made(vectors)
        labels, targets = outcomes(data)
        everyone, units, prior = np.arange(len(data)), unit_numbers(data), targets.mean(axis=0)
        plain = PlainFeatures(data, ctx)
        left = plain.leave(targets, everyone, ctx)
        parts = [
            (_affordable(known, lengths, ctx), rows) for known, rows in cross_fitting_parts(data, _FOLDS, ctx)
        ]
        penalty = np.array(self.penalty or _found_penalty(vectors, left, parts, ctx))
        held_out = np.zeros(targets.shape)
        for done, (known, rows) in enumerate(parts):
            ctx.progress(0.4 + 0.5 * done / len(parts))
            known_left = plain.leave(targets, known, ctx)
            weights, offsets = sparse_ridge(vectors[known], known_left, penalty, ctx.check)
            held_out[rows] = vectors[rows] @ weights + offsets
        z = agreement(held_out, left, units)
        # The best of several classes must do a little better.
        related = z.max() > np.sqrt(_SCORE_Z**2 + 2 * np.log(len(labels)))
        kept = np.flatnonzero(related & (z > _SCORE_Z / 2))
        known = _affordable(everyone, lengths, ctx)
        marked = telling_terms(vectors[known], left[known], numbered(units[known]), self.telling, ctx.check)
        if not related and not len(marked):
            ctx.note(
                f"The words of {quoted(column.name)} show no relation to the target, so they are left out."
            )
            learned = TextScores.of_noise(column.name, needed)
            return learned, learned.made(vectors[:, :0])
        weights, offsets = sparse_ridge(vectors[known], left[known][:, kept], penalty, ctx.check)
        steps = rounding_steps(left[:, kept], data) if self.coarse else None
        names = tuple(f"{column.name}: words for {labels[j]}" for j in kept)
        # One prior for all folds: a fold's own would tell which targets it lacks.
        learned = TextScores(column.name, vocabulary, names, weights, prior[kept] + offsets, marked, steps)
        return learned, learned.made(vectors, (prior + held_out)[:, kept])


def _affordable(rows: Ints, lengths: Ints, ctx: Context) -> Ints:
    """The rows, or as many random ones as one fit may read. It bounds time and memory."""
    share = _MOST_WORDS_A_FIT / max(1, lengths[rows].sum())
    return rows if share >= 1 else np.sort(ctx.rng("fitted").permutation(rows)[: 1 + int(share * len(rows))])


def _found_penalty(
    vectors: "csr_array", targets: Floats, parts: list[tuple[Ints, Ints]], ctx: Context
) -> float:
    if not parts:
        return 1.0
    known, rows = parts[-1]
    some = targets[:, :3]
    weights, _ = sparse_ridge(
        vectors[known], np.tile(some[known], len(_PENALTIES)), _PENALTIES.repeat(some.shape[1]), ctx.check
    )
    scores = vectors[rows] @ weights
    scores -= scores.mean(axis=0)
    fits = (scores * np.tile(some[rows], len(_PENALTIES))).sum(axis=0) / (
        np.linalg.norm(scores, axis=0) + 1e-300
    )
    return float(_PENALTIES[fits.reshape(len(_PENALTIES), -1).sum(axis=1).argmax()])
