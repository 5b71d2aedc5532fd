"""From the scheduler to the execution layer: run one approved call, and note what happened."""

import contextlib
from typing import Any

from toolkit.errors import RateLimited, ToolError
from toolkit.reference.calls import Call, Json, error_text, result_text
from toolkit.reference.context import shorten
from toolkit.reference.execution import backoff, invoke_with_retries
from toolkit.reference.fallback import with_fallback
from toolkit.reference.registry import Tool
from toolkit.reference.scheduler.memory import Attempt
from toolkit.reference.scheduler.turn import Turn


async def execute(call: Call, turn: Turn) -> str:
    """The call's result as text for the model, whatever goes wrong."""
    settings, pieces, tool = turn.settings, turn.settings.pieces, turn.registry.get(call.name)
    attempt = Attempt(call.name, call.arguments, turn.number, "unknown")  # until it returns
    turn.memory.attempts.append(attempt)
    start, waits, source = settings.trace.now(), list[float](), ""

    def wait(number: int) -> float:
        waits.append(backoff(number, settings.dice))
        return waits[-1]

    async def run(tool: Tool, arguments: Json) -> Any:
        timeout = tool.traits.timeout if pieces.timeouts else float("inf")
        return await invoke_with_retries(tool, arguments, timeout, 2 if pieces.retries else 0, wait)

    try:
        if pieces.backup:
            result, source = await with_fallback(
                run, tool, call.arguments, turn.registry, settings.cache
            )
        else:
            result = await run(tool, call.arguments)
        attempt.outcome, attempt.result = "ok", result_text(await fitted(result, turn))
        outcome = "empty" if attempt.result in ("", "null", "[]", "{}") else "ok"
    except Exception as error:
        attempt.outcome = "failed" if isinstance(error, ToolError | RateLimited) else "unknown"
        attempt.result = error_text(error)
        outcome = "bad arguments" if isinstance(error, ToolError) else type(error).__name__
    settings.trace.note(
        "call", start, tool=tool.name, outcome=outcome, retries=len(waits), source=source
    )
    return attempt.result


async def fitted(result: Any, turn: Turn) -> Any:
    settings = turn.settings
    if not settings.pieces.shortening or len(result_text(result)) <= settings.max_result:
        return result
    if settings.summarise:
        with contextlib.suppress(Exception):  # the tool did its work, so this must not fail it
            result = await settings.summarise(turn.memory.request, result)
    return shorten(result, settings.max_result)
