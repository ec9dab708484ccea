"""The health list: what in a table is likely to spoil a model or its score."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from lionworkbench.core.automatic.relevance import telling_blanks
from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.extent import survey
from lionworkbench.core.hindsight import hindsight_features
from lionworkbench.core.schema import Kind, Role
from lionworkbench.core.structure.finding import Structure, structure_of
from lionworkbench.core.wording import count, listing, quoted
from lionworkbench.evaluation.scores.leading_metrics import leading_metrics
from lionworkbench.io.guessing.roles import may_hold_codes
from lionworkbench.io.guessing.suspicions import placeholders
from lionworkbench.io.reading import Reading
from lionworkbench.numerics.arrays import Ints
from lionworkbench.numerics.whole_numbers import distinct_ids
from lionworkbench.profiling.giveaways import giveaways
from lionworkbench.profiling.profiles import Profiles
from lionworkbench.tables.duplicates import first_copies

_MOST_SEPARATE_ENTRIES = 5
_MOST_CODES = 50
_TELLING_Z = 3.3
_NAMES_OF_SIGMA = frozenset(
    ("sigma", "\N{GREEK SMALL LETTER SIGMA}", "err", "error", "yerr", "std", "sd", "uncertainty")
)


class Fault(Enum):
    GIVEAWAY = "giveaway"
    HINDSIGHT = "hindsight"
    STRAY_WORDS = "stray words"
    PLACEHOLDER = "placeholder"
    WILD_VALUES = "wild values"
    IDENTIFIER = "identifier"
    CODES = "codes"
    ERROR_BARS = "error bars"
    NO_ANSWER = "no answer"
    DUPLICATES = "duplicates"
    IMBALANCE = "imbalance"
    CONSTANT = "constant"
    MOSTLY_MISSING = "mostly missing"
    MERGED_CASE = "merged case"


@dataclass(frozen=True, eq=False)
class Finding:
    fault: Fault
    title: str
    detail: str
    columns: tuple[str, ...] = ()
    row_ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    mark: str = ""
    """The number that seems to stand for a missing value."""

    @property
    def leaks(self) -> bool:
        """Whether it could make every score wrong."""
        return self.fault in (Fault.GIVEAWAY, Fault.HINDSIGHT)


def examine(data: Dataset, profiles: Profiles, reading: Reading, ctx: Context) -> list[Finding]:
    """The gravest first. `data` has the columns of `reading`, in order, but perhaps edited."""
    if not len(data):
        return []
    marks = list(_placeholders(data, reading, ctx))
    structure = structure_of(data, ctx.child())
    # Validation keeps a subject's rows together and hides its name from models, so that column is no fault.
    learned = data if structure.subject is None else data.with_role(structure.subject, Role.IGNORED)
    return [
        *_giveaways(learned, ctx.child(share=0.5)),
        *_hindsight(data, reading),
        *_stray_words(data, reading),
        *marks,
        *_wild_values(data, {name for finding in marks for name in finding.columns}, ctx),
        *_codes(learned, profiles),
        *_error_bars(data, profiles),
        *_rows_without_an_answer(data),
        *_duplicates(data, profiles, structure, ctx.child(share=0.5)),
        *_imbalance(data),
        *_empty_handed(data, profiles, ctx),
        *_merged_case(data, reading),
    ]


def percent(share: float) -> str:
    """Never 0% or 100% unless that is exact."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{round(100 * share, 1):g}%"


def _batches(names: list[str]) -> list[tuple[str, ...]]:
    """An entry for each of a few columns, so that each can be decided alone, or one for them all."""
    return [(name,) for name in names] if len(names) <= _MOST_SEPARATE_ENTRIES else [tuple(names)]


def _giveaways(data: Dataset, ctx: Context) -> Iterator[Finding]:
    for names in _batches(giveaways(data, ctx)):
        verb = "predicts" if len(names) == 1 else "each predict"
        yield Finding(
            Fault.GIVEAWAY,
            f"{listing(names, 3)} {verb} {quoted(data.schema.target.name)} suspiciously well",
            "A single column that is almost never wrong is often a row number in a sorted file, a copy of "
            "the target, or something known only afterwards. If new rows will not have it, every score is "
            "too good.",
            names,
        )


