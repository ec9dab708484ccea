"""Writes the usual limits and costs as formulas, and shortens formulas for a narrow list."""

import math
from collections.abc import Mapping, Sequence

from lionworkbench.core.errors import SpecError
from lionworkbench.core.wording import exact_number, quoted
from lionworkbench.tables.formulas.tokens import Token, TokenKind, in_quotes, spelled, tokens_of

_SIGNS = {"<=": "≤", ">=": "≥", "*": "×"}


def total_formula(names: Sequence[str]) -> str:
    return " + ".join(map(spelled, names))


def ratio_formula(above: Sequence[str], below: Sequence[str]) -> str:
    return " / ".join(f"({total_formula(n)})" if len(n) > 1 else total_formula(n) for n in (above, below))


def bounded_formula(quantity: str, least: float | None, most: float | None) -> str:
    if least is not None and most is not None:
        if least > most:
            raise SpecError("The least value must not be above the greatest.")
        if least == most:
            return f"{quantity} = {exact_number(least)}"
        return f"{exact_number(least)} <= {quantity} <= {exact_number(most)}"
    if least is not None:
        return f"{quantity} >= {exact_number(least)}"
    if most is not None:
        return f"{quantity} <= {exact_number(most)}"
    raise SpecError("Give the least value, the greatest, or both.")


def comparison_formula(name: str, sign: str, value: float | str) -> str:
    return f"{spelled(name)} {sign} {in_quotes(value) if isinstance(value, str) else exact_number(value)}"


def forbidding_formula(first: str, second: str) -> str:
    return f"not ({first} and {second})"


def cost_formula(prices: Mapping[str, float]) -> str:
    return " + ".join(f"{exact_number(price)} * {spelled(name)}" for name, price in prices.items())


def prices_in(formula: str) -> dict[str, float] | None:
    """The prices from which `cost_formula` writes exactly this formula, if there are any."""
    tokens, prices = tokens_of(formula), dict[str, float]()
    for place, token in enumerate(tokens):
        if _is_name(token) and place >= 2 and tokens[place - 2].kind is TokenKind.NUMBER:
            sign = -1 if place >= 3 and tokens[place - 3].is_mark("-") else 1
            prices[token.value] = sign * _plain_number(tokens[place - 2].value)
    return prices if prices and cost_formula(prices) == formula else None


def names_in(formula: str) -> set[str]:
    return {token.value for token in tokens_of(formula) if _is_name(token)}


def formula_in_brief(formula: str, short: Mapping[str, str]) -> str:
    """For reading only, since it may be no formula any more."""
    for token in reversed(tokens_of(formula)):
        if _is_name(token) or token.is_mark(*_SIGNS):
            new = short.get(token.value, token.value) if _is_name(token) else _SIGNS[token.value]
            formula = formula[: token.start] + new + formula[token.end :]
    return formula


def sentence_in_brief(sentence: str, short: Mapping[str, str]) -> str:
    """A message may hold a name as a formula spells it, in quotes, or bare."""
    for name in sorted((name for name in short if short[name] != name), key=len, reverse=True):
        sentence = sentence.replace(spelled(name), short[name]).replace(quoted(name), quoted(short[name]))
        sentence = sentence.replace(name, short[name])
    return sentence


def _is_name(token: Token) -> bool:
    return token.kind in (TokenKind.NAME, TokenKind.COLUMN)


def _plain_number(text: str) -> float:
    return math.nan if text.endswith("%") else float(text)
