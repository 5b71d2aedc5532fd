"""When two requests mean the same, and how two that don't differ."""

import difflib
import json
from collections.abc import Iterable
from typing import Any

from toolkit.language import tr
from toolkit.models import apis
from toolkit.models.apis import Json

DEFAULTS = [
    ("stream", False),
    ("tool_choice", "auto"),
    ("parallel_tool_calls", True),
    ("strict", False),
]
CONTEXT = 60  # characters shown on each side of a difference


def meaning(request: Json) -> Json:
    """The request without what a model cannot see: call ids, defaults, JSON's layout."""
    settings = _meaningful(request)
    if apis.path_of(request) == apis.RESPONSES:
        return settings | {"input": _items(apis.history(request))}
    if tools := request.get("tools"):
        settings["tools"] = [
            tool | {"function": _meaningful(tool["function"])} if "function" in tool else tool
            for tool in tools
        ]
    return settings | {"messages": _messages(request["messages"])}


def _meaningful(fields: Json) -> Json:
    """The fields that say something. A temperature of 1.0 is one of 1."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in fields.items()
        if value is not None and (name, value) not in DEFAULTS
    }


def _messages(messages: list[Any]) -> list[Json]:
    numbers: dict[str, int] = {}
    plain = []
    for message in messages:
        kept = {key: value for key, value in message.items() if value not in (None, "")}
        if message.get("role") == "tool":
            kept["tool_call_id"] = numbers.get(message.get("tool_call_id"), "unknown")
            kept["content"] = _parsed(message.get("content"))
        if calls := message.get("tool_calls"):
            numbers = {call.get("id"): number for number, call in enumerate(calls)}
            kept["tool_calls"] = [call.get("custom") or _function(call) for call in calls]
        plain.append(kept)
    return plain


def _function(call: Json) -> list[Any]:
    function = call.get("function", {})
    return [function.get("name"), _parsed(function.get("arguments"))]


def _items(items: list[Json]) -> list[Json]:
    """The same for the Responses API, where an item may be sent back whole or written by hand."""
    numbers: dict[str, int] = {}
    plain = []
    for index, item in enumerate(items):
        kept = {k: v for k, v in item.items() if v not in (None, "", []) and k != "status"}
        if kept.setdefault("type", "message") != "item_reference":
            kept.pop("id", None)
        if call_id := kept.get("call_id"):
            if "output" not in item:
                numbers[call_id] = index
            kept["call_id"] = numbers.get(call_id, call_id)  # or the call is in a stored response
        match kept.get("content"):
            case [{"text": str(text)}]:
                kept["content"] = text
        plain.append(kept | {k: _parsed(kept[k]) for k in ("arguments", "output") if k in kept})
    return plain


def key(request: Json) -> str:
    return _text(meaning(request))


def difference(request: Json, recorded: Iterable[Json]) -> str:
    """The first place where a request leaves the recorded one that it follows longest."""
    yours = _parts(request)
    forks: dict[int, dict[str, str]] = {}  # where they leave yours: each text there, and its place
    for parts in map(_parts, recorded):
        at = _first_difference(yours, parts)
        forks.setdefault(at, {}).setdefault(parts[at][1], parts[at][0])
    if not forks:
        return tr("The recording is empty.")
    (place, mine), others = yours[max(forks)], forks[max(forks)]
    theirs = max(others, key=lambda text: difflib.SequenceMatcher(None, mine, text).quick_ratio())
    place = place or others[theirs]  # yours has ended
    start = max(0, _first_difference(mine, theirs) - CONTEXT)
    dots = "..." if start else ""
    mine, theirs = (dots + text[start : start + 3 * CONTEXT] for text in (mine, theirs))
    lines = [
        tr(
            "It first differs from the nearest recorded request in {place}:",
            place=place,
        ),
        tr("yours:    {text}", text=mine),
        tr("recorded: {text}", text=theirs),
    ]
    return "\n  ".join(lines)


def _parts(request: Json) -> list[tuple[str, str]]:
    rest, field = meaning(request), apis.history_field(request)
    messages, tools = rest.pop(field), rest.pop("tools", None)
    return [
        (tr("the model or its settings"), _text(rest)),
        (tr("the tools"), _text(tools)),
        *((f"{field}[{index}]", _text(message)) for index, message in enumerate(messages)),
        ("", f"({tr('no such message')})"),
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
