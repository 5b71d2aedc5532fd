"""Whether a value is founded: it stands in the conversation or in the spec."""

import re
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from toolkit.reference.calls import Json
from toolkit.reference.context import tokens
from toolkit.reference.registry import Tool
from toolkit.reference.text.dates import calendar_days, relative_days, without_dates
from toolkit.reference.text.numbers import numbers_in
from toolkit.reference.validation import parameter_of, schema_for

ISO_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d).*)?")
CLOCK = re.compile(r"(\d\d?):(\d\d)(?::00)?")
CODE = re.compile(r"[\w.-]*[\d@/_][\w@/.-]*(?<![.-])|[\[{<][\w ]+[\]}>]", re.ASCII)  # A17, [name]


class Known:
    """What the conversation holds. The system prompt's "today" is not a day that anyone chose."""

    def __init__(self, sources: str, system: str, today: date) -> None:
        self.sources, self.system, self.today = sources, system, today
        self.text = f"{sources}\n{system}".lower()

    @cached_property
    def numbers(self) -> set[Decimal]:
        return numbers_in(without_dates(self.text))

    @cached_property
    def days(self) -> set[str]:
        days = {day for _, day in relative_days(self.sources, self.today)}
        days |= calendar_days(self.sources, self.today)
        return set(map(str, days | calendar_days(self.system, self.today) - {self.today}))

    def count(self, text: str) -> int:
        """How often it stands there whole, in any letter case: A17 is not in A1700."""
        whole = rf"(?<![\w@/.-]){re.escape(text.lower())}(?![\w@/]|[.-]\w)"
        return len(
            re.findall(whole if text.isascii() else re.escape(text.lower()), self.text, re.ASCII)
        )


def is_founded(value: Any, known: Known) -> bool:
    """Whether this one value is known, exactly."""
    if isinstance(value, bool | None):
        return True
    if isinstance(value, int | float):
        return Decimal(str(value)) in known.numbers
    if day := ISO_DAY.fullmatch(value):
        return day[1] in known.days and is_founded(day[2], known)
    if time := CLOCK.fullmatch(value):  # 15:00 is "3pm"
        hour, minute = int(time[1]), int(time[2])
        return bool({hour, hour % 12 or 12} & known.numbers) and minute in known.numbers | {0}
    return known.count(value) > 0


def is_reworded(value: Any, known: Known) -> bool:
    """Whether it is text in the model's own words, on what was said, with no new figure or id."""
    if not isinstance(value, str) or CODE.fullmatch(value) or ISO_DAY.match(value):
        return False
    codes = CODE.findall(CLOCK.sub(" ", without_dates(value).replace(",", "")))
    new = [c for c in codes if not known.count(c) and not {*numbers_in(c)} & known.numbers]
    return not new and not set(tokens(value)).isdisjoint(tokens(known.sources))


def is_fair_guess(value: Any, known: Known) -> bool:
    """For a read, which does no harm: whether it could be worked out or translated."""
    if ISO_DAY.match(str(value)):
        return bool(known.days)
    translated = not CODE.search(str(value)) and str(value).isascii() != known.sources.isascii()
    return translated or isinstance(value, str) and bool(numbers_in(value) & known.numbers)


def leaves(value: Any, schema: Json, root: Json) -> list[Any]:
    """The plain values within a value, less those that its schema offers."""
    schema = schema_for(schema, root)
    if value in schema.get("enum", []) or value in (schema.get("default"), schema.get("const")):
        return []
    if isinstance(value, dict):
        parts = schema.get("properties", {})
        return [leaf for k, v in value.items() for leaf in leaves(v, parts.get(k), root)]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, schema.get("items"), root)]
    return [value]


def unfounded(tool: Tool, arguments: Json, known: Known) -> list[str]:
    """The names of the arguments whose values nobody gave, in the order of `arguments`."""
    tests = (
        [is_founded, is_reworded] if tool.side_effect else [is_founded, is_reworded, is_fair_guess]
    )
    names = []
    for name, value in arguments.items():
        schema = parameter_of(tool, name)
        if name not in tool.parameters.get("required", []):
            described = Known(schema.get("description", ""), "", known.today)  # "Leave out for 1"
            if not tool.side_effect or not value or described.count(str(value)):
                continue
        if not all(
            any(test(leaf, known) for test in tests)
            for leaf in leaves(value, schema, tool.parameters)
        ):
            names.append(name)
    return names
