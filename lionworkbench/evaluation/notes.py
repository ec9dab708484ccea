"""Merges the notes of many folds into a few."""

import re
from collections import Counter
from collections.abc import Sequence

from lionworkbench.core.extent import OUTSIDE_NOTE
from lionworkbench.core.wording import count

_MOST_NOTES = 8
_PARTICULARS = re.compile(r"(?:(?<!\w)'[^']*'|\d[\d.,e+-]*)(?:, | and | more| rows?\b)*")


def pool_outside_notes(folds: Sequence[Sequence[str]], rows: int) -> tuple[list[list[str]], tuple[str, ...]]:
    """The folds' other notes, and one for all `rows` outside the training range, with a fold's cells."""
    told = [note for notes in folds for note in notes if note.startswith(OUTSIDE_NOTE)]
    others = [[note for note in notes if note not in told] for notes in folds]
    if not told:
        return others, ()
    example = "For example, " * (len(told) > 1) + told[0].partition(". ")[2]
    return others, (f"{OUTSIDE_NOTE}: {count(rows, 'tested row')}. {example}",)


def merge_notes(folds: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """A note of every fold stands as it is. Of those that differ only in names and numbers, one stands."""
    folds_with = Counter(note for notes in folds for note in notes)
    merged = [note for note, n in folds_with.items() if n == len(folds)]
    kinds: dict[str, list[tuple[int, str]]] = {}
    for index, notes in enumerate(folds):
        for note in notes:
            if folds_with[note] < len(folds):
                kinds.setdefault(re.sub("#+", "#", _PARTICULARS.sub("#", note)), []).append((index, note))
    for found in kinds.values():
        where = f"{len({index for index, _ in found}):,} of {len(folds):,} folds"
        same = len({note for _, note in found}) == 1
        merged.append(f"In {where}: {found[0][1]}" if same else f"In {where}, for example: {found[0][1]}")
    if len(merged) > _MOST_NOTES + 1:
        merged[_MOST_NOTES:] = [f"Training gave {count(len(merged) - _MOST_NOTES, 'more note')}."]
    return tuple(merged)
