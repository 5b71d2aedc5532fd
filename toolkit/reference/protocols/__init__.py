"""The protocol layer: the three places in which the prompt-only and native loops differ."""

import json
from collections.abc import Callable
from typing import Any, Protocol

from toolkit.reference.calls import Call, Json, Message, ParseError, result_text
from toolkit.reference.native import read_call, tool_message
from toolkit.reference.prompt_only import find_calls, results_message, system_prompt
from toolkit.reference.protocols.parser import parse_reply
from toolkit.reference.protocols.sloppy_json import read_arguments
from toolkit.reference.registry import Tool


class CallProtocol(Protocol):
    def request(self, messages: list[Message], tools: list[Json]) -> Json: ...
    def read_calls(self, reply: Message) -> list[Call]: ...
    def write_results(self, calls: list[Call], results: list[str]) -> list[Message]: ...


class PromptOnly:
    def request(self, messages: list[Message], tools: list[Json]) -> Json:
        has_system = messages[0]["role"] == "system"
        prompt = system_prompt(messages[0]["content"] if has_system else "", tools)
        return {"messages": [{"role": "system", "content": prompt}, *messages[has_system:]]}

    def read_calls(self, reply: Message) -> list[Call]:
        try:
            return find_calls(reply.get("content") or "")
        except ParseError as error:
            return [Call("", {}, problem=str(error))]

    def write_results(self, calls: list[Call], results: list[str]) -> list[Message]:
        return [results_message(results)]


class Native:
    def request(self, messages: list[Message], tools: list[Json]) -> Json:
        return {"messages": messages, "tools": tools} if tools else {"messages": messages}

    def read_calls(self, reply: Message, parse: Callable[[str], Any] = json.loads) -> list[Call]:
        calls = []
        for call in reply.get("tool_calls") or []:
            function = call["function"]
            calls.append(read_call(function["name"], function["arguments"], call["id"], parse))
            function["arguments"] = result_text(calls[-1].arguments)  # servers refuse broken JSON
        return calls

    def write_results(self, calls: list[Call], results: list[str]) -> list[Message]:
        if not calls[0].id:  # a broken call in the text, which has no id to answer
            return [results_message(results)]
        return [tool_message(call.id, text) for call, text in zip(calls, results, strict=True)]


def read_tolerantly(reply: Message, tools: list[Tool], native: bool, place: int) -> list[Call]:
    """The reply's calls. Its slips are put right in the reply, or the model would copy them."""
    if reply.get("tool_calls"):
        return Native().read_calls(reply, read_arguments)
    effects = [tool.name for tool in tools if tool.side_effect]
    try:
        calls = parse_reply(reply["content"], [tool.name for tool in tools], effects)
    except ParseError as error:
        return [Call("", {}, problem=str(error))]
    if calls and native:
        reply.update(content=None, tool_calls=[])
        for number, call in enumerate(calls):
            call.id = f"text{place:03}{number:02}"
            function = {"name": call.name, "arguments": result_text(call.arguments)}
            reply["tool_calls"].append({"id": call.id, "type": "function", "function": function})
    elif calls:
        texts = (result_text({"name": call.name, "arguments": call.arguments}) for call in calls)
        reply["content"] = "\n".join(f"<tool_call>\n{text}\n</tool_call>" for text in texts)
    return calls
