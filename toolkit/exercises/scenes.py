"""A scripted moment in a conversation with a small shop, for lessons 8 and 8b and their checks."""

import asyncio
import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from toolkit import clock
from toolkit.errors import RateLimited, ToolError
from toolkit.models import Scripted
from toolkit.reference import Native, Settings, Tool, ToolRegistry, Traits
from toolkit.reference.calls import Json, Message
from toolkit.reference.scheduler.turn import Attempt, Memory, Turn
from toolkit.world import TODAY

REJECTED, SILENT, BUSY = 5400, 5504, 5429  # orders for which every tool fails
FAILURES = {REJECTED: ToolError, SILENT: TimeoutError, BUSY: RateLimited}
RESULTS: Json = {
    "find_customer": {"email": "mpatel82@example.com"},
    "get_order": {"status": "lost", "total_paid": 33.4},
}


def _tool(name: str, about: str, keywords: str, required: Json, **optional: Json) -> Tool:
    async def function(**arguments: Any) -> Any:
        if failure := FAILURES.get(arguments.get("order_id", 0)):
            raise failure("The order was not changed.")
        await asyncio.sleep(2 if name == "find_customer" else 1)
        return RESULTS.get(name, {"status": "done"})

    schema = {"type": "object", "properties": required | optional, "required": list(required)}
    return Tool(name, about, schema, function, name not in RESULTS, Traits(keywords))


def _of(kind: str, description: str, **more: Any) -> Json:
    return {"type": kind, "description": description, **more}


_ORDER = {"order_id": _of("integer", "Order number")}
SHOP = {
    tool.name: tool
    for tool in [
        _tool(
            "find_customer",
            "Find a customer's email address.",
            "customer|顾客",
            {"name": _of("string", "Full name")},
        ),
        _tool("get_order", "Get an order's status.", "status|订单", _ORDER),
        _tool(
            "refund_order",
            "Refund an amount on an order.",
            "refund|退款",
            _ORDER | {"amount": _of("number", "In dollars")},
            fee=_of("integer", "Handling fee. Leave out for 0."),
        ),
        _tool(
            "send_message",
            "Email a message from the shop.",
            "email|邮件",
            {"to": _of("string", "Email address"), "text": _of("string", "The message")},
        ),
        _tool(
            "set_sign",
            "Set the sign on the door.",
            "sign",
            {"state": _of("string", "What it shows", enum=["open", "closed"])},
            lit=_of("boolean", "Whether it is lit"),
        ),
    ]
}


@dataclass
class ScriptedTurn(Turn):
    script: Scripted
    ran: list[str]  # each call that reached its tool, and when

    @property
    def requests(self) -> list[Json]:
        return [exchange.request for exchange in self.script.exchanges]


@dataclass
class Scene:
    said: str | list[str]  # by the user, one for each turn
    calls: Sequence[tuple[str, Json] | Attempt] = ()  # in the model's latest reply
    replies: Sequence[str | Json] = ()  # what the scripted model says next
    attempts: Sequence[Attempt] = ()  # in this turn
    answers: Sequence[str] = ()  # to the user, in earlier turns
    earlier: Sequence[Attempt] = ()  # in those turns
    began: int = 0  # the turn in which the user request began
    steps_left: int = 6
    answer: str | None = None  # the model's, at the end of the history
    tools: Sequence[Tool] = tuple(SHOP.values())
    settings: Json = field(default_factory=dict)

    def start(self, script: Scripted | None = None) -> ScriptedTurn:
        """A new Turn at this moment. Every side effect is approved, unless `settings` says else."""
        script, ran = script or Scripted(self.replies), list[str]()
        said = [self.said] if isinstance(self.said, str) else list(self.said)
        messages: list[Message] = [{"role": "system", "content": f"Today is {TODAY}."}]
        for text, answer in zip(said, [*self.answers, self.answer], strict=True):
            messages.append({"role": "user", "content": text})
            if answer is not None:
                messages.append({"role": "assistant", "content": answer})
        earlier, attempts = (copy.deepcopy(list(each)) for each in (self.earlier, self.attempts))
        request, answers = " ".join(said[self.began :]), list(self.answers)
        asked = [answers.pop()] if said[self.began + 1 :] else []  # only a question continues one
        memory = Memory(said, answers, asked, earlier, attempts, request, self.steps_left)
        usual: Json = {"confirm": lambda *_: True, "today": TODAY, "dice": lambda: 0.5}
        registry = ToolRegistry(_watched(tool, ran) for tool in self.tools)
        settings = Settings(**usual | self.settings)
        turn = ScriptedTurn(
            script.async_client, script.name, messages, registry, Native(), settings, memory,
            script, ran,
        )  # fmt: skip
        for number, given in enumerate(copy.deepcopy(self.calls), 1):
            call = given if isinstance(given, Attempt) else Attempt(*given)
            call.id = f"given_{number}"
            turn.calls.append(call)
        return turn


def _watched(tool: Tool, ran: list[str]) -> Tool:
    async def function(**arguments: Any) -> Any:
        ran.append(f"{tool.name}({arguments}) at {clock.now():.1f} s")
        return await tool.function(**arguments)

    return replace(tool, function=function)
