"""Which of two classes is the positive one."""

import re
from dataclasses import replace

import numpy as np

from lionworkbench.core.schema import Column, Role
from lionworkbench.numerics.arrays import Floats

_YES = ("yes", "true", "1", "1.0", "1,0", "+1", "y", "positive")
_AFFIRMING = "pos|present|detected|reactive|[+]|ja|oui|si|sí|sì|sim|да|是|wahr|vrai|vero"
_EVENTS = (
    "abnormal|affected|anomal(?:y|ous)|attack|bad|bankrupt|cancer|case|churn(?:ed)?|dead|death|deceased|died|"
    "default(?:ed)?|defect(?:ive)?|diseased?|event|fault[y]?|fraud(?:ulent)?|ill|infected|malicious|malignant|"
    "patient|relapsed?|sick|spam|tumou?r"
)
_ORDINARY = (
    "alive|benign|censored|clean|control|current|fully paid|genuine|good|ham|health[y]?|legit(?:imate)?|"
    "living|normal|ok|paid|repaid|retained|safe|stayed|well"
)
_DENYING = "no|not|non|none|never|without|neg|negative|absent|absence|false|nein|нет|否|falsch|faux|falso"
_STRENGTHS = (
    # "No disease" and "disease-free" deny what they name, so denial is looked for first.
    (-2, re.compile(rf"(?:.* )?(?:{_DENYING})(?: .*)?|.+ free|-|0|0[.,]0")),
    (2, re.compile(rf"(?:.* )?(?:{_AFFIRMING}|positive|presence|yes)")),
    (1, re.compile(rf"(?:.* )?(?:{_EVENTS})(?: .*)?")),
    (-1, re.compile(rf"(?:{_ORDINARY})(?: .*)?")),
)
_LETTER_PAIRS = {("f", "t"): "t", ("n", "p"): "p", ("j", "n"): "j"}


def with_positive_class(column: Column, values: Floats) -> Column:
    """Settles the positive class once, so that it cannot differ from fold to fold."""
    if column.role is not Role.TARGET or len(column.levels) != 2:
        return column if column.positive is None else replace(column, positive=None)
    if column.positive in column.levels:
        return column
    by_folded = {level.casefold(): level for level in column.levels}
    named = next((by_folded[word] for word in _YES if word in by_folded), None)
    if named is None and not column.first_rules:
        named = _by_meaning(*column.levels)
    rarer = column.levels[int(np.count_nonzero(values == 1) <= np.count_nonzero(values == 0))]
    return replace(column, positive=rarer if named is None else named)


def _by_meaning(one: str, other: str) -> str | None:
    """The label that names the finding, where the other names its absence or the ordinary state."""
    first, second = _spaced(one), _spaced(other)
    if letter := _LETTER_PAIRS.get((min(first, second), max(first, second))):
        return one if first == letter else other
    lead = _strength(first, second) - _strength(second, first)
    return None if not lead else one if lead > 0 else other


def _spaced(label: str) -> str:
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label[:100]).casefold()
    return " ".join(re.findall(r"[^\W_]+", label)) if any(map(str.isalpha, label)) else label


def _strength(label: str, other: str) -> int:
    if label in (f"non{other}", f"no{other}", f"not{other}"):
        return -2
    return next((strength for strength, words in _STRENGTHS if words.fullmatch(label)), 0)
