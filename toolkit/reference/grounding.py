"""Whether a call's arguments came from the user or from a result, and not from thin air."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from toolkit.numerals import NUMBER, to_number
from toolkit.reference.calls import Json
from toolkit.reference.registry import Tool
from toolkit.reference.traits import VAGUE
from toolkit.reference.validation import coerce, schema_for


def given(tool: Tool, name: str, sources: Sequence[str]) -> set[str]:
    """The values that the sources offer for one parameter."""
    detail = tool.traits.details.get(name)
    return {value for text in sources for value in detail.find(text)} if detail else set()


def invented(tool: Tool, arguments: Json, sources: Sequence[str]) -> list[str]:
    """The arguments that no source holds. A read may guess at what was left vague."""
    found = []
    for name, value in arguments.items():
        detail = tool.traits.details.get(name)
        if not detail:
            schema = schema_for(tool, name)
            sound = not tool.side_effect or _stands_in(sources, value, schema)
        elif value == detail.default:
            sound = True
        else:
            known = given(tool, name, sources)
            guessable = VAGUE in known and not tool.side_effect
            sound = guessable or detail.find(str(value)) - {VAGUE} <= known
        if not sound:
            found.append(name)
    return found


def _stands_in(sources: Sequence[str], value: Any, schema: Any = None) -> bool:
    """With nothing known of a parameter, a name, an id or a number must have been said as it is.
    An option, a flag, a default and a whole sentence are the model's to choose."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, bool | None) or "enum" in schema or value == schema.get("default"):
        return True
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return all(_stands_in(sources, item, schema.get("items")) for item in items)
    text = " ".join(sources).lower()
    if isinstance(value, int | float):
        written = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text))
        return abs(value) in {*map(float, written), *map(to_number, re.findall(NUMBER, text))}
    prose = len(value.split()) >= 4 or len(re.findall("[\u4e00-\u9fff]", value)) >= 8
    return prose or value.lower() in text


def mendable(tool: Tool, name: str) -> bool:
    """The only address in a conversation need not be the recipient's, so that is always asked."""
    detail = tool.traits.details.get(name)
    return bool(detail and (detail.worked_out or not tool.side_effect))


def settled(tool: Tool, arguments: Json, sources: Sequence[str]) -> Json:
    """The arguments, with a slip put right where the sources leave exactly one value for it."""
    mended = dict(arguments)
    for name in invented(tool, arguments, sources):
        if not mendable(tool, name):
            continue
        default, values = tool.traits.details[name].default, given(tool, name, sources)
        if len(values) == 1 and VAGUE not in values and name not in lacking(tool, sources):
            mended[name] = values.pop()
        elif not values and default is not None:
            mended[name] = default
    return coerce(tool, mended) if mended != arguments else arguments


def lacking(tool: Tool, sources: Sequence[str]) -> list[str]:
    """The required parameters that the sources cannot fill: a flight needs two cities."""
    details = tool.traits.details
    required = [name for name in tool.parameters.get("required", []) if name in details]
    needed = Counter(details[name].find for name in required)
    found = {name: given(tool, name, sources) for name in required}
    return [
        name
        for name, values in found.items()
        if VAGUE not in values and len(values) < needed[details[name].find]
    ]


def identity(tool: Tool, arguments: Json) -> tuple[object, ...]:
    """Equal for two calls that do the same thing, however each spells it."""
    details = tool.traits.details
    values = {name: detail.default for name, detail in details.items()} | arguments
    forms = {
        name: sorted(details[name].find(str(value))) or (None if tool.side_effect else value)
        if name in details
        else value
        for name, value in values.items()
    }
    return tool.name, repr(sorted(forms.items()))
