"""A user's own tools, from a Python file or from JSON specs, in the shape of the practice tools."""

import asyncio
import inspect
import json
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from toolkit.errors import InputError, ToolError
from toolkit.files import read_text
from toolkit.models.rules import MAX_TOOLS, spec_problem
from toolkit.reference.calls import Json
from toolkit.reference.execution import Abandonable
from toolkit.world.parameters import Parameter
from toolkit.world.service import Service

TOOL_SECONDS = 30  # after which a function that hangs is given up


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


def load_tools(path: Path) -> dict[str, Service]:
    text = read_text(path)
    found = _from_python(path, text) if path.suffix.lower() == ".py" else _from_json(path, text)
    if not 1 <= len(found) <= MAX_TOOLS:
        raise InputError(f"{path} holds {len(found)} tools, and should hold 1 to {MAX_TOOLS}.")
    services: dict[str, Service] = {}
    for line, service in found:
        if services.setdefault(service.name, service) is not service:
            raise InputError(f"{path}, line {line}: the name {service.name!r} is used twice.")
    return services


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
    return OwnService(_pretend, parameters, 0.0, side_effect, {}, declared)


KEYS = {
    "type", "function", "name", "description", "parameters", "input_schema", "inputschema",
    "side_effect", "strict", "title", "annotations", "outputschema", "_meta", "cache_control",
}  # fmt: skip


def _lowered(fields: Json) -> Json:
    return {key.strip().lower(): value for key, value in fields.items()}


def _pretend(**arguments: Any) -> Json:
    return {"status": "done"}


def _from_json(path: Path, text: str) -> list[tuple[int, Service]]:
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


def _from_python(path: Path, text: str) -> list[tuple[int, Service]]:
    """TOOLS, or else every public function that the file defines."""
    module = sys.modules["workbook_tools"] = ModuleType("workbook_tools")
    module.__file__ = str(path)
    sys.path.append(str(path.resolve().parent))  # for its neighbours, which must hide none of ours
    try:
        exec(compile(text, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", 1)
        cause = getattr(error, "msg", error)
        raise InputError(f"{path}, line {line}: {type(error).__name__}: {cause}") from None
    own = [
        value
        for name, value in vars(module).items()
        if callable(value) and inspect.isfunction(inspect.unwrap(value))
        if value.__module__ == module.__name__ and name == value.__name__
        if not name.startswith("_") and name != "main"
    ]
    functions, effects = getattr(module, "TOOLS", own), getattr(module, "SIDE_EFFECTS", ())
    if not isinstance(functions, list | tuple) or not all(
        map(inspect.isroutine, map(inspect.unwrap, functions))
    ):
        raise InputError(f"{path}, line {_line_of('TOOLS', text)}: TOOLS is a list of functions.")
    listed = effects if isinstance(effects, list | tuple | set | frozenset) else [effects]
    names = {str(getattr(effect, "__name__", effect)) for effect in listed}
    if unknown := names - {function.__name__ for function in functions}:  # a typo would let it run
        line = _line_of("SIDE_EFFECTS", text)
        raise InputError(f"{path}, line {line}: there is no tool named {min(unknown)!r}.")
    found: list[tuple[int, Service]] = []
    for function in functions:
        line = _line_of(rf"(async )?def {re.escape(function.__name__)}", text)
        try:
            found.append((line, _from_function(function, function.__name__ in names)))
        except (ValueError, TypeError, NameError, PydanticUserError) as error:
            cause = str(error).partition("\n")[0].partition(". Set ")[0].rstrip(".")
            raise InputError(f"{path}, line {line}: {function.__name__}: {cause}.") from None
    return found


def _line_of(start: str, text: str) -> int:
    found = re.search(rf"^\s*?{start}\b", text, re.MULTILINE)
    return text.count("\n", 0, found.end()) + 1 if found else 1


def _from_function(function: Callable[..., Any], side_effect: bool) -> OwnService:
    plain = inspect.unwrap(function)
    given = inspect.signature(plain).parameters.values()
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD, p.POSITIONAL_ONLY) for p in given):
        raise ValueError("a tool takes named parameters only")
    schema = TypeAdapter(plain).json_schema()
    for part in schema["properties"].values():
        part.pop("title", None)
    about = {"name": function.__name__, "description": inspect.getdoc(function)}
    spec = from_spec(about | {"parameters": schema})
    hints = get_type_hints(plain, include_extras=True)
    parameters = {
        name: Parameter(p.schema, partial(_understood, TypeAdapter(hints.get(name, Any))))
        for name, p in spec.parameters.items()
    }
    # What a model decides in a test must never book, pay or send.
    answer = _pretend if side_effect else partial(_call, function, hints)
    return OwnService(answer, parameters, 0.0, side_effect, {}, spec.declared, runs=True)


def _understood(kind: TypeAdapter[Any], value: Any) -> Any:
    try:
        return kind.dump_python(kind.validate_python(value), mode="json")
    except ValidationError as error:
        raise ToolError(f"{error.errors()[0]['msg']}.") from None


def _call(function: Callable[..., Any], hints: Json, /, **arguments: Any) -> Any:
    def work() -> Any:
        given = {name: value for name, value in arguments.items() if value is not None}
        typed = {n: TypeAdapter(hints.get(n, Any)).validate_python(v) for n, v in given.items()}
        result = function(**typed)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    return Abandonable().submit(work).result(TOOL_SECONDS)
