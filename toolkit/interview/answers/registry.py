import inspect
import json
from typing import Any

import jsonschema

TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def spec_of(function: Any) -> dict[str, Any]:
    given = inspect.signature(function).parameters.values()
    properties = {p.name: {"type": TYPES[p.annotation]} for p in given}
    required = [p.name for p in given if p.default is p.empty]
    schema = {"type": "object", "properties": properties, "required": required}
    return {"name": function.__name__, "description": function.__doc__, "parameters": schema}


def run(client: Any, model: str, question: str, functions: Any) -> str:
    registry = {function.__name__: (function, spec_of(function)) for function in functions}
    if len(registry) < len(functions):
        raise ValueError("Two tools have one name.")
    tools = [{"type": "function", "function": spec} for _, spec in registry.values()]
    messages = [{"role": "user", "content": question}]
    for _ in range(8):
        response = client.chat.completions.create(model=model, messages=messages, tools=tools)
        if not (message := response.choices[0].message).tool_calls:
            return str(message.content or "")
        messages.append(message)
        for call in message.tool_calls:
            try:
                function, spec = registry[call.function.name]
                arguments = json.loads(call.function.arguments or "{}")
                jsonschema.validate(arguments, spec["parameters"])
                result = function(**arguments)
            except Exception as error:  # only the schema's own words are safe to pass on
                known = isinstance(error, jsonschema.ValidationError) and error.message
                result = {"error": known or type(error).__name__}
            content = json.dumps(result, ensure_ascii=False, default=str)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
    raise RuntimeError("No answer within the step limit.")
