"""Tools taken from an MCP server. The server runs them; the loop is still ours."""

import itertools
import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from toolkit.errors import ToolError
from toolkit.reference.calls import Functions, Json


def safe_names(names: Iterable[str]) -> list[str]:
    """For each name, one that every model API accepts, and that no other in the list has."""
    safe: list[str] = []
    for name in names:
        stem = re.sub("[^A-Za-z0-9_-]", "_", name)
        stem = stem if re.match("[A-Za-z_]", stem) else f"_{stem}"
        numbered = (f"{stem[:58]}_{number}" for number in itertools.count(2))
        safe.append(next(n for n in itertools.chain([stem[:64]], numbered) if n not in safe))
    return safe


async def mcp_tools(client: Any) -> tuple[list[Json], Functions]:
    """A connected server's tools: specs for the model, and an async function for each."""

    async def call(name: str, /, **arguments: Any) -> str:
        result = await client.call_tool(name, arguments)
        text = "\n".join(block.text for block in result.content if block.type == "text")
        if result.is_error:  # MCP raises nothing for a tool that failed
            raise ToolError(text)
        return text

    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    specs, functions = [], {}
    for name, tool in zip(safe_names([tool.name for tool in tools]), tools, strict=True):
        spec = {
            "name": name,
            "description": tool.description or "",
            "parameters": tool.input_schema,
        }
        specs.append({"type": "function", "function": spec})
        functions[name] = partial(call, tool.name)  # a lambda would see only the last tool
    return specs, functions
