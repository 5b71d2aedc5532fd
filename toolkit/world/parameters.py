"""Kinds of parameter: the schema that a model sees, and how the tool reads a value."""

import datetime as dt
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolkit.errors import ToolError
from toolkit.world.calculator import calculate
from toolkit.world.places import find_city

TODAY = dt.date(2027, 3, 10)
LAST_DAY = TODAY + dt.timedelta(days=60)


@dataclass(frozen=True)
class Parameter:
    schema: dict[str, Any]
    read: Callable[[Any], Any]  # gives the one form of a value, or raises ToolError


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


def text(description: str, read: Callable[[Any], Any] = _text) -> Parameter:
    return Parameter({"type": "string", "description": description}, read)


def city(description: str) -> Parameter:
    return text(description, _city)


def day(description: str) -> Parameter:
    return text(description, _day)


def address(description: str) -> Parameter:
    return text(description, _address)


def expression(description: str) -> Parameter:
    return text(description, lambda value: calculate(_text(value)))


def count(description: str) -> Parameter:
    def read(value: Any) -> int:
        if type(value) not in (int, float) or value < 1 or value % 1:
            raise ToolError(f"Expected a whole number from 1 up, not {value!r}.")
        return int(value)

    schema = {"type": "integer", "minimum": 1, "description": description}
    return Parameter(schema, read)


def choice(*options: str) -> Parameter:
    def read(value: Any) -> str:
        if (option := _text(value).lower()) not in options:
            raise ToolError(f"Expected one of {', '.join(options)}, not {value!r}.")
        return option

    return Parameter({"type": "string", "enum": list(options)}, read)
