"""The scheduler layer: it stands between a call and its tool, under either protocol."""

from typing import Any

from jsonschema import Draft202012Validator

from toolkit.errors import ToolError
from toolkit.reference.calls import Json
from toolkit.reference.execution import invoke_with_retries
from toolkit.reference.registry import Tool


def validate(tool: Tool, arguments: Json) -> None:
    """Raise a ToolError that names every argument at fault, so that one reply can mend them all."""
    schema = {"additionalProperties": False} | tool.parameters  # an invented argument is a fault
    errors = Draft202012Validator(schema).iter_errors(arguments)
    if problems := [": ".join([*map(str, error.path), error.message]) for error in errors]:
        raise ToolError(f"{tool.name} did not run. {'; '.join(problems)}.")


async def schedule(tool: Tool, arguments: Json) -> Any:
    validate(tool, arguments)
    return await invoke_with_retries(tool, arguments)
