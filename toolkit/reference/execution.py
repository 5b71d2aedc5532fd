"""The execution layer: run one tool, under a time limit, and again where that is safe."""

import asyncio
import inspect
from typing import Any

from toolkit.reference.calls import Json
from toolkit.reference.registry import Tool


async def invoke(tool: Tool, arguments: Json) -> Any:
    """Call a tool once. A blocking function gets a thread, so that it holds up no other call."""
    if inspect.iscoroutinefunction(tool.function):
        return await tool.function(**arguments)
    return await asyncio.to_thread(tool.function, **arguments)


async def invoke_with_retries(
    tool: Tool, arguments: Json, timeout: float = 5.0, retries: int = 2, wait: float = 0.5
) -> Any:
    """Call a tool under a time limit, and retry a passing failure where that is safe."""
    # After a timeout a booking may have gone through, so a side effect gets one try.
    for attempt in range(0 if tool.side_effect else retries):
        try:
            return await asyncio.wait_for(invoke(tool, arguments), timeout)
        except (TimeoutError, ConnectionError):
            await asyncio.sleep(wait * 2**attempt)
    return await asyncio.wait_for(invoke(tool, arguments), timeout)  # the last error is the caller's
