"""What the options of suggest say about inputs, goals and rules."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lionworkbench.core.errors import DataError, SpecError
from lionworkbench.core.wording import quoted, short_names, suggestion
from lionworkbench.optimize.goals import Goal
from lionworkbench.optimize.region.rules import KINDS, Rule
from lionworkbench.optimize.space import Input, typed_amount, typed_number, typed_setting

_FORMS = {
    "--bounds": "NAME=LOW:HIGH, with :integer, :real, :log or :linear after it if need be, or NAME=A,B,C",
    "--hold": "NAME=VALUE",
    "--step": "NAME=STEP",
    "--objective": "NAME=max, NAME=min, or NAME=VALUE for a value to hit",
    "--formula": "NAME=FORMULA",
}
_MANNERS = {
    "integer": {"whole": True},
    "real": {"whole": False},
    "log": {"log": True},
    "linear": {"log": False},
}
_AIMS = {f"{aim}{ending}": aim for aim in ("max", "min") for ending in ("", "imize", "imise", "imum")}


@dataclass(frozen=True)
class SearchWishes:
    """Each by the name of its input or goal, as it was typed."""

    bounds: Mapping[str, str]
    holds: Mapping[str, str]
    steps: Mapping[str, str]
    objectives: Mapping[str, str]
    formulas: Mapping[str, str]

    @classmethod
    def of(cls, options: Namespace) -> "SearchWishes":
        wishes = cls(*(_by_name(getattr(options, option[2:]), option) for option in _FORMS))
        if not (options.minimize or options.maximize or wishes.objectives):
            raise SpecError(
                "Say what to look for: --minimize, --maximize, or --objective NAME=max|min|VALUE."
            )
        for name in wishes.formulas.keys() - wishes.objectives.keys():
            raise SpecError(f"Say what to do with the formula {quoted(name)}, as in --objective {name}=min.")
        return wishes

    @property
    def inputs(self) -> list[str]:
        return list({**self.bounds, **self.holds, **self.steps})

    def goal(self, name: str, formula: str = "") -> Goal:
        text = self.objectives[name].strip()
        if aim := _AIMS.get(text.lower()):
            return Goal(name, aim, formula=formula)
        value = typed_number(text, f"The objective of {quoted(name)}, unless it is max or min,")
        return Goal(name, "value", value, formula)

    def input(self, guessed: Input, unseen: bool) -> Input:
        """`unseen` if the table has no value of it."""
        name = guessed.name
        bounds, hold = self.bounds.get(name), self.holds.get(name)
        if bounds is not None:
            guessed = _bounded(guessed, bounds, unseen)
        elif unseen and hold is None:
            raise DataError(f"{quoted(name)} has no values to take its bounds from. Give --bounds for it.")
        if name in self.steps:
            step = typed_number(self.steps[name], f"The step of {quoted(name)}")
            if step <= 0:
                raise SpecError(f"The step of {quoted(name)} must be above 0.")
            whole = guessed.whole and (step.is_integer() or "integer" in (bounds or ""))
            guessed = replace(guessed, step=step, whole=whole)
        if hold is None:
            return guessed
        if unseen and bounds is None and hold[0].isalpha():
            return Input(name, levels=(hold,))
        return replace(guessed, fixed=typed_setting(replace(guessed, whole=False), hold))

    def overrule(self, rule: Rule) -> bool:
        """Whether the bounds ask for numbers between the steps that the table has."""
        bounds = self.bounds.get(rule.names[0], "")
        return rule.kind == "step" and (":real" in bounds or ("." in bounds and rule.step.is_integer()))


def _by_name(texts: Sequence[str], option: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = text.partition("=") if option == "--formula" else text.rpartition("=")
        if option in ("--formula", "--objective"):
            name = name.strip()
        if not name or not value:
            raise SpecError(f"Cannot read {option} {quoted(text)}. Write {_FORMS[option]}.")
        if name in found:
            raise SpecError(f"{option} names {quoted(name)} twice.")
        found[name] = value
    return found


def _bounded(guessed: Input, text: str, unseen: bool) -> Input:
    name = quoted(guessed.name)
    if ":" not in text and (guessed.levels or (unseen and "," in text)):
        return Input(guessed.name, levels=tuple(level.strip() for level in text.split(",")))
    if guessed.levels:
        raise SpecError(f"{name} holds categories, so its bounds are a list, as in NAME=A,B,C.")
    low, high, *manners = text.split(":") if ":" in text else ("", "", "")
    if any(manner not in _MANNERS for manner in manners):
        raise SpecError(f"Cannot read the bounds {quoted(text)} of {name}. Write {_FORMS['--bounds']}.")
    ends = [typed_amount(guessed, end, f"Each bound of {name}") for end in (low, high)]
    manner = {"whole": guessed.whole and "." not in low + high, "log": guessed.log and ends[0] > 0}
    for word in manners:
        manner |= _MANNERS[word]
    return Input(guessed.name, ends[0], ends[1], manner["whole"], manner["log"], date=guessed.date)


def brief_keys(rules: Sequence[Rule]) -> dict[str, str]:
    """For each rule's key, a shorter one that `--lift` takes too."""
    short = short_names(dict.fromkeys(rule.names[0] for rule in rules))
    return {rule.key: f"{rule.kind}:{short[rule.names[0]]}" for rule in rules}


def lifted_keys(texts: Sequence[str], rules: Sequence[Rule]) -> tuple[str, ...]:
    """A kind may match no rule, so that one command suits any table."""
    brief, keys = brief_keys(rules), list[str]()
    for text in texts:
        found = [rule.key for rule in rules if text in ("all", rule.kind, rule.key, brief[rule.key])]
        if not found and text not in ("all", *KINDS):
            hint = suggestion(text, ["all", *brief.values()])
            raise SpecError(f"The table has no rule called {quoted(text)}. {hint}")
        keys += found
    return tuple(keys)
