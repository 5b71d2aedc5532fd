"""Three more APIs. Each spells the same things in its own way: a spec, a call and a result."""

from toolkit.reference.calls import Call, Json, is_error
from toolkit.reference.native import read_call


class AnthropicWire:
    def declare(self, specs: list[Json]) -> list[Json]:
        """The request's `tools`."""
        return [
            {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
            for f in (spec["function"] for spec in specs)
        ]

    def read_calls(self, response: Json) -> list[Call]:
        """The calls in a response, each with its id."""
        blocks = (block for block in response["content"] if block["type"] == "tool_use")
        return [Call(block["name"], block["input"], block["id"]) for block in blocks]

    def answer(self, response: Json, calls: list[Call], results: list[str]) -> list[Json]:
        """What joins the history: the model's turn, then the results."""
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": c.id,
                "content": text,
                "is_error": is_error(text),
            }
            for c, text in zip(calls, results, strict=True)
        ]
        turn = {"role": "assistant", "content": response["content"]}  # thinking and all
        return [turn, {"role": "user", "content": blocks}]


class ResponsesWire:
    def declare(self, specs: list[Json]) -> list[Json]:
        """The request's `tools`."""
        return [{"type": "function", **spec["function"], "strict": False} for spec in specs]

    def read_calls(self, response: Json) -> list[Call]:
        """The calls in a response, each with its id."""
        items = (item for item in response["output"] if item["type"] == "function_call")
        return [read_call(item["name"], item["arguments"], item["call_id"]) for item in items]

    def answer(self, response: Json, calls: list[Call], results: list[str]) -> list[Json]:
        """What joins the history: the model's turn, then the results."""
        outputs = [
            {"type": "function_call_output", "call_id": call.id, "output": text}
            for call, text in zip(calls, results, strict=True)
        ]
        return [*response["output"], *outputs]


class GeminiWire:
    def declare(self, specs: list[Json]) -> list[Json]:
        """The request's `tools`."""
        functions = [dict(spec["function"]) for spec in specs]
        for function in functions:
            function["parametersJsonSchema"] = function.pop("parameters")
        return [{"functionDeclarations": functions}]

    def read_calls(self, response: Json) -> list[Call]:
        """The calls in a response, each with its id, or with "" if it has none."""
        parts = response["candidates"][0]["content"]["parts"]
        wanted = (part["functionCall"] for part in parts if "functionCall" in part)
        return [Call(c["name"], c.get("args", {}), c.get("id", "")) for c in wanted]

    def answer(self, response: Json, calls: list[Call], results: list[str]) -> list[Json]:
        """What joins the history: the model's turn, then the results."""
        parts = []
        for call, text in zip(calls, results, strict=True):
            body = {"name": call.name, "response": {"error" if is_error(text) else "output": text}}
            parts.append({"functionResponse": body | ({"id": call.id} if call.id else {})})
        return [response["candidates"][0]["content"], {"role": "user", "parts": parts}]
