"""Numbers, counts and lists as they appear in messages and tables."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable

UNDEFINED = "–"
_PASSWORD = re.compile(r"(?<=\w\w:)(/{1,2}[^:/\s]*:).*(?=@)|([?&](?:password|passwd|pwd)=).*", re.I | re.S)
# The brackets of "log(income)" and "age=(missing)" hold no remark.
_REMARK = re.compile(r"(?:(?<![=\s])\s+|(?<=\w{5}))[(\[][^=]{0,200}[)\]]\s*$")
_LONGEST_WHOLE_NAME = 16


def number(value: float | None, digits: int = 4) -> str:
    """A result to `digits` significant digits. Whole digits are never rounded away."""
    if value is None or math.isnan(value):
        return UNDEFINED
    rounded = f"{value + 0.0:.{digits}g}"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(float(rounded)) < 1e15 else rounded


def amount(value: float | None) -> str:
    """Money or a quantity, as it is said: 0.35, 12.50, 1,480 and 23.4 million."""
    if value is None or not math.isfinite(value):
        return number(value)
    for size, name in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if 0.9995 * size <= abs(value) < 1e15:
            return f"{value / size:.3g} {name}"
    if 0.1 <= abs(value) < 99.995 and value != round(value):
        return f"{value:.2f}"
    return number(value, 3)


def score(value: float | None) -> str:
    """A metric to three decimals, so that a column of them lines up; a large or tiny one as `number`."""
    if value is not None and (abs(value) < 1e-12 or 0.01 <= abs(value) < 10):
        return f"{round(value, 3) + 0.0:.3f}"
    return number(value, 2 if value is not None and abs(value) < 0.01 else 4)


def exact_number(value: float) -> str:
    """The shortest text that reads back as the same number: 3, not 3.0."""
    return repr(float(value) + 0.0).removesuffix(".0")


def count(amount: int, noun: str, plural: str = "") -> str:
    """As in "1 row" and "2,500 rows"."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def quoted(text: str, longest: int = 60) -> str:
    """A user's text inside a message."""
    text = masked(text[:10_000])
    return f"'{text if len(text) <= longest else text[: longest - 1] + '…'}'"


def masked(text: str) -> str:
    """The text with stars for what could be the password in a URL."""
    return _PASSWORD.sub(r"\1\2***", text)


def listing(texts: Iterable[str], most: int = 5) -> str:
    """As in "'a', 'b' and 3 more"."""
    every = list(texts)
    shown = [quoted(text) for text in every[:most]]
    if len(every) > most:
        shown.append(f"{len(every) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Long names without their remarks in brackets, wherever that still tells them apart."""
    cut = {n: (_REMARK.sub("", n) if len(n) > _LONGEST_WHOLE_NAME else "") or n for n in names}
    shorts = Counter(cut.values())
    return {name: short if shorts[short] == 1 else name for name, short in cut.items()}


def shortener(names: Iterable[str]) -> Callable[[str], str]:
    """A function that puts the short names into a sentence."""
    short = {name: brief for name, brief in short_names(names).items() if brief != name}

    def shortened(sentence: str) -> str:
        for name in sorted((name for name in short if name in sentence), key=len, reverse=True):
            sentence = sentence.replace(name, short[name])
        return sentence

    return shortened


def suggestion(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists them."""
    by_folded = {name.casefold(): name for name in valid}
    nearest = difflib.get_close_matches(wrong[:200].casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {quoted(by_folded[nearest[0]])}?"
    return f"The choices are {listing(by_folded.values(), most=25)}." if by_folded else "There are none."
