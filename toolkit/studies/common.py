"""What several studies share: their cases, and ways to vary one thing about an approach."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from openai import AsyncOpenAI

from toolkit.evaluation import Case, load_cases, registry_of
from toolkit.reference import Pieces, Tool, ToolRegistry
from toolkit.reference.calls import Message
from toolkit.reference.protocols import CallProtocol
from toolkit.world import World


def lookups() -> list[Case]:
    """The first 40 cases of the test and dev splits that need one weather or flight lookup."""
    return [
        case
        for case in load_cases("test") + load_cases("dev")
        if len(case.turns) == 1
        and not (case.faults or case.asks)
        and [call.name for call in case.calls] in (["get_weather"], ["search_flight"])
    ][:40]


async def first_reply(
    client: AsyncOpenAI,
    model: str,
    messages: list[Message],
    registry: ToolRegistry,
    protocol: CallProtocol,
) -> str:
    """A loop that stops after one request, for studies of first-call success."""
    request = protocol.request(messages, registry.specs())
    response = await client.chat.completions.create(model=model, **request)
    messages.append(response.choices[0].message.to_dict())
    return str(messages[-1].get("content") or "")


def each_tool(change: Callable[[Tool], dict[str, Any]]) -> Callable[[World], ToolRegistry]:
    """The world's registry, with the fields that `change` returns replaced in every tool."""
    return lambda world: ToolRegistry(
        replace(tool, **change(tool)) for tool in registry_of(world).tools.values()
    )


def only(*names: str) -> Pieces:
    """The scheduler with these pieces on, and every other off."""
    return Pieces(**{field.name: field.name in names for field in fields(Pieces)})
