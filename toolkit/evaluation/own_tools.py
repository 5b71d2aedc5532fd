"""A user's own tools from a file: Python functions, which run, or JSON specs, which don't."""

import asyncio
import contextlib
import inspect
import json
import os
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial
from multiprocessing import TimeoutError as Overdue
from multiprocessing.pool import ThreadPool
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError, validate_call
from pydantic_core import to_jsonable_python

from toolkit.errors import InputError, ToolError
from toolkit.evaluation.own_specs import from_json, from_spec
from toolkit.files import read_text
from toolkit.models.rules import MAX_TOOLS
from toolkit.world.parameters import Parameter
from toolkit.world.service import Service

TOOL_SECONDS = 30  # after which a function that hangs is given up
SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


def load_tools(path: Path, key_variable: str | None = None) -> dict[str, Service]:
    text = read_text(path)
    python = path.suffix.lower() == ".py"
    found = _from_python(path, text, Home(key_variable)) if python else from_json(path, text)
    if not 1 <= len(found) <= MAX_TOOLS:
        raise InputError(f"{path} holds {len(found)} tools, and should hold 1 to {MAX_TOOLS}.")
    services: dict[str, Service] = {}
    for line, service in found:
        if services.setdefault(service.name, service) is not service:
            raise InputError(f"{path}, line {line}: the name {service.name!r} is used twice.")
    return services


class Home:
    """One thread and one event loop for all of the user's code, as in a program of their own."""

    def __init__(self, key_variable: str | None) -> None:
        self.thread, self._loop, self._key_variable = ThreadPool(1), asyncio.Runner(), key_variable

    def call(self, function: Callable[..., Any], required: set[str], /, **arguments: Any) -> Any:
        def work() -> Any:
            result = function(
                **{k: v for k, v in arguments.items() if v is not None or k in required}
            )
            return self._loop.run(result) if inspect.iscoroutine(result) else result

        try:
            result = self.thread.apply_async(work).get(TOOL_SECONDS)
        except Overdue:
            raise RuntimeError(f"No result within {TOOL_SECONDS} s.") from None
        except ToolError as error:
            raise ToolError(self._without_secrets(str(error))) from None
        text = json.dumps(to_jsonable_python(result, fallback=str, inf_nan_mode="strings"))
        return json.loads(self._without_secrets(text))

    def _without_secrets(self, text: str) -> str:
        """What a tool says goes to a provider, a recording and a report."""
        for name, value in os.environ.items():
            if (name == self._key_variable or SECRET.search(name)) and len(value.strip()) >= 12:
                text = text.replace(value.strip(), "[key]")
        return text


def _from_python(path: Path, text: str, home: Home) -> list[tuple[int, Service]]:
    """TOOLS, or else every public function that the file defines."""

    def fault(start: str, cause: str) -> InputError:
        return InputError(f"{path}, line {_line_of(start, text)}: {cause}.")

    names = home.thread.apply(_executed, [path, text])
    own = {
        name: value
        for name, value in names.items()
        if callable(value) and inspect.isfunction(inspect.unwrap(value))
        if value.__module__ == names["__name__"] and not name.startswith("_") and name != "main"
    }
    functions = names.get("TOOLS", list(dict.fromkeys(own.values())))
    if not isinstance(functions, list | tuple) or not all(
        hasattr(f, "__name__") for f in functions
    ):
        raise fault("TOOLS", "TOOLS is a list of functions")
    for name, function in own.items():
        if function in functions and function.__name__ not in names:
            raise fault(f"(async )?def {name}", f"{name}'s decorator needs functools.wraps")
    effects: set[str] = set()
    for name in [name for name in names if re.fullmatch("(?i)side_?effects?", name)]:
        listed = (
            names[name]
            if isinstance(names[name], list | tuple | set | frozenset)
            else [names[name]]
        )
        effects |= {str(getattr(effect, "__name__", effect)) for effect in listed}
        if unknown := effects - {f.__name__ for f in functions}:  # a typo would let it run
            raise fault(name, f"there is no tool named {min(unknown)!r}")
    found: list[tuple[int, Service]] = []
    for function in functions:
        start = rf"(async )?def {re.escape(function.__name__)}"
        try:
            found.append(
                (_line_of(start, text), _service(function, function.__name__ in effects, home))
            )
        except (ValueError, TypeError, NameError, PydanticUserError) as error:
            cause = str(error).partition("\n")[0].partition(". Set ")[0].rstrip(".")
            raise fault(start, f"{function.__name__}: {cause}") from None
    return found


def _executed(path: Path, text: str) -> dict[str, Any]:
    module = sys.modules["workbook_tools"] = ModuleType("workbook_tools")
    module.__file__ = str(path.resolve())
    sys.path.append(str(path.resolve().parent))  # for its neighbours, which must hide none of ours
    try:
        with contextlib.chdir(Path.cwd()):  # the user's other paths start from here
            exec(compile(text, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", 1)
        cause = getattr(error, "msg", error)
        raise InputError(f"{path}, line {line}: {type(error).__name__}: {cause}") from None
    return vars(module)


def _line_of(start: str, text: str) -> int:
    found = re.search(rf"^[ \t]*{start}\b", text, re.MULTILINE)
    return text.count("\n", 0, found.end()) + 1 if found else 1


def _service(function: Callable[..., Any], side_effect: bool, home: Home) -> Service:
    plain = inspect.unwrap(function)
    given = inspect.signature(plain).parameters.values()
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD, p.POSITIONAL_ONLY) for p in given):
        raise ValueError("a tool takes named parameters only")
    schema = json.loads(json.dumps(TypeAdapter(plain).json_schema()), object_hook=_tidied)
    about = {"name": function.__name__, "description": inspect.getdoc(function)}
    spec = from_spec(about | {"parameters": schema, "side_effect": side_effect})
    hints = get_type_hints(plain, include_extras=True)
    parameters = {
        name: Parameter(p.schema, partial(_understood, TypeAdapter(hints.get(name, Any))))
        for name, p in spec.parameters.items()
    }
    real = partial(home.call, validate_call(function), set(schema.get("required", [])))
    # What a model decides in a test must never book, pay or send.
    return replace(
        spec, answer=spec.answer if side_effect else real, parameters=parameters, runs=True
    )


def _tidied(schema: dict[str, Any]) -> dict[str, Any]:
    """Without pydantic's titles, which only repeat the names, and with the `items` that APIs want."""
    if isinstance(schema.get("title"), str):
        del schema["title"]
    return {"items": {}} | schema if schema.get("type") == "array" else schema


def _understood(kind: TypeAdapter[Any], value: Any) -> Any:
    try:
        typed = kind.validate_python(value)
    except ValidationError as error:
        raise ToolError(f"{error.errors()[0]['msg']}.") from None
    if isinstance(typed, Decimal):  # or "19.9" would differ from "19.90"
        return float(typed)
    return kind.dump_python(typed, mode="json", by_alias=True)
