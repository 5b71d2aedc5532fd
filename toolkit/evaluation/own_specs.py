"""A user's own tools, from JSON specs, in the shape of the practice tools."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from toolkit.errors import InputError, ToolError
from toolkit.models.rules import MAX_TOOLS, spec_problem
from toolkit.reference.calls import Json
from toolkit.world.parameters import Parameter
from toolkit.world.service import Service


@dataclass(frozen=True)
class OwnService(Service):
    declared: Json  # name, description and parameters
    runs: bool = False  # whether there is a function behind it

    @property
    def name(self) -> str:
        return str(self.declared["name"])

    @property
    def spec(self) -> Json:
        return {"type": "function", "function": self.declared}

    @cached_property
    def defaults(self) -> Json:
        required = self.declared["parameters"].get("required", [])
        return {n: p.schema.get("default") for n, p in self.parameters.items() if n not in required}

    def understand(self, arguments: Json) -> Json:
        """As for a practice tool, but a required parameter may be null, as strict mode has it."""
        if self.declared["parameters"].get("additionalProperties") is True:
            arguments = {
                name: value for name, value in arguments.items() if name in self.parameters
            }
        given = {
            k: self.read(k, v)
            for k, v in arguments.items()
            if v is not None or k not in self.defaults
        }
        if missing := [name for name in self.parameters if name not in given | self.defaults]:
            raise ToolError(f"Missing: {', '.join(missing)}.")
        return self.defaults | given


def from_spec(spec: Any) -> OwnService:
    """From an entry of OpenAI's `tools`, or from just its `function`; or a ValueError."""
    if not isinstance(spec, dict):
        raise ValueError("a spec is an object with a name, a description and parameters")
    outer = _lowered(spec)
    fields = (
        outer | _lowered(outer["function"]) if isinstance(outer.get("function"), dict) else outer
    )
    schemas = [
        fields[key] for key in ("parameters", "input_schema", "inputschema") if key in fields
    ]
    if strays := fields.keys() - KEYS:  # a misspelt "parameters" would leave the tool without any
        raise ValueError(f"a spec has no {min(strays)!r}")
    declared = {"name": fields.get("name"), "description": str(fields.get("description") or "")}
    declared["parameters"] = schema = (
        schemas[0] if schemas else {"type": "object", "properties": {}}
    )
    declared |= {"strict": True} if fields.get("strict") is True else {}
    if not isinstance(declared["name"], str) or not isinstance(schema, dict):
        raise ValueError('a spec needs a "name", and its "parameters" are an object')
    if problem := spec_problem({"type": "function", "function": declared}):
        raise ValueError(problem.rstrip("."))
    if not isinstance(side_effect := fields.get("side_effect", False), bool):
        raise ValueError("side_effect is true or false")
    parameters = {
        name: Parameter(part if isinstance(part, dict) else {}, lambda value: value)
        for name, part in schema.get("properties", {}).items()
    }
    return OwnService(pretend, parameters, 0.0, side_effect, "", declared)


KEYS = {
    "type", "function", "name", "description", "parameters", "input_schema", "inputschema",
    "side_effect", "strict", "title", "annotations", "outputschema", "_meta", "cache_control",
}  # fmt: skip


def _lowered(fields: Json) -> Json:
    return {key.strip().lower(): value for key, value in fields.items()}


def pretend(**arguments: Any) -> Json:
    return {"status": "done"}


def from_json(path: Path, text: str) -> list[tuple[int, Service]]:
    try:
        specs = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg}).") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None
    if not isinstance(specs, list):
        raise InputError(f"{path}, line 1: expected a list of specs.")
    found: list[tuple[int, Service]] = []
    at = text.index("[") + 1
    for spec in specs[: MAX_TOOLS + 1]:  # the decoder is asked again, to learn where each begins
        at = re.compile(r"[^\s,]").search(text, at).start()  # type: ignore[union-attr]
        line, at = text.count("\n", 0, at) + 1, json.JSONDecoder().raw_decode(text, at)[1]
        try:
            found.append((line, from_spec(spec)))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: {error}.") from None
    return found
