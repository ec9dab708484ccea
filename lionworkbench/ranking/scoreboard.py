"""Several rankings of one table, side by side."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.description import Cell, Chart, Series, Table
from lionworkbench.core.errors import FitError
from lionworkbench.ranking.information import MIFS
from lionworkbench.ranking.ranker import RankedFeature, Ranker, Ranking

# MIFS compares every pair of features, so on a wider table it lists only its first picks.
_WIDEST_FOR_MIFS = 2000
_FIRST_PICKS = 200


class RankingMemory:
    """The latest ranking by each kind of ranker. Workers may share it."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[object, Ranking]] = {}
        self._lock = threading.Lock()

    def rank(self, ranker: Ranker, data: Dataset, data_key: str, seed: int, ctx: Context) -> Ranking:
        key = (ranker, data_key, seed)
        with self._lock:
            known, ranking = self._latest.get(ranker.id, (None, None))
        if ranking is None or known != key:
            cut_short = isinstance(ranker, MIFS) and len(data.features) > _WIDEST_FOR_MIFS
            ranking = ranker.rank(data, seed, ctx=ctx, best=_FIRST_PICKS if cut_short else None)
            with self._lock:
                self._latest[ranker.id] = key, ranking
        return ranking


@dataclass(frozen=True)
class ScoreColumn:
    """One ranker's scores, or its p-values, for the rows of a scoreboard."""

    ranker: Ranker
    title: str
    measure: str
    cells: tuple[float | None, ...]
    places: tuple[int, ...]
    """Each row's place in this ranker's order, from 0."""
    reasons: tuple[str, ...]
    bars: tuple[float, ...]
    """Each score as a share of the best; empty for p-values."""


@dataclass(frozen=True)
class Scoreboard:
    features: tuple[str, ...]
    """In the order of the leading ranker."""
    columns: tuple[ScoreColumn, ...]
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, data: Dataset, rankings: dict[Ranker, Ranking], leader: Ranker, failures: Sequence[str] = ()
    ) -> "Scoreboard":
        first = rankings[leader].features if leader in rankings else ()
        features = tuple(dict.fromkeys((*first, *(column.name for column in data.features))))
        columns = [column for pair in rankings.items() for column in _columns(*pair, features)]
        # Why a score is undefined is told beside that score.
        reasons = tuple({reason for column in columns for reason in column.reasons if reason})
        notes = [
            note for ranking in rankings.values() for note in ranking.notes if not note.startswith(reasons)
        ]
        return cls(features, tuple(columns), tuple(dict.fromkeys((*failures, *notes))))

    def table(self) -> Table:
        undefined = dict.fromkeys(
            reason
            for column in self.columns
            for cell, reason in zip(column.cells, column.reasons, strict=True)
            if cell is None
        )
        cells: list[Sequence[Cell]] = [range(1, len(self.features) + 1), self.features]
        rows = tuple(zip(*cells, *(column.cells for column in self.columns), strict=True))
        caption = " ".join(["A dash means no score.", *undefined]) if undefined else ""
        return Table("Feature scores", ("#", "Feature", *(c.title for c in self.columns)), rows, caption)


def compare_rankers(
    rankers: Sequence[Ranker],
    leader: Ranker,
    data: Dataset,
    data_key: str,
    seed: int,
    memory: RankingMemory,
    ctx: Context,
) -> Scoreboard:
    """Publishes the board so far as "board" before slow work. A ranker that fails leaves a note."""
    rankings: dict[Ranker, Ranking] = {}
    failures: list[str] = []
    for ranker in rankers:
        if rankings and (ranker.trains_a_model or isinstance(ranker, MIFS)):
            ctx.publish("board", Scoreboard.of(data, rankings, leader, failures))
        ctx.announce(ranker.title)
        part = ctx.child(share=1 / len(rankers))
        try:
            rankings[ranker] = memory.rank(ranker, data, data_key, seed, part)
        except FitError as error:
            if not rankings:
                raise
            failures.append(f"{ranker.title}: {error}")
        part.progress(1.0)
    return Scoreboard.of(data, rankings, leader, failures)


def redundancy_chart(ranking: Ranking, keep: int) -> Chart:
    """For a MIFS ranking: its first `keep` picks, and the rest."""

    def points(name: str, entries: Sequence[RankedFeature]) -> Series:
        redundancy = np.array([entry.redundancy for entry in entries], float)
        return Series(name, redundancy, np.array([entry.relevance for entry in entries], float), "points")

    groups = {f"best {keep:,}": ranking.entries[:keep], "the rest": ranking.entries[keep:]}
    return Chart(
        "Relevance and redundancy",
        "redundancy: bits shared with the earlier picks",
        "relevance: bits shared with the target",
        tuple(points(name, entries) for name, entries in groups.items() if entries),
        caption="Each point is a feature when MIFS picked it. The best lie towards the top left.",
    )


def _columns(ranker: Ranker, ranking: Ranking, features: tuple[str, ...]) -> list[ScoreColumn]:
    listed = {entry.feature: (place, entry) for place, entry in enumerate(ranking.entries)}
    beyond = RankedFeature("", np.nan, f"On so wide a table, {ranker.title} lists its first {len(listed):,}.")
    places, entries = zip(*(listed.get(name, (len(listed), beyond)) for name in features), strict=True)
    reasons = tuple(entry.reason for entry in entries)
    scores = tuple(entry.score if entry.defined else None for entry in entries)
    # A negative MIFS score is a poor one, where a negative correlation is as good as a positive.
    sizes = np.nan_to_num(np.array(scores, float)).clip(0.0 if isinstance(ranker, MIFS) else -np.inf)
    bars = tuple((sizes / (np.abs(sizes).max() or 1.0)).tolist())
    columns = [ScoreColumn(ranker, ranker.heading, ranking.measure, scores, places, reasons, bars)]
    p_values = tuple(entry.p_value for entry in entries)
    if any(p is not None for p in p_values):
        by_p = tuple(np.argsort(np.lexsort((places, np.array(p_values, float)))).tolist())
        columns.append(ScoreColumn(ranker, "p-value", "p-value", p_values, by_p, reasons, ()))
    return columns
