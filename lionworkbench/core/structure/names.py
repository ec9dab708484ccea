"""What a column's name suggests. A name never decides alone, except that of a person or an animal."""

import re


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BEINGS = _set(
    "subject subj patient participant person individual respondent customer client user member student pupil "
    "employee player speaker child infant animal mouse rat dog cow chick donor volunteer household "
    "litter brood case worker rater"
)
_KEYS = _set("id ids uuid guid pid sid uid key no nr num number code name identifier")
_SURE_KEYS = _set("id uuid guid pid sid uid mrn identifier")
_CATEGORIES = _set(
    "category type kind class group brand make manufacturer maker product item model genre colour color "
    "city town zip zipcode postcode region area district neighborhood neighbourhood county state country "
    "occupation job industry sector department dept language treatment variety dose condition method breed"
)
_CYCLES = _set("hour hr minute weekday dow month mon season quarter qtr")
_TIMES = _set("t time timestamp datetime date day week month quarter period year yr step yyyymm yyyymmdd")
_TIME_QUALIFIERS = _set("calendar fiscal survey obs observation unix index idx no num number id")
_BIRTHS = _set("birth birthday birthdate born dob bday built founded")


def words(name: str) -> list[str]:
    """The words of a name in lower case: "customerID" has two."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def being_named(name: str) -> str | None:
    """As "patient" for "Patient" and "patient_id", but None for "patient_age"."""
    rest = [word for word in words(name) if word not in _KEYS]
    return (
        next((b for b in (rest[0], rest[0].removesuffix("id")) if b in _BEINGS), None)
        if len(rest) == 1
        else None
    )


def names_a_being(name: str) -> bool:
    return being_named(name) is not None


def names_a_key(name: str) -> bool:
    parts = words(name)
    return bool(parts) and (parts[0] in _SURE_KEYS or parts[-1] in _SURE_KEYS)


def names_a_category(name: str) -> bool:
    """As "city" and "product_id" do, but not "job_ad_id"."""
    return not _CATEGORIES.isdisjoint([word for word in words(name) if word not in _KEYS][-1:])


def names_a_calendar_part(name: str) -> bool:
    return names_a_time(name) or not _CYCLES.isdisjoint(words(name))


def names_a_time(name: str) -> bool:
    """As "year" and "week_no" do, but not "year_built" or "days"."""
    parts = set(words(name))
    return bool(parts & _TIMES) and parts <= _TIMES | _TIME_QUALIFIERS


def names_a_birth(name: str) -> bool:
    """Such a date describes the subject, and does not say when the row was observed."""
    return not _BIRTHS.isdisjoint(words(name))
