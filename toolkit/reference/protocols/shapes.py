"""Which JSON values are calls. Every model family has its own words for the same two things."""

from collections.abc import Collection
from typing import Any

from toolkit.reference.calls import Call, Json, ParseError
from toolkit.reference.protocols.scanner import Scanner

NAME = ("name", "tool", "tool_name", "function", "function_name", "action")
ARGUMENTS = ("arguments", "parameters", "args", "params", "input", "tool_input", "action_input")
ENVELOPE = ("tool_calls", "tool_call", "function_call", "functioncall", "function", "calls")
HARMLESS = ("id", "call_id", "tool_call_id", "type", "index", "thought", "reasoning", "reason")
NOT_A_CALL = ("description", "result", "output", "response", "content")  # a definition, or a report


def calls_in(value: Any, tool_names: Collection[str], tagged: bool) -> list[Call]:
    """The calls that a value stands for. Outside tags, what names no known tool is only data."""
    if tagged and isinstance(value, str):  # the whole call, encoded once more
        value = read_arguments(value)
    if isinstance(value, list) and value:
        found = [calls_in(item, tool_names, tagged) for item in value]
        if any(found) and not all(found):
            raise ParseError("The list mixes calls with something else.")
        return [call for calls in found for call in calls]
    fields = {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
    names = [fields.pop(key) for key in NAME if isinstance(fields.get(key), str)]
    if not names:
        inner = [fields[key] for key in ENVELOPE if isinstance(fields.get(key), dict | list)]
        if len(inner) == 1 and not fields.keys() & ARGUMENTS:
            return calls_in(inner[0], tool_names, tagged)
        if tagged and len(fields) == 1 and (name := next(iter(value))) in tool_names:
            return [Call(name, read_arguments(value[name]))]
        if tagged:
            raise ParseError('A call needs a "name" and "arguments".')
        return []
    name = names[0].removeprefix("functions.").replace("\\_", "_")  # as Markdown escapes it
    given = [fields.pop(key) for key in ARGUMENTS if key in fields]
    strays = [key for key in fields if key not in HARMLESS]
    if not tagged and (name not in tool_names or fields.keys() & NOT_A_CALL or not given + strays):
        return []
    if strays:  # most likely an argument that fell out of its object
        raise ParseError(f'{strays[0]!r} is outside "arguments".')
    if (
        not name
        or len(set(names)) > 1
        or len(given) > 1
        or len(value) > len({k.lower() for k in value})
    ):
        raise ParseError('A call needs one "name" and one "arguments".')
    return [Call(name, read_arguments(given[0] if given else None))]


def read_arguments(given: Any) -> Json:
    """Arguments as a dict: from an object, from nothing, or from a string that holds an object."""
    for _ in range(2):  # a server may encode a string that the model had already encoded
        if isinstance(given, str):
            text = given.strip().removeprefix("```json").strip("`")
            # Read one level down, where the end of the text closes nothing.
            scanner = Scanner(text)
            given = scanner.value(depth=1) if scanner.peek() else None
            while scanner.take("}"):
                pass
            if scanner.peek():
                raise scanner.fail("the end of the arguments")
    if given is not None and not isinstance(given, dict):
        raise ParseError("The arguments must be a JSON object.")
    return given or {}