def _hindsight(data: Dataset, reading: Reading) -> Iterator[Finding]:
    if names := tuple(hindsight_features(data, reading.data)):
        subject, them = ("It is", "it") if len(names) == 1 else ("They are", "them")
        yield Finding(
            Fault.HINDSIGHT,
            f"{listing(names)} may be known only afterwards",
            f"{subject} blank just where the outcome is, as if both were filled in together. If new rows "
            f"will not have {them} at the time of the prediction, every score is too good.",
            names,
        )


def _stray_words(data: Dataset, reading: Reading) -> Iterator[Finding]:
    strays = {}
    for name, words in reading.strays.items():
        column = data.columns[reading.data.position(name)]
        if present := [word for word in words if word in column.levels]:
            strays[column.name] = present
    for names in _batches(list(strays)):
        found = listing(dict.fromkeys(word for name in names for word in strays[name]))
        yield Finding(
            Fault.STRAY_WORDS,
            f"Stray words in {listing(names, 3)}",
            f"The cells would be numbers or dates, but were read as text because of {found}.",
            names,
        )


def _placeholders(data: Dataset, reading: Reading, ctx: Context) -> Iterator[Finding]:
    as_read = reading.data
    for mark, names in placeholders(data, ctx).items():
        # A missing mark holds for the whole file, so it is no remedy where the number is also a real value.
        holders = {
            data.names[j]
            for j, values in enumerate(as_read.arrays)
            if mark in as_read.columns[j].levels
            or (as_read.columns[j].kind is Kind.NUMERIC and (values == float(mark)).any())
        }
        if all(name in names or data.column(name).role is Role.IGNORED for name in holders):
            found = np.any([data.values(name) == float(mark) for name in names], axis=0)
            rows = count(int(found.sum()), "row")
            yield Finding(
                Fault.PLACEHOLDER,
                f"{mark} may stand for a missing value",
                f"It lies far from the other values of {listing(names)}, in {rows}. "
                "Taken as a number, it distorts means, scales and most models.",
                tuple(names),
                data.row_ids[found],
                mark,
            )


def _wild_values(data: Dataset, explained: set[str], ctx: Context) -> Iterator[Finding]:
    wild = {
        cells.column.name: cells for cells in survey(data, ctx).wild if cells.column.name not in explained
    }
    for names in _batches(list(wild)):
        found = "; ".join(f"{quoted(name)} is {wild[name].named}" for name in names[:_MOST_SEPARATE_ENTRIES])
        yield Finding(
            Fault.WILD_VALUES,
            f"{listing(names, 3)} {'has a value' if len(names) == 1 else 'have values'} far from the others",
            f"{found}. Check the file for a lost decimal point or another unit.",
            names,
            distinct_ids(np.concatenate([wild[name].row_ids for name in names])),
        )


def _codes(data: Dataset, profiles: Profiles) -> Iterator[Finding]:
    coded = may_hold_codes(data)
    many = [name for name in coded if profiles.distinct[data.position(name)] > _MOST_CODES]
    for names in _batches(many):
        detail = "If the numbers only name rows, people or places, a model can at best memorise them."
        yield Finding(Fault.IDENTIFIER, f"{listing(names, 3)} may hold identifiers", detail, names)
    for names in _batches([name for name in coded if name not in many]):
        detail = "Models now take the numbers as amounts. As a category, each code counts by itself."
        yield Finding(Fault.CODES, f"{listing(names, 3)} may hold codes", detail, names)


def _error_bars(data: Dataset, profiles: Profiles) -> Iterator[Finding]:
    if data.target is None or data.classes or data.sigma is not None or len(data.features) < 2:
        return
    for j, column in enumerate(data.columns):
        usable = column.role is Role.FEATURE and column.kind is Kind.NUMERIC and not profiles.missing[j]
        if usable and profiles.low[j] > 0 and column.name.casefold() in _NAMES_OF_SIGMA:
            yield Finding(
                Fault.ERROR_BARS,
                f"{quoted(column.name)} may be the error bar of {quoted(data.target.name)}",
                "It is a feature now. With the role sigma it says how far each row can be trusted, as a "
                "chi-squared fit needs.",
                (column.name,),
            )


