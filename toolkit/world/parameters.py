"""Kinds of parameter: the schema that a model sees, and how the tool reads a value."""

import datetime as dt
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolkit.errors import ToolError
from toolkit.world import mentions
from toolkit.world.calculator import calculate
from toolkit.world.places import find_city

TODAY = dt.date(2027, 3, 10)
LAST_DAY = TODAY + dt.timedelta(days=60)


@dataclass(frozen=True)
class Parameter:
    schema: dict[str, Any]
    read: Callable[[Any], Any]  # gives the one form of a value, or raises ToolError
    find: Callable[[str], set[str]] | None = None  # the values of this kind that a text mentions
    questions: tuple[str, ...] = ()  # how to ask for it, in English and in Chinese
    worked_out: bool = False  # from what the user said, as a date or a count is


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ToolError("Expected a string that is not empty.")
    return value.strip()


def _city(value: Any) -> str:
    if name := find_city(_text(value)):
        return name
    raise ToolError(f"Unknown city {value!r}.")


def _day(value: Any) -> str:
    try:
        day = dt.date.fromisoformat(_text(value))
    except ValueError:
        raise ToolError(f"{value!r} is not a date. Write YYYY-MM-DD; today is {TODAY}.") from None
    if not TODAY <= day <= LAST_DAY:
        raise ToolError(f"{day} is not between today, {TODAY}, and {LAST_DAY}.")
    return str(day)


def _address(value: Any) -> str:
    if not re.fullmatch(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", _text(value)):
        raise ToolError(f"{value!r} is not an email address.")
    return _text(value).lower()


def text(description: str, *questions: str) -> Parameter:
    """Free text. The words are the model's to choose, but not the figures."""
    schema = {"type": "string", "description": description}
    return Parameter(schema, _text, mentions.message, questions)


def city(description: str, *questions: str) -> Parameter:
    return Parameter(text(description).schema, _city, mentions.cities, questions)


def day(description: str, *questions: str) -> Parameter:
    return Parameter(text(description).schema, _day, mentions.days, questions, worked_out=True)


def address(description: str, *questions: str) -> Parameter:
    return Parameter(text(description).schema, _address, mentions.addresses, questions)


def expression(description: str, *questions: str) -> Parameter:
    return Parameter(
        text(description).schema,
        lambda value: calculate(_text(value)),
        mentions.operands,
        questions,
    )


def count(
    description: str, *questions: str, find: Callable[[str], set[str]] = mentions.numbers
) -> Parameter:
    def read(value: Any) -> int:
        if type(value) not in (int, float) or value < 1 or value % 1:
            raise ToolError(f"Expected a whole number from 1 up, not {value!r}.")
        return int(value)

    schema = {"type": "integer", "minimum": 1, "description": description}
    return Parameter(schema, read, find, questions, worked_out=True)


def choice(*options: str) -> Parameter:
    def read(value: Any) -> str:
        if (option := _text(value).lower()) not in options:
            raise ToolError(f"Expected one of {', '.join(options)}, not {value!r}.")
        return option

    return Parameter({"type": "string", "enum": list(options)}, read)
