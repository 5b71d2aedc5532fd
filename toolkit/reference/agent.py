"""The agent loop. It names no tool and no protocol."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from openai import AsyncOpenAI

from toolkit.errors import ToolError
from toolkit.reference.calls import Call, Json, Message, StepLimit, error_text, result_text
from toolkit.reference.execution import invoke
from toolkit.reference.protocols import CallProtocol
from toolkit.reference.quirks import reply_of
from toolkit.reference.registry import Tool, ToolRegistry

Runner: TypeAlias = Callable[[Tool, Json], Awaitable[Any]]


async def run_call(call: Call, registry: ToolRegistry, run: Runner = invoke) -> str:
    """One call's result as text for the model, whatever goes wrong."""
    try:
        if call.problem:
            raise ToolError(call.problem)
        return result_text(await run(registry.get(call.name), call.arguments))
    except Exception as error:  # caught for each call, so that one failure spares the rest
        return error_text(error)


async def run_agent(
    client: AsyncOpenAI,
    model: str,
    messages: list[Message],
    registry: ToolRegistry,
    protocol: CallProtocol,
    run: Runner = invoke,
    max_steps: int = 5,
) -> str:
    """Loop until the model answers, and return the answer. Appends to `messages`."""
    for _ in range(max_steps):
        request = protocol.request(messages, registry.specs())
        response = await client.chat.completions.create(model=model, **request)
        reply = reply_of(response, messages)
        messages.append(reply)
        calls = protocol.read_calls(reply)
        if not calls:
            return reply.get("content") or ""
        results = await asyncio.gather(*(run_call(call, registry, run) for call in calls))
        messages.extend(protocol.write_results(calls, results))
    raise StepLimit(f"No answer after {max_steps} requests.")