def _rows_without_an_answer(data: Dataset) -> Iterator[Finding]:
    if data.target is not None and (lacking := np.isnan(data.y)).any() and not lacking.all():
        yield Finding(
            Fault.NO_ANSWER,
            f"{count(int(lacking.sum()), 'row')} without a target",
            f"Rows where {quoted(data.target.name)} is missing take no part in training or scoring.",
            (data.target.name,),
            data.row_ids[lacking],
        )


def _duplicates(data: Dataset, profiles: Profiles, structure: Structure, ctx: Context) -> Iterator[Finding]:
    used = np.array([column.role is not Role.IGNORED for column in data.columns])
    if np.log((profiles.distinct + (profiles.missing > 0))[used]).sum() < np.log(len(data)):
        return  # There are more rows than combinations of values, so repeats are how the table counts.
    first = first_copies(data, ctx)
    involved = first != np.arange(len(data))
    if copies := int(involved.sum()):
        involved[first[involved]] = True
        together = "The automatic plan keeps copies in one fold. " if structure.copies else ""
        yield Finding(
            Fault.DUPLICATES,
            f"{count(copies, 'duplicate row')} ({percent(copies / len(data))})",
            f"A duplicate equals an earlier row in every column that is not ignored. {together}Remove them "
            "only if they were entered twice by mistake.",
            row_ids=data.row_ids[involved],
        )


def _imbalance(data: Dataset) -> Iterator[Finding]:
    if leading_metrics(data).imbalanced:
        counts = data.class_counts()
        common, rare = (
            f"{quoted(data.classes[code])} has {count(int(counts[code]), 'row')} "
            f"({percent(counts[code] / counts.sum())})"
            for code in (counts.argmax(), np.where(counts > 0, counts, np.inf).argmin())
        )
        advice = (
            "To catch more of it, move the threshold, or let the costs of the two errors choose one."
            if len(data.classes) == 2
            else "Judge each class by its own recall, and act on the probabilities."
        )
        yield Finding(
            Fault.IMBALANCE,
            "The classes are imbalanced",
            f"{common}, and {rare}. A rare class is seldom the likeliest answer. {advice}",
        )


def _with_telling_blanks(names: list[str], data: Dataset, ctx: Context) -> Iterator[str]:
    if names and data.target is not None and len(rows := data.labelled(ctx)):
        blanks = {name: int(np.isnan(rows.values(name)).sum()) for name in names}
        partly = {name: size for name, size in blanks.items() if 0 < size < len(rows)}
        yield from telling_blanks(partly, rows, _TELLING_Z, ctx)


def _empty_handed(data: Dataset, profiles: Profiles, ctx: Context) -> Iterator[Finding]:
    features = np.array([column.role is Role.FEATURE for column in profiles.columns])
    sparse = features & (2 * profiles.missing > profiles.rows)
    constant = features & ~sparse & (profiles.distinct == 1)
    # Blanks that go with the target are information, and models use them.
    for name in _with_telling_blanks([data.names[j] for j in np.flatnonzero(sparse | constant)], data, ctx):
        sparse[data.position(name)] = constant[data.position(name)] = False
    if names := tuple(profiles.columns[j].name for j in np.flatnonzero(constant)):
        detail = f"There is only one value in {listing(names)}, so there is nothing to learn from."
        yield Finding(Fault.CONSTANT, count(len(names), "constant column"), detail, names)
    if names := tuple(profiles.columns[j].name for j in np.flatnonzero(sparse)):
        share = percent(profiles.missing[sparse].min() / profiles.rows)
        detail = f"{'At least ' * (len(names) > 1)}{share} of the cells are missing in {listing(names)}."
        yield Finding(Fault.MOSTLY_MISSING, count(len(names), "mostly missing column"), detail, names)


def _merged_case(data: Dataset, reading: Reading) -> Iterator[Finding]:
    if names := tuple(data.columns[reading.data.position(name)].name for name in reading.merged):
        yield Finding(
            Fault.MERGED_CASE,
            "Levels were merged by letter case",
            f"In {listing(names)}, spellings that differ only in capitals were read as one level.",
            names,
        )
