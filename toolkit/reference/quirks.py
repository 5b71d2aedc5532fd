"""Where servers that call themselves OpenAI-compatible are not. Each line answers a reported fault."""

import itertools
import json
from typing import Any

from openai import OpenAIError

from toolkit.reference.calls import Json, Message

MAX_ID_LENGTH = 40


class EmptyReply(OpenAIError):
    """The provider answered 200, with no message."""


def reply_of(response: Any, history: list[Message]) -> Message:
    """The response's message as a dict, whole, and fit to be sent back to any server."""
    choices = response.choices if not isinstance(response, str) else None  # a gateway's HTML page
    if not choices or not choices[0].message:
        raise EmptyReply("The provider's response holds no reply.")
    return mended(choices[0].message.to_dict(warnings=False), choices[0].finish_reason, history)


def mended(reply: Message, finish_reason: str | None, history: list[Message]) -> Message:
    reply["role"] = "assistant"
    if isinstance(reply.get("content"), list):  # in parts
        reply["content"] = "".join(str(part.get("text") or "") for part in reply["content"])
    if not reply.get("tool_calls"):
        reply.pop("tool_calls", None)  # an empty list is refused, and so is a message with nothing
        reply["content"] = reply.get("content") or reply.get("refusal") or ""
        return reply
    earlier = (m.get("tool_calls") or [] for m in history if isinstance(m, dict))
    taken = {call["id"] for calls in earlier for call in calls}
    for call in reply["tool_calls"]:
        call_id = call.get("id")
        if (
            not isinstance(call_id, str)
            or not 0 < len(call_id) <= MAX_ID_LENGTH
            or call_id in taken
        ):
            fresh = (f"call{number:05}" for number in itertools.count(len(taken)))
            call["id"] = next(name for name in fresh if name not in taken)  # 9 letters, for Mistral
        taken.add(call["id"])
        call["type"], function = "function", call.get("function") or {}
        arguments = function.get("arguments")
        if not isinstance(arguments, str):  # an object, or nothing
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        # No arguments, in a reply that was cut off, are not the same as none wanted.
        cut_off = finish_reason == "length" and call is reply["tool_calls"][-1]
        arguments = arguments if arguments.strip() else "{" if cut_off else "{}"
        call["function"] = function | {
            "name": str(function.get("name") or "unnamed"),
            "arguments": arguments,
        }
    return reply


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
