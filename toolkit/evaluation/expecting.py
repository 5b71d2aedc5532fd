"""What a case expects of an argument: one value, or any that fits a matcher."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolkit.evaluation import facts


@dataclass(frozen=True)
class Contains:
    """Free text, such as an email's body, which must hold each fact in one of its wordings."""

    contains: list[list[str]]


@dataclass(frozen=True)
class AnyOf:
    options: list[Any]


@dataclass(frozen=True)
class Like:
    """This text, whatever its letter case, spacing and separators."""

    text: str


class Partly(dict[str, Any]):
    """An object with a matcher in it. As with a call's arguments, only the keys it names count."""


def expectation(value: Any, read: Callable[[Any], Any] = lambda value: value) -> Any:
    """A value of a case file. `read` gives a plain one as its tool understands it."""
    matcher = (
        len(value) == 1 and next(iter(value)).strip().lower() if isinstance(value, dict) else ""
    )
    if matcher not in ("contains", "any_of", "like"):
        inner = _inside(value)
        return read(value) if inner == value else inner
    (given,) = value.values()
    if matcher == "like":
        return Like(str(given))
    items = given if isinstance(given, list) else [given]
    if matcher == "any_of" and items:
        return AnyOf([expectation(item, read) for item in items])
    wordings = [[str(w) for w in (i if isinstance(i, list) else [i])] for i in items]
    if matcher == "any_of" or not all(fact and all(map(str.strip, fact)) for fact in wordings):
        raise ValueError(f"{matcher} holds something empty")
    return Contains(wordings)


def _inside(value: Any) -> Any:
    if isinstance(value, dict):
        return Partly({key: expectation(item) for key, item in value.items()})
    return list(map(expectation, value)) if isinstance(value, list) else value


def fits(expected: Any, actual: Any) -> bool:
    match expected:
        case Contains(wanted):
            return all(facts.holds(str(actual), fact) for fact in wanted)
        case AnyOf(options):
            return any(fits(option, actual) for option in options)
        case Like(text):
            return isinstance(actual, str) and _bare(text) == _bare(actual)
        case Partly() if isinstance(actual, dict):
            return all(fits(item, actual.get(key)) for key, item in expected.items())
        case dict() if isinstance(actual, dict):
            return all(fits(expected.get(key), actual.get(key)) for key in expected | actual)
        case list() if isinstance(actual, list):
            return len(expected) == len(actual) and all(map(fits, expected, actual))
    if isinstance(expected, bool) != isinstance(actual, bool):  # True is not 1
        return False
    if {type(expected), type(actual)} in ({float}, {float, int}):
        return math.isclose(expected, actual, rel_tol=1e-9)
    return bool(expected == actual)


def _bare(text: str) -> str:
    return re.sub(r"[\s,./_*^-]", "", text).lower().replace("'", '"')
