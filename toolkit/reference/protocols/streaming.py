"""A streamed reply, put together again."""

from collections.abc import Iterable

from toolkit.reference.calls import Json, Message


def assemble_stream(chunks: Iterable[Json]) -> Message:
    """The assistant message that these chunks spell out."""
    text, calls = "", []
    at_index: dict[int | None, Json] = {}
    for delta in (choice["delta"] for chunk in chunks for choice in chunk["choices"]):
        text += delta.get("content") or ""
        for piece in delta.get("tool_calls") or []:
            index, call_id = piece.get("index"), piece.get("id") or ""
            # Some servers give every call the same index, so a new id starts a new call too.
            if index not in at_index or call_id not in ("", at_index[index]["id"]):
                blank = {"name": "", "arguments": ""}
                at_index[index] = {"id": call_id, "type": "function", "function": blank}
                calls.append(at_index[index])
            function, fragment = at_index[index]["function"], piece.get("function") or {}
            function["name"] = fragment.get("name") or function["name"]
            function["arguments"] += fragment.get("arguments") or ""
    message = {"role": "assistant", "content": text or None}
    return message | {"tool_calls": calls} if calls else message
