"""When two requests mean the same, and how two that don't differ."""

import difflib
import json
from collections.abc import Iterable
from typing import Any

from toolkit.models.model import Json

DEFAULTS = [
    ("stream", False),
    ("tool_choice", "auto"),
    ("parallel_tool_calls", True),
    ("strict", False),
]
CONTEXT = 60  # characters shown on each side of a difference


def meaning(request: Json) -> Json:
    """The request without what a model cannot see: call ids, defaults, JSON's layout."""
    numbers: dict[str, int] = {}
    messages = []
    for message in request.get("messages", []):
        kept = {key: value for key, value in message.items() if value not in (None, "")}
        if message.get("role") == "tool":
            kept["tool_call_id"] = numbers.get(message.get("tool_call_id"), "unknown")
            kept["content"] = _parsed(message.get("content"))
        if calls := message.get("tool_calls"):
            numbers = {call.get("id"): number for number, call in enumerate(calls)}
            functions = [call.get("function", {}) for call in calls]
            kept["tool_calls"] = [[f.get("name"), _parsed(f.get("arguments"))] for f in functions]
        messages.append(kept)
    settings = {k: v for k, v in request.items() if v is not None and (k, v) not in DEFAULTS}
    if tools := request.get("tools"):
        settings["tools"] = [
            tool
            | {"function": {k: v for k, v in tool["function"].items() if (k, v) not in DEFAULTS}}
            for tool in tools
            if "function" in tool
        ]
    return settings | {"messages": messages}


def key(request: Json) -> str:
    return _text(meaning(request))


def difference(request: Json, recorded: Iterable[Json]) -> str:
    """The first place where a request leaves the recorded one that it follows longest."""
    yours = _parts(request)

    def likeness(parts: list[tuple[str, str]]) -> tuple[int, float]:
        at = _first_difference(yours, parts)
        return at, difflib.SequenceMatcher(None, yours[at][1], parts[at][1]).quick_ratio()

    nearest = max(map(_parts, recorded), key=likeness, default=None)
    if nearest is None:
        return "The recording is empty."
    at = _first_difference(yours, nearest)
    (place, mine), (other_place, theirs) = yours[at], nearest[at]
    start = max(0, _first_difference(mine, theirs) - CONTEXT)
    mine, theirs = ("..." * bool(start) + t[start : start + 3 * CONTEXT] for t in (mine, theirs))
    return (
        f"It first differs from the nearest recorded request in {place or other_place}:\n"
        f"  yours:    {mine}\n  recorded: {theirs}"
    )


def _parts(request: Json) -> list[tuple[str, str]]:
    rest = meaning(request)
    messages, tools = rest.pop("messages"), rest.pop("tools", None)
    return [
        ("the model or its settings", _text(rest)),
        ("the tools", _text(tools)),
        *((f"messages[{index}]", _text(message)) for index, message in enumerate(messages)),
        ("", "(no such message)"),
    ]


def _first_difference(left: Any, right: Any) -> int:
    shared = min(len(left), len(right)) - 1
    return next((at for at in range(shared) if left[at] != right[at]), shared)


def _parsed(text: Any) -> Any:
    try:
        return {"json": json.loads(text)}
    except (TypeError, ValueError):
        return text


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
