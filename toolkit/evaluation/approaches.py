"""The approaches that are compared: a protocol, with or without the scheduler."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from toolkit.reference import Call, Native, PromptOnly, Tool, ToolRegistry, invoke, run_agent, schedule
from toolkit.reference.agent import Runner
from toolkit.reference.calls import Json, Message
from toolkit.reference.protocols import CallProtocol
from toolkit.world import World


@dataclass(frozen=True)
class Approach:
    protocol: CallProtocol
    run: Runner = invoke
    loop: Callable[..., Awaitable[str]] = run_agent


class OneCallAReply(PromptOnly):
    """Prompt only as it is often written, with room for one call: three tools take three rounds."""

    def request(self, messages: list[Message], tools: list[Json]) -> Json:
        system, *rest = super().request(messages, tools)["messages"]
        system["content"] += " Make one call in a reply; make the next when its result has come."
        return {"messages": [system, *rest], "stop": ["</tool_call>"]}

    def read_calls(self, reply: Message) -> list[Call]:
        return super().read_calls(reply)[:1]


APPROACHES = {
    "prompt": Approach(PromptOnly()),
    "native": Approach(Native()),
    "prompt+scheduler": Approach(PromptOnly(), schedule),
    "native+scheduler": Approach(Native(), schedule),
}
ONE_CALL = {"prompt, one call": Approach(OneCallAReply())}


def registry_of(world: World) -> ToolRegistry:
    """A world's tools, registered."""
    functions = world.async_functions
    return ToolRegistry(
        Tool(**service.spec["function"], function=functions[name], side_effect=service.side_effect)
        for name, service in world.services.items()
    )
