"""Approach 2: send the tools in the request, and get the calls back in a field of their own."""

import json
from collections.abc import Callable
from typing import Any

from openai import OpenAI

from toolkit.reference.calls import (
    Call,
    Functions,
    Json,
    Message,
    ParseError,
    StepLimit,
    error_text,
    run_function,
)

Parse = Callable[[str], Json]


def tool_spec(name: str, description: str, parameters: dict[str, Json]) -> Json:
    """One entry of `tools`, from parameters that each say whether they are required."""
    # In JSON Schema `required` is a list beside `properties`. A flag left inside one is invalid.
    required = [key for key, schema in parameters.items() if schema.get("required")]
    properties = {
        key: {word: value for word, value in schema.items() if word != "required"}
        for key, schema in parameters.items()
    }
    schema = {"type": "object", "properties": properties, "required": required}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


def parse_arguments(text: str) -> Json:
    """A native call's arguments as a dict, or ParseError."""
    try:
        arguments = json.loads(text.strip() or "{}")  # some servers send "" for no arguments
    except (ValueError, RecursionError):
        raise ParseError("The arguments are not valid JSON, so the call did not run.") from None
    if not isinstance(arguments, dict):
        raise ParseError("The arguments must be a JSON object, so the call did not run.")
    return arguments


def read_call(name: str, arguments: str, call_id: str, parse: Parse = parse_arguments) -> Call:
    """A call from its arguments as JSON text. If they cannot be read, its `problem` says why."""
    try:
        return Call(name, parse(arguments), call_id)
    except ParseError as error:
        return Call(name, {}, call_id, problem=str(error))


def tool_message(call_id: str, result: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": result}


def answer_call(call: Any, functions: Functions) -> Message:
    """The tool message for one entry of `message.tool_calls`, whatever goes wrong."""
    try:
        arguments = parse_arguments(call.function.arguments)
    except ParseError as error:
        return tool_message(call.id, error_text(error))
    return tool_message(call.id, run_function(call.function.name, arguments, functions))


def run_native(
    client: OpenAI,
    model: str,
    messages: list[Message],
    tools: list[Any],
    functions: Functions,
    max_steps: int = 5,
) -> str:
    """Ask, answer every call, ask again; return the final text. Appends to `messages`."""
    for _ in range(max_steps):
        response = client.chat.completions.create(model=model, messages=messages, tools=tools)
        message = response.choices[0].message
        messages.append(message.to_dict())  # whole: some providers need their own fields back
        if not message.tool_calls:  # not `content`, which may be null or come with calls
            return message.content or ""
        messages.extend(answer_call(call, functions) for call in message.tool_calls)
    raise StepLimit(f"No answer after {max_steps} requests.")
