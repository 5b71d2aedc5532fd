"""The requests that OpenAI's Chat Completions API answers with a 400."""

import re
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator, SchemaError

from toolkit.models.model import Json

ROLES = ("system", "developer", "user", "assistant", "tool")
MAX_ID_LENGTH = 40
MAX_TOOLS = 128


@dataclass(frozen=True)
class Refusal:
    reason: str
    index: int | None = None  # of the message at fault

    def __str__(self) -> str:
        return self.reason if self.index is None else f"messages[{self.index}]: {self.reason}"


def refusal(request: Json) -> Refusal | None:
    """Why a real API would refuse this request. The rules are OpenAI's; the words are ours."""
    if "tools" in request and (reason := _tools_problem(request["tools"])):
        return Refusal(reason)
    return history_refusal(request.get("messages"))


def history_refusal(messages: Any) -> Refusal | None:
    if not isinstance(messages, list) or not messages:
        return Refusal("messages must be a list that is not empty.")
    asked: list[str] = []
    asked_at, waiting = 0, list(asked)
    for index, message in enumerate(messages):
        if reason := _message_problem(message):
            return Refusal(reason, index)
        if message["role"] == "tool":
            call_id = message.get("tool_call_id")
            if not asked:
                return Refusal("a tool message must follow a message with tool_calls.", index)
            if call_id not in asked:
                return Refusal(f"tool_call_id {call_id!r} is not among the calls before it.", index)
            if call_id not in waiting:
                return Refusal(f"call {call_id!r} already has a result.", index)
            waiting.remove(call_id)
        elif waiting:
            break
        else:
            asked_at, asked = index, [call["id"] for call in message.get("tool_calls") or []]
            waiting = list(asked)
    if waiting:
        return Refusal(f"no tool message directly answers {', '.join(waiting)}.", asked_at)
    return None


def _message_problem(message: Any) -> str | None:
    if not isinstance(message, dict) or message.get("role") not in ROLES:
        return f"a message is an object whose role is one of {', '.join(ROLES)}."
    content, calls = message.get("content"), message.get("tool_calls")
    if calls is not None and (not isinstance(calls, list) or not calls):
        return "tool_calls must be a list that is not empty; leave the key out instead."
    if not _is_text(content) and not (content is None and calls):
        return f"content must be a string, not {type(content).__name__}."
    return next(filter(None, map(_call_problem, calls or [])), None)


def _is_text(content: Any) -> bool:
    if isinstance(content, list):
        return bool(content) and all(isinstance(part, dict) and "type" in part for part in content)
    return isinstance(content, str)


def _call_problem(call: Any) -> str | None:
    match call:
        case {"id": str(call_id)} if len(call_id) > MAX_ID_LENGTH:
            return f"a call id has at most {MAX_ID_LENGTH} characters."
        case {"id": str(), "type": "function", "function": {"name": str(n), "arguments": str()}}:
            return None if n else "a call's function name must not be empty."
    return (
        'a call needs an id, type "function", and a function whose name and arguments are strings.'
    )


def _tools_problem(tools: Any) -> str | None:
    if tools is None:
        return None
    if not isinstance(tools, list) or not 1 <= len(tools) <= MAX_TOOLS:
        return f"tools must be a list of 1 to {MAX_TOOLS} tools."
    for index, tool in enumerate(tools):
        if reason := spec_problem(tool):
            return f"tools[{index}]: {reason}"
    return None


def spec_problem(tool: Any) -> str | None:
    match tool:
        case {"type": "function", "function": {"name": str(name)} as function}:
            schema = function.get("parameters", {})
        case _:
            return 'a tool is {"type": "function", "function": {"name": ...}}.'
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        return "a name is 1 to 64 ASCII letters, digits, _ or -."
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        return f"parameters is not a JSON Schema: at {error.json_path}, {error.message}."
    return "an array's schema needs items." if _has_bare_array(schema) else None


def _has_bare_array(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    if schema.get("type") == "array" and "items" not in schema:
        return True
    inner = [schema.get("items"), *schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    return any(map(_has_bare_array, inner))
