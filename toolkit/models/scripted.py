"""Replies written in advance, for checking logic. They are not a model's and are never measured."""

import itertools
import json
import re
from collections.abc import Iterable
from typing import Any

from openai import OpenAIError

from toolkit.models.model import Exchange, Json, Model
from toolkit.models.rules import refusal


class ScriptEnded(OpenAIError):
    """The code asked again after the script's last reply."""


def calls(*wanted: tuple[str, Any], content: str | None = None) -> Json:
    """A reply with native calls, each a name and its arguments: an object, or raw text."""
    functions = [
        {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a, ensure_ascii=False)}
        for name, a in wanted
    ]
    return {"content": content, "tool_calls": [{"function": f} for f in functions]}


class Scripted(Model):
    """Gives its replies in order, and a 400 for any request that a real API refuses."""

    def __init__(self, replies: Iterable[str | Json], strict: bool = True) -> None:
        super().__init__("scripted")
        self._strict = strict
        self._replies, self._ids = iter(replies), itertools.count(1)

    def answer(self, request: Json) -> Exchange:
        if self._strict and (refused := refusal(request)):
            error = {"message": str(refused), "type": "invalid_request_error"}
            return Exchange(request, {"error": error}, status=400)
        reply = next(self._replies, None)
        if reply is None:
            raise ScriptEnded("The scripted model has no reply left.")
        fields: Json = {"content": reply} if isinstance(reply, str) else reply
        message = {"role": "assistant", **fields}
        if wanted := message.get("tool_calls"):
            numbered = [{"id": f"call_{next(self._ids)}", "type": "function"} | c for c in wanted]
            message["tool_calls"] = numbered
        ending = "tool_calls" if wanted else "stop"
        ending = message.pop("finish_reason", ending)
        if request.get("stream"):
            return Exchange(request, {"chunks": _chunks(message, ending, request)})
        return Exchange(
            request, {"choices": [{"index": 0, "message": message, "finish_reason": ending}]}
        )


def _chunks(message: Json, ending: str, request: Json) -> list[Json]:
    """The message as a stream: its text in fragments, then each call's head and fragments."""

    def fragments(text: str | None) -> list[str]:
        return re.findall(".{1,5}", text or "", re.DOTALL)

    deltas: list[Json] = [{"role": "assistant", "content": None}]
    deltas += [{"content": text} for text in fragments(message.get("content"))]
    for index, call in enumerate(message.get("tool_calls") or []):
        pieces = [call | {"function": call["function"] | {"arguments": ""}}]
        pieces += [{"function": {"arguments": f}} for f in fragments(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": index} | piece]} for piece in pieces]
    choices: list[list[Json]] = [
        [{"index": 0, "delta": delta, "finish_reason": None}] for delta in deltas
    ]
    choices.append([{"index": 0, "delta": {}, "finish_reason": ending}])
    choices += [[]] * bool((request.get("stream_options") or {}).get("include_usage"))
    envelope = {"id": "chatcmpl-0", "object": "chat.completion.chunk", "created": 0}
    return [envelope | {"model": "scripted", "choices": each} for each in choices]
