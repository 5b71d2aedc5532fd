"""One way in for a reply. Each line answers a reported fault of an "OpenAI-compatible" server."""

import uuid
from typing import Any

from openai import OpenAIError

from toolkit.reference.calls import Json, Message, result_text, sendable

MAX_ID_LENGTH = 40
CUT_OFF = ("length", "content_filter")  # the finish reasons of a reply that did not end by itself


class EmptyReply(OpenAIError):
    """The provider answered 200, with no message."""


def reply_of(response: Any, history: list[Message]) -> Message:
    """The response's message as a dict, whole, and fit to be sent back to any server."""
    choice = (getattr(response, "choices", None) or [None])[0]  # it may be a gateway's HTML page
    if not choice or not choice.message:
        raise EmptyReply("The provider's response holds no reply.")
    return clean_reply(choice.message.to_dict(warnings=False), choice.finish_reason, history)


def clean_reply(message: Message, finish_reason: str | None, history: list[Message]) -> Message:
    """A copy with the provider's slips fixed, and with its own fields kept."""
    reply = sendable(message) | {"role": "assistant"}
    if isinstance(reply.get("content"), list):  # in parts
        reply["content"] = "".join(str(part.get("text") or "") for part in reply["content"])
    if not (calls := reply.pop("tool_calls", None)):  # an empty list is refused, as is no content
        return reply | {"content": reply.get("content") or reply.get("refusal") or ""}
    taken = [c["id"] for m in history if isinstance(m, dict) for c in m.get("tool_calls") or []]
    for call in calls:
        call_id, function = call.get("id"), call.get("function") or {}
        if not (isinstance(call_id, str) and 0 < len(call_id) <= MAX_ID_LENGTH) or call_id in taken:
            call_id = uuid.uuid4().hex[:9]  # Mistral takes no other length
        taken.append(call_id)
        text = function.get("arguments") or ""
        if not (isinstance(text, str) and text.strip()):  # only JSON text shows that it is complete
            cut_off = finish_reason in CUT_OFF and call is calls[-1]
            text = "{" if cut_off else result_text(text).strip() or "{}"
        function |= {"name": str(function.get("name") or "unnamed"), "arguments": text}
        call |= {"id": call_id, "type": "function", "function": function}
    return reply | {"tool_calls": calls}


def narrowed(tools: list[Json], by_choice: bool) -> Json:
    """What forces a call of one of these tools. Few servers honour the form that keeps `tools`."""
    if not by_choice:
        return {"tools": tools, "tool_choice": "required"}
    names = [{"type": "function", "function": {"name": t["function"]["name"]}} for t in tools]
    allowed = {"mode": "required", "tools": names}
    return {"tool_choice": {"type": "allowed_tools", "allowed_tools": allowed}}


def spoken(text: str, history: list[Message]) -> Message:
    """An assistant message of our own. A provider that sends reasoning wants the field in each."""
    reasons = any(isinstance(m, dict) and "reasoning_content" in m for m in history)
    return {"role": "assistant", "content": text} | ({"reasoning_content": ""} if reasons else {})
