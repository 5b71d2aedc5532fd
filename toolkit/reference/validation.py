"""Arguments against their schema: convert what has one meaning, and name the rest for the model."""

import json
import re
from typing import Any

from jsonschema import Draft202012Validator

from toolkit.errors import ToolError
from toolkit.reference.calls import Json
from toolkit.reference.registry import Tool

WHOLE = "-?(0|[1-9][0-9]{0,99})"
LITERALS = {"integer": WHOLE, "number": rf"{WHOLE}(\.[0-9]+)?", "boolean": "true|false"}


def validate(tool: Tool, arguments: Json) -> None:
    """Raise a ToolError that names every argument at fault, so that one reply can fix them all."""
    schema = {"additionalProperties": False} | tool.parameters  # an invented argument is a fault
    errors = Draft202012Validator(schema).iter_errors(arguments)
    if problems := [": ".join([*map(str, error.path), error.message]) for error in errors]:
        raise ToolError(f"{tool.name} did not run. {'; '.join(problems)}.")


def schema_for(schema: Any, root: Json) -> Json:
    """A schema from behind an "or null" and a `$ref` into `root`, as generated ones have them."""
    schema = schema if isinstance(schema, dict) else {}
    if len(options := [o for o in schema.get("anyOf", []) if o != {"type": "null"}]) == 1:
        schema = schema | options[0]
    return dict(root.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], {}) | schema)


def parameter_of(tool: Tool, name: str) -> Json:
    return schema_for(tool.parameters.get("properties", {}).get(name), tool.parameters)


def label_of(tool: Tool, name: str) -> str:
    """A parameter as a person would name it: "amount (In dollars)"."""
    about = parameter_of(tool, name).get("description", "").split(". ")[0].rstrip(".")
    return name.replace("_", " ") + (f" ({about})" if about else "")


def misfits(tool: Tool, arguments: Json) -> list[str]:
    """The names of the strings that do not match their `pattern`, as a name given for an id."""
    patterns = {name: parameter_of(tool, name).get("pattern", "") for name in arguments}
    return [k for k, v in arguments.items() if isinstance(v, str) and not re.search(patterns[k], v)]


def leaves(value: Any, tool: Tool, schema: Any = None) -> list[Any]:
    """The plain values within a call's arguments, less those that the schema itself offers."""
    schema = schema_for(tool.parameters if schema is None else schema, tool.parameters)
    if value in [*schema.get("enum", []), schema.get("default"), schema.get("const"), ""]:
        return []
    if isinstance(value, dict):
        parts = schema.get("properties", {})
        return [leaf for k, v in value.items() for leaf in leaves(v, tool, parts.get(k, {}))]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, tool, schema.get("items", {}))]
    return [value]


def coerce(tool: Tool, arguments: Json) -> Json:
    """Only changes that lose nothing: "3" becomes 3, but 123 never becomes a city."""
    nulls = {name: None for name, value in arguments.items() if value is None}
    errors = Draft202012Validator(tool.parameters).iter_errors(nulls) if nulls else []
    refused = {error.path[0] for error in errors if error.path}
    optional = refused - set(tool.parameters.get("required", []))
    # A null that an optional parameter does not allow means that it is left out.
    kept = (name for name in arguments if name not in optional)
    return {name: coerce_value(arguments[name], parameter_of(tool, name)) for name in kept}


def coerce_value(value: Any, schema: Json) -> Any:
    """The value as its schema wants it, if that loses nothing. Otherwise the value as it came."""
    kind = str(schema.get("type"))
    if kind == "integer" and isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if not isinstance(value, str):
        return value
    options = [option for option in schema.get("enum", []) if str(option).lower() == value.lower()]
    if len(options) == 1:
        return options[0]
    if not re.fullmatch(LITERALS.get(kind, "(?!)"), value):
        return value
    # The way back must give the same text, so that "0.1000000000000000001" stays an error.
    return json.loads(value) if json.dumps(json.loads(value)) == value else value
